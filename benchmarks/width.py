"""Every feature through the command line and through Python, on three sizes of input.

python benchmarks/width.py [small] [usual] [large] [FEATURE ...]

Each input is about ten times the one before, and none is a size that anything was tuned to. A
command's time is that of the whole process. Python's leaves out the interpreter's start.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import stdpnet
from timing import print_header, print_row, time_command, time_python

SCALES = {"small": (30, 1), "usual": (110, 10), "large": (350, 100)}
"""The grid's side, and a factor for the other inputs."""
NETWORK = {"stim": "AB", "seed": 7}
WIDTHS = "21,M,43,37,M,75,M,59"


def settings(**given: Any) -> tuple[str, str]:
    return (
        " ".join(f"--set {key}={value}" for key, value in given.items()),
        ", ".join(f"{key}={value!r}" for key, value in given.items()),
    )


def features(size: int, factor: int) -> dict[str, tuple[str, str]]:
    """By name: the command's arguments, and the call of `stdpnet` that does the same."""

    def call(command: str, function: str, **given: Any) -> tuple[str, str]:
        options, keywords = settings(**given)
        return f"{command} --out out {options}", f"{function}out='out', {keywords})"

    def simulate(**given: Any) -> tuple[str, str]:
        return call("simulate", "simulate(", size=size, **NETWORK | given)

    def export(to: str) -> tuple[str, str]:
        out = "out.py" if to == "brian2" else f"out.{to}"
        return f"export run.h5 --to {to} --out {out}", f"load('run.h5').export({to!r}, {out!r})"

    briefly = {
        "seeds": 1,
        "rounds": 2,
        "development": "13s",
        "retraining": "1s",
        "trials": 6,
        "sparsities": 0.45,
    }
    return {
        "simulate": simulate(duration="23s"),
        "simulate, saturated": simulate(duration="700ms", psp_inhibitory=-0.5, plasticity=False),
        "simulate, near silence": simulate(duration="170s", stim="none", background_rate=0.05),
        "simulate, additive": simulate(duration="23s", rule="additive"),
        "simulate, delays": simulate(duration="23s", delay="3ms:17ms"),
        "simulate, turnover": simulate(duration="23s", death_above=230, regrowth_rate=3),
        "simulate, field": simulate(duration="23s", record_field=True, electrodes="3:4,17:22"),
        "resume": (
            "resume run.h5 --duration 24s --out out",
            "resume('run.h5', duration='24s', out='out')",
        ),
        "thin": (
            "thin run.h5 --units excitatory --out out",
            "load('run.h5').thin('out', units='excitatory')",
        ),
        "activity": ("activity run.h5", "load('run.h5').activity()"),
        "analyze": ("analyze run.h5", "load('run.h5').analyze()"),
        "plot raster": (
            "plot run.h5 raster --start 0s --out out.png",
            "plots.save('run.h5', 'raster', 'out.png', start='0s')",
        ),
        "plot weights": (
            "plot additive.h5 weights --out out.png",
            "plots.save('additive.h5', 'weights', 'out.png')",
        ),
        "report": (
            "report run.h5 --no-patterns --out out",
            "plots.report('run.h5', 'out', patterns=False)",
        ),
        **{f"export {to}": export(to) for to in ("sonata", "nwb", "csv", "graphml", "brian2")},
        "patterns, 700 ms window": (
            "patterns spikes.csv --window 700ms",
            "find_patterns(stdpnet.read_spikes('spikes.csv'), window='700ms')",
        ),
        "sweep": ("sweep sweep.toml --out out", "sweep('sweep.toml', 'out')"),
        "cnn train": call(
            f"cnn train {WIDTHS} --data images.npz",
            f"ann.train({WIDTHS!r}, 'images.npz', ",
            epochs=1,
        ),
        "cnn compress": call(
            "cnn compress model --data images.npz", "ann.compress('model', 'images.npz', ", epochs=1
        ),
        "cnn evaluate": (
            "cnn evaluate model --data images.npz",
            "ann.evaluate('model', 'images.npz')",
        ),
        "cnn decay": call(
            "cnn decay model --data images.npz",
            "decay('model', 'images.npz', ",
            rounds=3,
            repeats=1,
            retrain=30 * factor,
            control=0,
        ),
        "drift": call(
            "drift --data images.npz",
            "drift('images.npz', ",
            instances=1,
            tasks=3,
            ways=3,
            hidden="200,90",
        ),
        "compare": call(
            "compare", "compare(", models="spiking", size=max(20, size // 30 * 10), **briefly
        ),
    }


def write_inputs(size: int, factor: int) -> None:
    rng, count = np.random.default_rng(0), 300 * factor
    stdpnet.simulate(size=size, duration="23s", out="run.h5", **NETWORK)
    stdpnet.simulate(size=size, duration="23s", rule="additive", out="additive.h5", **NETWORK)
    spikes = np.c_[
        rng.integers(17, size=3 * count), np.sort(rng.uniform(0, 13 * factor, 3 * count))
    ]
    np.savetxt("spikes.csv", spikes, "%d,%.4f", header="unit,time_s", comments="")
    Path("sweep.toml").write_text(
        f'seeds = {max(1, factor // 3)}\nsettings = {{size = 30, duration = "9s"}}'
    )
    labels = np.arange(count) % 10
    images = rng.integers(0, 128, (10, 26, 26, 3), np.uint8)[labels] + rng.integers(
        0, 128, (count, 26, 26, 3), np.uint8
    )
    np.savez(
        "images.npz",
        x_train=images,
        y_train=labels,
        x_test=images[: count // 3],
        y_test=labels[: count // 3],
    )
    stdpnet.ann.train(WIDTHS, "images.npz", "model", epochs=1)


def measure(command: str, call: str) -> list[str]:
    timed = f"from time import time; t = time(); import stdpnet; stdpnet.{call}; print(time() - t)"
    runs = []
    for run in lambda: time_command(*command.split()), lambda: time_python("-c", timed):
        runs.append(run())
        for path in Path().glob("out*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    peak = max(run.peak_mb for run in runs)
    return [f"{runs[0].seconds:.1f}", f"{float(runs[1].stdout):.1f}", f"{peak:,.0f}"]


if __name__ == "__main__":
    scales = [name for name in SCALES if name in sys.argv] or list(SCALES)
    chosen = tuple(name for name in sys.argv[1:] if name not in SCALES)
    cells: dict[str, list[str]] = {}
    for scale in scales:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_inputs(*SCALES[scale])
            for name, ways in features(*SCALES[scale]).items():
                if name.startswith(chosen or ""):
                    cells.setdefault(name, []).extend(measure(*ways))
                    print(name, *cells[name], file=sys.stderr)
    measures = "command (s)", "Python (s)", "memory (MB)"
    print_header("Feature", *(f"{scale}: {name}" for scale in scales for name in measures))
    for name, row in cells.items():
        print_row(name, *row)
    print(f"\n--help: {time_command('--help', repeats=5).seconds:.2f} s")
