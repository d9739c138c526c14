from pathlib import Path
from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def resume(
    file: options.RunFile,
    duration: options.Duration = None,
    out: Annotated[Path | None, Option(help="Continue a copy, in this file.")] = None,
    stim: options.Stim = None,
    seed: Annotated[int | None, Option(help="New noise for the copy.")] = None,
    assignments: options.Assignments = None,
    threads: options.Threads = None,
    force: options.Force = False,
    checkpoint_every: options.CheckpointEvery = None,
    as_json: options.Json = False,
) -> None:
    """Continue, extend or branch a run."""
    from stdpnet.spiking.config import Config

    run = stdpnet.resume(
        file,
        out=out,
        force=force,
        threads=threads,
        progress=True,
        checkpoint_every=checkpoint_every,
        **options.settings(assignments, Config, duration=duration, stim=stim, seed=seed),
    )
    options.show(as_json, run.summary(), run)
