"""Large grids: building, time for each synaptic event, memory, disk and checkpoints.

    python benchmarks/scale.py [CASE ...]

All cases take about half an hour on two cores, and 12 GB of disk.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from events import count_events
from timing import print_header, print_row, time_python

CONSTANT = {"scaling": "constant_degree", "duration": "500s"}
TALK = {"scaling": "talk"}
CASES: dict[str, dict[str, Any]] = {
    **{f"constant{size}": CONSTANT | {"size": size} for size in (100, 200, 300, 1000)},
    "talk500": TALK | {"size": 500, "duration": "20ms"},
    # Under the talk's scaling this size saturates for good. Half as much again of inhibition and
    # background keeps it alive.
    "talk300": TALK | {"size": 300, "duration": "1s"},
    "talk300-rebalanced": TALK | {"size": 300, "psp_inhibitory": -4.2, "background_inputs": 150},
}
EARLY = 50_000
"""A longer run also gets a row for its steps up to here, where it has a snapshot."""


def describe(run: Any, steps: int, stepping: float) -> list[str]:
    living = run.history.where(run.history.times <= steps).living
    counts = run.spike_counts(f"{steps}ms")[~run.units.inhibitory]
    return [
        f"{steps / 1000:g} s",
        f"{stepping:.1f} s",
        f"{1e9 * stepping / sum(count_events(run, steps)):.2f} ns",
        f"{1000 * counts.mean() / steps:.1f}",
        f"{living[-1] / living[0]:.1%}",
    ]


def measure(case: str, out: str) -> None:
    import stdpnet
    from stdpnet.runfile.ensemble import Ensemble

    saves: list[tuple[float, float]] = []
    reached: dict[int, float] = {}
    save, advance = Ensemble.save, Ensemble.advance

    def timed_save(ensemble: Ensemble) -> None:
        start = time.perf_counter()
        save(ensemble)
        saves.append((start, time.perf_counter()))

    def timed_advance(ensemble: Ensemble, stop: int) -> None:
        advance(ensemble, stop)
        reached[ensemble.step] = time.perf_counter()

    Ensemble.save, Ensemble.advance = timed_save, timed_advance
    began = time.perf_counter()
    settings = {"preset": "circuits", "stim": "bars", "seed": 1, "history_interval": "250ms"}
    run = stdpnet.simulate(**settings | CASES[case], out=out, force=True)
    built, ended = saves[0][1], saves[-1][1]
    synapses = run.history.levels[0].sum() + sum(map(len, run.fixed_pieces()))
    size = Path(out).stat().st_size
    whole = [
        f"{synapses / 1e6:.0f} M",
        f"{built - began:.1f} s",
        f"{ended - began:.1f} s",
        f"{sum(end - start for start, end in saves[1:-1]) / (ended - built):.1%}",
        f"{size / 1e9:.2f} GB",
        f"{size / run.spike_counts().sum():.2f}",
    ]
    lengths = sorted({min(EARLY, run.duration), run.duration})
    *early, last = (describe(run, steps, reached[steps] - built) for steps in lengths)
    print(json.dumps([*early, last + whole]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measure(*sys.argv[2:])
    else:
        of_steps = "Length", "Steps", "Per event", "Spikes/s", "Left"
        of_run = "Synapses", "Build", "In all", "Checkpoints", "File", "Bytes a spike", "Memory"
        print_header("Case", *of_steps, *of_run)
        for name in sys.argv[1:] or CASES:
            with tempfile.TemporaryDirectory() as folder:
                timed = time_python(__file__, "--child", name, Path(folder, "run.h5"))
            *early, last = json.loads(timed.stdout)
            for row in [*early, [*last, f"{timed.peak_mb:,.0f} MB"]]:
                print_row(name, *row)
