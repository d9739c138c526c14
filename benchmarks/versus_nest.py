"""`stdpnet simulate` against NEST on the same frozen network, stimulus and background events.

    python benchmarks/versus_nest.py [CASE ...] [--threads N ...]

Needs the `bench` extra. All cases take about 3 minutes on two cores.
"""

import argparse
import tempfile
from pathlib import Path

import nest_port
import stdpnet
from stdpnet.machine import allowed_cores
from timing import print_header, print_row, time_command

# With the default PSPs and no pruning, the network saturates for good.
CASES: dict[str, dict[str, object]] = {
    # Fires at about the main job's mean rate.
    "steady": {"psp_excitatory": 0.42, "duration": "30s"},
    # Each presentation sets off bursts of the whole network.
    "bursting": {"psp_inhibitory": -5.6, "duration": "16s"},
}


def compare(name: str, thread_counts: list[int], out: Path) -> None:
    settings = {"size": 100, "stim": "bars", "seed": 1} | CASES[name] | nest_port.FROZEN
    options = [f"--set={key}={value}" for key, value in settings.items()]
    options += [f"--out={out}", "--force"]

    for threads in thread_counts:
        theirs = nest_port.simulate(settings, threads)
        ours = time_command("simulate", *options, f"--threads={threads}", repeats=3)
        run = stdpnet.load(out)
        our_spikes, unit_seconds = run.spikes(), len(run.units) * run.duration / 1000
        their_count, our_count = len(theirs.spikes.times), len(our_spikes.times)
        unmatched_steps, _ = nest_port.unmatched(our_spikes, theirs.spikes)
        in_both = (their_count + our_count - len(unmatched_steps)) // 2
        print_row(
            name,
            threads,
            f"{theirs.seconds:.1f} s",
            f"{ours.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.1f}×",
            f"{their_count / unit_seconds:.2f}, {our_count / unit_seconds:.2f}",
            f"{their_count:,}, {our_count:,}",
            f"{in_both:,}",
            f"{unmatched_steps[0]:,} ms" if len(unmatched_steps) else "none",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, allowed_cores()}))
    arguments = parser.parse_args()
    print_header(
        "Case",
        "Threads",
        "NEST",
        "stdpnet",
        "Ratio",
        "Spikes/s",
        "Spikes",
        "In both",
        "First difference",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in arguments.cases:
            compare(chosen, arguments.threads, Path(scratch) / f"{chosen}.h5")
