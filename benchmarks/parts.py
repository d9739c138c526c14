"""SI units against networkx, sweeps, and running on shared cores.

python benchmarks/parts.py
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable

import networkx as nx
import numpy as np

import stdpnet
from timing import print_header, print_row, time_command

SIMULATE = ["simulate", "--preset=circuits", "--stim=bars", "--seed=1", "--force"]
SWEEP = """
seeds = 16
settings = {size = 50, stim = "bars", preset = "circuits", scaling = "constant_degree"}
"""


def best_seconds(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, number=1, repeat=3))


def si_units() -> None:
    """networkx is handed a finished graph of the A = 4 edges alone, which is not timed."""
    print_header(
        "Size", "Synapses at 50 s", "SI units", "stdpnet", "Per synapse", "networkx", "Ratio"
    )
    for size in (100, 200, 300):
        settings = {"preset": "circuits", "scaling": "constant_degree", "stim": "bars", "seed": 1}
        run = stdpnet.simulate(
            **settings, size=size, duration="50s", record_units=[], out=f"{size}.h5"
        )
        synapses, units = run.synapses(), run.units
        strong = synapses.where(synapses.activation == 4)
        graph = nx.DiGraph(zip(strong.pre.tolist(), strong.post.tolist(), strict=True))
        candidates = set(np.flatnonzero(units.candidates).tolist())

        def theirs(graph: nx.DiGraph = graph, candidates: set[int] = candidates) -> list[int]:
            inside = graph.subgraph(candidates)
            return sorted(n for n, k in inside.in_degree if k >= 3 and inside.out_degree(n) >= 3)

        def ours(given: tuple[object, object] = (synapses, units)) -> list[int]:
            return stdpnet.Circuit(*given).si_units.tolist()

        assert ours() == theirs()
        fast, slow = best_seconds(ours), best_seconds(theirs)
        print_row(
            size,
            f"{len(synapses):,}",
            f"{len(ours()):,}",
            f"{1000 * fast:.1f} ms",
            f"{1e9 * fast / len(synapses):.1f} ns",
            f"{1000 * slow:.0f} ms",
            f"{slow / fast:.0f}×",
        )


def sweeps() -> None:
    with open("sweep.toml", "w") as file:  # noqa: PTH123
        file.write(SWEEP)
    cores, seconds = sorted(os.sched_getaffinity(0)), []
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        seconds.append(
            time_command("sweep", "--no-report", "sweep.toml", f"--out=sweep{count}").seconds
        )
    os.sched_setaffinity(0, cores)
    one, two = seconds
    print(f"A sweep: {one:.1f} s on one core and {two:.1f} s on two, {one / two:.2f}×")


def shared_cores() -> None:
    for threads in ([], ["--threads=1"]):
        began = time.perf_counter()
        command = [sys.executable, "-m", "stdpnet", *SIMULATE, *threads]
        runs = [
            subprocess.Popen(
                [*command, f"--out={n}.h5"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            for n in os.sched_getaffinity(0)
        ]
        assert not any(run.wait() for run in runs)
        print(f"A run a core, {threads or 'default threads'}: {time.perf_counter() - began:.1f} s")


PARTS = {part.__name__: part for part in (si_units, sweeps, shared_cores)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
