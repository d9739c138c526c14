"""Figures of the grid and its connections."""

from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from stdpnet.circuits.projections import offset_counts, offset_counts_among_living, offset_geometry
from stdpnet.plots import style
from stdpnet.plots.style import BLACK, BLUE, GREY, PALE, VERMILION, Target, dots, legend, panels
from stdpnet.run.lives import regrown_by
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_MOST_MARKED = 500
_DEGREES = {
    "in": r"Incoming plastic synapses, $k_\mathrm{in}$",
    "out": r"Outgoing plastic synapses, $k_\mathrm{out}$",
}


def lattice(run: Run, ax: Target = None) -> list[Axes]:
    """The units, and how often each type of source connects at each offset."""
    units = run.units
    axes = panels(ax, 3)
    groups = style.unit_groups(run, run.unit_mask("all"))
    # The others would be lost against a full grid of dark grey.
    groups = [g._replace(colour=PALE) if g.colour == GREY else g for g in groups]
    if len(dead := run.deaths().units):
        groups.append(style.Group(f"dead at {format_ms(run.duration)}", BLACK, dead))
    style.draw_grid(axes[0], units.size, groups)
    legend(axes[0], ncols=2, handlelength=1)

    edge = units.size / 2
    for panel, name in zip(axes[1:], ("excitatory", "inhibitory"), strict=True):
        sources = run.unit_mask(name, "0s")
        pieces = chain(run.synapse_pieces("0s"), run.fixed_pieces("0s"))
        counts = offset_counts(pieces, units, sources)
        probability = np.fft.fftshift(counts) / max(int(sources.sum()), 1)
        image = panel.imshow(
            probability, vmin=0, extent=(-edge - 0.5, edge - 0.5, edge - 0.5, -edge - 0.5)
        )
        panel.figure.colorbar(image, ax=panel, label="Connection probability", shrink=0.75)
        panel.set(title=f"From {name} units", xlabel="Offset (columns)", ylabel="Offset (rows)")
    return axes


def projections(run: Run, ax: Target = None, at: str | None = None) -> list[Axes]:
    """The share of plastic synapses that survive, by their length and by their direction.

    The synapses of the dead count neither now nor at first. Regrown ones can take it over 100%.
    """
    units, step = run.units_at(at), run.window(None, at)[1]
    axes = panels(ax, 2)
    initial, living = (
        offset_counts_among_living(run.synapse_pieces(time), units) for time in ("0s", at)
    )
    has_regrown = regrown_by(run, step) > 0
    geometry = offset_geometry(units.size)
    angle = np.degrees(np.arctan2(-geometry["downward"], geometry["rightward"]))
    # Half way round the torus is as far one way as the other, and has no direction.
    angle[units.size // 2] = angle[:, units.size // 2] = np.nan
    views = (
        (geometry["length"], np.linspace(0, 0.71 * units.size, 16), "Length (cells)"),
        ((angle + 15) % 360 - 15, np.arange(-15, 346, 30), "Direction (0° is right, 90° is up)"),
    )
    overall = 100 * living.sum() / max(int(initial.sum()), 1)
    for panel, (values, edges, label) in zip(axes, views, strict=True):
        left, total = (
            np.histogram(values, edges, weights=counts)[0] for counts in (living, initial)
        )
        used = total > 0
        share = left[used] / total[used]
        centres = (edges[1:] + edges[:-1])[used] / 2
        error, name = None, "with the regrown"
        if not has_regrown:
            error, name = (
                196 * np.sqrt(share * (1 - share) / total[used]),
                "with binomial 95% interval",
            )
        panel.errorbar(centres, 100 * share, error, fmt="o", ms=4, color=BLUE, label=name)
        panel.axhline(overall, color=GREY, ls="--", label="all synapses")
        panel.set(xlabel=label, ylim=(0, 1.3 * panel.get_ylim()[1]))
        panel.set_ylabel(f"Plastic synapses left at {format_ms(step)} (%)")
    legend(axes[0])
    return axes


def degrees(run: Run, ax: Target = None, at: str | None = None) -> Axes:
    """k_in against k_out, for the living excitatory units."""
    (panel,) = panels(ax)
    circuit = run.circuit(at)
    pair = circuit.k_out, circuit.k_in
    edges = [np.arange(-0.5, k.max() + k.max() // 50 + 2, k.max() // 50 + 1) for k in pair]
    counts = np.histogramdd([k[circuit.units.living_excitatory] for k in pair], bins=edges)[0]
    scale = LogNorm(1, max(counts.max(), 10))
    mesh = panel.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), norm=scale, rasterized=True)
    panel.figure.colorbar(mesh, ax=panel, label="Excitatory units")
    if 0 < len(circuit.si_units) <= _MOST_MARKED:
        marked = (k[circuit.si_units] for k in pair)
        panel.plot(*marked, "o", ms=4, mfc="white", mec=VERMILION, label="SI units")
        legend(panel)
    panel.set(xlabel=_DEGREES["out"], ylabel=_DEGREES["in"])
    return panel


def rates(run: Run, ax: Target = None, at: str | None = None) -> list[Axes]:
    """Each living excitatory unit's firing rate against its in-degree and its out-degree."""
    rate = run.rates(at)
    *_, since, until = (time for time in run.snapshots if time <= run.window(None, at)[1])
    circuit = run.circuit(at)
    groups = style.unit_groups(run, circuit.units.living_excitatory, at)
    axes = panels(ax, 2)
    for panel, side in zip(axes, ("in", "out"), strict=True):
        degree = circuit.k_in if side == "in" else circuit.k_out
        for name, colour, units in sorted(groups, key=lambda group: -len(group.units)):
            size = 4 if len(units) <= _MOST_MARKED else 2
            dots(panel, degree[units], rate[units], size, alpha=0.6, color=colour, label=name)
        panel.set_xlabel(_DEGREES[side])
        panel.set(ylabel=f"Spikes/s from {format_ms(since)} to {format_ms(until)}", ylim=(0, None))
    if groups:
        legend(axes[0], markerscale=2, handletextpad=0)
    return axes
