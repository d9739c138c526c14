"""Figures of one firing pattern."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.patterns.results import Pattern, Patterns
from stdpnet.plots.style import BLUE, GREY, Target, legend, literal, panels, say

_MOST_OCCURRENCES = 100
_MOST_ROWS = 800
_MOST_LABELS = 25

type Times = NDArray[np.float64]


def pattern_raster(found: Patterns, ax: Target = None, pattern: int = 1) -> Axes:
    """A sequence's units, sorted by delay, around each of its occurrences. Patterns count from 1.

    Each unit has a band, with a row for each occurrence.
    """
    (panel,) = panels(ax)
    if not (chosen := _choose(found, pattern, panel)):
        return panel
    units = list(dict.fromkeys(chosen.units))
    most = int(np.clip(_MOST_ROWS // len(units), 1, _MOST_OCCURRENCES))
    onsets = chosen.onsets_ms[:: -(-chosen.count // most)]
    delays = np.array([0, *chosen.delays_ms])
    step = found.search.step
    margin = max(0.15 * delays[-1], 5 * step, 10)
    reach = (-margin, delays[-1] + margin)

    lags = []
    rows = []
    in_sequence = []
    for band, unit in enumerate(units):
        own_lags, occurrences = _lags(found, unit, onsets, delays[-1] / 2, reach)
        own_delays = delays[[member == unit for member in chosen.units]]
        strayed = np.abs(own_lags[:, None] - own_delays).min(axis=1)
        lags.append(own_lags)
        rows.append(band + 0.9 * ((occurrences + 0.5) / len(onsets) - 0.5))
        in_sequence.append(strayed <= (found.search.jitter_steps + 0.75) * step)
    x, y, is_member = map(np.concatenate, (lags, rows, in_sequence))
    half = max(0.45 / len(onsets), 0.004 * len(units))
    for shown, colour, label in ((~is_member, GREY, "other spikes"), (is_member, BLUE, "sequence")):
        panel.vlines(x[shown], y[shown] - half, y[shown] + half, colour, lw=1.1, label=label)

    labelled = range(0, len(units), -(-len(units) // _MOST_LABELS))
    panel.set_yticks(labelled, [literal(units[band]) for band in labelled], fontsize="small")
    panel.set(xlim=reach, ylim=(len(units) - 0.4, -0.6))
    panel.set_xlabel("Time from the sequence's first spike (ms)")
    panel.set_ylabel(f"Unit ({len(onsets)} of {chosen.count:,} occurrences)")
    panel.set_title(_name(chosen, pattern), loc="right", fontsize="medium")
    legend(panel)
    return panel


def _lags(
    found: Patterns, unit: Any, onsets: Times, middle: float, reach: tuple[float, float]
) -> tuple[Times, NDArray[np.intp]]:
    """A unit's spikes around each onset and within its trial, and the number of that onset."""
    times = found.spikes.select([unit]).times
    firsts = onsets + reach[0]
    ends = onsets + reach[1]
    if (stretches := found.spikes.stretches) is not None:
        within = stretches.holding(onsets + middle)
        firsts = np.maximum(firsts, stretches.starts[within])
        ends = np.minimum(ends, stretches.stops[within])
    around = map(slice, times.searchsorted(firsts), times.searchsorted(ends), strict=True)
    lags = [times[spikes] - onset for spikes, onset in zip(around, onsets, strict=True)]
    return np.concatenate(lags), np.repeat(np.arange(len(onsets)), list(map(len, lags)))


def _name(chosen: Pattern, number: int) -> str:
    if len(chosen.notation) <= 40:
        return literal(chosen.notation)
    return f"Pattern {number}: {len(chosen.units)} spikes in {chosen.delays_ms[-1]:.0f} ms"


def pattern_onsets(found: Patterns, ax: Target = None, pattern: int = 1) -> Axes:
    """A pattern's occurrences over time, beside the count that chance would give."""
    (panel,) = panels(ax)
    if not (chosen := _choose(found, pattern, panel)):
        return panel
    span = np.array([found.spikes.start, found.spikes.stop]) / 1000
    times = np.concatenate([span[:1], np.sort(chosen.onsets_ms) / 1000, span[1:]])
    panel.step(
        times,
        np.minimum(np.arange(len(times)), chosen.count),
        where="post",
        color=BLUE,
        label=_name(chosen, pattern),
    )
    panel.plot(times[1:-1], np.zeros(chosen.count), "|", color=BLUE, ms=14)
    if chosen.expected is not None:
        panel.plot(span, [0, chosen.expected], "--", color=GREY, label="by chance")
    panel.set(xlabel="Time (s)", ylabel="Occurrences so far", xlim=span, ylim=(0, None))
    panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    legend(panel)
    return panel


def _choose(found: Patterns, number: int, panel: Axes) -> Pattern | None:
    if not found:
        say(panel, textwrap.fill(found.section().title, 70))
        return None
    if not 1 <= number <= len(found):
        raise InputError(f"The patterns are numbered 1 to {len(found)}, so there is no {number}.")
    return found.patterns[number - 1]
