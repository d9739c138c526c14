"""Times `stdpnet fit` on examples/fit.toml: three settings and two targets at size 40.

python benchmarks/fit.py [--seeds N ...] [--workers N]
"""

import argparse
import json
import resource
import tempfile
from pathlib import Path

from timing import print_header, print_row, time_command

EXAMPLE = Path(__file__).parents[1] / "examples" / "fit.toml"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    print_header("Seed", "Wall (s)", "CPU (s)", "Folder (kB)", "Met", "Seeds in range", "Fitted")
    for seed in given.seeds:
        with tempfile.TemporaryDirectory() as folder:
            before = cpu_seconds()
            options = "--out", folder, "--seed", seed, "--workers", given.workers, "--json"
            timed = time_command("fit", EXAMPLE, *options)
            size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        found = json.loads(timed.stdout)
        print_row(
            seed,
            f"{timed.seconds:.0f}",
            f"{cpu_seconds() - before:.0f}",
            f"{size / 1000:.0f}",
            "yes" if found["met"] else "no",
            f"{found['share_of_seeds']:.0%}",
            ", ".join(f"{name} {value}" for name, value in found["fitted"].items()),
        )


if __name__ == "__main__":
    main()
