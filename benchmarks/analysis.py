"""`stdpnet analyze` and `stdpnet report` on runs so short that the circuit spans the network.

    python benchmarks/analysis.py [CASE ...]
    python benchmarks/analysis.py --controls

Each case of size 350 takes under a minute on two cores. `--controls` sets the dealt controls of a
large circuit beside swapped ones, in about as long.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from timing import print_header, print_row, time_command

CASES = {
    "spanning": "--size 350 --duration 2s",
    "no-pruning": "--size 350 --duration 2s --set pruning=false",
    "at-start": "--size 350 --duration 0s",
    "size200": "--size 200 --duration 2s",
}
CONTROLS = 200


def simulate(case: str, folder: str) -> Path:
    run = Path(folder, "run.h5")
    time_command("simulate", *CASES[case].split(), "--stim", "bars", "--seed", 1, "--out", run)
    return run


def time_cases(cases: list[str]) -> None:
    print_header(
        "Case", "Living synapses", "Circuit edges", "analyze", "Memory", "report", "Memory"
    )
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            run = simulate(case, folder)
            analyzed = time_command("analyze", run, "--json")
            reported = time_command("report", run, "--out", Path(folder, "report.html"))
        findings = json.loads(analyzed.stdout)
        cells = [f"{sum(findings['levels'][1:]):,}", f"{findings['circuit_edges']:,}"]
        for timed in (analyzed, reported):
            cells += [f"{timed.seconds:.1f} s", f"{timed.peak_mb:,.0f} MB"]
        print_row(case, *cells)


def compare_controls() -> None:
    import stdpnet
    from stdpnet.circuits.orientation import orientation

    with tempfile.TemporaryDirectory() as folder:
        circuit = stdpnet.load(simulate("size200", folder)).circuit()
    swapped, dealt = (
        orientation(circuit, CONTROLS, seed=0, most_swapped_edges=most)
        for most in (len(circuit.edges), 0)
    )
    assert swapped and dealt
    print(f"{CONTROLS} controls of each kind, of {circuit}\n")
    print_header("Measure", "Swapped", "Dealt", "Difference in standard errors")
    for name in ("layers", "forward_share", "reciprocity"):
        means, sds = (
            [kind[name][part] for kind in (swapped, dealt)]
            for part in ("control_mean", "control_sd")
        )
        cells = [f"{mean:.5g} ± {sd:.2g}" for mean, sd in zip(means, sds, strict=True)]
        error = math.hypot(*sds) / math.sqrt(CONTROLS)
        print_row(name, *cells, f"{(means[1] - means[0]) / error:+.1f}")


if __name__ == "__main__":
    if sys.argv[1:] == ["--controls"]:
        compare_controls()
    else:
        time_cases(sys.argv[1:] or list(CASES))
