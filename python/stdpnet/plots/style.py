"""Colours, panels and the groups of units that the figures share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.run.run import Run
from stdpnet.times import format_ms

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#999999", "#000000"
PALE = "#E8E8E8"
SERIES = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY)
_WIDEST_LINEAR_RANGE = 6

type Target = Axes | Sequence[Axes] | None


def panels(
    ax: Target, count: int = 1, rows: int = 1, widths: Sequence[float] | None = None
) -> list[Axes]:
    """`count` axes: new ones, those given, or a division of the one given by these `widths`."""
    if ax is None:
        from matplotlib import pyplot as plt

        inches = max(6.4, 4 * count / rows), 3.6 * rows
        ax = plt.figure(layout="constrained", figsize=inches).subplots()
    axes = [ax] if isinstance(ax, Axes) else list(ax)
    if len(axes) == 1 < count and (place := axes[0].get_subplotspec()):
        axes[0].set_visible(False)
        grid = place.subgridspec(rows, count // rows, width_ratios=widths)
        axes = [axes[0].figure.add_subplot(grid[cell]) for cell in range(count)]
    if len(axes) != count:
        raise InputError(f"This plot needs {count} axes, or one subplot to divide.")
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return axes


def panel_grid(ax: Target, rows: int, columns: int) -> list[list[Axes]]:
    """As `panels`, in several rows."""
    axes = panels(ax, rows * columns, rows=rows)
    return [axes[row * columns : (row + 1) * columns] for row in range(rows)]


def band(ax: Axes, x: Any, points: Any, spread: str = "margin", **style: Any) -> None:
    """The `mean` of a summary such as `summarised` gives, with its spread shaded."""
    low, high = points["mean"] - points[spread], points["mean"] + points[spread]
    ax.plot(x, points["mean"], marker=style.pop("marker", "o"), markersize=3, **style)
    ax.fill_between(x, low, high, color=style["color"], alpha=0.18, lw=0)


def legend(ax: Axes, place: str = "above", **options: Any) -> Legend:
    """`place` is above or beside the panel, or one of matplotlib's places within it."""
    places: dict[str, dict[str, Any]] = {
        "above": {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 5, "columnspacing": 1},
        "beside": {"loc": "center left", "bbox_to_anchor": (1, 0.5)},
    }
    options = places.get(place, {"loc": place}) | options
    return ax.legend(frameon=False, fontsize="small", borderaxespad=0.2, **options)


def dots(ax: Axes, x: Any, y: Any, size: float, **style: Any) -> None:
    """Drawn as pixels, as there may be too many for a vector file."""
    ax.plot(x, y, "o", ms=size, mew=0, rasterized=True, **style)


def scale_for_bursts(ax: Axes, values: NDArray[Any]) -> None:
    """A y axis from 0 or, if a few large values would flatten the rest, a logarithmic one."""
    positive = values[values > 0]
    ax.set_ylim(0, None)
    if len(positive) and positive.max() > _WIDEST_LINEAR_RANGE * np.median(positive):
        least, greatest = np.log10([positive.min(), positive.max()])
        ticks = 10 ** np.arange(np.floor(least), np.floor(greatest) + 1)
        if (values == 0).any():
            ax.set_yscale("symlog", linthresh=ticks[0], linscale=0.5)
            ax.set(yticks=[0, *ticks], ylim=(0, 1.3 * positive.max()))
        else:
            ax.set(ylim=(ticks[0], 1.3 * positive.max()))
            ax.set_yscale("log")
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if len(ticks) <= 3 else (1,)))
            ax.yaxis.set_minor_formatter("")
    ax.yaxis.set_major_formatter("{x:,.10g}")


def say(ax: Axes, message: str) -> None:
    """For a result that leaves nothing to draw."""
    ax.text(0.5, 0.5, message, transform=ax.transAxes, ha="center", va="center", parse_math=False)
    ax.set(xticks=[], yticks=[])


def literal(text: object) -> str:
    """Keeps matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


class Group(NamedTuple):
    name: str
    colour: str
    units: NDArray[np.int64]


def unit_groups(run: Run, within: NDArray[np.bool_], at: str | None = None) -> list[Group]:
    """The groups that are not empty. Input units are in the order in which bars reach them.

    `within` says whether the dead belong to them.
    """
    units = run.units
    is_si = run.circuit(at).is_si
    inputs = np.flatnonzero(within & units.is_input)
    is_other = ~(units.inhibitory | units.is_input | is_si)
    groups = [
        Group("input", ORANGE, inputs[np.argsort(units.column[inputs] % 10, kind="stable")]),
        Group(f"SI at {format_ms(run.window(None, at)[1])}", BLUE, np.flatnonzero(within & is_si)),
        Group("other excitatory", GREY, np.flatnonzero(within & is_other)),
        Group("inhibitory", PURPLE, np.flatnonzero(within & units.inhibitory & ~units.is_input)),
    ]
    return [group for group in groups if len(group.units)]


def draw_grid(ax: Axes, size: int, groups: list[Group]) -> tuple[AxesImage, NDArray[np.float64]]:
    """Colours each unit's cell by its group. Returns the image, and its RGBA by unit."""
    cells = np.zeros((size**2, 4))
    for name, colour, members in groups:
        cells[members] = to_rgba(colour)
        ax.fill([], [], color=colour, label=name)
    ax.set(xlabel="Column", ylabel="Row")
    return ax.imshow(cells.reshape(size, size, 4), interpolation="nearest"), cells
