"""Figures of one firing pattern."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from stdpnet.errors import InputError
from stdpnet.patterns.results import Pattern, Patterns
from stdpnet.plots.style import BLUE, GREY, SERIES, Target, legend_above, literal, panels, say

_MOST_ROWS = 100


def pattern_raster(found: Patterns, ax: Target = None, pattern: int = 1) -> Axes:
    """The spikes of a pattern's units around each of its occurrences. Patterns count from 1."""
    (panel,) = panels(ax, width=1.8)
    if not (chosen := _choose(found, pattern, panel)):
        return panel
    onsets = chosen.onsets_ms[:: -(-chosen.count // _MOST_ROWS)]
    margin = max(0.25 * max(chosen.delays_ms), 10 * found.search.step)
    reach = -margin, max(chosen.delays_ms) + margin
    units = list(dict.fromkeys(chosen.units))
    for band, unit in enumerate(units):
        times = found.spikes.select([unit]).times
        rows = [
            times[slice(*times.searchsorted(onset + np.array(reach)))] - onset for onset in onsets
        ]
        offsets = band + 0.9 * (np.arange(len(onsets)) + 0.5) / len(onsets)
        panel.eventplot(
            rows,
            lineoffsets=list(offsets),
            linelengths=max(0.9 / len(onsets), 0.03),
            colors=SERIES[band],
            lw=1.2,
        )
    panel.set_yticks(np.arange(len(units)) + 0.45, [literal(unit) for unit in units])
    panel.set(
        xlim=reach, ylim=(len(units), -0.1), xlabel="Time from the pattern's first spike (ms)"
    )
    panel.set(ylabel=f"Unit ({len(onsets)} occurrences each)", title=literal(chosen.notation))
    return panel


def pattern_onsets(found: Patterns, ax: Target = None, pattern: int = 1) -> Axes:
    """A pattern's occurrences over time, beside the count that chance would give."""
    (panel,) = panels(ax, width=1.8)
    if not (chosen := _choose(found, pattern, panel)):
        return panel
    span = np.array([found.spikes.start, found.spikes.stop]) / 1000
    times = np.concatenate([span[:1], chosen.onsets_ms / 1000, span[1:]])
    panel.step(
        times,
        np.minimum(np.arange(len(times)), chosen.count),
        where="post",
        color=BLUE,
        label=literal(chosen.notation),
    )
    panel.plot(times[1:-1], np.zeros(chosen.count), "|", color=BLUE, ms=14)
    if chosen.expected is not None:
        panel.plot(span, [0, chosen.expected], "--", color=GREY, label="by chance")
    panel.set(xlabel="Time (s)", ylabel="Occurrences so far", xlim=span, ylim=(0, None))
    panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    legend_above(panel)
    return panel


def _choose(found: Patterns, number: int, panel: Axes) -> Pattern | None:
    if not found:
        say(panel, "No significant pattern")
        return None
    if not 1 <= number <= len(found):
        raise InputError(f"The patterns are numbered 1 to {len(found)}, so there is no {number}.")
    return found.patterns[number - 1]
