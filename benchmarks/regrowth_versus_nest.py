"""Regrowth against NEST's structural plasticity, in a network whose weights do not change.

    python benchmarks/regrowth_versus_nest.py [--size N] [--seconds N] [--rate N]

Both sides grow as many synapses, in rounds of 250 ms. NEST pairs its units at random, with static
synapses, while stdpnet draws them by p(r), and runs its rule at a learning rate of 0. Each has one
thread, since NEST refuses structural plasticity on more.
"""

import argparse
import tempfile
from pathlib import Path

import nest_port
import stdpnet
from timing import print_header, print_row, time_command

# It fires at about the main job's rate.
STEADY = {"stim": "bars", "seed": 1, "psp_excitatory": 0.42}
UNCHANGING = {"rule": "additive", "learning_rate": 0, "prune_below": 0}


def compare(size: int, seconds: int, rate: float, out: Path) -> None:
    settings = STEADY | {"size": size, "duration": f"{seconds}s"}
    given = settings | UNCHANGING | {"regrowth_rate": rate}
    options = [f"--set={key}={value}" for key, value in given.items()]
    ours = time_command("simulate", *options, "--threads=1", f"--out={out}", "--force", repeats=3)
    run = stdpnet.load(out)
    growth = {"rate": rate, "weight": run.model.values.regrowth_weight} if rate else None
    theirs = nest_port.simulate(settings | {"plasticity": False}, growth=growth)
    print_row(
        rate,
        f"{theirs.seconds:.1f} s",
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds / ours.seconds:.1f}×",
        f"{theirs.grown:,}, {run.history.born[-1]:,}",
        f"{len(theirs.spikes):,}, {run.spike_counts().sum():,}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--rate", type=float, default=1)
    arguments = parser.parse_args()
    print_header("Rate", "NEST", "stdpnet", "Ratio", "New synapses", "Spikes")
    with tempfile.TemporaryDirectory() as scratch:
        for each in 0, arguments.rate:
            compare(arguments.size, arguments.seconds, each, Path(scratch, "run.h5"))
