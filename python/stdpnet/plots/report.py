"""One self-contained HTML page about a run."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from stdpnet import __version__
from stdpnet.errors import InputError
from stdpnet.files import PathLike, new_file
from stdpnet.plots.kinds import figure
from stdpnet.run.results import Run
from stdpnet.times import format_ms

_CAPTIONS = {
    "circuit": "The final SI units at each snapshot. Boxes count their other synapses.",
    "synapses": "L and A of single synapses.",
    "raster": "Spikes near the end of the run.",
    "psth": "Firing around the stimulus.",
    "rates": "Firing rate against degree.",
    "degrees": "In-degree against out-degree.",
    "levels": "Plastic synapses by level.",
    "projections": "Survival by length and direction.",
    "lattice": "The units, and their wiring at the start.",
}
_PATTERN_CAPTIONS = {
    "pattern-raster": "Spikes around the occurrences of the first pattern.",
    "pattern-onsets": "When the first pattern occurred.",
}
_PATTERN_SECONDS = 5


def report(run: Run, out: PathLike, *, force: bool = False, patterns: bool = True) -> Path:
    """Writes the settings, findings and figures. The pattern search is a short one."""
    with new_file(out, force, source=run.path) as scratch:
        figures = [_figure(run, kind, caption) for kind, caption in _CAPTIONS.items()]
        found: Any = None
        if patterns:
            try:
                found = run.patterns(effort=_PATTERN_SECONDS, core_seconds=3 * _PATTERN_SECONDS)
            except InputError as error:
                found = error
        pattern_figures = _PATTERN_CAPTIONS if found and not isinstance(found, InputError) else {}
        template = Environment(
            loader=PackageLoader("stdpnet.plots", "."), autoescape=True
        ).get_template("report.html")
        page = template.render(
            name=run.path.name,
            summary=run.summary(),
            duration=format_ms(run.duration),
            sections=run.analyze().sections(),
            figures=figures,
            patterns=found,
            pattern_figures=[
                _figure(found, kind, caption) for kind, caption in pattern_figures.items()
            ],
            settings={
                key: value
                for key, value in run.config.as_written().items()
                if value not in (None, [])
            },
            version=__version__,
        )
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return Path(out)


def _figure(source: Any, kind: str, caption: str) -> dict[str, Any]:
    try:
        canvas, _ = figure(source, kind)
    except InputError as error:
        return {"caption": f"{caption} Not drawn: {error}"}
    png = io.BytesIO()
    canvas.savefig(png, format="png", dpi=130)
    return {
        "caption": caption,
        "png": base64.b64encode(png.getvalue()).decode(),
        "width": round(78 * canvas.get_figwidth()),
    }
