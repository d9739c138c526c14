"""Figures of a sweep's table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from stdpnet.errors import InputError, choose
from stdpnet.experiments.folder import TABLE
from stdpnet.experiments.statistics import summarised
from stdpnet.files import PathLike, reading
from stdpnet.plots.style import SERIES, Target, legend, literal, panels

_LABELS = {
    "size": "Size (cells a side)",
    "surviving_fraction": "Share of plastic synapses left",
    "stim": "Stimulus",
    "stim_duration": "Stimulus duration",
    "input_ratio": "Input ratio",
    "rule": "Plasticity rule",
    "inhibitory_rule": "Inhibitory plasticity",
    "homeostasis": "Homeostasis",
    "target_rate": "Target rate (spikes/s)",
    "delay": "Delay",
    "conduction_speed": "Conduction speed (cells/ms)",
    "mean_weight": "Mean living plastic weight (mV)",
    "convergence": "SI units' median k_in / k_out",
    "forward_share": "Share of edges that point forward",
    "death_above": "Rate above which units die (spikes/s)",
    "regrowth_rate": "New synapses for each unit and second",
    "dead_excitatory": "Dead excitatory units",
    "dead_inhibitory": "Dead inhibitory units",
    "regrown_synapses": "Regrown synapses",
    "si_units": "SI units",
    "icu": "ICU (input units per SI unit)",
    "excitatory_rate": "Excitatory spikes/s in the last tenth",
}
_UNDER_A_POINT: dict[str, Any] = {
    "xytext": (0, -14),
    "textcoords": "offset points",
    "ha": "center",
    "size": "x-small",
    "bbox": {"fc": "white", "ec": "none", "pad": 0.5},
}
_MARKERS = "osD^vP*X<>"


def sweep(
    table: pd.DataFrame | PathLike,
    ax: Target = None,
    x: str = "size",
    y: Sequence[str] = ("surviving_fraction", "si_units", "icu"),
) -> list[Axes]:
    """Outcomes against one setting, as means over seeds with 95% intervals.

    `table` is what `stdpnet.sweep` returns, or its folder. Other settings get a line each.
    """
    rows = table if isinstance(table, pd.DataFrame) else read_table(table)
    if "status" not in rows or not (rows["status"] == "done").any():
        raise InputError("That is not the table of a sweep with finished runs.")
    settings = [name for name in rows.columns[: list(rows).index("status")] if name != "seed"]
    rows = rows[rows["status"] == "done"]
    x = choose("setting of this sweep", x, [*settings, "seed"])
    y = [choose("outcome", name, list(rows.columns[len(settings) + 2 :])) for name in y]
    varying = [name for name in settings if name != x and rows[name].nunique(dropna=False) > 1]
    line = rows.apply(
        lambda row: ", ".join(f"{name} {row[name]}" for name in varying if pd.notna(row[name])),
        axis=1,
    )
    positions = rows[x]
    if positions.dtype.kind not in "if" or positions.isna().any():
        positions = positions.astype(object).fillna("default").map(literal)
    seeds = rows.groupby([line, positions]).size().max()

    axes = panels(ax, len(y))
    for panel, outcome in zip(axes, y, strict=True):
        values = pd.to_numeric(rows[outcome], errors="coerce")
        points = pd.DataFrame({"x": positions, "y": values})
        for number, (label, of_line) in enumerate(points.groupby(line, sort=False)):
            found = summarised(of_line, ["x"], "y", sort=positions.dtype.kind in "if")
            colour = SERIES[number % len(SERIES)]
            looks: dict[str, Any] = {
                "color": colour,
                "marker": _MARKERS[number % len(_MARKERS)],
                "ms": 4,
            }
            name = literal(label or "defaults")
            panel.errorbar(
                found["x"], found["mean"], found["margin"], label=name, capsize=2, **looks
            )
            for point in found[found["n"].between(1, seeds - 1)].itertuples():
                panel.annotate(f"n = {point.n}", (point.x, point.mean), c=colour, **_UNDER_A_POINT)
        panel.set(xlabel=_LABELS.get(x, x), ylabel=_LABELS.get(outcome, outcome))
        panel.margins(x=0.1)  # Room for the counts under the outer points.
        if values.min() >= 0:
            panel.set_ylim(bottom=0)
    if seeds > 1:
        axes[0].set_title(f"Means of {seeds} seeds, with 95% intervals", loc="left", size="small")
    if varying:
        legend(axes[-1], "beside")
    return axes


def read_table(source: PathLike) -> pd.DataFrame:
    path = Path(source, TABLE) if Path(source).is_dir() else Path(source)
    with reading(path):
        try:
            return pd.read_csv(path, encoding="utf-8-sig")
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise InputError(f"{path} is not a sweep's table: {error}") from error
