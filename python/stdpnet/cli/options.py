"""Options that several commands share, and how results are printed."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from stdpnet.fields import Settings

RunFile = Annotated[Path, Argument(help="A run file.", metavar="RUN.h5", readable=False)]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on stdout.")]
Threads = Annotated[
    int | None, Option(help="The most threads to use. Results do not depend on it.")
]
Seed = Annotated[int | None, Option(help="Seeds every random draw (1).")]
Workers = Annotated[int | None, Option(help="Local processes; one a core by default.")]
Scheduler = Annotated[str | None, Option(help="A Dask scheduler.", metavar="ADDRESS")]
Stim = Annotated[
    str | None,
    Option(
        help="none, bars, random, classes, AA, BB, AB, BA, AB|BA (or mixed), or a table's file."
    ),
]
Duration = Annotated[
    str | None, Option(help="The run's total length, such as 500s.", metavar="TIME")
]
Assignments = Annotated[
    list[str] | None, Option("--set", help="Any other setting. Repeatable.", metavar="KEY=VALUE")
]
CheckpointEvery = Annotated[
    str | None, Option(help="Wall time between checkpoints; about 20s by default.", metavar="TIME")
]
Start = Annotated[str | None, Option(help="The window's start, such as 400s.", metavar="TIME")]
Stop = Annotated[str | None, Option(help="The window's end, such as 500s.", metavar="TIME")]
At = Annotated[
    str | None, Option(help="A snapshot, such as 200s; the end by default.", metavar="TIME")
]
Area = Annotated[str | None, Option(help="One area of a run that has several.", metavar="NAME")]
OutFile = Annotated[Path, Option("--out", help="The file to write.")]
Outcomes = Annotated[
    list[str] | None, Option(help="A sweep's outcome to show. Repeatable.", metavar="OUTCOME")
]
UnitChoice = Annotated[
    str | None,
    Option("--units", help="si, input, excitatory, inhibitory, all, or ids such as 3,5,8."),
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def settings(
    assignments: list[str] | None, *kinds: type[Settings], **options: Any
) -> dict[str, Any]:
    """`--set` may name any setting of these kinds."""
    from stdpnet.fields import parse_assignments

    known = [name for kind in kinds for name in (*kind.model_fields, *kind.shorthands)]
    return parse_assignments(assignments or [], known) | given(**options)


def show(as_json: bool, data: Any, text: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False) if as_json else text)


def show_file(as_json: bool, path: Path) -> None:
    show(as_json, {"file": str(path)}, path)
