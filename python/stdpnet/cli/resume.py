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
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            help="A change for the copy: a parameter, ramp=10s, kill.share=0.1, injure.share=0.1 "
            "and so on. Repeatable.",
            metavar="KEY=VALUE",
        ),
    ] = None,
    area: Annotated[
        str | None, Option(help="Make the changes in this area only.", metavar="NAME")
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
    checkpoint_every: options.CheckpointEvery = None,
    as_json: options.Json = False,
) -> None:
    """Continue, extend or branch a run."""
    from stdpnet.run.overrides import for_resumed_run

    flags = options.given(duration=duration, stim=stim, seed=seed)
    run = stdpnet.resume(
        file,
        out=out,
        force=force,
        threads=threads,
        progress=True,
        checkpoint_every=checkpoint_every,
        **for_resumed_run(assignments or [], flags, area),
    )
    options.show(as_json, run.summary(), run)
