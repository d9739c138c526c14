"""The measures of activity, against plain references and against what is known of their inputs."""

import json
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import activity_reference as plain
from activity_reference import joined, poisson, trains
from stdpnet import InputError, SpikeTrains, _core, activity
from stdpnet.activity import SpikeStream, measure_activity
from stdpnet.activity.spectrum import power_spectrum


@pytest.fixture(params=range(12))
def recording(request, monkeypatch):
    """Correlated units in stretches that touch, lie apart or are shorter than a bin. They may
    have names and lie on a grid, one is silent, and they come in pieces of any size.
    """
    generator = np.random.default_rng(request.param)
    piece = [7, 100, 1 << 20][request.param % 3]
    monkeypatch.setattr("stdpnet.activity.stream._PIECE", piece)
    lengths = generator.permutation([900.5, 3, 410, 57.25][: 1 + request.param % 4])
    stops = np.cumsum(lengths + generator.choice([0, 0.25, 300], len(lengths))) - 200
    times, units = poisson(generator, 6, 60, stops[-1], -200)
    times, units = joined((times, units), (times[::4] + 2.5, (units[::4] + 1) % 6))
    if request.param % 2:
        times, units = np.unique([times.round(), units], axis=1)
    ids = [np.arange(7), np.arange(7) * 5 + 3, np.arange(7) - 3, np.array(list("abcdefg"))]
    ids = ids[request.param // 3]
    return trains(times, ids[units.astype(int)], np.c_[stops - lengths, stops], ids)


def test_intervals_match_the_reference(recording):
    found = activity.interval_statistics(recording, step="2ms")
    ids = recording.observed_units
    each = [np.concatenate(plain.intervals(recording, unit)) for unit in ids]
    assert_array_equal(found.unit, ids)
    assert_array_equal(found.spikes, [(recording.units == unit).sum() for unit in ids])
    assert_allclose(found.rate, found.spikes * 1000 / np.diff(recording.windows).sum())
    assert_allclose(found.mean_interval, [*map(np.mean, each[:-1]), np.nan])
    expected = [plain.irregularity(recording, unit) for unit in ids]
    assert_allclose(np.c_[found.cv, found.cv2, found.lv], expected)
    assert_array_equal(found.histogram.counts, np.bincount((np.hstack(each) // 2).astype(int)))
    assert_array_equal(activity.unit_intervals(recording, ids[2]), each[2])


def test_counts_and_their_correlations_match_the_reference(recording):
    counts = np.hstack(plain.binned(recording, 7))[:-1]
    fano = activity.fano_factors(recording, "7ms")
    assert_allclose(fano.fano, [*counts.var(axis=1) / counts.mean(axis=1), np.nan])
    assert fano.bins == counts.shape[1]

    expected = np.corrcoef(counts)
    matrix = activity.correlation_matrix(recording, bin="7ms").values
    assert_allclose(matrix[:-1, :-1], expected, atol=1e-12)
    assert np.isnan(matrix[-1]).all() and np.isnan(matrix[:, -1]).all()

    found = activity.pairwise_correlation(recording, "7ms", sample=4)
    assert found.units == 6
    assert found.mean == pytest.approx(expected[np.triu_indices(6, 1)].mean())
    assert found.synchrony**2 == pytest.approx(counts.mean(0).var() / counts.var(axis=1).mean())
    sampled = recording.observed_units.searchsorted(found.sample.units)
    assert len(sampled) == 4
    assert_allclose(found.sample.values, expected[np.ix_(sampled, sampled)], atol=1e-12)


def test_correlograms_match_the_reference(recording):
    pairs = plain.lagged_pairs(plain.binned(recording, 2), 15)
    ids, options = recording.observed_units, {"step": "2ms", "lag": "30ms"}
    found = activity.correlogram(recording, ids[1], ids[0], **options)
    assert_array_equal(found.lags, np.arange(-30, 31, 2))
    assert_array_equal(found.counts, pairs[1, 0])
    assert_array_equal(activity.correlogram(recording, ids[3], **options).counts, pairs[3, 3])
    pooled = activity.correlogram(recording, ids[:2], ids[1:4], **options)
    assert_array_equal(pooled.counts, pairs[:2, 1:4].sum(axis=(0, 1)))

    whole = measure_activity(recording, **options)
    own = np.trace(pairs)
    assert_array_equal(whole.cross_correlogram.counts, pairs.sum(axis=(0, 1)) - own)
    own[15] -= np.hstack(plain.binned(recording, 2)).sum()
    assert_array_equal(whole.autocorrelogram.counts, own)


@pytest.mark.parametrize("segment", [50, 33])
def test_the_spectrum_is_welchs_over_all_stretches(recording, segment):
    rates = [table.mean(axis=0) * 1000 for table in plain.binned(recording, 1)]
    rates = [rate for rate in rates if len(rate) >= segment]
    segments = [(len(rate) - segment // 2) // (segment - segment // 2) for rate in rates]
    each = [power_spectrum(rate[:, None], ("rate",), segment) for rate in rates]
    found = activity.population_spectrum(recording, "1ms", f"{segment}ms")
    assert found.segments == sum(segments)
    assert_allclose(found.frequencies, each[0].frequencies)
    assert_allclose(found.power, np.average([part.power for part in each], 0, segments))


@pytest.mark.parametrize(("width", "threshold"), [(2, 0), (5, 2)])
def test_avalanches_match_the_reference(recording, width, threshold):
    found = activity.find_avalanches(recording, f"{width}ms", threshold)
    expected = plain.avalanches(plain.binned(recording, width), threshold)
    assert list(zip(found.sizes, found.durations / width, strict=True)) == expected


def test_all_at_once_is_as_one_by_one(recording):
    whole = measure_activity(recording)
    assert_array_equal(whole.to_frame()["cv"], activity.interval_statistics(recording).cv)
    assert_array_equal(whole.to_frame()["fano"], activity.fano_factors(recording).fano)
    assert whole.correlation.mean == activity.pairwise_correlation(recording).mean
    assert_array_equal(whole.spectrum.power, activity.population_spectrum(recording).power)
    assert_array_equal(whole.avalanches.sizes, activity.find_avalanches(recording).sizes)
    assert json.loads(json.dumps(whole.as_dict(), allow_nan=False))["silent_units"] == 1


def test_poisson_units_have_the_values_of_theory():
    spikes = trains(*poisson(np.random.default_rng(0), 100, 10, 100_000), [(0, 100_000)])
    found = measure_activity(spikes)
    summary = found.as_dict()
    for name in ("cv", "cv2", "lv", "fano"):
        assert summary[name] == pytest.approx(1, abs=0.02), name
    assert summary["correlation"] == pytest.approx(0, abs=5e-4)
    assert summary["correlation_sd"] == pytest.approx(10_000**-0.5, rel=0.05)
    assert summary["synchrony"] == pytest.approx(0.1, rel=0.03)
    assert (summary["peak_frequency"], summary["bursts"]) == (None, 0)
    assert found.spectrum.power[2:-1].mean() == pytest.approx(2 * 10 / 100, rel=0.02)
    assert_allclose(found.cross_correlogram.ratio, 1, atol=0.02)
    assert_allclose(found.autocorrelogram.ratio, 1, atol=0.15)
    # A bin holds one spike on average, and ends an avalanche with a chance of 1 / e.
    assert summary["avalanche_bin_ms"] == 100_000 / len(spikes)
    assert summary["avalanche_size"] == pytest.approx(np.e / (1 - 1 / np.e), rel=0.02)
    assert not found.notes


def test_a_rhythm_and_a_lag_are_found():
    generator = np.random.default_rng(0)
    times, units = poisson(generator, 50, 20, 20_000)
    kept = generator.random(len(times)) < 0.6 + 0.4 * np.sin(2 * np.pi * 0.04 * times)
    follower = times[kept & (units == 0)] + 7
    spikes = trains(
        *joined((times[kept], units[kept]), (follower, [50] * len(follower))), [(0, 20_000)]
    )
    assert activity.population_spectrum(spikes).peak_frequency == 40
    found = activity.correlogram(spikes, 0, 50)
    assert found.lags[found.ratio.argmax()] == 7


def test_a_regular_train_far_from_zero_is_regular():
    times = 1e9 + 100.1 * np.arange(5000)
    found = activity.interval_statistics(SpikeTrains.from_arrays(times, [0] * 5000, "ms"))
    assert found.cv[0] < 1e-8


def test_a_time_that_is_a_rounding_error_short_of_an_edge_lies_on_it():
    seconds = np.arange(20_000) * 0.007
    spikes = SpikeTrains.from_arrays(seconds, [0] * len(seconds), "s")
    assert (spikes.times < np.arange(20_000) * 7).any()
    assert activity.fano_factors(spikes, "7ms").fano[0] == 0


def test_large_counts_that_hardly_vary_are_correlated_exactly():
    counts = np.array([[5001, 5003, 5001, 5005], [4999, 5003, 5001, 5001]])
    units, bins = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), axis=1)
    matrix = activity.correlation_matrix(trains(bins * 10 + 1, units, [(0, 40)]))
    assert_allclose(matrix.values, np.corrcoef(counts), rtol=1e-7)


def test_the_fano_factor_across_trials_ignores_what_all_trials_share():
    times = np.array([0, 1, 2, 3, 900.0] * 4 + [500.0] * 2)
    trials = [*np.repeat(range(4), 5), 0, 0]
    units = [0] * 20 + [1] * 2
    spikes = SpikeTrains.from_arrays(times, units, "ms", trials, "restart")
    assert_array_equal(activity.fano_factors(spikes, "trial").fano, [0, 1.5])
    found = measure_activity(spikes)
    assert found.as_dict()["fano"] > 1
    assert found.as_dict()["trial_fano"] == 0.75
    assert "across 4 trials, in the first 0.9 s of each" in repr(found)


def test_trials_of_different_lengths_are_cut_to_the_shortest():
    spikes = trains([10, 150, 1010, 1020, 1030], [0] * 5, [(0, 200), (1000, 1100)])
    assert activity.fano_factors(spikes, "trial").fano[0] == np.var([1, 3]) / 2


class TestBursts:
    @pytest.mark.parametrize(
        ("units", "rate"), [(1, 50), (3, 0.5), (30, 0.1), (30, 5), (1000, 0.05), (300, 20)]
    )
    def test_steady_firing_has_none(self, units, rate):
        spikes = trains(*poisson(np.random.default_rng(units), units, rate, 6e4), [(0, 6e4)])
        assert not activity.find_bursts(spikes)

    def test_nor_have_cells_that_burst_each_by_itself(self):
        times, units = poisson(np.random.default_rng(0), 20, 0.5, 6e4)
        spikes = trains(*joined(*((times + 2 * k, units) for k in range(8))), [(0, 6e4)])
        assert not activity.find_bursts(spikes)

    @pytest.mark.parametrize("change", [14_130, 16_410, 20_000])
    @pytest.mark.parametrize("rises", [True, False])
    def test_nor_has_a_lasting_change_of_rate(self, change, rises):
        generator = np.random.default_rng(0)
        start, stop = (change, 4e4) if rises else (0, change)
        parts = poisson(generator, 200, 2, 4e4), poisson(generator, 200, 20, stop, start)
        assert not activity.find_bursts(trains(*joined(*parts), [(0, 4e4)]))

    @pytest.mark.parametrize("background", [0, 5])
    def test_planted_ones_are_found_and_end_with_their_stretch(self, background):
        generator = np.random.default_rng(0)
        planted = [(0, 400), (7000, 7060), (9900, 10_000), (10_000, 10_200)]
        parts = [poisson(generator, 400, 100, stop, start) for start, stop in planted]
        parts.append(poisson(generator, 400, background, 2e4))
        spikes = trains(*joined(*parts), [(0, 1e4), (1e4, 2e4)])
        found = activity.find_bursts(spikes)
        assert_array_equal(np.c_[found.onsets, found.onsets + found.durations], planted)
        assert_array_equal(found.spikes, np.diff(spikes.times.searchsorted(planted)).ravel())
        assert_allclose(found.peak_rates, 105 + background, rtol=0.08)

    def test_the_factor_says_how_high_one_must_be(self):
        generator = np.random.default_rng(0)
        parts = poisson(generator, 2000, 10, 1e4), poisson(generator, 2000, 12, 5200, 5000)
        spikes = trains(*joined(*parts), [(0, 1e4)])
        assert not activity.find_bursts(spikes)
        assert activity.find_bursts(spikes, factor=2).onsets.tolist() == [5000]


def test_dense_firing_on_a_grid_has_avalanches_above_the_median():
    times, units = poisson(np.random.default_rng(0), 1000, 10, 5000)
    spikes = trains(np.floor(times), units, [(0, 5000)])
    found = activity.find_avalanches(spikes)
    assert (found.width, found.threshold) == (1, 10)
    assert found.sizes.tolist() == [
        size for size, _ in plain.avalanches(plain.binned(spikes, 1), 10)
    ]
    assert "above the median count of 10 spikes" in repr(measure_activity(spikes))
    assert "none that begins and ends" in repr(measure_activity(spikes, avalanche_threshold=0))


@pytest.mark.parametrize("frame", [0.1, 0.025, 1 / 30])
def test_an_avalanche_bin_is_never_finer_than_the_clock(frame):
    times, units = poisson(np.random.default_rng(0), 1000, 10 / frame, 5000 * frame)
    found = measure_activity(SpikeTrains.from_arrays(times // frame * frame, units, "ms"))
    assert (found.avalanches.width, found.avalanches.threshold) == (pytest.approx(frame), 10)
    assert (found.intervals.histogram.width, found.correlation.width) == (1, 10)
    assert len(found.notes) == 1


def test_a_drift_is_not_silently_an_avalanche():
    generator = np.random.default_rng(0)
    times, units = joined(
        poisson(generator, 500, 10, 6000), poisson(generator, 500, 50, 4000, 2000)
    )
    found = activity.find_avalanches(trains(np.floor(times), units, [(0, 6000)]))
    assert "may be a drift of the rate" in found.notes[-1]


@pytest.mark.parametrize(("frame", "decimals"), [(1000 / 30, 0), (1000 / 7.3, 3), (2.5, 6)])
def test_independent_units_on_frames_stay_independent(frame, decimals):
    frames, units = np.nonzero(np.random.default_rng(0).random((4000, 60)) < 0.05)
    spikes = SpikeTrains.from_arrays((1234.5 + frames * frame).round(decimals), units, "ms")
    found = measure_activity(spikes)
    summary = found.as_dict()
    assert found.intervals.histogram.width == pytest.approx(frame, rel=1e-4)
    assert found.intervals.histogram.counts[0] == 0
    assert abs(summary["correlation"]) < 0.002
    assert summary["fano"] == pytest.approx(0.95, abs=0.02)
    assert (summary["bursts"], summary["peak_frequency"]) == (0, None)
    assert "lie on frames" in found.notes[0]
    assert "correlation_bin is not whole" in repr(measure_activity(spikes, correlation_bin="4ms"))


def test_a_regular_rhythm_is_not_taken_for_frames():
    volleys, units = np.indices((100, 40)).reshape(2, -1)
    found = measure_activity(SpikeTrains.from_arrays(volleys * 200, units, "ms")).as_dict()
    assert (found["correlation_bin_ms"], found["bursts"]) == (10, 99)
    assert (found["correlation"], found["synchrony"]) == pytest.approx((1, 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("times", [[], [5], [5, 5], [5, 5, 5], [5, 6], [0, 400, 900]])
@pytest.mark.parametrize("units", [1, 2])
def test_few_spikes_give_no_number_and_no_warning(times, units):
    spikes = SpikeTrains.from_arrays(times, np.arange(len(times)) % units, "ms")
    found = measure_activity(spikes)
    summary = json.loads(json.dumps(found.as_dict(), allow_nan=False))
    assert summary["spikes"] == len(times)
    assert summary["cv"] is summary["peak_frequency"] is summary["burst_peak_rate"] is None
    assert (summary["rate"] is None) == (len(set(times)) < 2)
    assert "nan" not in repr(found)
    assert len(found.to_frame()) == min(units, len(times))
    assert len(activity.correlation_matrix(spikes).to_frame()) == min(units, len(times))


def test_memory_does_not_follow_the_spikes():
    def peak_bytes(seconds):
        times = np.arange(1000.0).repeat(100)
        units = np.random.default_rng(0).integers(5000, size=len(times))

        def pieces():
            for start in range(0, seconds * 1000, 1000):
                yield SpikeTrains(times + start, units, start, start + 1000)

        covered = trains([], [], [(0, seconds * 1000)], np.arange(5000))
        tracemalloc.start()
        assert measure_activity(SpikeStream(covered, pieces, 1)).as_dict()["rate"] == 20
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # for the imports
    assert peak_bytes(100) < 2 * peak_bytes(10)


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (lambda s: measure_activity(s, fano_bins="1s"), "Did you mean 'fano_bin'"),
        (lambda s: measure_activity(s, step=1), "not a time"),
        (lambda s: measure_activity(s, correlation_bin="0ms"), "Bad correlation_bin"),
        (lambda s: measure_activity(s, burst_factor=1), "greater than 1"),
        (lambda s: measure_activity(s, segment="1h"), "fit into a stretch"),
        (lambda s: measure_activity(s, lag="1h"), "20,000 steps at most"),
        (lambda s: activity.fano_factors(s, "trial"), "two trials"),
        (lambda s: activity.correlogram(s, 0, 9), "do not cover a unit '9'"),
        (lambda s: activity.unit_intervals(s, [0, 1]), "Name one unit"),
        (lambda s: measure_activity(SpikeTrains.from_arrays([0, 1e9], [0, 0], "s")), "time unit"),
    ],
)
def test_bad_input_is_named(measure, message):
    with pytest.raises(InputError, match=message):
        measure(SpikeTrains.from_arrays([0, 1, 2], [0, 1, 0], "s"))


def test_a_matrix_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr("stdpnet.activity.correlation.memory_limit", lambda: 1e6)
    with pytest.raises(InputError, match="Choose fewer units"):
        activity.correlation_matrix(SpikeTrains.from_arrays(range(1000), range(1000), "ms"))


@pytest.mark.parametrize("edges", [1, 30, 5000])
def test_the_core_counts_the_times_before_each_edge(edges):
    generator = np.random.default_rng(edges)
    times, edges = (np.sort(generator.integers(500, size=size)) for size in (3000, edges))
    assert_array_equal(_core.count_before(times, edges - 9), times.searchsorted(edges - 9))


def test_the_core_refuses_what_lies_outside_its_arrays():
    intervals = _core.IntervalTally(units=2, stretch_starts=[0], width=1, lead=0, bins=3)
    for call in (
        lambda: _core.CountTally(2).add([0], [1], [2]),
        lambda: _core.CountTally(2).add([0], [2], [1]),
        lambda: _core.weigh_bins([0], [1], [1], [1.0]),
        lambda: _core.ProductTally(1).add([0], [1], [1]),
        lambda: _core.find_chosen([1], [True]),
        lambda: _core.OwnLagTally(units=1, longest_lag=1).add([0, 1], [1, 2], [0, 0], [5, 0]),
        lambda: intervals.add([1.0], [2]),
        lambda: intervals.add([5.0, 1.0], [0, 0]),
        lambda: intervals.add([np.nan, np.nan], [1, 1]),
    ):
        with pytest.raises(ValueError):
            call()
