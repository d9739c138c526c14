"""The final circuit, drawn in layers, as it stood at each snapshot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.graph import STRONGEST, Synapses
from stdpnet.plots import style
from stdpnet.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION, Target
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_MOST_PANELS = 4
_MOST_LINES = 2500
_MOST_TICKS = 7


def circuit(run: Run, ax: Target = None, at: str | None = None) -> list[Axes]:
    """The SI units at `at` (the end by default), at up to four snapshots until then."""
    drawing = CircuitDrawing(run, at)
    places = np.linspace(0, len(drawing.times) - 1, min(len(drawing.times), _MOST_PANELS))
    times = [drawing.times[round(place)] for place in places]
    axes = style.panels(ax, len(times))
    for panel, time in zip(axes, times, strict=True):
        drawing.draw(panel, time)
    drawing.add_legend(axes[0], columns=1 + 2 * len(axes)).set_in_layout(len(axes) == 1)
    return axes


class CircuitDrawing:
    """SI units are drawn one by one, in fixed places, and their partners as three boxes."""

    def __init__(self, run: Run, at: str | None) -> None:
        self._run = run
        self._final = final = run.circuit(at)
        self.times = [time for time in run.snapshots if time <= run.window(None, at)[1]]
        self._place = np.zeros((len(final.units), 2))
        by_degree = final.si_units[final.k_in[final.si_units].argsort(kind="stable")]
        for layer in np.unique(final.layers[final.si_units]):
            units = by_degree[final.layers[by_degree] == layer]
            rank = np.arange(len(units))
            # A crowded layer is spread sideways too, by the golden ratio.
            sideways = min(0.6, len(units) / 80) * (rank * 0.618 % 1 - 0.5) * (len(units) > 12)
            self._place[units] = np.stack([layer + sideways, (rank + 0.5) / len(units)], axis=1)
        self._layer_sizes = np.bincount(final.layers[final.members])

    def draw(self, ax: Axes, time: int) -> None:
        final = self._final
        # The blank line leaves room for the legend.
        ax.set_title(f"\n{time / 1000:g} s", y=1.0, pad=2)
        if not len(final.si_units):
            style.say(ax, f"No circuit at {format_ms(self.times[-1])}")
            return
        needed = self._run.synapses(format_ms(time), lambda piece: piece.touching(final.is_si))
        neighbours = self._draw_partners(ax, needed)
        among, stride = self._draw_synapses(ax, needed)
        is_si = Circuit(needed, self._run.units_at(format_ms(time))).is_si
        size = float(np.clip(2000 / len(final.si_units), 1, 30))
        # Dots of one colour are stamped, which is many times faster than drawing each.
        for dots, face in ((final.is_si & ~is_si, "white"), (final.is_si & is_si, BLACK)):
            x, y = self._place[dots].T
            ax.scatter(x, y, size, face, ec=BLACK, lw=size / 35, zorder=3)

        # The first and last layers seldom hold an SI unit, so each layer gets a band and a count.
        layers = range(len(self._layer_sizes))
        ax.bar(layers, 1.04, bottom=-0.02, color="#F0F0F0", zorder=0)
        ticks = layers[:: -(-len(layers) // _MOST_TICKS)]
        labels = [f"{layer}\n({self._layer_sizes[layer]:,})" for layer in ticks]
        ax.set_xticks(ticks, labels, fontsize="x-small")
        sampled = f" (1 in {stride} drawn)" if stride > 1 else ""
        inputs = final.units.is_input[neighbours].sum()
        ax.set_xlabel(
            f"The {len(layers)} layers at {self.times[-1] / 1000:g} s (units in brackets)\n"
            f"{among:,} synapses among {len(final.si_units):,} dots{sampled}\n"
            f"{neighbours.sum():,} neighbours, {inputs:,} of them input units",
            fontsize="small",
        )
        ax.set(yticks=[], ylim=(-0.02, 1.02))
        ax.spines["left"].set_visible(False)

    def add_legend(self, ax: Axes, columns: int) -> Any:
        lines = {"strong, forward": BLUE, "strong, other": VERMILION, "weak or middling": GREY}
        handles = [Line2D([], [], color=colour, label=label) for label, colour in lines.items()]
        for label, face in (("SI unit", BLACK), ("not SI at that time", "white")):
            handles.append(
                Line2D([], [], ls="", marker="o", ms=5, mec=BLACK, mfc=face, label=label)
            )
        return style.legend(ax, handles=handles, ncols=columns, bbox_to_anchor=(0, 1.06))

    def _draw_synapses(self, ax: Axes, synapses: Synapses) -> tuple[int, int]:
        """Those among the dots. Returns their number, and how many of them a line stands for."""
        final = self._final
        layers = np.where(final.is_si, final.layers, -1).astype(np.int32)
        from_layer, to_layer = layers.repeat(synapses.out_degree), layers[synapses.post]
        among = (from_layer >= 0) & (to_layer >= 0)
        forward = from_layer < to_layer
        del from_layer, to_layer
        strong = synapses.activation == STRONGEST
        count = int(np.count_nonzero(among))
        stride = count // _MOST_LINES + 1
        opacity = float(np.clip(12 / np.sqrt(count / stride + 1), 0.1, 0.8))
        for mask, colour, width in (
            (~strong, GREY, 0.6),
            (strong & forward, BLUE, 0.9),
            (strong & ~forward, VERMILION, 0.9),
        ):
            drawn = np.flatnonzero(among & mask)[::stride]
            ends = np.stack([synapses.pre[drawn], synapses.post[drawn]], axis=1)
            _add_lines(ax, self._place[ends], colors=colour, linewidths=width, alpha=opacity)
        return count, stride

    def _draw_partners(self, ax: Axes, synapses: Synapses) -> NDArray[np.bool_]:
        """A line's width grows with the number of living synapses that it stands for.

        Returns the partners, as a mask.
        """
        final = self._final
        last = len(self._layer_sizes) - 1
        margin = 0.2 * last + 0.5
        others, is_input = ~final.is_si, final.units.is_input
        boxes = (
            ("input\nsources", (others & is_input, final.is_si), (-margin, 0.8), ORANGE),
            ("other\nsources", (others & ~is_input, final.is_si), (-margin, 0.3), GREEN),
            ("targets", (final.is_si, others), (last + margin, 0.55), GREEN),
        )
        drawn = final.si_units[:: len(final.si_units) // 150 + 1]
        partners = np.zeros_like(others)
        for name, ends, spot, colour in boxes:
            k_in, k_out = synapses.degrees(*ends)
            in_box = others & (k_in + k_out > 0)
            partners |= in_box
            counts = (k_in + k_out)[drawn]
            widths = np.minimum(np.sqrt(counts) / 11, 2)
            lines = np.stack([np.broadcast_to(spot, (len(drawn), 2)), self._place[drawn]], axis=1)
            _add_lines(ax, lines[counts > 0], colors=colour, lw=widths[counts > 0], alpha=0.16)
            text = f"{in_box.sum():,}\n{name},\n{k_in.sum():,}\nsynapses"
            box = {"boxstyle": "round", "fc": "white", "ec": colour}
            ax.text(*spot, text, ha="center", va="center", fontsize="x-small", bbox=box)
        ax.set_xlim(-1.7 * margin, last + 1.7 * margin)
        return partners


def _add_lines(ax: Axes, lines: NDArray[np.float64], **looks: Any) -> None:
    ax.add_collection(LineCollection(list(lines), rasterized=len(lines) > 1000, **looks))
