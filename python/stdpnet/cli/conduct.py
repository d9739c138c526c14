"""What `fit`, `cnn decay`, `drift` and `compare` share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from stdpnet.cli import options

if TYPE_CHECKING:
    from stdpnet.experiments.study import Study

Folder = Annotated[
    Path | None,
    Option(
        "--out",
        help="The folder for the results; named after the settings by default.",
        metavar="DIR",
    ),
]
Kept = Annotated[
    float | None,
    Option(help="The fraction of its weight that an injured synapse keeps each round (0.5)."),
]


def conduct(
    experiment: Callable[..., Study], *kinds: Any, out: Path | None, as_json: bool, **given: Any
) -> None:
    """`given` are the command's other parameters, named as the experiment names them."""
    from stdpnet.experiments.conduct import AUTOMATIC

    settings = options.settings(given.pop("assignments"), *kinds, **given)
    show_with_report(experiment(out=out or AUTOMATIC, progress=True, **settings), as_json)


def show_with_report(study: Study, as_json: bool) -> None:
    from stdpnet.experiments.study import REPORT
    from stdpnet.plots import report

    page = report(study, Path(study.folder or "") / REPORT, force=True)
    options.show(as_json, study.as_dict(), f"{study}\n\n{page}")
