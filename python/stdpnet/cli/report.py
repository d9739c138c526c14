from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stdpnet.cli import options


def report(
    file: Annotated[
        Path, Argument(help="A run file, or the folder of a sweep, fit or study.", readable=False)
    ],
    out: options.OutFile,
    patterns: Annotated[bool, Option(help="Include a short search for firing patterns.")] = True,
    area: options.Area = None,
    y: options.Outcomes = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page with the settings, findings and figures."""
    from stdpnet import plots

    page = plots.report(file, out, force=force, patterns=patterns, area=area, y=y)
    options.show_file(as_json, page)
