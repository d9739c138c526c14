from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def export(
    file: options.RunFile,
    to: Annotated[str, Option(help="sonata, nwb, csv, graphml, or brian2 for a script.")],
    out: options.OutFile,
    what: Annotated[
        str | None,
        Option(
            help="spikes (the default, if the format can hold them), synapses (the living plastic "
            "ones), circuit, or network (with the fixed synapses)."
        ),
    ] = None,
    start: options.Start = None,
    stop: options.Stop = None,
    at: options.At = None,
    units: options.UnitChoice = None,
    area: options.Area = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a run's spikes or synapses in another format, or its model as a Brian2 script."""
    written = stdpnet.load(file, area).export(
        to, out, force=force, what=what, start=start, stop=stop, at=at, units=units
    )
    options.show_file(as_json, written)
