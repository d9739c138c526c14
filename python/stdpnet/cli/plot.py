from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stdpnet.cli import options
from stdpnet.plots.registry import KINDS

_STILLS = ", ".join(name for name, kind in KINDS.items() if not kind.movie)
_MOVIES = ", ".join(name for name, kind in KINDS.items() if kind.movie)
_KINDS_HELP = f"As PNG, SVG or PDF: {_STILLS}. As GIF: {_MOVIES}."


def plot(
    file: Annotated[Path, Argument(help="A run file, or the folder of a sweep or a study.")],
    kind: Annotated[str, Argument(help=_KINDS_HELP)],
    out: options.OutFile,
    start: options.Start = None,
    stop: options.Stop = None,
    at: options.At = None,
    units: options.UnitChoice = None,
    area: options.Area = None,
    pattern: Annotated[int | None, Option(help="Which pattern to draw, counting from 1.")] = None,
    x: Annotated[
        str | None, Option(help="A sweep's setting to plot against; size by default.")
    ] = None,
    y: Annotated[list[str] | None, Option(help="A sweep's outcome to plot. Repeatable.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw a figure or an animation."""
    from stdpnet.plots import save

    given = options.given(start=start, stop=stop, at=at, units=units, pattern=pattern, x=x, y=y)
    options.show_file(as_json, save(file, kind, out, force=force, area=area, **given))
