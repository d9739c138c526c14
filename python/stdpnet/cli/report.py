from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def report(
    file: options.RunFile,
    out: options.OutFile,
    patterns: Annotated[bool, Option(help="Include a short search for firing patterns.")] = True,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page with a run's settings, findings and figures."""
    from stdpnet import plots

    options.show_file(
        as_json, plots.report(stdpnet.load(file), out, force=force, patterns=patterns)
    )
