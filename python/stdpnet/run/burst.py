"""The burst of dense firing with which many runs open."""

from typing import TYPE_CHECKING, Any

import numpy as np

from stdpnet.run.lives import ever_injured, living_until
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run

_BIN_MS = 50
_WIDEST_FIRST_BIN_MS = 100
_BEGINS_WITHIN_MS = 1000
_ENDS_WITHIN_MS = 10_000
_SETTLED_MS = 1000
_LEAST_PEAK = 50
_LEAST_RATIO = 3
_EDGE = 0.1
"""Of the way from the settled rate to the peak."""


def opening_burst(run: Run) -> dict[str, Any] | None:
    """None if there was none, if it has not ended, or if the record is too coarse to tell."""
    edges, rates = _binned_rates(run)
    if len(rates) < 2 or edges[1] > _WIDEST_FIRST_BIN_MS:
        return None
    is_late = edges[1:] > edges[-1] - min(_SETTLED_MS, edges[-1] / 4)
    settled = np.average(rates[is_late], weights=np.diff(edges)[is_late])
    top = int(rates[edges[:-1] < _BEGINS_WITHIN_MS].argmax())
    if rates[top] < max(_LEAST_PEAK, _LEAST_RATIO * settled):
        return None
    calm = np.flatnonzero(rates < settled + _EDGE * (rates[top] - settled))
    if not (calm > top).any():
        return None
    first, last = calm[calm < top].max(initial=-1) + 1, calm[calm > top].min()
    return {
        "start_ms": int(edges[first]),
        "stop_ms": int(edges[last]),
        "peak_rate": float(rates[first:last].max()),
        **_losses(run, int(edges[last])),
    }


def burst_in_words(burst: dict[str, Any]) -> str:
    length = format_ms(burst["stop_ms"] - burst["start_ms"])
    words = f"opened with a burst of {length} that peaked at {burst['peak_rate']:.0f} spikes/s"
    if burst["lost_fraction"] is None:
        return words
    fate = "pruned" if burst["only_pruned"] else "lost"
    return (
        f"{words}, and {burst['lost_fraction']:.1%} of the plastic synapses were {fate} by "
        + format_ms(burst["lost_by_ms"])
    )


def _binned_rates(run: Run) -> tuple[Any, Any]:
    """Those of the excitatory units, for as long as any lives. Narrower bins would flicker."""
    sampled = run.fine_rates
    until = int(living_until(run)[~run.units.inhibitory].max(initial=0))
    sampled = sampled.where(sampled.times <= min(_ENDS_WITHIN_MS, until))
    times = sampled.times
    integral = np.append(0, (sampled.excitatory_rate[1:] * np.diff(times)).cumsum())
    kept = times % _BIN_MS == 0
    return times[kept], np.diff(integral[kept]) / np.diff(times[kept])


def _losses(run: Run, stop: int) -> dict[str, Any]:
    """As of the first count of synapses from the burst's end on."""
    counts = run.fine_levels
    row = counts.times.searchsorted(stop)
    time, at_start = int(counts.times[row]), counts.levels[0].sum()
    deaths = run.deaths()
    other_losses = np.append(deaths.times[~deaths.inhibitory], ever_injured(run).since)
    return {
        "lost_fraction": float(counts.levels[row, 0] / at_start) if at_start else None,
        "lost_by_ms": time,
        "only_pruned": not (other_losses <= time).any(),
    }
