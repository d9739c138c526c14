"""A circuit's triad motifs against their controls."""

import numpy as np
from matplotlib.axes import Axes

from stdpnet.circuits.motifs import CONNECTED, count_motifs
from stdpnet.circuits.triads import TRIADS
from stdpnet.plots.style import BLACK, BLUE, GREY, PALE, VERMILION, Target, legend, panels, say
from stdpnet.run.run import Run

_CORNERS = {"A": (-0.3, 0.03), "B": (0, 0.17), "C": (0.3, 0.03)}
_BELOW = -0.2
_SIGNIFICANT = 0.05


def motifs(run: Run, ax: Target = None, at: str | None = None) -> list[Axes]:
    """The count of each connected triad, and how many SDs it lies from its controls' mean."""
    circuit = run.circuit(at)
    counts, scores = axes = panels(ax, 2, rows=2)
    counts.set(xlabel="Triad, as drawn below", ylabel="Count")
    scores.set(ylabel="z-score")
    if not len(circuit.edges):
        for panel in axes:
            say(panel, "There is no circuit")
        return axes
    found = count_motifs(circuit).to_frame().loc[list(CONNECTED)]
    places = np.arange(len(found))
    counts.bar(places - 0.18, found["value"], 0.36, color=BLUE, label="circuit")
    counts.bar(places + 0.18, found["control_mean"], 0.36, color=GREY, label="shuffled")
    counts.set_yscale("symlog", linthresh=1, linscale=0.5)
    counts.set_xticks(places, list(CONNECTED))
    legend(counts)

    is_beyond = found["p"] <= _SIGNIFICANT
    for shown, colour, label in (is_beyond, VERMILION, "p ≤ 0.05"), (~is_beyond, PALE, "p > 0.05"):
        if shown.any():
            bars = scores.bar(places[shown], found["z"][shown], 0.5, color=colour, label=label)
            scores.bar_label(bars, fmt="{:+.1f}", size="x-small")
    scores.axhline(0, color=BLACK, lw=0.8)
    scores.set_xticks([])
    scores.margins(y=0.15)
    legend(scores)
    for place, name in enumerate(CONNECTED):
        _draw_triad(scores, place, name)
    for panel in axes:
        panel.set_xlim(-0.6, len(found) - 0.4)
    return axes


def _draw_triad(ax: Axes, place: int, name: str) -> None:
    corners = {unit: (place + x, _BELOW + y) for unit, (x, y) in _CORNERS.items()}
    beneath = ax.get_xaxis_transform()
    for source, target in map(tuple, TRIADS[name].split()):
        arrow = {"arrowstyle": "-|>", "color": BLACK, "lw": 0.7, "mutation_scale": 8}
        ax.annotate("", corners[target], corners[source], beneath, beneath, arrow, False)
    ax.plot(*zip(*corners.values(), strict=True), "o", ms=3, color=BLUE, transform=beneath,
            clip_on=False, scalex=False, scaley=False)  # fmt: skip
