"""Single units' tuning to classes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.representations.trials import as_classes, as_responses, class_means, ratio


def tuning(responses: ArrayLike, labels: ArrayLike) -> NDArray[np.float64]:
    """Units by sorted labels: mean responses as shares of their sum. NaN for a silent unit."""
    matrix = as_responses(responses)
    means = class_means(matrix, as_classes(labels, len(matrix))).T
    if means.min() < 0:
        raise InputError("Tuning needs rates or counts, but a mean response is negative.")
    return ratio(means, means.sum(axis=1, keepdims=True))


def selectivity(curves: ArrayLike) -> NDArray[np.float64]:
    """From 0 for a flat tuning curve to 1 for a unit that responds to one class alone."""
    shares = np.asarray(curves)
    classes = shares.shape[-1]
    return ratio(shares.max(axis=-1) * classes - 1, classes - 1)


def tuning_change(before: ArrayLike, after: ArrayLike) -> NDArray[np.float64]:
    """The share of each unit's response that has moved to other classes, from 0 to 1."""
    moved: NDArray[np.float64] = np.abs(np.subtract(before, after)).sum(axis=-1) / 2
    return moved
