"""How often a planted quadruplet is found, beside Elephant's SPADE and CAD.

    python benchmarks/pattern_power.py

Needs the `bench` extra. A method finds the quadruplet if it reports three or more of its units,
together or in pairs. With no repeats, any report of three or more units is a false alarm.
"""

import warnings
from collections.abc import Iterable

import numpy as np
import quantities as pq
from elephant import spade
from elephant.cell_assembly_detection import cell_assembly_detection
from elephant.conversion import BinnedSpikeTrain

import backgrounds
import stdpnet
from pattern_calibration import FIRST_SEED
from timing import print_header, print_row

SETS, UNITS, SECONDS, WINDOW_MS = 20, 10, 20, 114
REPEATS = (0, 4, 6, 8, 12, 16, 24)
SPADE_BINS_MS = {0: (1,), 1: (1, 3, 5)}
"""By jitter. The peers have no jitter setting, so they are tried with wider bins as well."""
CAD_BINS_MS = (3, 5)
"""CAD tests a pair only if it expects over five coincidences, which bins of 1 ms never hold."""

type Reports = list[Iterable[int]]


def ours(sets: list[stdpnet.SpikeTrains], jitter: int) -> list[Reports]:
    settings = {"window": f"{WINDOW_MS}ms", "jitter": f"{jitter}ms", "min_repeats": 3, "threads": 1}
    return [[found.units for found in stdpnet.find_patterns(each, **settings)] for each in sets]


def by_spade(sets: list[stdpnet.SpikeTrains], width: int) -> list[Reports]:
    """The sets have the same rates, so the 100 surrogates of the first serve for all."""
    bins = (width * pq.ms, -(-WINDOW_MS // width))
    limits = {"min_spikes": 3, "max_spikes": 4, "min_occ": 3, "min_neu": 3}
    np.random.seed(FIRST_SEED)  # noqa: NPY002, as Elephant draws from the global generator.
    spectrum = spade.pvalue_spectrum(as_neo(sets[0]), *bins, 15 * pq.ms, 100, **limits)
    reports = []
    for spikes in sets:
        concepts, _ = spade.concepts_mining(as_neo(spikes), *bins, **limits)
        chance = spade.test_signature_significance(
            spectrum, concepts, 0.05, bins[1], report="non_significant"
        )
        kept = [each for each in concepts if (len(each[0]), len(each[1])) not in chance]
        reports.append([[item // bins[1] for item in items] for items, _ in kept])
    return reports


def by_cad(sets: list[stdpnet.SpikeTrains], width: int) -> list[Reports]:
    binned = (BinnedSpikeTrain(as_neo(spikes), bin_size=width * pq.ms) for spikes in sets)
    found = (cell_assembly_detection(each, max_lag=-(-WINDOW_MS // width)) for each in binned)
    return [[assembly["neurons"] for assembly in assemblies] for assemblies in found]


def as_neo(spikes: stdpnet.SpikeTrains) -> list[object]:
    return stdpnet.SpikeTrains(spikes.times, spikes.units, 0, 1000 * SECONDS).to_neo()


def finds_planted(reports: Reports) -> bool:
    planted = [set(units) & set(backgrounds.PLANTED_UNITS) for units in reports]
    # CAD seldom gets beyond pairs in so short a recording, so those may add up.
    pure = [ours for ours, units in zip(planted, reports, strict=True) if ours == set(units)]
    return any(len(units) >= 3 for units in [*planted, set().union(*pure)])


def is_false_alarm(reports: Reports) -> bool:
    return any(len(set(units)) >= 3 for units in reports)


def measure(jitter: int, repeats: int, kind: str = "poisson") -> dict[str, float]:
    seeds = range(FIRST_SEED, FIRST_SEED + SETS)
    sets = [backgrounds.make(kind, seed, UNITS, SECONDS, repeats, jitter) for seed in seeds]
    reports = {"stdpnet": ours(sets, jitter)}
    reports |= {f"SPADE, {width} ms": by_spade(sets, width) for width in SPADE_BINS_MS[jitter]}
    reports |= {f"CAD, {width} ms": by_cad(sets, width) for width in CAD_BINS_MS}
    counts = finds_planted if repeats else is_false_alarm
    return {name: np.mean(list(map(counts, each))) for name, each in reports.items()}


def main() -> None:
    print_header("Jitter", "Method", *map(str, REPEATS), "Coupled pairs only")
    for jitter in SPADE_BINS_MS:
        columns = [measure(jitter, repeats) for repeats in REPEATS]
        columns.append(measure(jitter, 0, "coupled"))
        for name in columns[0]:
            print_row(f"±{jitter} ms", name, *(f"{column[name]:.0%}" for column in columns))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
