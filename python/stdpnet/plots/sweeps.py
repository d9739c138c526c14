"""Figures of a sweep's outcomes against what it varied."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import offset_copy

from stdpnet.experiments.factors import Factor
from stdpnet.experiments.labels import amount, is_share, label
from stdpnet.experiments.sweep_results import Outcomes
from stdpnet.plots.style import PALE, SERIES, Target, legend
from stdpnet.plots.sweep_layout import (
    Layout,
    Source,
    Where,
    axis_label,
    lay_out,
    tick_labels,
    wrapped,
)

_BESIDE_A_POINT: dict[str, Any] = {
    "xytext": (5, 4),
    "textcoords": "offset points",
    "size": "x-small",
}
_MARKERS = "osD^vP*X<>"
_MOST_TICKS = 8
_MOST_LINES_NAMED = 14
_MOST_WRITTEN_CELLS = 7
"""Along either side of a heat map."""
_WIDEST_LINEAR_RANGE = 20
_LETTERS_ALONG_AN_AXIS = 44


def sweep(
    table: Source,
    ax: Target = None,
    x: str | None = None,
    y: Outcomes = None,
    by: str | None = None,
    where: Where = None,
) -> list[Axes]:
    """The outcomes `y` against the setting `x`, as means over seeds with 95% intervals.

    `table` is what `stdpnet.sweep` returns, or its folder. Each value of the setting `by` gets a
    line, and each combination of any others a row of panels. `where` keeps only the runs with
    some values, as in {"stim": "bars"}.
    """
    layout = lay_out(table, ax, x, y, by, where, as_map=False)
    grid = layout.panels(ax)
    for outcome, column in zip(layout.outcomes, zip(*grid, strict=True), strict=True):
        points = layout.points(outcome)
        for rest, panel in enumerate(column):
            _draw_lines(panel, layout, points[points["rest"] == rest])
            panel.set_ylabel(wrapped(label(outcome)))
            if rest:
                panel.sharey(column[0])
        column[0].autoscale(axis="y")
        if layout.sweep.measured[outcome].min() >= 0:
            column[0].set_ylim(bottom=0)
        if is_share(outcome):
            column[0].yaxis.set_major_formatter(PercentFormatter(1))
    for row in grid if layout.by.settings else ():
        handles = row[-1].get_legend_handles_labels()[0]
        stride = -(-len(handles) // _MOST_LINES_NAMED)
        some = f"1 in {stride} lines" if stride > 1 else None
        legend(row[-1], "beside", handles=handles[::stride], title=some)
    return [panel for row in grid for panel in row]


def sweep_map(
    table: Source,
    ax: Target = None,
    x: str | None = None,
    y: Outcomes = None,
    by: str | None = None,
    where: Where = None,
) -> list[Axes]:
    """As `sweep`, but each panel is a heat map of the means, with `by` up its side."""
    layout = lay_out(table, ax, x, y, by, where, as_map=True)
    grid = layout.panels(ax)
    for outcome, column in zip(layout.outcomes, zip(*grid, strict=True), strict=True):
        points = layout.points(outcome)
        means = points["mean"].dropna()
        scale = Normalize(means.min(), means.max()) if len(means) else Normalize(0, 1)
        for rest, panel in enumerate(column):
            _draw_map(panel, layout, outcome, points[points["rest"] == rest], scale)
    return [panel for row in grid for panel in row]


def _draw_lines(ax: Axes, layout: Layout, points: pd.DataFrame) -> None:
    places, seeds = _prepare_x_axis(ax, layout.x), layout.seeds
    has_names = layout.x.numbers is None
    for code, line in points.groupby("by"):
        number, x = int(str(code)), places[line["x"]]
        colour = _colour(layout.by, number)
        drawn = ax.errorbar(
            x,
            line["mean"],
            line["margin"],
            label=wrapped(layout.by.named(number), 34),
            color=colour,
            marker=_MARKERS[number % len(_MARKERS)],
            ms=4,
            ls=":" if has_names else "-",
            capsize=2,
        )
        if has_names and (figure := ax.get_figure(root=True)):
            # Side by side, so that no interval hides another.
            shift = (number - (len(layout.by) - 1) / 2) * min(5, 24 / len(layout.by))
            for artist in drawn.get_children():
                artist.set_transform(offset_copy(ax.transData, figure, shift, units="points"))
        for place, mean, count in zip(x, line["mean"], line["n"], strict=True):
            if 0 < count < seeds:
                ax.annotate(f"n = {count}", (place, mean), c=colour, **_BESIDE_A_POINT)
    ax.margins(x=0.15 if has_names else 0.1)  # Room for the counts beside the outer points.
    if not points["n"].any():
        ax.text(0.5, 0.5, "No run has a value", transform=ax.transAxes, ha="center", va="center")


def _prepare_x_axis(ax: Axes, x: Factor) -> Any:
    """Returns where each value lies on it."""
    ax.set_xlabel(axis_label(x))
    names, numbers = tick_labels(x), x.numbers
    if numbers is None:
        ax.xaxis.update_units(names)  # type: ignore[no-untyped-call]
        ax.update_datalim([(0, 0), (len(x) - 1, 0)], updatey=False)
        _turn_if_crowded(ax, names)
        return np.array(names, object)
    if len(x) > 2 and 0 < _WIDEST_LINEAR_RANGE * numbers[0] <= numbers[-1]:
        ax.set_xscale("log")
    ax.update_datalim([(numbers[0], 0), (numbers[-1], 0)], updatey=False)
    spaced = np.log(numbers) if ax.get_xscale() == "log" else numbers
    if np.diff(spaced).min(initial=np.inf) >= np.ptp(spaced) / _MOST_TICKS:
        ax.set_xticks(numbers, names)
        ax.set_xticks([], minor=True)
    return numbers


def _turn_if_crowded(ax: Axes, names: list[str]) -> None:
    widest = max(len(line) for name in names for line in name.split("\n"))
    if len(names) * (widest + 1) > _LETTERS_ALONG_AN_AXIS:
        ax.tick_params("x", labelrotation=90, labelsize="small")


def _colour(by: Factor, code: int) -> Any:
    if len(by) > len(SERIES) and by.numbers is not None:
        return colormaps["viridis"](0.9 * code / (len(by) - 1))
    return SERIES[code % len(SERIES)]


def _draw_map(
    ax: Axes, layout: Layout, outcome: str, points: pd.DataFrame, scale: Normalize
) -> None:
    means = np.full((len(layout.by), len(layout.x)), np.nan)
    means[points["by"], points["x"]] = points["mean"]
    colours = colormaps["viridis"].with_extremes(bad=PALE)
    image = ax.imshow(means, colours, scale, aspect="auto", origin="lower", interpolation="nearest")
    style = PercentFormatter(1) if is_share(outcome) else None
    ax.figure.colorbar(image, ax=ax, label=wrapped(label(outcome)), format=style)
    for axis, factor in (ax.xaxis, layout.x), (ax.yaxis, layout.by):
        stride = 1 if factor.numbers is None else -(-len(factor) // _MOST_TICKS)
        axis.set_ticks(range(0, len(factor), stride), tick_labels(factor)[::stride])
        axis.set_label_text(axis_label(factor))
    _turn_if_crowded(ax, [text.get_text() for text in ax.get_xticklabels()])
    if max(means.shape) > _MOST_WRITTEN_CELLS:
        return
    seeds = layout.seeds
    for cell in points.to_dict("records"):
        lines = [amount(outcome, cell["mean"])]
        lines += [f"± {amount(outcome, cell['margin'], 2)}"] * (cell["n"] > 1)
        lines += [f"n = {cell['n']}"] * (0 < cell["n"] < seeds)
        colour = "white" if cell["n"] and scale(cell["mean"]) < 0.6 else "black"
        size = "small" if max(means.shape) <= 4 else "xx-small"
        ax.text(
            cell["x"], cell["by"], "\n".join(lines), c=colour, size=size, ha="center", va="center"
        )
