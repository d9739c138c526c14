"""The areas of a run side by side, and what passes between them."""

import numpy as np
from matplotlib.axes import Axes

from stdpnet.errors import InputError
from stdpnet.plots.style import BLACK, GREY, SERIES, Target, legend, panels, say, scale_for_bursts
from stdpnet.plots.timeline import mark_interventions, needs_log_time, rate_steps, scale_time
from stdpnet.run.between import LAGS, correlograms
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_LINES = "-", "--", "-.", ":"


def areas(run: Run, ax: Target = None, time_axis: str | None = None) -> list[Axes]:
    """Each area's firing rate, each plastic projection's survival, and the rates' correlations.

    `time_axis` is linear or log. By default it is log where that shows the start better.
    """
    if not isinstance(run, CoupledRun):
        raise InputError(f"The areas plot needs a whole run with areas, which {run.name} is not.")
    if not run.duration:
        raise InputError("Areas have no course to draw at 0s.")
    rates, survival, correlation = axes = panels(ax, 3)
    is_logarithmic = any(
        needs_log_time(time_axis, run, each.times[1:], each.excitatory_rate[1:, None])
        for each in (run.area(name).fine_rates for name in run.areas)
    )
    _draw_rates(rates, run, is_logarithmic)
    _draw_survival(survival, run, is_logarithmic)
    _draw_correlations(correlation, run)
    return axes


def _draw_rates(ax: Axes, run: CoupledRun, is_logarithmic: bool) -> None:
    rates = []
    for name, colour in zip(run.areas, SERIES, strict=False):
        rates.append(rate_steps(ax, run.area(name), "excitatory", color=colour, label=name))
    ax.set_ylabel("Spikes/s of a living excitatory unit")
    scale_for_bursts(ax, np.concatenate(rates))
    _finish_course(ax, run, len(run.areas), is_logarithmic)


def _draw_survival(ax: Axes, run: CoupledRun, is_logarithmic: bool) -> None:
    plastic = [each for each in run.projections if each.plastic]
    if not plastic:
        say(ax, "No plastic projection")
        return
    for number, (each, colour) in enumerate(zip(plastic, SERIES, strict=False)):
        history = run.projection_history(each.source, each.target, fine=True)
        share = 100 * history.levels[:, 1:].sum(axis=1) / max(history.levels[0].sum(), 1)
        label, line = f"{each.source} → {each.target}", _LINES[number % len(_LINES)]
        ax.plot(history.times / 1000, share, line, color=colour, label=label)
    ax.set(ylabel="Plastic synapses left (%)", ylim=(0, 101))
    _finish_course(ax, run, len(plastic), is_logarithmic)


def _draw_correlations(ax: Axes, run: CoupledRun) -> None:
    pairs = sorted(correlograms(run), key=lambda pair: -pair.by_lag.max())
    if not pairs:
        say(ax, "Too few recorded spikes\nto correlate")
        return
    for pair, colour in zip(pairs, (BLACK, *(c for c in SERIES if c != BLACK)), strict=False):
        ax.plot(LAGS, pair.by_lag, color=colour, lw=1, label=f"{pair.first}, {pair.second}")
    ax.axvline(0, color=GREY, lw=0.6, zorder=0)
    ax.axhline(0, color=GREY, lw=0.6, zorder=0)
    ax.set(xlabel="Lead of the first area (ms)", xlim=LAGS[[0, -1]])
    start, stop = map(format_ms, pairs[0].window)
    ax.set_ylabel(f"Correlation of rates, {start} to {stop}")
    _add_legend(ax, len(pairs))


def _finish_course(ax: Axes, run: CoupledRun, count: int, is_logarithmic: bool) -> None:
    scale_time(ax, run.duration, is_logarithmic)
    _add_legend(ax, count)
    mark_interventions(ax, *map(run.area, run.areas))


def _add_legend(ax: Axes, count: int) -> None:
    some = f"{len(SERIES)} of {count:,}" if count > len(SERIES) else ""
    legend(ax, ncols=3, handlelength=1.5, title=some, title_fontsize="small", alignment="left")
