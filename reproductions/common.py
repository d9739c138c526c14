"""What the scripts share. Their runs are kept in build/reproductions, so they can be resumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import stdpnet
from stdpnet.experiments.statistics import against_zero

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build/reproductions"
FRESH_SEEDS = (101, 102, 103, 104, 105)
"""Calibration used the seeds 1 to 3."""


def outcomes(
    cases: Sequence[dict[str, Any]],
    seeds: Sequence[int] = (),
    keep: bool = False,
    **grid: Any,
) -> pd.DataFrame:
    plan = {"seeds": seeds or FRESH_SEEDS, "cases": cases, "grid": grid}
    table = stdpnet.sweep(plan, FOLDER, keep_runs=keep)
    assert (table["status"] == "done").all(), set(table["error"])
    return table.assign(left=100 * table["surviving_fraction"])


def runs(**settings: Any) -> list[stdpnet.Run]:
    """One for each fresh seed, without its spikes unless asked."""
    table = outcomes([{"record_units": []} | settings], keep=True)
    return [stdpnet.load(FOLDER / name) for name in table["file"]]


def interval(values: Any) -> str:
    """The mean and its 95% interval, over the values that exist."""
    given = np.asarray(values, float)
    count = np.count_nonzero(~np.isnan(given))
    if not count:
        return "none"
    found = against_zero(given)
    mean = found["mean"]
    half = found["margin"] if count > 1 else 0
    digits = 0 if max(abs(mean), half) >= 20 else 1 if abs(mean) >= 2 else 2
    text = f"{mean:,.{digits}f}" + (f" ± {half:,.{digits}f}" if count > 1 else "")
    return text if count == len(given) else f"{text} (n = {count})"


def show(table: pd.DataFrame, by: list[str], columns: list[str]) -> None:
    print(
        table.groupby(by, sort=False, dropna=False)[columns].agg(interval).to_string(),
        "\n",
        flush=True,
    )


def canvas(count: int, width: float = 3.8, height: float = 3.2) -> list[Axes]:
    figure = Figure((width * count, height), layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return axes


def save(ax: Axes, name: str) -> None:
    ax.figure.savefig(ROOT / f"docs/figures/{name}.png", dpi=100)
