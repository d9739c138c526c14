"""What the benchmarks share: their options, timing a whole command, and printing a table."""

import argparse
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    stdout: str


def cases_parser(cases: Collection[str]) -> argparse.ArgumentParser:
    """For `[CASE ...] [--threads N ...]`. The defaults are all cases, on one core and on all."""
    from stdpnet.machine import allowed_cores

    def known(name: str) -> str:
        if name not in cases:
            raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(cases)}")
        return name

    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", type=known, default=list(cases))
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, allowed_cores()}))
    return parser


def time_python(*arguments: object) -> Timed:
    # A child's peak memory starts at its parent's size, so it is started by a small go-between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    *lines, figures = result.stdout.splitlines()
    seconds, kilobytes = map(float, figures.split())
    return Timed(seconds, kilobytes * 1024 / 1e6, "\n".join(lines))


def time_command(*arguments: object, repeats: int = 1) -> Timed:
    """The median of whole `stdpnet` commands, start-up included."""
    runs = [time_python("-m", "stdpnet", *arguments) for _ in range(repeats)]
    return Timed(
        median(run.seconds for run in runs), max(run.peak_mb for run in runs), runs[0].stdout
    )


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
