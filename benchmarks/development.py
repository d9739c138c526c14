"""What death, regrowth, areas, ramps and the field potential add to the time of a run.

    python benchmarks/development.py [CASE ...] [--threads N ...] [--seconds N] [--rounds N]

Each case is a whole call of `simulate`. The cases take turns, and each counts with its median.
"""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import stdpnet
from events import count_all_events
from timing import cases_parser, print_header, print_row

PLAIN = {"size": 100, "stim": "bars", "seed": 1, "history_interval": "250ms"}
# The snapshot at 1 s lets the events be counted on the synapses that the early deaths leave.
PLAIN["snapshots"] = ["1s", "50s", "200s"]
EARLY_DEATH = {"death_above": 250, "death_until": "1s"}
RING = {"A": "B", "B": "C", "C": "D", "D": "A"}


def four_areas(plastic: bool) -> dict[str, Any]:
    projections = [
        {"source": source, "target": target, "plastic": plastic} for source, target in RING.items()
    ]
    return {"size": 50, "areas": {name: {} for name in RING}, "projections": projections}


CASES: dict[str, dict[str, Any]] = {
    "early-death": EARLY_DEATH,
    "ongoing-death": {"death_above": 150, "death_probability": 0.001},
    "regrowth": {"regrowth_rate": 1},
    "death-and-regrowth": EARLY_DEATH | {"regrowth_rate": 1},
    "fixed-areas": four_areas(plastic=False),
    "plastic-areas": four_areas(plastic=True),
    "ramp": {"schedule": [{"at": "0s", "ramp": "500s", "psp_inhibitory": -2.9, "tau_act": "12s"}]},
    "field": {"record_field": True},
    "electrodes": {"electrodes": [(12 + 25 * (n // 4), 12 + 25 * (n % 4)) for n in range(16)]},
}


def compare(names: list[str], threads: int, seconds: int, rounds: int, folder: Path) -> None:
    cases = {"plain": {}} | {name: CASES[name] for name in names}
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, settings in cases.items():
            options = {"threads": threads, "out": folder / name, "force": True, "progress": False}
            began = time.perf_counter()
            stdpnet.simulate(**PLAIN | settings, duration=f"{seconds}s", **options)
            times[name].append(time.perf_counter() - began)

    taken = {name: median(each) for name, each in times.items()}
    runs = {name: stdpnet.load(folder / name) for name in cases}
    each_event = {name: taken[name] / count_all_events(run) for name, run in runs.items()}
    for name, run in runs.items():
        areas = [run.area(area) for area in run.areas] or [run]
        print_row(
            name,
            threads,
            f"{sum(len(area.deaths()) for area in areas):,}",
            f"{sum(area.history.born[-1] for area in areas):,}",
            f"{taken[name] / each_event[name] / 1e9:.2f}",
            f"{taken[name]:.2f}",
            f"{taken[name] / taken['plain'] - 1:+.0%}",
            f"{1e9 * each_event[name]:.2f}",
            f"{each_event[name] / each_event['plain'] - 1:+.0%}",
        )


def regrowth_alone(threads: int) -> None:
    """Regrowth keeps a network busy. This compares one state with and without it, for 1 s."""
    times: dict[int, list[float]] = {0: [], 1: []}
    with stdpnet.Simulation(**PLAIN, regrowth_rate=1, threads=threads) as trunk:
        trunk.advance("100s", progress=False)
        for _ in range(20):
            for rate, taken in times.items():
                with trunk.branch(regrowth_rate=rate) as branch:
                    began = time.perf_counter()
                    branch.advance("1s", progress=False)
                    taken.append(time.perf_counter() - began)
    added = median(times[1]) / median(times[0]) - 1
    print(f"\nIn one state, on {threads} threads, regrowth adds {added:+.0%}.")


if __name__ == "__main__":
    parser = cases_parser(CASES)
    parser.add_argument("--seconds", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print_header(
        *("Case", "Threads", "Deaths", "Births", "Events (10⁹)"),
        *("Time (s)", "Against plain", "Each event (ns)", "Against plain"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.threads:
            compare(arguments.cases, count, arguments.seconds, arguments.rounds, Path(scratch))
    if "regrowth" in arguments.cases:
        for count in arguments.threads:
            regrowth_alone(count)
