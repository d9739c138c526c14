"""Spikes from a file, whether it holds a run or a recording."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.run.loading import load
from stdpnet.run.run import Run
from stdpnet.runfile.header import holds_run
from stdpnet.spikes.options import Options
from stdpnet.spikes.readers import read_recording
from stdpnet.spikes.trains import SpikeTrains

READING_OPTIONS = ("columns", "layout", "part", "time_unit", "sample_rate", "trials", "keep_noise")

type Paths = PathLike | Sequence[PathLike]


def read_spikes(
    files: Paths,
    *,
    start: str | None = None,
    stop: str | None = None,
    units: Any = None,
    area: str | None = None,
    **reading: Any,
) -> SpikeTrains:
    """Reads a run or one `area` of it, or any format in docs/spike-files.md.

    The other keywords are those of `READING_OPTIONS`, which say what a file does not.
    """
    paths = listed(files)
    if run := as_run(paths, area, **reading):
        return run.spikes(start, stop, units)
    trains = read_recording(paths, **reading).between(start, stop)
    return trains if units is None else trains.select(trains.known_units(units))


def listed(files: Paths) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))


def as_run(paths: list[Path], area: str | None, **reading: Any) -> Run | None:
    """The run, if the paths name one. Reading options that do not fit a run are refused."""
    if not any(path.is_file() and holds_run(path) for path in paths):
        if area is not None:
            raise InputError("--area is for a run with areas. In a recording, choose with --part.")
        return None
    if len(paths) > 1:
        raise InputError("A run file cannot be joined with other files. Give it alone.")
    options = Options.checked(**reading)
    options.scale.require_agreement("ms", paths[0])
    options.refuse_unused(paths[0])
    return load(paths[0], area)
