"""The passes around a linear layer's product."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats, kernel


@kernel
def scale_rows(rows: NDArray[Any], factor: np.float32, out: Floats) -> None:
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = np.float32(rows[i, j]) * factor


@kernel
def add_bias(out: Floats, bias: Floats, floor: np.float32) -> None:
    for i in range(len(out)):
        for j in range(len(bias)):
            value = out[i, j] + bias[j]
            out[i, j] = floor if value < floor else value


@kernel
def pass_where_active(g: Floats, outputs: Floats) -> None:
    for i in range(len(g)):
        for j in range(g.shape[1]):
            g[i, j] = g[i, j] if outputs[i, j] > 0 else np.float32(0)


@kernel
def sum_rows(g: Floats, out: Floats) -> None:
    out[:] = 0
    for i in range(len(g)):
        for j in range(len(out)):
            out[j] += g[i, j]


@kernel
def softmax(logits: Floats) -> Floats:
    out: Floats = np.empty(logits.shape, np.float32)
    for i in range(len(out)):
        top, total = logits[i, 0], np.float32(0)
        for j in range(out.shape[1]):
            top = max(top, logits[i, j])
        for j in range(out.shape[1]):
            out[i, j] = math.exp(logits[i, j] - top)
            total += out[i, j]
        for j in range(out.shape[1]):
            out[i, j] /= total
    return out


@kernel
def cross_entropy(logits: Floats, targets: Floats) -> tuple[float, Floats]:
    """The mean loss against target probabilities, and its gradient at the logits."""
    g, loss = softmax(logits), 0.0
    for i in range(len(g)):
        for j in range(g.shape[1]):
            if targets[i, j]:
                loss -= targets[i, j] * math.log(g[i, j] + 1e-30)
            g[i, j] = (g[i, j] - targets[i, j]) / np.float32(len(g))
    return loss / len(g), g
