from pathlib import Path
from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def simulate(
    size: Annotated[int | None, Option(help="The grid's side, a multiple of 10 (100).")] = None,
    stim: options.Stim = None,
    preset: Annotated[
        str | None,
        Option(
            help="circuits (the default), spontaneous or balanced; or, for another rule, "
            "additive, multiplicative, triplet or vogels."
        ),
    ] = None,
    duration: options.Duration = None,
    seed: Annotated[int | None, Option(help="Drawn, printed and stored if left out.")] = None,
    threads: options.Threads = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            help="Any other setting, or a part of one, as in areas.V2.size=30. Repeatable.",
            metavar="KEY=VALUE",
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="The run file; a new name by default.")] = None,
    force: options.Force = False,
    checkpoint_every: options.CheckpointEvery = None,
    as_json: options.Json = False,
) -> None:
    """Run the spiking network, and write its spikes and synapses to HDF5."""
    from stdpnet.run.overrides import for_new_run

    flags = options.given(
        size=size, stim=stim, preset=preset, duration=duration, seed=seed, config=config
    )
    run = stdpnet.simulate(
        out=out,
        force=force,
        threads=threads,
        progress=True,
        checkpoint_every=checkpoint_every,
        **for_new_run(assignments or [], flags),
    )
    options.show(as_json, run.summary(), run)
