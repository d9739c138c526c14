"""The measures of activity against Elephant's, where it has them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from activity_reference import joined, poisson
from stdpnet import SpikeTrains, activity

pytest.importorskip("elephant")
import neo
import quantities as pq
from elephant import spectral, spike_train_correlation, statistics
from elephant.conversion import BinnedSpikeTrain

pytestmark = pytest.mark.filterwarnings("ignore:Binning discarded", "ignore:The 'copy' argument")


@pytest.fixture(params=["anywhere", "on edges", "of a run"])
def both(request):
    """The same spikes as SpikeTrains, and as Neo's trains in seconds. The last bin is partial."""
    if request.param == "of a run":
        spikes = request.getfixturevalue("small_run").spikes("50s", "59.993s", range(0, 900, 90))
    else:
        times, units = poisson(np.random.default_rng(0), 10, 30, 9990, 300)
        times, units = joined((times, units), (times[::5] + 3, (units[::5] + 1) % 10))
        if request.param == "on edges":
            times, units = np.unique([times.round(), units], axis=1)
        spikes = SpikeTrains.from_arrays(times * 0.001, units, "s")
        spikes = replace(spikes, start=300, stop=9997.5)
    window = {"t_start": spikes.start / 1000, "t_stop": spikes.stop / 1000, "units": "s"}
    each = (spikes.times[spikes.units == unit] / 1000 for unit in np.unique(spikes.units))
    return spikes, [neo.SpikeTrain(times, **window) for times in each]


def test_intervals(both):
    spikes, theirs = both
    found = activity.interval_statistics(spikes)
    intervals = [statistics.isi(train).magnitude for train in theirs]
    assert_allclose(activity.unit_intervals(spikes, found.unit[1]), intervals[1] * 1000)
    assert_allclose(found.rate, [float(statistics.mean_firing_rate(train)) for train in theirs])
    for name in ("cv", "cv2", "lv"):
        assert_allclose(getattr(found, name), list(map(getattr(statistics, name), intervals)))


def test_fano_factors(both):
    spikes, theirs = both
    counts = BinnedSpikeTrain(theirs, bin_size=100 * pq.ms).to_array()
    expected = [statistics.fanofactor(list(map(np.zeros, row))) for row in counts]
    assert_allclose(activity.fano_factors(spikes).fano, expected)


def test_fano_factors_across_trials():
    generator = np.random.default_rng(0)
    block = neo.Block()
    for _ in range(12):
        block.segments.append(segment := neo.Segment())
        for _ in range(3):
            times = np.sort(generator.random(generator.integers(1, 30)))
            segment.spiketrains.append(neo.SpikeTrain(times, 1, "s"))
    by_unit = zip(*(segment.spiketrains for segment in block.segments), strict=True)
    expected = [statistics.fanofactor(list(trials)) for trials in by_unit]
    assert_allclose(activity.fano_factors(block, "trial").fano, expected)


def test_correlations(both):
    spikes, theirs = both
    binned = BinnedSpikeTrain(theirs, bin_size=10 * pq.ms)
    expected = spike_train_correlation.correlation_coefficient(binned)
    assert_allclose(activity.correlation_matrix(spikes).values, expected, atol=1e-12)
    mean = expected[np.triu_indices(len(theirs), 1)].mean()
    assert activity.pairwise_correlation(spikes).mean == pytest.approx(mean)


@pytest.mark.parametrize("pair", [(0, 1), (4, 2), (3, 3)])
def test_correlograms(both, pair):
    spikes, theirs = both
    binned = (BinnedSpikeTrain(theirs[unit], bin_size=1 * pq.ms) for unit in pair)
    counts, lags = spike_train_correlation.cross_correlation_histogram(*binned, window=[-100, 100])
    found = activity.correlogram(spikes, *np.unique(spikes.units)[list(pair)])
    assert_array_equal(found.lags, lags)
    assert_array_equal(found.counts, counts.magnitude.ravel())


def test_the_population_spectrum(both):
    spikes, theirs = both
    rate = statistics.time_histogram(theirs, 1 * pq.ms, output="rate").rescale("Hz")
    frequencies, power = spectral.welch_psd(rate, len_segment=1000)
    found = activity.population_spectrum(spikes)
    assert_allclose(found.frequencies, frequencies.magnitude)
    assert_allclose(found.power.T, power.magnitude)
