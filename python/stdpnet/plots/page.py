"""One self-contained HTML page about a run or a study."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from stdpnet import __version__
from stdpnet.errors import InputError
from stdpnet.experiments.study import Study, is_study, load_study
from stdpnet.files import PathLike, new_file
from stdpnet.patterns.results import Patterns
from stdpnet.plots.description import caption_of, model_in_words, settings_in_force
from stdpnet.plots.kinds import figure, files_of
from stdpnet.plots.registry import KINDS
from stdpnet.run.loading import load
from stdpnet.run.patterns import search_briefly
from stdpnet.run.run import Run
from stdpnet.times import format_ms


def report(
    source: Run | Study | PathLike, out: PathLike, *, force: bool = False, patterns: bool = True
) -> Path:
    """Writes the settings, findings and figures. A run's pattern search is a short one."""
    if not isinstance(source, Run | Study):
        source = load_study(source) if is_study(source) else load(source)
    with new_file(out, force, files_of(source)) as scratch:
        if isinstance(source, Run):
            with source.keeping_circuit():
                parts = _about_run(source, patterns)
        else:
            parts = _about_study(source)
        pages = Environment(loader=PackageLoader("stdpnet.plots", "."), autoescape=True)
        page = pages.get_template("page.html").render(parts, version=__version__)
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return Path(out)


def _about_run(run: Run, patterns: bool) -> dict[str, Any]:
    found: Any = None
    if patterns:
        try:
            found = search_briefly(run)
        except InputError as error:
            found = error
    summary = run.summary()
    return {
        "name": run.name,
        "description": f"Size {summary['size']}, preset {summary['preset']}, stimulus "
        f"{summary['stim']}, seed {summary['seed']}, "
        f"{format_ms(run.duration)}{'' if summary['finished'] else ' so far'}, "
        f"{summary['spikes']:,} spikes.",
        "model": model_in_words(run.protocol),
        "warnings": summary["warnings"],
        "sections": run.analyze().sections(),
        "figures": _figures(run, "run"),
        "patterns": found,
        "pattern_figures": _figures(found, "patterns")
        if isinstance(found, Patterns) and found
        else [],
        "settings": settings_in_force(run.protocol),
    }


def _about_study(study: Study) -> dict[str, Any]:
    return {
        "name": study.title,
        "description": study.description,
        "caveats": study.caveats,
        "sections": study.sections(),
        "figures": _figures(study, study.kind),
        "patterns": None,
        "settings": study.notes["settings"],
    }


def _figures(source: Any, drawn_from: str) -> list[dict[str, Any]]:
    figures: list[dict[str, Any]] = []
    for name, kind in KINDS.items():
        if kind.source != drawn_from or kind.movie:
            continue
        caption = caption_of(kind, source) if isinstance(source, Run) else kind.caption
        try:
            canvas, _ = figure(source, name)
        except InputError as error:
            figures.append({"caption": f"{caption} Not drawn: {error}"})
            continue
        png = io.BytesIO()
        canvas.savefig(png, format="png", dpi=130)
        text = base64.b64encode(png.getvalue()).decode()
        figures.append({"caption": caption, "png": text, "width": round(78 * kind.inches[0])})
    return figures
