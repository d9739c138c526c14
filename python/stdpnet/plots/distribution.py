"""Figures of how all the plastic synapses are spread over levels and weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FormatStrFormatter
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.plots.style import BLACK, BLUE, GREY, ORANGE, SKY, VERMILION, Target, legend, panels
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_ACTIVATIONS = np.array([1, 2, 4])
_LEVELS = [f"A = {activation}" for activation in _ACTIVATIONS]
_LEVEL_HEIGHT = 0.4  # of P
_MOST_COLUMNS = 1000
_FAINTEST = 0.01  # %


def levels(run: Run, ax: Target = None) -> Axes:
    """The share of plastic synapses at each level, or in each class of weight, over time."""
    (panel,) = panels(ax)
    history = run.history
    shares = 100 * history.levels / max(history.levels[0].sum(), 1)
    labels = [
        _gone(run),
        *(("weak", "middling", "strong") if run.config.is_continuous else _LEVELS),
    ]
    styles = (GREY, "-"), (SKY, ":"), (ORANGE, "--"), (BLUE, "-")
    for share, label, (colour, line) in zip(shares.T, labels, styles, strict=True):
        panel.plot(history.times / 1000, share, line, color=colour, label=label)
    panel.set(xlabel="Time (s)", ylabel="Plastic synapses (%)", ylim=(0, 101))
    legend(panel)
    return panel


def weights(run: Run, ax: Target = None) -> list[Axes]:
    """The living plastic synapses by weight, over time and at the end, and the share pruned."""
    history = run.history
    if not history.times[-1]:
        raise InputError("Weights have no course to draw at 0s.")
    if not (total := history.levels[0].sum()):
        raise InputError("This network has no plastic synapses.")
    counts, edges = _binned(run)
    shares = 100 * counts / total
    seconds = history.times / 1000

    course, end, gone = axes = panels(ax, 3, widths=(2.4, 1, 1.2))
    _draw_course(course, seconds, edges, shares)
    end.stairs(shares[-1], edges, orientation="horizontal", fill=True, color=BLUE)
    end.set(xlabel=f"Plastic synapses at {format_ms(history.times[-1])} (%)", xlim=(0, None))
    for panel in course, end:
        panel.set(ylabel="Weight (mV)", ylim=(0, edges[-1]))
        if run.config.is_continuous:
            mark_thresholds(panel, run)
    if run.config.is_continuous:
        legend(course)
    else:
        _name_levels(course, end, run.model.values.psp_ee)

    lost = 100 * history.levels[:, 0] / total
    gone.plot(seconds, lost, color=BLACK, lw=1, clip_on=False)
    gone.fill_between(seconds, lost, color=GREY, alpha=0.3, lw=0)
    gone.set(xlabel="Time (s)", xlim=(0, seconds[-1]), ylim=(0, 100))
    gone.set_ylabel(f"Plastic synapses {_gone(run)} (%)")
    return axes


def mark_thresholds(ax: Axes, run: Run) -> None:
    """Those of a continuous rule, across an axis of weight."""
    config, greatest = run.config, run.model.values.weight_max
    strong = config.strong_above * greatest
    ax.axhline(strong, color=BLACK, ls="--", lw=1, label=f"strong from {strong:.3g} mV")
    conditions = (phase.conditions for phase in run.protocol.phases)
    if config.prune_below and any(each.plasticity and each.pruning for each in conditions):
        least = config.prune_below * greatest
        ax.axhline(least, color=VERMILION, ls="-.", lw=1, label=f"pruned below {least:.3g} mV")


def _gone(run: Run) -> str:
    return "pruned or injured" if len(run.injured_synapses()) else "pruned"


def _binned(run: Run) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Counts by time and bin, and the bins' edges. A level's bin is centred on its weight."""
    if run.config.is_continuous:
        _, counts, edges = run.weight_history
        return counts, edges
    if not (psp := run.model.values.psp_ee):
        raise InputError("With psp_ee = 0, every plastic synapse weighs 0 mV.")
    living = run.history.levels[:, 1:]
    with_gaps = np.insert(living, [1, 2], 0, axis=1)
    return with_gaps, psp * np.add.outer(
        _ACTIVATIONS, [-_LEVEL_HEIGHT / 2, _LEVEL_HEIGHT / 2]
    ).ravel()


def _draw_course(
    ax: Axes, seconds: NDArray[Any], edges: NDArray[Any], shares: NDArray[Any]
) -> None:
    shown = np.linspace(0, len(seconds) - 1, min(len(seconds), _MOST_COLUMNS)).round().astype(int)
    seconds, shares = seconds[shown], shares[shown]
    bounds = np.r_[0, (seconds[:-1] + seconds[1:]) / 2, seconds[-1]]
    least = shares[shares > 0].min(initial=10)
    mesh = ax.pcolormesh(
        bounds,
        edges,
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
    ax.set_xlabel("Time (s)")


def _name_levels(course: Axes, end: Axes, psp: float) -> None:
    ticks = np.r_[0, psp * _ACTIVATIONS]
    numbers = [f"{tick:.3g}" for tick in ticks]
    course.set_yticks(ticks, ["0", *map("{}\n({})".format, numbers[1:], _LEVELS, strict=True)])
    end.set_yticks(ticks, numbers)
