"""Figures of the units that die, and of the synapses that come and go."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.plots import style
from stdpnet.plots.style import BLACK, BLUE, GREEN, GREY, PURPLE, VERMILION, Target, legend, panels
from stdpnet.plots.timeline import mark_interventions
from stdpnet.run.lives import lost_regrown
from stdpnet.run.run import Run
from stdpnet.runfile.records import History, Lifetimes

_FEWEST_AT_RISK = 10


def deaths(run: Run, ax: Target = None) -> list[Axes]:
    """The share of each type of unit that is alive over time, and where and when each one died."""
    dead, units, end = run.deaths(), run.units, max(run.duration, 1) / 1000
    if not len(dead):
        raise InputError(f"No unit of {run.name} has died.")
    course, *maps = axes = panels(ax, 3, widths=(1.35, 1, 1))
    scale = Normalize(0, dead.times[-1] / 1000 or end)
    types = ("excitatory", False, BLUE, "-"), ("inhibitory", True, PURPLE, "--")
    for panel, (name, is_inhibitory, colour, line) in zip(maps, types, strict=True):
        members = np.flatnonzero(units.inhibitory == is_inhibitory)
        own = dead.where(dead.inhibitory == is_inhibitory)
        if len(members):
            seconds, counts = np.unique(own.times / 1000, return_counts=True)
            alive = 100 * (1 - np.r_[0, counts.cumsum(), len(own)] / len(members))
            looks: dict[str, Any] = {"color": colour, "ls": line, "label": name, "clip_on": False}
            course.step(np.r_[0, seconds, end], alive, where="post", **looks)
        style.draw_grid(panel, units.size, [style.Group("living", style.PALE, members)])
        cells = np.full(units.size**2, np.nan)
        cells[own.units] = own.times / 1000
        image = panel.imshow(cells.reshape(units.size, -1), norm=scale, interpolation="nearest")
        panel.set_title(f"{len(own):,} of {len(members):,} {name} units died", size="medium")
    label = "Time of death (s); the living are grey"
    maps[-1].figure.colorbar(image, cax=maps[-1].inset_axes((1.05, 0, 0.05, 1)), label=label)
    course.set(xlabel="Time (s)", xlim=(0, end), ylabel="Living units (%)", ylim=(0, 101))
    legend(course)
    mark_interventions(course, run)
    return axes


def turnover(run: Run, ax: Target = None) -> list[Axes]:
    """The living plastic synapses, their births and losses, and how long the regrown ones last."""
    history = run.history
    if not history.times[-1]:
        raise InputError("Synapses have no course to draw at 0s.")
    lives = run.lifetimes() if history.born[-1] and run.config.record_turnover else None
    living, flows, survival = axes = panels(ax, 3)
    _draw_living(living, run, history, lives)
    _draw_flows(flows, history)
    for panel in living, flows:
        panel.set(xlabel="Time (s)", xlim=(0, history.times[-1] / 1000))
        legend(panel)
        mark_interventions(panel, run)
    if lives is not None:
        _draw_survival(survival, lives)
    elif history.born[-1]:
        style.say(survival, "Lifetimes need\nrecord_turnover=true")
    else:
        style.say(survival, "No synapse has regrown")
    return axes


def _draw_living(ax: Axes, run: Run, history: History, lives: Lifetimes | None) -> None:
    seconds = history.times / 1000
    ax.plot(seconds, history.living, color=BLACK, label="all")
    if lives is not None:
        regrown = history.born - lost_regrown(run, lives, history.times)
        ax.plot(seconds, history.living - regrown, "--", color=BLUE, label="from the start")
        ax.plot(seconds, regrown, "-.", color=GREEN, label="regrown")
    ax.set(ylabel="Living plastic synapses", ylim=(0, None))
    ax.yaxis.set_major_formatter("{x:,.0f}")


def _draw_flows(ax: Axes, history: History) -> None:
    seconds = history.times / 1000
    flows = np.diff([history.born, history.levels[:, 0]]) / np.diff(seconds)
    ax.stairs(flows[0], seconds, baseline=None, color=GREEN, lw=1.5, label="births")
    ax.stairs(flows[1], seconds, baseline=None, color=VERMILION, lw=1, label="losses")
    ax.set_ylabel("Plastic synapses per second")
    style.scale_for_bursts(ax, flows)


def _draw_survival(ax: Axes, lives: Lifetimes) -> None:
    curves = [("any loss", ~lives.is_living, BLACK, "-")]
    if (~lives.is_living & ~lives.was_pruned).any():
        curves.append(("pruning alone", lives.was_pruned, GREY, "--"))
    for label, is_lost, colour, line in curves:
        ages, share = survival_curve(lives.lifetime, is_lost)
        ax.step(ages / 1000, 100 * share, where="post", color=colour, ls=line, label=label)
    ax.set(xlabel=f"Age (s), of {len(lives):,} regrown synapses", xlim=(0, None))
    ax.set(ylabel="Surviving, by Kaplan–Meier (%)", ylim=(0, 101))
    legend(ax)


def survival_curve(
    lifetimes: NDArray[np.int64], is_lost: NDArray[np.bool_]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Ages from 0 on, and the share that outlives each. Those not lost count for as long as seen.

    It ends where too few were seen for so long, as one loss would then move it far.
    """
    from scipy.stats import CensoredData, ecdf

    curve = ecdf(CensoredData.right_censored(lifetimes, ~is_lost)).sf
    oldest = np.sort(lifetimes)[-_FEWEST_AT_RISK if len(lifetimes) > 10 * _FEWEST_AT_RISK else -1]
    shown = curve.quantiles <= oldest
    return np.r_[0, curve.quantiles[shown]], np.r_[1, curve.probabilities[shown]]
