"""One self-contained HTML page about a run, a sweep or a study."""

import base64
import io
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from stdpnet import __version__
from stdpnet.errors import InputError
from stdpnet.experiments import sweep_words
from stdpnet.experiments.factors import AREA
from stdpnet.experiments.study import Study, is_study, load_study
from stdpnet.experiments.sweep_results import Outcomes, Sweep, is_sweep, load_sweep
from stdpnet.files import PathLike, new_file
from stdpnet.plots import description, glossary, openings
from stdpnet.plots.kinds import figure, files_of, in_area
from stdpnet.plots.registry import KINDS
from stdpnet.run.between import between_areas
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.findings import CoupledFindings
from stdpnet.run.loading import load
from stdpnet.run.patterns import search_briefly
from stdpnet.run.run import Run
from stdpnet.times import format_ms


def report(
    source: Run | Study | Sweep | pd.DataFrame | PathLike,
    out: PathLike,
    *,
    force: bool = False,
    patterns: bool = True,
    area: str | None = None,
    y: Outcomes = None,
) -> Path:
    """Writes the settings, findings and figures. A run's pattern search is a short one.

    A run with areas gets a chapter for each and one between them, unless one `area` is named.
    `y` chooses a sweep's outcomes.
    """
    subject = in_area(_opened(source), area)
    if y is not None and not isinstance(subject, Sweep):
        raise InputError("--y chooses the outcomes of a sweep, so it needs a sweep's folder.")
    with new_file(out, force, files_of(subject)) as scratch:
        if isinstance(subject, CoupledRun):
            whole = _about_areas(subject, patterns)
        elif isinstance(subject, Run):
            whole = _about_run(subject, patterns)
        elif isinstance(subject, Sweep):
            whole = _about_sweep(subject, y)
        else:
            whole = _about_study(subject)
        pages = Environment(loader=PackageLoader("stdpnet.plots", "."), autoescape=True)
        page = pages.get_template("page.html").render(whole=whole, version=__version__)
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return Path(out)


def _opened(source: Run | Study | Sweep | pd.DataFrame | PathLike) -> Run | Study | Sweep:
    if isinstance(source, Run | Study | Sweep):
        return source
    if isinstance(source, pd.DataFrame):
        return load_sweep(source)
    if is_study(source):
        return load_study(source)
    if is_sweep(source):
        return load_sweep(source)
    if Path(source).is_dir():
        raise InputError(f"{source} is not the folder of a sweep or a study. Name one, or a run.")
    return load(source)


def _about_areas(run: CoupledRun, patterns: bool) -> dict[str, Any]:
    with run.held():
        chapters = [_about_run(run.area(name), patterns) | {"name": name} for name in run.areas]
        between = between_areas(run)
        summaries = {name: run.area(name).summary() for name in run.areas}
        return {
            "name": run.name,
            "opening": openings.of_areas(summaries, between),
            "description": f"{len(run.areas)} areas, seed {run.seed}, {_stage(run)}.",
            "sections": CoupledFindings(between).sections(),
            "figures": _figures(run, "areas"),
            "settings": {
                f"{each.source} to {each.target}": ", ".join(
                    f"{key} {value}"
                    for key, value in each.as_written().items()
                    if key not in ("source", "target") and value is not None
                )
                for each in run.projections
            },
            "chapters": chapters,
        }


def _about_run(run: Run, patterns: bool) -> dict[str, Any]:
    with run.keeping_circuit():
        summary = run.summary()
        model = description.model_in_words(run.protocol), description.turnover_in_words(run.config)
        schedule = description.schedule_as_section(run.config)
        findings = run.analyze()
        return {
            "name": run.name,
            "opening": openings.of_a_run(summary, findings),
            "terms": glossary.of_a_run(findings),
            "description": f"Size {summary['size']}, preset {summary['preset']}, stimulus "
            f"{summary['stim']}, seed {summary['seed']}, {_stage(run)}, "
            f"{summary['spikes']:,} spikes.",
            "model": " ".join(filter(None, model)),
            "warnings": summary["warnings"],
            "sections": [*findings.sections(), *filter(None, [schedule])],
            "figures": _figures(run, "run") + _figures(run, "spikes"),
            "settings": description.settings_in_force(run.protocol),
        } | (_about_patterns(run) if patterns else {})


def _about_patterns(run: Run) -> dict[str, Any]:
    try:
        found = search_briefly(run)
    except InputError as error:
        return {"patterns": error}
    return {"patterns": found, "pattern_figures": _figures(found, "patterns") if found else []}


def _stage(run: Run) -> str:
    return format_ms(run.duration) + ("" if run.finished else " so far")


def _about_study(study: Study) -> dict[str, Any]:
    return {
        "name": study.title,
        "opening": study.opening,
        "terms": glossary.OF_STUDIES.get(study.kind),
        "description": study.description,
        "caveats": study.caveats,
        "sections": study.sections(),
        "figures": _figures(study, study.kind),
        "settings": study.notes["settings"],
    }


def _about_sweep(sweep: Sweep, y: Outcomes) -> dict[str, Any]:
    has_a_map = len({each.name for each in sweep.factors} - {AREA}) > 1
    figures = _figures(sweep, "sweep", optional=has_a_map, y=y) if sweep.seeds else []
    return {
        "name": f"The sweep in {sweep.file.absolute().parent.name}" if sweep.file else "A sweep",
        "opening": sweep_words.findings(sweep, y),
        "description": sweep_words.design(sweep),
        "warnings": list(sweep_words.cautions(sweep)),
        "figures_first": True,
        "sections": sweep_words.sections(sweep, y),
        "figures": figures,
        "terms": glossary.of_a_sweep(sweep.outcomes(y), has_tests=sweep.seeds > 1),
        "settings": sweep.fixed,
    }


def _figures(
    source: Any, drawn_from: str, optional: bool = True, **options: Any
) -> list[dict[str, Any]]:
    figures: list[dict[str, Any]] = []
    for name, kind in KINDS.items():
        if kind.source != drawn_from or kind.movie or not kind.reported:
            continue
        if kind.optional and not optional:
            continue
        caption = kind.caption
        if drawn_from == "run":
            if not description.has_data_for(kind, source):
                continue
            caption = description.caption_of(kind, source)
        try:
            canvas, _ = figure(source, name, **options)
        except InputError as error:
            figures.append({"caption": f"{caption} Not drawn: {error}"})
            continue
        png = io.BytesIO()
        canvas.savefig(png, format="png", dpi=130)
        text = base64.b64encode(png.getvalue()).decode()
        width = round(78 * canvas.get_figwidth())
        figures.append({"caption": caption, "png": text, "width": width})
    return figures
