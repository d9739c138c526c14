"""`stdpnet simulate` against NEST on the same network, stimulus and background events.

    python benchmarks/versus_nest.py [CASE ...] [--threads N ...] [--size N] [--seconds N]
                                     [--relays | --no-relays]

NEST_PYTHON must name a Python that has NEST. Where a cell has two figures, NEST's comes first. The
cases that learn part within the first steps, so they agree in rates and weights, and not spike for
spike.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import nest_port
import nest_process
import stdpnet
from stdpnet.spiking.model import INHIBITORY, PLASTIC
from timing import cases_parser, print_header, print_row, time_command

FROZEN = {"plasticity": False, "refractory_excitatory": "0ms", "refractory_inhibitory": "0ms"}
# NEST neither prunes nor has homeostasis, so both sides go without.
LEARNING = {"prune_below": 0, "homeostasis": "none", "duration": "100s"}
CASES: dict[str, dict[str, object]] = {
    # Frozen with the default PSPs, the network saturates. This fires at about the main job's rate.
    "steady": FROZEN | {"psp_excitatory": 0.42, "duration": "30s"},
    # Each presentation sets off bursts of the whole network.
    "bursting": FROZEN | {"psp_inhibitory": -5.6, "duration": "16s"},
    "additive": LEARNING | {"preset": "additive"},
    "multiplicative": LEARNING | {"preset": "multiplicative"},
    "triplet": LEARNING | {"preset": "triplet"},
    # NEST lacks the level rule of the preset `vogels`, and its two rules share the target's trace.
    "vogels": LEARNING
    | {"preset": "additive", "inhibitory_rule": "vogels", "tau_inhibitory": "14ms"},
}
# Relays give NEST's rules our timing, but cost it up to a quarter more time for the same spikes.
# So it has them only where its network would otherwise fire much faster, and take longer still.
NEED_RELAYS = {"additive", "vogels"}
# Reading all weights out of NEST is slow, so means cover the synapses onto this many units.
WATCHED_UNITS = 100


def compare(
    name: str, changes: dict[str, object], thread_counts: list[int], relays: bool, out: Path
) -> None:
    settings = {"stim": "bars", "seed": 1} | CASES[name] | changes
    options = [f"--set={key}={value}" for key, value in settings.items()]
    options += [f"--out={out}", "--force"]

    for threads in thread_counts:
        ours = time_command("simulate", *options, f"--threads={threads}", repeats=3)
        run = stdpnet.load(out)
        excitatory = np.flatnonzero(~run.units.inhibitory)
        watched = np.sort(np.random.default_rng(1).permutation(excitatory)[:WATCHED_UNITS])
        theirs = nest_port.simulate(settings, threads, relays=relays, watched=watched)

        our_spikes, unit_seconds = run.spikes(), len(run.units) * run.duration / 1000
        their_count, our_count = len(theirs.spikes.times), len(our_spikes.times)
        unmatched_steps, _ = nest_port.unmatched(our_spikes, theirs.spikes)
        in_both = (their_count + our_count - len(unmatched_steps)) // 2
        mean_weights = [
            f"{weights.mean():.3f}, {weights_onto(watched, group, run).mean():.3f}"
            for group, weights in theirs.watched_weights.items()
        ]
        print_row(
            name,
            threads,
            f"{theirs.seconds:.1f} s",
            f"{ours.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.1f}×",
            f"{their_count / unit_seconds:.2f}, {our_count / unit_seconds:.2f}",
            "; ".join(mean_weights) or "frozen",
            f"{their_count:,}, {our_count:,}",
            f"{in_both:,}",
            f"{unmatched_steps[0]:,} ms" if len(unmatched_steps) else "none",
        )


def weights_onto(units: np.ndarray, group: str, run: stdpnet.Run) -> np.ndarray:
    is_source = run.units.inhibitory == (group == INHIBITORY)
    pieces = run.synapse_pieces() if group == PLASTIC else run.fixed_pieces()
    return np.concatenate(
        [piece.weight[np.isin(piece.post, units) & is_source[piece.pre]] for piece in pieces]
    )


if __name__ == "__main__":
    parser = cases_parser(CASES)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--seconds", type=int, help="in place of each case's own duration")
    parser.add_argument(
        "--relays", action=argparse.BooleanOptionalAction, help="in place of each case's own choice"
    )
    arguments = parser.parse_args()
    if not nest_process.PYTHON:
        parser.error(nest_process.MISSING)
    changes = {"size": arguments.size}
    if arguments.seconds:
        changes["duration"] = f"{arguments.seconds}s"
    print_header(
        "Case",
        "Threads",
        "NEST",
        "stdpnet",
        "Ratio",
        "Spikes/s",
        "Mean weight (mV)",
        "Spikes",
        "In both",
        "First difference",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in arguments.cases:
            relays = chosen in NEED_RELAYS if arguments.relays is None else arguments.relays
            compare(chosen, changes, arguments.threads, relays, Path(scratch) / f"{chosen}.h5")
