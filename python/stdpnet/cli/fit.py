from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import stdpnet
from stdpnet.cli import options
from stdpnet.cli.conduct import show_with_report


def fit(
    description: Annotated[
        Path, Argument(help="Fixed settings, ranges to vary, and targets.", metavar="FIT.toml")
    ],
    out: Annotated[
        Path, Option(help="The folder for best.toml, table.csv and report.html.", metavar="DIR")
    ],
    trials: Annotated[int | None, Option(help="Sets of values to try (48).")] = None,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Vary settings until the outcomes fall in target ranges."""
    budget = options.given(trials=trials, seed=seed)
    found = stdpnet.fit(
        description, out, workers=workers, scheduler=scheduler, force=force, progress=True, **budget
    )
    show_with_report(found, as_json)
