"""Draws a kind of figure by its name, and saves it to a file."""

import inspect
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from stdpnet import plots
from stdpnet.errors import InputError, choose
from stdpnet.experiments.folder import TABLE
from stdpnet.experiments.study import RESULTS, Study, load_study
from stdpnet.experiments.sweep_results import Sweep, is_sweep, load_sweep
from stdpnet.files import PathLike, new_file
from stdpnet.patterns.results import Patterns
from stdpnet.plots.registry import KINDS
from stdpnet.run.any_activity import names_files
from stdpnet.run.loading import load
from stdpnet.run.patterns import search_files
from stdpnet.run.reading import as_run, listed
from stdpnet.run.run import Run

_SEARCH_OPTIONS = ("start", "stop", "units")
_SOURCES = {Run: "run", Patterns: "patterns", pd.DataFrame: "sweep", Sweep: "sweep"}
_MARGIN = 1.8
"""In inches, for a legend beside the panels."""


def figure(source: Any, kind: str, **options: Any) -> tuple[Figure, Any]:
    """A figure that pyplot does not know of, and what the plot returned."""
    entry = KINDS[kind]
    canvas = Figure(entry.inches, layout="constrained")
    drawn = getattr(plots, entry.function)(source, canvas.subplots(), **options)
    if entry.grows:
        rows, columns = drawn[0].get_gridspec().get_geometry()
        canvas.set_size_inches(entry.inches[0] * columns + _MARGIN, entry.inches[1] * rows + 0.3)
    return canvas, drawn


def check_name(kind: str, path: Path) -> None:
    formats = (".gif",) if KINDS[kind].movie else (".png", ".svg", ".pdf")
    if path.suffix.lower() not in formats:
        raise InputError(f"The name of a {kind} plot must end in {' or '.join(formats)}.")


def save(
    source: Any,
    kind: str,
    out: PathLike,
    *,
    force: bool = False,
    area: str | None = None,
    **options: Any,
) -> Path:
    """Draws one of KINDS from a run, a sweep's table, found patterns or a study, or its file."""
    kind = choose("plot", kind.replace("_", "-"), KINDS)
    entry = KINDS[kind]
    check_name(kind, Path(out))
    search = {}
    if entry.source == "patterns" and not isinstance(source, Patterns):
        search = {name: options.pop(name) for name in _SEARCH_OPTIONS if name in options}
    if unused := options.keys() - inspect.signature(getattr(plots, entry.function)).parameters:
        raise InputError(f"The {kind} plot has no use for --{min(unused).replace('_', '-')}.")

    with new_file(out, force, files_of(source)) as scratch:
        subject = _opened(in_area(source, area), kind, search)
        with subject.held() if isinstance(subject, Run) else nullcontext():
            canvas, drawn = figure(subject, kind, **options)
            if entry.movie:
                drawn.save(scratch, writer="pillow", dpi=100)
            else:
                canvas.savefig(scratch, dpi=200)
    return Path(out)


def in_area(source: Any, area: str | None) -> Any:
    """One area of a run or a sweep, or of its file. Without an area, the source as it is."""
    if area is None:
        return source
    if is_sweep(source):
        return load_sweep(source).where({"area": area})
    if names_files(source):
        source = as_run(listed(source), None)
    if not isinstance(source, Run):
        raise InputError("--area needs the file of a run with areas.")
    return source.area(area)


def files_of(source: Any) -> list[Path | None]:
    """The files behind a source, which nothing that is drawn from it may replace."""
    if isinstance(source, Run):
        return [source.path]
    if isinstance(source, Study):
        return [source.folder and source.folder / RESULTS]
    if isinstance(source, Sweep):
        return [source.file]
    if not names_files(source):
        return []
    return [file for path in listed(source) for file in (path, path / RESULTS, path / TABLE)]


def _opened(source: Any, kind: str, search: dict[str, Any]) -> Any:
    """What the kind is drawn from, read or searched for if need be."""
    needed = "run" if KINDS[kind].source == "areas" else KINDS[kind].source
    if needed == "spikes" and not isinstance(source, Study | Patterns) and not is_sweep(source):
        return (names_files(source) and as_run(listed(source), None)) or source
    if needed == "patterns" and isinstance(source, Run):
        return source.patterns(**search)
    if needed in ("run", "spikes") and is_sweep(source):
        raise InputError(f"The {kind} plot is of one run. For a sweep, draw sweep or sweep-map.")
    if not isinstance(source, (Study, *_SOURCES)):
        readers: dict[str, Any] = {"run": load, "patterns": search_files, "sweep": load_sweep}
        source = readers.get(needed, load_study)(source, **search)
    given = next((name for held, name in _SOURCES.items() if isinstance(source, held)), None)
    given = given or source.kind
    if given != needed:
        raise InputError(f"The {kind} plot is of a {needed} result, not a {given} one.")
    return source
