"""Figures of spikes. They read a long window piece by piece."""

from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.plots.style import BLACK, VERMILION, Target, dots, legend, panels, unit_groups
from stdpnet.plots.timeline import mark_interventions
from stdpnet.run.lives import spikes_and_lives
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_MOST_DOTS = 150_000
_COLUMNS = 800
_ROWS = 80
_PSTH_MS = 100_000


def last_presentation(run: Run, start: str | None, stop: str | None, length: int) -> range:
    """The steps asked for or, by default, `length` of them around the last recorded onset."""
    if start is not None or stop is not None:
        return range(*run.window(start, stop))
    begin, end = run.late_window(run.duration)
    onsets = run.presentations.onsets
    onsets = onsets[(onsets >= begin) & (onsets + length <= end)]
    first = max(begin, int(onsets[-1]) - length // 5 if len(onsets) else end - length)
    return range(first, min(first + length, end))


def recorded(run: Run, steps: range, units: Any) -> tuple[str, str, NDArray[np.bool_]]:
    """What to ask the run for: the start, the stop and the units, all of which it recorded."""
    start, stop = format_ms(steps.start), format_ms(steps.stop)
    chosen = run.unit_mask(run.coverage(start, stop, units).observed_units)
    if not steps:
        raise InputError("That window is empty, so there is nothing to draw.")
    if not chosen.any():
        raise InputError(f"{run.name} has no living, recorded units among those chosen.")
    return start, stop, chosen


def raster(
    run: Run,
    ax: Target = None,
    start: str | None = None,
    stop: str | None = None,
    units: Any = "all",
) -> Axes:
    """Spikes by unit and time, with a band for each group of units and the stimulus marked above.

    Where dots would run together, it shows firing rates instead.
    """
    steps = last_presentation(run, start, stop, 500)
    start, stop, chosen = recorded(run, steps, units)
    groups = unit_groups(run, chosen)
    (panel,) = panels(ax)
    if all(n <= _MOST_DOTS for n in accumulate(map(len, run.spike_pieces(start, stop, chosen)))):
        spikes = run.spikes(start, stop, chosen)
        height = np.zeros(len(chosen))
        for band, (_, colour, members) in enumerate(groups):
            height[members] = band + 0.96 * (np.arange(len(members)) + 0.5) / len(members)
            own = spikes.select(members)
            size = np.clip(120 / np.sqrt(len(own) + 1), 0.8, 3)
            dots(panel, own.times / 1000, height[own.units], size, color=colour)
        _mark_deaths(panel, run, chosen, height, steps)
    else:
        bins = steps[:: -(-len(steps) // _COLUMNS)]
        rows = [np.array_split(group.units, min(_ROWS, len(group.units))) for group in groups]
        rates = _rate(*spikes_and_lives(run, [row for band in rows for row in band], bins))
        scale = PowerNorm(0.5, 0, max(float(np.nanquantile(rates, 0.995)), 1))
        for band, rate in enumerate(np.split(rates, list(accumulate(map(len, rows[:-1]))))):
            extent = bins[0] / 1000, (bins[-1] + bins.step) / 1000, band + 0.96, band
            image = panel.imshow(rate, extent=extent, aspect="auto", norm=scale)
        panel.figure.colorbar(image, ax=panel, label="Firing rate (spikes/s)", extend="max")

    shown = run.presentations
    shown = shown.where((shown.onsets < steps.stop) & (shown.onsets + shown.durations > steps[0]))
    if len(shown):
        spans = list(zip(shown.onsets / 1000, shown.durations / 1000, strict=True))
        panel.broken_barh(spans, (-0.09, 0.06), color=BLACK, lw=0.3, label="stimulus")
    if panel.get_legend_handles_labels()[0]:
        legend(panel, handleheight=0.2)
    labels = [f"{group.name}\n({len(group.units):,})" for group in groups]
    panel.set_yticks(np.arange(len(groups)) + 0.5, labels)
    panel.set(xlabel="Time (s)", xlim=(steps.start / 1000, steps.stop / 1000))
    panel.set(ylabel="Recorded units", ylim=(len(groups), -0.1))
    panel.ticklabel_format(axis="x", useOffset=False)
    mark_interventions(panel, run, named=False)
    return panel


def psth(
    run: Run,
    ax: Target = None,
    start: str | None = None,
    stop: str | None = None,
    units: Any = "all",
) -> Axes:
    """Firing rates around the onsets in a window: by default the last 100 s."""
    by_default = start is None and stop is None
    steps = range(*(run.late_window(_PSTH_MS) if by_default else run.window(start, stop)))
    start, stop, chosen = recorded(run, steps, units)
    shown = run.presentations
    shown = shown.where((shown.onsets >= steps.start) & (shown.onsets < steps.stop))
    duration = int(shown.durations.max(initial=0))
    lags = np.arange(-50, min(duration, 5000) + 150)
    onsets = shown.onsets[shown.onsets + lags[0] >= steps.start]
    onsets = onsets[onsets + lags[-1] < steps.stop]
    if not len(onsets):
        raise InputError(f"No whole presentation was recorded from {start} to {stop}.")

    groups = unit_groups(run, chosen)
    spikes, lives = spikes_and_lives(run, [group.units for group in groups], steps)
    (panel,) = panels(ax)
    # With a short period, the presentations before and after are in view too.
    near = run.presentations.onsets - onsets[0]
    spans = [(onset, duration) for onset in near[(near + duration > lags[0]) & (near < lags[-1])]]
    height = panel.get_xaxis_transform()
    panel.broken_barh(spans, (0, 1), transform=height, color="#F0F0F0", label="stimulus")
    around = onsets[:, None] + lags - steps.start
    for group, fired, lived in zip(groups, spikes, lives, strict=True):
        mean = _rate(fired[around].sum(axis=0), lived[around].sum(axis=0))
        panel.plot(lags, mean, color=group.colour, lw=1, label=group.name)
    panel.set_xlabel(f"Time from onset (ms), over {len(onsets):,} onsets from {start} to {stop}")
    panel.set(ylabel="Firing rate (spikes/s)", xlim=lags[[0, -1]], ylim=(0, None))
    legend(panel, handlelength=1.2)
    return panel


def _mark_deaths(ax: Axes, run: Run, chosen: NDArray[np.bool_], height: Any, steps: range) -> None:
    dead = run.deaths()
    dead = dead.where(chosen[dead.units] & (dead.times < steps.stop))
    if len(dead):
        size = np.clip(40 / np.sqrt(len(dead)), 1.5, 5)
        ax.plot(dead.times / 1000, height[dead.units], "x", ms=size, c=VERMILION, label="death")


def _rate(spikes: NDArray[np.float64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN where no unit was alive."""
    return spikes / np.where(seconds > 0, seconds, np.nan)
