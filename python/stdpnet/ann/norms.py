"""What follows a convolution: batch norm or a bias. Either is a scale and a shift per channel."""

import numpy as np

from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.lanes import padded
from stdpnet.ann.kernels.pointwise import total_over_images
from stdpnet.ann.parameters import Parameter

EPSILON = 1e-5
MOMENTUM = 0.1


def _per_channel(channels: int) -> Parameter:
    return Parameter((padded(channels),), lambda stored: stored[:channels])


class Bias:
    def __init__(self, channels: int) -> None:
        self._bias = _per_channel(channels)
        self._mix = np.zeros((3, padded(channels)), np.float32)
        self._mix[0] = 1
        self.parameters = {"bias": self._bias}
        self.statistics: dict[str, Floats] = {}

    def forward(self, sums: Floats, count: int, training: bool) -> tuple[Floats, Floats]:
        return self._mix[0], self._bias.stored

    def backward(self, sums: Floats, count: int) -> Floats:
        self._bias.stored_gradient[:] = total_over_images(sums)[0]
        return self._mix


class BatchNorm:
    def __init__(self, channels: int) -> None:
        self._weight, self._bias = _per_channel(channels), _per_channel(channels)
        self._weight.values[:] = 1
        self._running = np.zeros((2, padded(channels)), np.float32)
        self._running[1] = 1
        self.parameters = {"weight": self._weight, "bias": self._bias}
        mean, variance = self._running[:, :channels]
        self.statistics: dict[str, Floats] = {"running_mean": mean, "running_var": variance}

    def forward(self, sums: Floats, count: int, training: bool) -> tuple[Floats, Floats]:
        """The scale and shift, from the sums of z and z² over `count` values a channel."""
        mean, variance = self._running
        if training:
            mean, squares = total_over_images(sums) / count
            variance = np.maximum(squares - mean * mean, 0)
            unbiased = variance * (count / max(count - 1, 1))
            self._running += MOMENTUM * (np.array([mean, unbiased]) - self._running)
        self._mean, self._inverse_sd = mean, 1 / np.sqrt(variance + EPSILON)
        scale = self._weight.stored * self._inverse_sd
        return scale.astype(np.float32), (self._bias.stored - mean * scale).astype(np.float32)

    def backward(self, sums: Floats, count: int) -> Floats:
        """From the sums of g and g·z, the mix of g, z and 1 that is the gradient at z."""
        of_bias, products = total_over_images(sums)
        of_weight = (products - self._mean * of_bias) * self._inverse_sd
        self._bias.stored_gradient[:], self._weight.stored_gradient[:] = of_bias, of_weight
        scale = self._weight.stored * self._inverse_sd
        of_z = scale * self._inverse_sd * of_weight / -count
        return np.array([scale, of_z, scale * of_bias / -count - of_z * self._mean], np.float32)
