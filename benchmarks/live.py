"""What it costs to read, change, steer and branch an open simulation.

python benchmarks/live.py
"""

import time
from collections.abc import Callable
from statistics import median

import numpy as np

import stdpnet
from timing import print_header, print_row

ROUNDS = 200


def median_ms(action: Callable[[], object], repeats: int = ROUNDS) -> str:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return f"{1000 * median(seconds):.2f} ms"


def measure(size: int, age: str) -> list[str]:
    with stdpnet.Simulation(size=size, stim="bars", seed=1) as live:
        live.advance(age)
        chosen = np.arange(100)

        def change() -> None:
            live.change(stim_amplitude=60)

        def closed_loop() -> None:
            fired = live.advance("1ms").latest_spikes
            live.set_potentials(live.potentials[chosen] - 0.01, chosen)
            live.set_thresholds(-40 + len(fired) / 1000).stimulate(chosen[:3], 5)

        cells = [
            median_ms(lambda: live.advance("10ms")),
            median_ms(lambda: live.advance("10ms").run.spike_counts()),
            median_ms(lambda: live.advance("10ms").run.spikes(f"{live.time - 10}ms")),
            median_ms(lambda: live.branch().close(), repeats=9),
            median_ms(change),
        ]
        median_ms(change, repeats=2000)
        return [*cells, median_ms(change), median_ms(closed_loop)]


if __name__ == "__main__":
    print_header(
        "Size",
        "From",
        "Advance 10 ms",
        "And read counts",
        "And read spikes",
        "Branch",
        "Change",
        "After 2,000 changes",
        "Closed loop",
    )
    for size, age in (30, "5s"), (100, "5s"), (100, "200s"), (300, "5s"):
        print_row(size, age, *measure(size, age))
