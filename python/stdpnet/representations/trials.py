"""Checks responses and labels, and splits trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError

type Matrix = NDArray[np.floating[Any]]


def as_responses(responses: ArrayLike) -> Matrix:
    """Further axes, such as a layer's rows and columns, count as more units."""
    try:
        array = np.asarray(responses)
        array = (
            array
            if array.dtype == np.float32
            else array.astype(np.float64, casting="same_kind", copy=False)
        )
    except (TypeError, ValueError) as error:
        raise InputError("Responses must be numbers, with a row for each trial.") from error
    if array.ndim < 2 or not array.size:
        raise InputError(f"Responses must be trials × units, not of shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError("The responses hold NaN or infinite values. Drop those trials or units.")
    return array.reshape(len(array), -1)


def as_phases(phases: Sequence[ArrayLike]) -> list[Matrix]:
    matrices = [as_responses(phase) for phase in phases]
    if len(shapes := {matrix.shape for matrix in matrices}) != 1:
        raise InputError(
            f"Every phase needs the same trials and units, but they have shapes {sorted(shapes)}."
        )
    return matrices


def as_classes(labels: ArrayLike, trials: int) -> NDArray[np.intp]:
    """Each trial's class, numbered in the order of the sorted labels."""
    if np.shape(labels) != (trials,):
        raise InputError(
            f"There are {trials} trials, but the labels have shape {np.shape(labels)}."
        )
    try:
        return np.unique(np.asarray(labels), return_inverse=True)[1]
    except TypeError as error:
        raise InputError(
            "The labels must be all numbers or all text, with none missing."
        ) from error


def random_half(classes: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.bool_]:
    """Half of each class's trials."""
    sizes = np.bincount(classes)
    if sizes.min() < 2:
        raise InputError("Every class needs at least 2 trials, so that they can be split.")
    order = np.lexsort([rng.random(len(classes)), classes])
    half = np.empty(len(classes), bool)
    half[order] = np.arange(len(order)) < (np.cumsum(sizes) - sizes + sizes // 2)[classes[order]]
    return half


def class_means(responses: Matrix, classes: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.array(
        [responses[classes == c].mean(axis=0, dtype=np.float64) for c in range(classes.max() + 1)]
    )


def ratio(top: Any, bottom: Any) -> NDArray[np.float64]:
    """NaN where the measure is undefined, as it is for a silent population."""
    out = np.full(np.broadcast(top, bottom).shape, np.nan)
    np.divide(top, bottom, out=out, where=np.asarray(bottom) > 0)
    return out
