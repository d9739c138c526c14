"""Means, intervals and tests over independent repeats."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from stdpnet.tables import number


def summarised(
    table: pd.DataFrame, by: Sequence[Hashable], measure: str, sort: bool = True
) -> pd.DataFrame:
    """For each group: mean, sd, n, and `margin`, the half-width of Student's 95% interval."""
    groups = table.groupby(list(by), sort=sort)[measure]
    summary = groups.agg(mean="mean", sd="std", n="count")
    summary["margin"] = _margin(summary["sd"], summary["n"])
    return summary.reset_index()


def _margin(sd: Any, n: Any) -> Any:
    from scipy.special import stdtrit

    return stdtrit(n - 1, 0.975) * sd / np.sqrt(n)


def _p_of_t(mean: Any, sd: Any, n: Any) -> Any:
    """Two-sided."""
    from scipy.special import stdtr

    with np.errstate(all="ignore"):
        return 2 * stdtr(n - 1, -np.abs(mean) / sd * np.sqrt(n))


def paired(first: NDArray[np.float64], second: NDArray[np.float64]) -> pd.DataFrame:
    """A paired t-test for each row, over the columns in which neither array is NaN.

    `agreeing` counts the columns whose difference has the sign of the mean.
    """
    differences = pd.DataFrame(second - first)
    mean, sd, n = differences.mean(axis=1), differences.std(axis=1), differences.count(axis=1)
    # Small counts can differ by the same amount in every seed. Their t is infinite, which would
    # claim certainty from two seeds, so they get the sign test.
    by_signs = np.where(mean == 0, 1, 2.0 ** (1 - n))
    is_constant = sd <= 1e-9 * mean.abs()
    agreeing = differences.apply(np.sign).eq(np.sign(mean), axis=0).sum(axis=1)
    p = np.where(is_constant, by_signs, _p_of_t(mean, sd, n))
    columns = {"n": n, "difference": mean, "margin": _margin(sd, n), "agreeing": agreeing, "p": p}
    return pd.DataFrame(columns)


def holm(p: pd.Series[float]) -> pd.Series[float]:
    """Holm's adjusted p-values. NaN is no test, and stays."""
    rising = p.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def against_zero(values: ArrayLike) -> dict[str, float]:
    """The mean, its 95% margin, and the p of a two-sided t-test. NaN if there are too few."""
    second = np.asarray(values, float)[None]
    row = paired(np.zeros_like(second), second).iloc[0]
    return {"mean": float(row["difference"]), "margin": float(row["margin"]), "p": float(row["p"])}


def plus_minus(mean: float, spread: float, scale: float = 1, digits: int = 2) -> str:
    text = number(scale * mean, f".{digits}f")
    return text if np.isnan(mean + spread) else f"{text} ± {scale * spread:.{digits}f}"


def cells(summary: pd.DataFrame, spread: str = "margin", **style: int) -> list[str]:
    """Each row of a summary, as the text of a table's cell."""
    return list(map(partial(plus_minus, **style), summary["mean"], summary[spread], strict=True))
