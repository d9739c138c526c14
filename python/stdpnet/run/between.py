"""How the areas of a run ended, and what passes between them."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet.run import summary
from stdpnet.run.coverage import Window, recorded_windows
from stdpnet.run.lives import spikes_and_lives
from stdpnet.run.run import Run
from stdpnet.spiking.afferents import ProjectionSettings
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.coupled import CoupledRun

_LATE_MS = 20_000
_GREATEST_LAG = 100
_SMOOTHING_MS = 5
_MOST_PAIRED_AREAS = 16
LAGS = np.arange(-_GREATEST_LAG, _GREATEST_LAG + 1)


def summarise(run: CoupledRun) -> dict[str, Any]:
    areas = {name: run.area(name).summary() for name in run.areas}
    return {
        "file": str(run.path or run.name),
        "seed": run.seed,
        "duration_ms": run.duration,
        "finished": run.finished,
        "areas": areas,
        **between_areas(run),
        "warnings": [f"{name}: {text}" for name in areas for text in areas[name]["warnings"]],
    }


def between_areas(run: CoupledRun, at: str | None = None) -> dict[str, Any]:
    return {
        "projections": [summarise_projection(run, each, at) for each in run.projections],
        "correlations": [each.peak() for each in correlograms(run, at)],
    }


def summarise_projection(
    run: CoupledRun, settings: ProjectionSettings, at: str | None = None
) -> dict[str, Any]:
    ends = settings.source, settings.target
    synapses = run.projection(*ends, at)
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


class Correlogram(NamedTuple):
    """Of two areas' population rates. At a positive lag, the first area leads."""

    first: str
    second: str
    window: Window
    by_lag: NDArray[np.float64]
    """At each of `LAGS`."""

    def peak(self) -> dict[str, Any]:
        return {
            "first": self.first,
            "second": self.second,
            "correlation": float(self.by_lag.max()),
            "lag_ms": int(LAGS[self.by_lag.argmax()]),
        }


def correlograms(run: CoupledRun, at: str | None = None) -> Iterator[Correlogram]:
    """Over the last spikes recorded before `at`. Among many areas, only joined ones are paired."""
    pairs = list(combinations(run.areas, 2))
    if len(run.areas) > _MOST_PAIRED_AREAS:
        pairs = [(each.source, each.target) for each in run.projections]
    rates = {name: _late_rate(run.area(name), at) for name in run.areas}
    for first, second in pairs:
        (window, one), (other_window, other) = rates[first], rates[second]
        if window == other_window and one.any() and other.any():
            products = np.correlate(np.pad(other, _GREATEST_LAG), one)
            by_lag = products / np.sqrt((one @ one) * (other @ other))
            yield Correlogram(first, second, window, by_lag)


def _late_rate(run: Run, at: str | None) -> tuple[Window, NDArray[np.float64]]:
    """That of the living recorded units in each ms, smoothed, less its mean. Empty if too short."""
    end = run.window(None, at)[1]
    earlier = [(begin, min(close, end)) for begin, close in recorded_windows(run) if begin < end]
    begin, stop = max(earlier, default=(0, 0))
    start = max(begin, stop - _LATE_MS)
    if stop - start <= 4 * _GREATEST_LAG:
        return (start, stop), np.empty(0)
    units = [np.flatnonzero(run.recorded_units)]
    (spikes,), (seconds,) = spikes_and_lives(run, units, range(start, stop))
    deviations = np.zeros(stop - start)
    if (is_alive := seconds > 0).any():
        rate = spikes[is_alive] / seconds[is_alive]
        deviations[is_alive] = rate - rate.mean()
    return (start, stop), np.convolve(deviations, np.ones(_SMOOTHING_MS), "same")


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
