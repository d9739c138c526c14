"""Linear centred kernel alignment (Kornblith et al., 2019)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.representations.trials import Matrix, as_responses, ratio


def _centred(responses: ArrayLike) -> Matrix:
    matrix = as_responses(responses)
    centred: Matrix = matrix - matrix[0]  # leaves a constant unit at exactly 0
    centred -= centred.mean(axis=0)
    return centred


def gram(responses: ArrayLike) -> Matrix:
    matrix = _centred(responses)
    with np.errstate(over="ignore", invalid="ignore"):
        products: Matrix = matrix @ matrix.T
    if np.isfinite(products).all() and products.trace() > 1e-20:
        return products
    precise = matrix.astype(np.float64)  # a decayed layer's responses can leave float32's range
    return precise @ precise.T


def _hsic(inner: Any, own: Any, other: Any, debiased: bool) -> Any:
    """Up to a constant, from tr(KL) and the diagonals of the centred Gram matrices K and L."""
    if not debiased:
        return inner
    trials = own.shape[-1]
    if trials < 4:
        raise InputError(f"Debiased CKA needs at least 4 trials, not {trials}.")
    traces = own.sum(axis=-1) * other.sum(axis=-1)
    diagonals = np.einsum("...t,...t->...", own, other)
    unbiased = inner - trials / (trials - 2) * diagonals + traces / ((trials - 1) * (trials - 2))
    return unbiased / (trials - 3)


def _normalised(across: Any, first: Any, second: Any) -> NDArray[np.float64]:
    return ratio(across, np.sqrt(np.maximum(first, 0) * np.maximum(second, 0)))


def cka(first: ArrayLike, second: ArrayLike, debiased: bool = True) -> float:
    """1 for responses that are equal up to rotation, scale and offset; NaN if either is constant.

    Without `debiased`, unrelated responses also score high wherever units outnumber trials.
    """
    x, y = (_centred(as_responses(responses).astype(np.float64)) for responses in (first, second))
    if len(x) != len(y):
        raise InputError(f"CKA compares the same trials, but there are {len(x)} and {len(y)}.")

    def hsic(a: Matrix, b: Matrix) -> Any:
        few_trials = len(a) ** 2 < a.shape[1] * b.shape[1]
        inner = np.vdot(a @ a.T, b @ b.T) if few_trials else np.square(a.T @ b).sum()
        return _hsic(inner, np.square(a).sum(axis=1), np.square(b).sum(axis=1), debiased)

    return float(_normalised(hsic(x, y), hsic(x, x), hsic(y, y)))


class Alignment:
    """Debiased CKA between all layers of two models, a batch of trials at a time.

    Its memory does not grow with the trials, and its expected value does not depend on the size
    of a batch (Nguyen et al., 2021).
    """

    def __init__(self) -> None:
        self._sums: list[Any] = [0.0, 0.0, 0.0]

    def add(self, first: Sequence[Matrix], second: Sequence[Matrix]) -> None:
        """Takes each layer's `gram` for one batch."""
        k, m = np.array(first, np.float64), np.array(second, np.float64)
        own, other = k.diagonal(axis1=1, axis2=2), m.diagonal(axis1=1, axis2=2)
        k, m = k.reshape(len(k), -1), m.reshape(len(m), -1)
        self._sums[0] += _hsic(k @ m.T, own[:, None], other[None], True)
        self._sums[1] += _hsic(np.square(k).sum(axis=1), own, own, True)[:, None]
        self._sums[2] += _hsic(np.square(m).sum(axis=1), other, other, True)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The first model's layers by the second's."""
        return _normalised(*self._sums)
