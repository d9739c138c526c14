"""Opening a run file."""

from pathlib import Path

from stdpnet.files import PathLike
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.run import Run
from stdpnet.runfile import header


def load(path: PathLike, area: str | None = None) -> Run:
    """Opens a run file, finished or not, or one of its areas."""
    path = Path(path).absolute()
    with header.open_run(path) as storage:
        listed = header.read_areas(storage)
    run = Run(path)
    if listed:
        names, seed = listed
        run = CoupledRun(path, {name: Run(path, area=name) for name in names}, seed)
    run.check()
    return run if area is None else run.area(area)
