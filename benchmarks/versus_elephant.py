"""The measures of activity against Elephant, and the triad census against networkx.

    python benchmarks/versus_elephant.py [RUN.h5]

Both sides get all the spikes of the default run, and their results must agree. The peers' input is
made ready beforehand, and stdpnet's time includes reading the file. It takes about two minutes,
and Elephant's correlations need 8 GB.
"""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import neo
import networkx as nx
import numpy as np
import quantities as pq
from elephant import spectral, statistics
from elephant.conversion import BinnedSpikeTrain
from elephant.spike_train_correlation import cross_correlation_histogram

import stdpnet
from stdpnet import activity
from stdpnet.circuits.triads import triad_census
from timing import print_header, print_row, time_command

MATRIX_UNITS = 1000


def timed(job, *arguments, repeats=1):
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def as_neo(run):
    spikes = run.spikes()
    by_unit = spikes.times[np.argsort(spikes.units.astype(np.uint16), kind="stable")]
    each = np.split(by_unit, np.bincount(spikes.units).cumsum()[:-1])
    return [neo.SpikeTrain(times, run.duration, "ms") for times in each]


def their_intervals(trains):
    """On bare arrays, which are faster than Neo's."""
    each = (statistics.isi(train.magnitude) for train in trains)
    return [[statistics.cv(one), statistics.cv2(one), statistics.lv(one)] for one in each]


def their_fano(trains):
    """`fanofactor` takes a train for each bin, which would be far slower."""
    counts = BinnedSpikeTrain(trains, 100 * pq.ms).to_array()
    return counts.var(axis=1) / counts.mean(axis=1)


def their_matrix(trains):
    """The dense path of `correlation_coefficient`, which it would not take for sparse counts."""
    return np.corrcoef(BinnedSpikeTrain(trains, 10 * pq.ms).to_array())


def their_mean_correlation(trains):
    return (their_matrix(trains).sum() - len(trains)) / (len(trains) * (len(trains) - 1))


def their_spectrum(trains):
    """Of one merged train, which is faster than binning each."""
    rate = statistics.time_histogram([merged(trains)], 1 * pq.ms).magnitude.T * 1000 / len(trains)
    return spectral.welch_psd(rate, len_segment=1000, fs=1000)[1].T


def their_pooled_correlograms(trains):
    """As stdpnet does it: all pairs of spikes, less those within a unit."""
    own = sum(their_correlogram(train, train) for train in trains)
    return their_correlogram(*[merged(trains)] * 2) - own


def their_correlogram(first, second):
    binned = BinnedSpikeTrain(first, 1 * pq.ms)
    other = binned if second is first else BinnedSpikeTrain(second, 1 * pq.ms)
    return cross_correlation_histogram(binned, other, [-100, 100])[0].magnitude.ravel()


def merged(trains):
    times = np.concatenate([train.magnitude for train in trains])
    return neo.SpikeTrain(times, trains[0].t_stop, "ms")


def compare(name, theirs, ours):
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-7, atol=1e-10)
    print_row(name, f"{theirs[0]:.3g}", f"{ours[0]:.3g}", f"{theirs[0] / ours[0]:,.1f}")
    return theirs[0]


def compare_activity(run):
    def our_intervals():
        found = activity.interval_statistics(run)
        return np.c_[found.cv, found.cv2, found.lv]

    together, whole = timed(stdpnet.measure_activity, run, repeats=3)
    preparing, trains = timed(as_neo, run)
    print_header("Measure", "Peer (s)", "stdpnet (s)", "Ratio")
    cases = {
        "CV, CV2 and LV": (their_intervals, our_intervals),
        "Fano factors": (their_fano, lambda: activity.fano_factors(run).fano),
        "Mean correlation of all pairs": (
            their_mean_correlation,
            lambda: activity.pairwise_correlation(run).mean,
        ),
        "Population spectrum": (their_spectrum, lambda: activity.population_spectrum(run).power),
    }
    total = sum(
        compare(name, timed(theirs, trains), timed(ours, repeats=3))
        for name, (theirs, ours) in cases.items()
    )
    sample = [trains[unit] for unit in whole.correlation.sample.units]
    seconds, pooled = timed(their_pooled_correlograms, sample)
    compare(
        "Those four and the pooled correlograms",
        (total + seconds, pooled),
        (together, whole.cross_correlogram.counts),
    )
    compare(
        f"Correlation matrix of {MATRIX_UNITS:,} units",
        timed(their_matrix, trains[:MATRIX_UNITS]),
        timed(lambda: activity.correlation_matrix(run, range(MATRIX_UNITS)).values, repeats=3),
    )
    pair = run.spikes(units=[0, 1])
    compare(
        "Correlogram of one pair, both from memory",
        timed(their_correlogram, *trains[:2], repeats=3),
        timed(lambda: activity.correlogram(pair, 0, 1).counts, repeats=3),
    )
    return preparing


def compare_motifs(run):
    circuit = run.circuit()
    seconds, census = timed(nx.triadic_census, circuit.to_networkx())
    ours, motifs = timed(stdpnet.count_motifs, circuit, 0, repeats=3)
    assert census == {name: motif["value"] for name, motif in motifs.items()}
    compare(f"Triad census of {len(circuit.edges):,} edges", (seconds, 0), (ours, 0))
    print(f"\nWith 199 controls: {timed(stdpnet.count_motifs, circuit, repeats=3)[0]:.2f} s")
    first = run.synapses("0s")
    seconds, _ = timed(triad_census, first.offsets, first.post, repeats=3)
    print(f"A census of the {len(first):,} plastic synapses at the start: {seconds:.2f} s")


def main(path):
    run = stdpnet.load(path)
    preparing = compare_activity(run)
    compare_motifs(run)
    print(f"Making Elephant's trains, which is not counted above: {preparing:.1f} s\n")
    print_header("Command", "Time (s)", "Memory (MB)")
    for command, *options in (["activity", "--start", "0s"], ["activity"], ["analyze"]):
        done = time_command(command, path, *options, repeats=3)
        print_row(" ".join([command, *options]), f"{done.seconds:.2f}", f"{done.peak_mb:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        default = Path(folder, "run.h5")
        if not sys.argv[1:]:
            time_command("simulate", "--size", 100, "--stim", "bars", "--seed", 1, "--out", default)
        main(sys.argv[1] if sys.argv[1:] else default)
