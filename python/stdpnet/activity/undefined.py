"""Arithmetic in which what is not defined comes out as NaN, without a warning."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def quotient(numerator: ArrayLike, denominator: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(numerator / np.where(np.equal(denominator, 0), np.nan, denominator))


def mean_of_known(values: NDArray[Any]) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
