"""`stdpnet simulate` against Brian2 on the same network and stimulus.

    python benchmarks/versus_brian2.py [CASE ...] [--threads N ...] [--size N] [--seconds N]
                                       [--helped]

Needs the `bench` extra. Cells with two figures give Brian2's first.
"""

import json
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import brian2_port
import stdpnet
from timing import cases_parser, print_header, print_row, time_command

REBUILDS = 2, 24, 50, 74, 100, 140, 200, 300


@dataclass(frozen=True)
class Case:
    settings: dict[str, object] = field(default_factory=dict)
    seconds: int = 100
    size: int = 100
    saturates: bool = False
    helped: bool = False
    """Whether Brian2's network is rebuilt from the surviving synapses at each of REBUILDS."""


TALK = {"scaling": "talk"}  # Under which the other sizes saturate.
DELAYS = {"delay": "2ms:20ms"}
CASES = {
    "full": Case(seconds=500),
    "dense": Case(seconds=10),
    "helped": Case(seconds=500, helped=True),
    "size30": Case(TALK, size=30, saturates=True),
    "size200": Case(TALK, seconds=1, size=200, saturates=True),
    "spontaneous": Case({"preset": "spontaneous"}, seconds=6, saturates=True),
    "asymmetric": Case({"tau_plus": "16ms", "tau_minus": "12ms", "a_plus": 1.8}),
    **{
        name: Case({"preset": name}) for name in ("additive", "multiplicative", "triplet", "vogels")
    },
    "threshold": Case({"homeostasis": "threshold"}),
    "scaling": Case({"preset": "additive", "homeostasis": "scaling"}),
    "delays": Case(DELAYS),
    "additive-delays": Case({"preset": "additive"} | DELAYS),
}


def our_weights(run: stdpnet.Run) -> tuple[float, float | None]:
    """The means of the plastic synapses, and of the inhibitory ones that learn."""
    plastic = float(run.synapses().weight.mean())
    if run.config.inhibitory_rule == "none":
        return plastic, None
    return plastic, float(brian2_port.learning_inhibition(run).weight.mean())


def compare(name: str, case: Case, thread_counts: list[int], folder: Path) -> None:
    settings = {"size": case.size, "stim": "bars", "seed": 1} | case.settings
    wired = stdpnet.simulate(**settings, duration="0s", out=folder / "wired.h5", force=True)
    rebuilds = [second for second in REBUILDS if case.helped and second < case.seconds]
    stops = [1000 * second for second in (*rebuilds, case.seconds)]
    options = [f"--set={key}={value}" for key, value in settings.items()]
    options += [f"--duration={case.seconds}s", f"--out={folder / 'run.h5'}", "--force", "--json"]

    for threads in thread_counts:
        build = folder / f"brian2-{threads}"
        theirs = brian2_port.simulate(wired, case.saturates, stops, threads, build)
        ours = time_command("simulate", *options, f"--threads={threads}", repeats=3)
        summary, unit_seconds = json.loads(ours.stdout), case.size**2 * case.seconds
        weight, inhibition = our_weights(stdpnet.load(folder / "run.h5"))
        print_row(
            name,
            case.size,
            f"{case.seconds} s",
            len(rebuilds),
            threads,
            f"{theirs.seconds:.1f} s",
            f"{ours.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.1f}×",
            f"{theirs.spikes / unit_seconds:.2f}, {summary['spikes'] / unit_seconds:.2f}",
            f"{theirs.surviving_fraction:.1%}, {summary['surviving_fraction']:.1%}",
            f"{theirs.mean_weight:.3f}, {weight:.3f}",
            "" if inhibition is None else f"{theirs.mean_inhibition:.3f}, {inhibition:.3f}",
            f"{ours.peak_mb:.0f} MB",
        )


if __name__ == "__main__":
    parser = cases_parser(CASES)
    parser.add_argument("--size", type=int, help="in place of each case's own")
    parser.add_argument("--seconds", type=int, help="in place of each case's own")
    parser.add_argument("--helped", action="store_true", help="rebuild Brian2's network at times")
    given = parser.parse_args()
    changes = {key: value for key in ("size", "seconds", "helped") if (value := vars(given)[key])}
    of_job = "Case", "Size", "Length", "Rebuilds", "Threads"
    of_work = "Spikes/s", "Left", "Weight (mV)", "Inhibition (mV)"
    print_header(*of_job, "Brian2", "stdpnet", "Ratio", *of_work, "Our memory")
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in given.cases:
            compare(chosen, replace(CASES[chosen], **changes), given.threads, Path(scratch))
