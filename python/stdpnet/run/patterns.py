"""Spikes and patterns from a file, whether it holds a run or a recording."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.patterns.binned import bin_spikes
from stdpnet.patterns.mining import WORK_PER_SECOND, estimate_work
from stdpnet.patterns.results import Patterns
from stdpnet.patterns.search import find_patterns, search_settings
from stdpnet.run.stored import StoredRun
from stdpnet.runfile.reader import holds_run
from stdpnet.spikes.readers import read_recording
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.times import format_ms

_LONGEST_MS, _SHORTEST_MS = 100_000, 2000
_READING_OPTIONS = ("columns", "time_unit", "sample_rate")

Paths = PathLike | Sequence[PathLike]


def read_spikes(
    files: Paths,
    *,
    start: str | None = None,
    stop: str | None = None,
    units: Any = None,
    **reading: Any,
) -> SpikeTrains:
    """Reads a run, or any format in docs/spike-files.md.

    `columns`, `time_unit` and `sample_rate` say what a file does not.
    """
    paths = _listed(files)
    if run := _as_run(paths):
        return run.spikes(start, stop, units)
    trains = read_recording(paths, **reading).between(start, stop)
    return trains if units is None else trains.select(trains.known_units(units))


def search_files(files: Paths, **options: Any) -> Patterns:
    paths = _listed(files)
    reading = {name: options.pop(name) for name in _READING_OPTIONS if name in options}
    if run := _as_run(paths):
        return search_run(run, **options)
    chosen = {name: options.pop(name, None) for name in ("start", "stop", "units")}
    return find_patterns(read_spikes(paths, **chosen, **reading), **options)


def search_run(
    run: StoredRun,
    start: str | None = None,
    stop: str | None = None,
    units: Any = "si",
    effort: float = 60,
    threads: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Patterns:
    """Without a window, searches the last 100 s, or what takes about `effort` core seconds."""
    search, chosen = search_settings(settings), run.unit_mask(units)
    first, last = run.window(start, stop)
    if start is None and stop is None:
        first, last = run.late_window(_SHORTEST_MS)
        sample = bin_spikes(run.spikes(format_ms(first), format_ms(last), chosen), search.step)
        affordable = effort * WORK_PER_SECOND / max(estimate_work(sample, search), 1)
        first, last = run.late_window(min(_LONGEST_MS, _SHORTEST_MS * max(1, int(affordable))))
    if not run.has_spikes(first, last, chosen):
        raise InputError(
            f"{run.path.name} did not record all of those units from {format_ms(first)} to "
            f"{format_ms(last)}. Choose among its record_units and record_windows."
        )
    shown = run.presentations
    found = find_patterns(
        run.spikes(format_ms(first), format_ms(last), chosen),
        stimulus=(shown.onsets, shown.durations) if len(shown) else None,
        threads=threads,
        progress=progress,
        **settings,
    )
    is_si = np.array_equal(chosen, run.unit_mask("si"))
    return replace(found, unit_kind="SI units" if is_si else "units")


def _listed(files: Paths) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))


def _as_run(paths: list[Path]) -> StoredRun | None:
    if not any(path.is_file() and h5py.is_hdf5(path) and holds_run(path) for path in paths):
        return None
    if len(paths) > 1:
        raise InputError("A run file cannot be joined with other files. Give it alone.")
    return StoredRun(paths[0])
