from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stdpnet.cli import options
from stdpnet.errors import InputError
from stdpnet.plots.registry import KINDS

_STILLS = ", ".join(name for name, kind in KINDS.items() if not kind.movie)
_MOVIES = ", ".join(name for name, kind in KINDS.items() if kind.movie)
_KINDS_HELP = f"As PNG, SVG or PDF: {_STILLS}. As GIF: {_MOVIES}."


def plot(
    file: Annotated[Path, Argument(help="A run file, or the folder of a sweep, fit or study.")],
    kind: Annotated[str, Argument(help=_KINDS_HELP)],
    out: options.OutFile,
    start: options.Start = None,
    stop: options.Stop = None,
    at: options.At = None,
    units: options.UnitChoice = None,
    area: options.Area = None,
    pattern: Annotated[int | None, Option(help="Which pattern to draw, counting from 1.")] = None,
    time_axis: Annotated[
        str | None,
        Option(help="linear or log, for levels, weights and areas; the better by default."),
    ] = None,
    x: Annotated[str | None, Option(help="The setting of a sweep to plot against.")] = None,
    y: options.Outcomes = None,
    by: Annotated[
        str | None, Option(help="The setting of a sweep that gets the lines, or a map's rows.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(help="Only a sweep's runs with this value. Repeatable.", metavar="KEY=VALUE"),
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw a figure or an animation."""
    from stdpnet.plots import save

    given = options.given(start=start, stop=stop, at=at, units=units, pattern=pattern, x=x, y=y)
    given |= options.given(
        time_axis=time_axis, by=by, where=where and dict(map(_key_and_value, where))
    )
    options.show_file(as_json, save(file, kind, out, force=force, area=area, **given))


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--where {text} has no value. Write it as key=value.")
    return key, value
