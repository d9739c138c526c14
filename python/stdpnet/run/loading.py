"""Opening a run file."""

from pathlib import Path

from stdpnet.files import PathLike
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.run import Run
from stdpnet.runfile import header
from stdpnet.runfile.shared import SharedFile


def load(path: PathLike, area: str | None = None) -> Run:
    """Opens a run file, or one of its areas.

    A run that is still being written is read as of its last checkpoint.
    """
    file = SharedFile(Path(path).absolute())
    with file.held() as storage:
        run = Run(file)
        if listed := header.read_areas(storage):
            names, seed = listed
            run = CoupledRun(file, {name: Run(file, area=name) for name in names}, seed)
        run.check()
    return run if area is None else run.area(area)
