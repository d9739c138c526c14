"""Trainable arrays, and SGD on them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.pointwise import sgd_step
from stdpnet.ann.workspace import aligned_zeros

type View = Callable[[NDArray[Any]], NDArray[Any]]


class Parameter:
    """Stored as the kernels want it. `values`, `gradient` and `frozen` are in PyTorch's layout."""

    def __init__(self, shape: tuple[int, ...], view: View) -> None:
        self.view = view
        self.stored, self.stored_gradient = aligned_zeros(*shape), aligned_zeros(*shape)
        self.stored_frozen = np.zeros(shape, bool)
        self.values: Floats = view(self.stored)
        self.gradient: Floats = view(self.stored_gradient)
        self.frozen: NDArray[np.bool_] = view(self.stored_frozen)


class SGD:
    def __init__(
        self,
        parameters: Iterable[Parameter],
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        self._settings = np.float32(momentum), np.float32(weight_decay), nesterov
        self._arrays = [
            (
                p.stored.ravel(),
                p.stored_gradient.ravel(),
                aligned_zeros(p.stored.size),
                p.stored_frozen.ravel(),
            )
            for p in parameters
        ]
        self.velocities = [arrays[2] for arrays in self._arrays]

    def step(self, rate: float) -> None:
        for arrays in self._arrays:
            sgd_step(*arrays, np.float32(rate), *self._settings)
