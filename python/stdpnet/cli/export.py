from pathlib import Path
from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def export(
    file: options.RunFile,
    to: Annotated[str, Option(help="sonata")],
    out: Annotated[Path, Option(help="The file to write.")],
    start: options.Start = None,
    stop: options.Stop = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a run's spikes or synapses in another format."""
    written = stdpnet.load(file).export(to, out, force=force, start=start, stop=stop)
    options.show(as_json, {"file": str(written)}, written)
