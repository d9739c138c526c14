"""Figures of how all the plastic synapses are spread over levels and weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FormatStrFormatter
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.plots.style import BLACK, BLUE, GREY, ORANGE, SKY, VERMILION, Target, legend, panels
from stdpnet.plots.timeline import mark_interventions, needs_log_time, scale_time
from stdpnet.run.changes import changed_parameters
from stdpnet.run.lives import ever_injured, regrown_by
from stdpnet.run.run import Run
from stdpnet.spiking.model import Model
from stdpnet.times import format_ms

_ACTIVATIONS = np.array([1, 2, 4])
_LEVELS = [f"A = {activation}" for activation in _ACTIVATIONS]
_CLASSES = "weak", "middling", "strong"
_LEVEL_HEIGHT = 0.4  # of P
_MOST_COLUMNS = 1000
_FIRST_COLUMNS = 100
_FAINTEST = 0.01  # %


def levels(run: Run, ax: Target = None, time_axis: str | None = None) -> Axes:
    """The share of plastic synapses at each level, or in each class of weight, over time.

    `time_axis` is linear or log. By default it is log where that shows the start better.
    """
    (panel,) = panels(ax)
    draw_levels(panel, run)
    scale_time(panel, run.duration, levels_need_log_time(time_axis, run))
    legend(panel, handlelength=1.5)
    mark_interventions(panel, run)
    return panel


def levels_need_log_time(choice: str | None, run: Run) -> bool:
    history = run.fine_levels
    return needs_log_time(choice, run, history.times, history.levels[:, 1:])


def draw_levels(ax: Axes, run: Run) -> None:
    history = run.fine_levels
    shares = 100 * history.levels / max(history.levels[0].sum(), 1)
    labels = [_gone(run), *_CLASSES]
    if not run.config.is_continuous:
        labels[1:] = map("{}\n({})".format, _CLASSES, _LEVELS, strict=True)
    if regrown_by(run, run.duration):  # The lost ones add up without end, and would dwarf the rest.
        shares[:, 0], labels[0] = shares[:, 1:].sum(axis=1), "all living"
    styles = (GREY, "-"), (SKY, ":"), (ORANGE, "--"), (BLUE, "-")
    for share, label, (colour, line) in zip(shares.T, labels, styles, strict=True):
        ax.plot(history.times / 1000, share, line, color=colour, label=label)
    ax.set(ylabel="Plastic synapses (%)", ylim=(0, max(100, shares.max()) + 1))


def weights(run: Run, ax: Target = None, time_axis: str | None = None) -> list[Axes]:
    """The living plastic synapses by weight, over time and at the end, and the share pruned.

    `time_axis` is as for `levels`.
    """
    history = run.fine_levels
    if not history.times[-1]:
        raise InputError("Weights have no course to draw at 0s.")
    if not (total := history.levels[0].sum()):
        raise InputError("This network has no plastic synapses.")
    counts, edges = _binned(run)
    shares = 100 * counts / total
    seconds = history.times / 1000

    course, end, gone = axes = panels(ax, 3, widths=(2.4, 1, 1.2))
    _draw_course(course, evenly(seconds), edges, shares)
    end.stairs(shares[-1], edges[-1], orientation="horizontal", fill=True, color=BLUE)
    end.set(xlabel=f"Plastic synapses at {format_ms(history.times[-1])} (%)", xlim=(0, None))
    for panel in course, end:
        panel.set(ylabel="Weight (mV)", ylim=(0, edges.max()))
    if run.config.is_continuous:
        mark_thresholds(course, run, history.times)
        mark_thresholds(end, run, history.times[-1:])
        legend(course)
        if greatest_weight(run, history.times) > edges.max():
            end.set_title("The top bin holds\nall heavier ones too", size="small")
    else:
        _name_levels(course, end, edges)

    lost = 100 * history.levels[:, 0] / total
    gone.plot(seconds, lost, color=BLACK, lw=1, clip_on=False)
    gone.fill_between(seconds, lost, color=GREY, alpha=0.3, lw=0)
    gone.set(ylim=(0, max(100, lost[-1])))
    gone.set_ylabel(f"Plastic synapses {_gone(run)} (%)")
    is_logarithmic = levels_need_log_time(time_axis, run)
    for panel in course, gone:
        scale_time(panel, run.duration, is_logarithmic)
        mark_interventions(panel, run, named=panel is gone)
    return axes


def models_at(run: Run, times: NDArray[Any]) -> list[Model]:
    """With the parameters that held up to each time. Just one, if they never change."""
    if not any(map(changed_parameters, run.config.schedule)):
        return [run.model]
    end = run.duration
    return [run.model_before(None if time == end else time) for time in times.tolist()]


def greatest_weight(run: Run, times: NDArray[Any]) -> float:
    return max(model.values.weight_max for model in models_at(run, evenly(times)))


def evenly(rows: NDArray[Any]) -> NDArray[Any]:
    """Few enough of them to draw, with the last, and all the first for a logarithmic axis."""
    if len(rows) <= _MOST_COLUMNS:
        return rows
    later = np.linspace(_FIRST_COLUMNS, len(rows) - 1, _MOST_COLUMNS - _FIRST_COLUMNS)
    return np.concatenate([rows[:_FIRST_COLUMNS], rows[later.round().astype(int)]])


def mark_thresholds(ax: Axes, run: Run, times: NDArray[Any]) -> None:
    """Those of a continuous rule, on an axis of weight. They move if they did between the times."""
    models = models_at(run, times := evenly(times))
    greatest = np.array([model.values.weight_max for model in models])
    lines = [("strong from", run.config.strong_above * greatest, BLACK, "--")]
    least = greatest * [model.config.prune_below for model in models]
    conditions = (phase.conditions for phase in run.protocol.phases)
    if least.any() and any(each.plasticity and each.pruning for each in conditions):
        lines.append(("pruned below", least, VERMILION, "-."))
    for name, weight, colour, line in lines:
        if np.ptp(weight):
            label = f"{name} {weight[0]:.2g} → {weight[-1]:.2g} mV"
            ax.plot(times / 1000, weight, line, color=colour, lw=1, label=label)
        else:
            ax.axhline(weight[0], color=colour, ls=line, lw=1, label=f"{name} {weight[0]:.3g} mV")


def _gone(run: Run) -> str:
    if not run.deaths().inhibitory.all():
        return "lost"
    injured, inhibitory = ever_injured(run), run.units.inhibitory
    is_fixed = inhibitory[injured.pre] | inhibitory[injured.post]
    return "pruned" if is_fixed.all() else "pruned or injured"


def _binned(run: Run) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Counts by the times to draw and by bin, and a row of edges for each of those times or all.

    A level's bin is centred on its weight.
    """
    if run.config.is_continuous:
        _, counts, edges = run.fine_weights
        return evenly(counts), edges[None]
    history = run.fine_levels
    psps = [model.values.psp_ee for model in models_at(run, evenly(history.times))]
    if not any(psps):
        raise InputError("With psp_ee = 0, every plastic synapse weighs 0 mV.")
    with_gaps = np.insert(evenly(history.levels)[:, 1:], [1, 2], 0, axis=1)
    edges = np.add.outer(_ACTIVATIONS, [-_LEVEL_HEIGHT / 2, _LEVEL_HEIGHT / 2])
    return with_gaps, np.outer(psps, edges)


def _draw_course(
    ax: Axes, seconds: NDArray[Any], edges: NDArray[Any], shares: NDArray[Any]
) -> None:
    bounds = np.r_[0, (seconds[:-1] + seconds[1:]) / 2, seconds[-1]]
    least = shares[shares > 0].min(initial=10)
    if len(edges) > 1:  # Each column has edges of its own, so an empty one joins it to the next.
        shares = np.insert(shares, range(1, len(shares)), 0, axis=0)
        bounds, edges = bounds.repeat(2)[1:-1], edges.repeat(2, axis=0)
    mesh = ax.pcolormesh(
        *np.broadcast_arrays(bounds, edges.T),
        np.ma.masked_equal(shares.T, 0),
        norm=LogNorm(max(10 ** np.floor(np.log10(least)), _FAINTEST), 100),
        cmap="YlGnBu",
        rasterized=True,
    )
    ax.figure.colorbar(
        mesh,
        ax=ax,
        label="Plastic synapses (%)",
        extend="min" if least < _FAINTEST else "neither",
        format=FormatStrFormatter("%g"),
        pad=0.02,
    )


def _name_levels(course: Axes, end: Axes, edges: NDArray[Any]) -> None:
    """By their weights at the end."""
    ticks = np.r_[0, edges[-1].reshape(-1, 2).mean(axis=1)]
    if not ticks.any():
        return
    numbers = [f"{tick:.3g}" for tick in ticks]
    course.set_yticks(ticks, ["0", *map("{}\n({})".format, numbers[1:], _LEVELS, strict=True)])
    end.set_yticks(ticks, numbers)
