"""The main job's distance from a loop that only delivers its events: python benchmarks/limit.py"""

import tempfile
import time
import timeit
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray

import stdpnet
from scale import count_events


@numba.njit
def deliver(targets: NDArray[np.uint16], counters: NDArray[np.uint32]) -> None:
    """Everything that it touches stays in the first-level cache."""
    for _ in range(10_000):
        for target in targets:
            counters[target] += 1


if __name__ == "__main__":
    targets, counters = (
        np.random.default_rng(0).permutation(5000).astype("u2"),
        np.zeros(5000, "u4"),
    )
    least = min(timeit.repeat(lambda: deliver(targets, counters), number=1, repeat=5)) / 5e7
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        run = stdpnet.simulate(size=100, stim="bars", seed=1, threads=2, out=Path(folder, "run.h5"))
        seconds, (plastic, fixed) = time.perf_counter() - began, count_events(run, run.duration)
    limit = least * (plastic + fixed) / 2
    print(f"{plastic / 1e9:.1f} billion plastic and {fixed / 1e9:.1f} billion fixed events")
    print(f"Delivery alone: {1e9 * least:.2f} ns each, or {limit:.2f} s on two cores")
    print(f"The run: {seconds:.2f} s, or {seconds / limit:.1f} times that")
