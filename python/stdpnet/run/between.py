"""How the areas of a run ended, and what passes between them."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.run import summary
from stdpnet.run.run import Run
from stdpnet.spiking.afferents import ProjectionSettings
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.coupled import CoupledRun

_LATE_MS = 20_000
_GREATEST_LAG = 100
_SMOOTHING_MS = 5
_MOST_PAIRED_AREAS = 16


def summarise(run: CoupledRun) -> dict[str, Any]:
    areas = {name: run.area(name).summary() for name in run.areas}
    return {
        "file": str(run.path or run.name),
        "seed": run.seed,
        "duration_ms": run.duration,
        "finished": run.finished,
        "areas": areas,
        "projections": [_summarise_projection(run, each) for each in run.projections],
        "correlations": correlations(run),
        "warnings": [f"{name}: {text}" for name in areas for text in areas[name]["warnings"]],
    }


def _summarise_projection(run: CoupledRun, settings: ProjectionSettings) -> dict[str, Any]:
    ends = settings.source, settings.target
    synapses = run.projection(*ends)
    surviving = None
    if settings.plastic and (at_start := run.projection_history(*ends).levels[0].sum()):
        surviving = float(synapses.plastic.sum() / at_start)
    return {
        "source": settings.source,
        "target": settings.target,
        "plastic": settings.plastic,
        "synapses": len(synapses),
        "surviving_fraction": surviving,
        "mean_weight": float(synapses.weight.mean(dtype=np.float64)) if len(synapses) else None,
    }


def correlations(run: CoupledRun) -> list[dict[str, Any]]:
    """Of the areas' population rates late in the run, at the lag where it is greatest.

    A positive lag means that the first area leads. Among many areas, only joined ones are paired.
    """
    pairs = list(combinations(run.areas, 2))
    if len(run.areas) > _MOST_PAIRED_AREAS:
        pairs = [(each.source, each.target) for each in run.projections]
    rates = {name: _late_rate(run.area(name)) for name in run.areas}
    found = []
    for first, second in pairs:
        (window, one), (other_window, other) = rates[first], rates[second]
        if window == other_window and len(one) > 4 * _GREATEST_LAG and one.any() and other.any():
            peak, lag = _peak_correlation(one, other)
            found.append({"first": first, "second": second, "correlation": peak, "lag_ms": lag})
    return found


def _late_rate(run: Run) -> tuple[tuple[int, int], NDArray[np.float64]]:
    """The recorded spikes in each ms, smoothed, less their mean."""
    start, stop = run.late_window(_LATE_MS)
    counts = np.zeros(max(stop - start, 1))
    if start < stop:
        for piece in run.spike_pieces(format_ms(start), format_ms(stop)):
            counts += np.bincount(piece.times.astype(int) - start, minlength=len(counts))
    return (start, stop), np.convolve(counts - counts.mean(), np.ones(_SMOOTHING_MS), "same")


def _peak_correlation(one: NDArray[np.float64], other: NDArray[np.float64]) -> tuple[float, int]:
    by_lag = np.correlate(np.pad(other, _GREATEST_LAG), one) / np.sqrt(
        (one @ one) * (other @ other)
    )
    return float(by_lag.max()), int(by_lag.argmax()) - _GREATEST_LAG


def describe(whole: dict[str, Any]) -> str:
    stage = format_ms(whole["duration_ms"]) + ("" if whole["finished"] else " so far")
    lines = [whole["file"], f"  {len(whole['areas'])} areas, seed {whole['seed']}, {stage}"]
    for name, area in whole["areas"].items():
        _, *details = summary.describe(area).splitlines()
        lines += [f"  {name}", *(f"  {line}" for line in details)]
    for each in whole["projections"]:
        line = "  {source} to {target}: {synapses:,} synapses".format(**each)
        if each["mean_weight"] is not None:
            line += " of {mean_weight:.3g} mV on average".format(**each)
        if each["surviving_fraction"] is not None:
            line += "; {surviving_fraction:.1%} of the plastic ones left".format(**each)
        lines.append(line)
    for each in whole["correlations"]:
        lines.append(
            "  {first} and {second}: rates correlate at {correlation:.2f}, "
            "at a lag of {lag_ms} ms".format(**each)
        )
    return "\n".join(lines)
