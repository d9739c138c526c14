"""Means, intervals and tests over independent repeats."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stdpnet.tables import number


def summarised(
    table: pd.DataFrame, by: Sequence[str], measure: str, sort: bool = True
) -> pd.DataFrame:
    """For each group: mean, sd, n, and `margin`, the half-width of Student's 95% interval."""
    from scipy import stats

    groups = table.groupby(list(by), sort=sort)[measure]
    summary = groups.agg(mean="mean", sd="std", n="count")
    summary["margin"] = stats.t.interval(0.95, summary["n"] - 1)[1] * groups.sem()
    return summary.reset_index()


def against_zero(values: ArrayLike) -> dict[str, float]:
    """The mean, its 95% margin, and the p of a two-sided t-test. NaN if there are too few."""
    from scipy import stats

    row = summarised(pd.DataFrame({"all": 0, "value": values}), ["all"], "value").iloc[0]
    with np.errstate(all="ignore"):
        t = np.abs(row["mean"]) / row["sd"] * np.sqrt(row["n"])
    p = 2 * stats.t.sf(t, row["n"] - 1)
    return {"mean": float(row["mean"]), "margin": float(row["margin"]), "p": float(p)}


def plus_minus(mean: float, spread: float, scale: float = 1, digits: int = 2) -> str:
    text = number(scale * mean, f".{digits}f")
    return text if np.isnan(mean + spread) else f"{text} ± {scale * spread:.{digits}f}"


def cells(summary: pd.DataFrame, spread: str = "margin", **style: int) -> list[str]:
    """Each row of a summary, as the text of a table's cell."""
    return list(map(partial(plus_minus, **style), summary["mean"], summary[spread], strict=True))
