"""The pattern search against Elephant's SPADE: the same counts, and the time and memory they take.

    python benchmarks/versus_spade.py

Needs the `bench` extra, and 16 GB of memory for SPADE. It takes about 5 minutes on two cores.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import backgrounds
import stdpnet
from timing import print_header, print_row, time_command, time_python

SEARCH = ["--window=110ms", "--jitter=0ms", "--columns=time,unit", "--time-unit=ms", "--json"]


def spade(path: str) -> None:
    """Prints the time that mining alone takes, and each pattern with its count."""
    import quantities as pq
    from elephant.spade import concept_output_to_patterns, concepts_mining

    times, units = np.load(path).T
    spikes = stdpnet.SpikeTrains(times, units.astype(int), 0, 100_000)
    trains, began = spikes.to_neo(), time.perf_counter()
    concepts, _ = concepts_mining(
        trains, 1 * pq.ms, winlen=110, min_spikes=3, max_spikes=4, min_occ=5, report="a"
    )
    seconds = time.perf_counter() - began
    patterns = concept_output_to_patterns(concepts, 110, 1 * pq.ms, t_start=0 * pq.ms)
    listed = [
        (
            sorted(
                zip(
                    [0, *map(round, found["lags"].magnitude)],
                    map(int, found["neurons"]),
                    strict=True,
                )
            ),
            len(found["times"]),
        )
        for found in patterns
    ]
    print(json.dumps({"seconds": seconds, "patterns": listed}))


def save(folder: Path, units: int, seconds: int) -> Path:
    spikes = backgrounds.make("poisson", 1, units, seconds)
    np.save(folder / "spikes.npy", np.stack([np.floor(spikes.times) + 0.5, spikes.units], axis=1))
    return folder / "spikes.npy"


def compare(folder: Path) -> None:
    path = save(folder, 100, 100)
    theirs = time_python(__file__, path)
    result = json.loads(theirs.stdout.splitlines()[-1])
    ours = time_command("patterns", path, *SEARCH, "--test=none", "--no-group", repeats=3)
    expected = {(tuple(map(tuple, spikes)), count) for spikes, count in result["patterns"]}
    found = {
        (
            tuple(zip([0, *map(round, pattern["delays_ms"])], pattern["units"], strict=True)),
            pattern["count"],
        )
        for pattern in json.loads(ours.stdout)["patterns"]
    }
    print(f"Patterns: SPADE {len(expected)}, stdpnet {len(found)}; {len(expected & found)} agree.")

    print_header("Search", "Units", "Length", "Time", "Memory", "Ratio")
    print_row(
        "SPADE, no test", 100, "100 s", f"{result['seconds']:.1f} s", f"{theirs.peak_mb:.0f} MB", ""
    )
    print_row(
        "stdpnet, no test",
        100,
        "100 s",
        f"{ours.seconds:.2f} s",
        f"{ours.peak_mb:.0f} MB",
        f"{result['seconds'] / ours.seconds:.0f}×",
    )
    for units, seconds in ((100, 100), (100, 1000), (1000, 100)):
        tested = time_command("patterns", save(folder, units, seconds), *SEARCH)
        print_row(
            "stdpnet, analytic test",
            units,
            f"{seconds} s",
            f"{tested.seconds:.2f} s",
            f"{tested.peak_mb:.0f} MB",
            "",
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        spade(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch))
