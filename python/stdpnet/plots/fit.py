"""Figures of a fit: its winner on new seeds, which settings matter, and how the search went."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stdpnet.experiments.fit.axes import Axis, Choices, as_text
from stdpnet.experiments.fit.results import Fit
from stdpnet.experiments.fit.scoring import RESCORING, SEARCH, TEST
from stdpnet.experiments.fit.targets import OBJECTIVE
from stdpnet.experiments.statistics import against_zero
from stdpnet.plots import style
from stdpnet.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION, Target, literal

_WIDEST_LINEAR_RANGE = 30
_TIME_IN_SECONDS_FROM = 2000


def fit_winner(fit: Fit, ax: Target = None) -> list[Axes]:
    """For each outcome: the winner's own trial, its re-scoring, and the seeds that test it."""
    axes = style.panels(ax, len(fit.outcomes))
    own = fit.table[fit.table["trial"] == fit.notes["trial"]]
    stages = {SEARCH: "its trial", RESCORING: "re-scored", TEST: "new seeds"}
    for panel, name in zip(axes, fit.outcomes, strict=True):
        for place, stage in enumerate(stages):
            values = own[name][own["stage"] == stage]
            spread = np.linspace(-0.15, 0.15, len(values) + 2)[1:-1]
            style.dots(panel, place + spread, values, 5, color=BLUE if stage == TEST else GREY)
        mean, margin, _ = against_zero(fit.stage(TEST)[name]).values()
        panel.errorbar(len(stages) - 0.7, mean, margin, color=BLACK, marker="o", ms=4, capsize=3)
        panel.set_xticks(range(len(stages)), stages.values())
        panel.set(xlim=(-0.5, len(stages) - 0.4), ylabel=literal(name))
        _shade_target(panel, fit, name)
    return axes


def fit_settings(fit: Fit, ax: Target = None) -> list[Axes]:
    """Each outcome against each setting, over the trials."""
    grid = style.panel_grid(ax, len(fit.outcomes), len(fit.axes))
    search = fit.stage(SEARCH)
    for row, outcome in zip(grid, fit.outcomes, strict=True):
        shares = fit.notes["importance"].get(outcome)
        for panel, (name, axis) in zip(row, fit.axes.items(), strict=True):
            places = _lay_out(panel, name, axis, [*search[name], fit.fitted[name]])
            _draw_trials(panel, places[:-1], search[outcome], search)
            panel.axvline(places[-1], color=BLACK, lw=0.8, ls="--", label="winner")
            _scale(panel, search[outcome])
            _shade_target(panel, fit, outcome)
            if shares:
                panel.set_title(
                    f"explains about {shares[name]:.0%}", fontsize="medium", loc="right"
                )
        row[0].set_ylabel(literal(outcome))
    style.legend(grid[0][-1], "beside")
    return [panel for row in grid for panel in row]


def fit_search(fit: Fit, ax: Target = None) -> Axes:
    [panel] = style.panels(ax)
    search = fit.stage(SEARCH)
    name = OBJECTIVE if fit.notes["minimises"] else "distance"
    scores = search[name].where(np.isfinite(search[name]))
    _draw_trials(panel, search["trial"].to_numpy(), scores, search)
    counted = scores.where(search["in_range"]) if name == OBJECTIVE and fit.targets else scores
    best = counted.cummin().ffill()
    panel.step(search["trial"], best, where="post", color=BLACK, lw=1, label="best so far")
    panel.set(xlabel="Trial", ylabel="Objective" if name == OBJECTIVE else "Distance from targets")
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    style.legend(panel)
    return panel


def _draw_trials(panel: Axes, x: Any, y: pd.Series[float], trials: pd.DataFrame) -> None:
    stopped = (trials["status"] == "stopped").to_numpy()
    hit = trials["in_range"].to_numpy() if "in_range" in trials else np.zeros(len(trials), bool)
    kinds = [
        ("trial", ~stopped & ~hit, GREY),
        ("all in range", ~stopped & hit, BLUE),
        ("stopped early", stopped, ORANGE),
    ]
    for label, chosen, colour in kinds:
        if chosen.any():
            style.dots(panel, x[chosen], y[chosen], 4.5, color=colour, label=label)
    if (lacking := y.isna().to_numpy()).any():
        top, in_panel = np.full(lacking.sum(), 0.98), panel.get_xaxis_transform()
        panel.plot(x[lacking], top, "x", ms=4, c=VERMILION, transform=in_panel, label="no value")


def _lay_out(panel: Axes, name: str, axis: Axis, values: list[Any]) -> Any:
    """Labels the x axis, and returns where the values lie on it."""
    if isinstance(axis, Choices):
        labels = [literal(as_text(value)[-20:]) for value in axis.values]
        panel.set_xticks(list(map(axis.position_of, axis.values)), labels)
        panel.set(xlim=(0, 1), xlabel=literal(name))
        # The table holds the choices 1 and 2.5 as 1.0 and 2.5.
        written = (next((c for c in axis.values if c == value), value) for value in values)
        return np.array(list(map(axis.position_of, written)))
    in_seconds = axis.is_time and axis.high >= _TIME_IN_SECONDS_FROM
    unit = " (s)" if in_seconds else " (ms)" * axis.is_time
    panel.set(xlabel=literal(name) + unit, xscale="log" if axis.log else "linear")
    panel.xaxis.set_major_formatter("{x:g}")
    return np.array(list(map(axis.number, values))) / (1000 if in_seconds else 1)


def _scale(panel: Axes, values: pd.Series[float]) -> None:
    """Logarithmic if a few large values would flatten the rest."""
    positive = values[values > 0]
    if len(positive) and values.min() >= 0:
        usual = positive.quantile(0.25)
        if positive.max() > _WIDEST_LINEAR_RANGE * usual:
            panel.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(usual)), linscale=0.5)
            panel.yaxis.set_major_formatter("{x:,.10g}")


def _shade_target(panel: Axes, fit: Fit, outcome: str) -> None:
    """The view takes in the nearest part of the range, however far its other end is."""
    for target in fit.targets:
        if target.name != outcome:
            continue
        bottom, top = panel.get_ylim()
        room = top - bottom
        ends = [end for end in (target.low, target.high) if bottom - room < end < top + room]
        ends.append(min(max(bottom, target.low), target.high))
        panel.update_datalim([(0, end) for end in ends], updatex=False)
        panel.autoscale_view(scalex=False)
        bottom, top = panel.set_ylim(panel.get_ylim())
        band = max(target.low, bottom), min(target.high, top)
        panel.axhspan(*band, color=GREEN, alpha=0.2, lw=0.8, zorder=0, label="target")
