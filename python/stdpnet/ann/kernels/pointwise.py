"""Batch norm's per-channel arithmetic, the SGD step and the preparation of images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats, helper, kernel, parallel_kernel, prange
from stdpnet.ann.kernels.lanes import LANES, splat, store


@kernel
def total_over_images(sums: Floats) -> NDArray[np.float64]:
    total = np.zeros(sums.shape[1:])
    for image in range(len(sums)):
        for kind in range(2):
            for c in range(sums.shape[2]):
                total[kind, c] += sums[image, kind, c]
    return total


@kernel
def sgd_step(
    values: Floats,
    gradient: Floats,
    velocity: Floats,
    frozen: NDArray[np.bool_],
    rate: np.float32,
    momentum: np.float32,
    decay: np.float32,
    nesterov: bool,
) -> None:
    """As torch.optim.SGD, on flat arrays. A frozen value keeps its bits."""
    for i in range(len(values)):
        slope = gradient[i] + decay * values[i]
        speed = momentum * velocity[i] + slope
        step = slope + momentum * speed if nesterov else speed
        velocity[i] = speed
        values[i] = values[i] if frozen[i] else values[i] - rate * step


@helper
def _prepare_image(
    image: NDArray[Any], scale: Floats, shift: Floats, change: NDArray[np.int64], out: Floats
) -> None:
    down, right, mirrored, hole_top, hole_left, hole = change
    height, width, channels = image.shape
    for y in range(height):
        for x in range(width):
            for c in range(0, out.shape[2], LANES):
                store(out, (y, x, c), splat(0))
            row, column = y + down, (width - 1 - x if mirrored else x) + right
            cut = 0 <= y - hole_top < hole and 0 <= x - hole_left < hole
            if 0 <= row < height and 0 <= column < width and not cut:
                for c in range(channels):
                    out[y, x, c] = np.float32(image[row, column, c]) * scale[c] + shift[c]


@parallel_kernel
def prepare_images(
    images: NDArray[Any], scale: Floats, shift: Floats, changes: NDArray[np.int64], out: Floats
) -> None:
    """Standardises and augments. What is shifted in or cut out takes the mean colour."""
    for n in prange(len(images)):
        _prepare_image(images[n], scale, shift, changes[n], out[n])
