"""Convolutions with fewer multiplications.

Along one axis, a scheme computes a tile of outputs from a window of inputs d and a filter g as

    outputs = collect @ ((filters @ g) * (spread @ d))

and a 2-D convolution applies each matrix along both axes. The products in the middle are one
matrix product per *point*, over all channels and tiles.
"""

from typing import Any, NamedTuple

import numpy as np


class Scheme(NamedTuple):
    spread: Any
    filters: Any
    collect: Any
    step: int  # from one tile's window to the next
    margin: int  # how far the first window starts outside the image


# Winograd's F(4, 3) at 0, ±1, ±2 and infinity: 36 products where a direct convolution has 144.
_WINOGRAD = Scheme(
    spread=[
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    filters=np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
    / 24,
    collect=[[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]],
    step=4,
    margin=1,
)
# A whole 2 × 2 map, whose padding is never touched: 9 products instead of 36.
_PAIR = Scheme(
    [[1, 1], [0, 1], [1, 0]], [[0, 1, 0], [0, -1, 1], [1, -1, 0]], [[1, 1, 0], [1, 0, 1]], 2, 0
)
SCHEMES = (
    _WINOGRAD,
    _PAIR,
    Scheme(np.eye(3), np.eye(3), [[1, 1, 1]], 2, 1),
    Scheme([[1, 0], [1, 0], [0, 1]], np.eye(3)[[1, 0, 2]], [[1, 0, 0], [0, 1, 1]], 1, 0),
    Scheme([[1]], [[1]], [[1]], 2, 0),
    Scheme([[1]], [[1]], [[1], [0]], 1, 0),
    Scheme([[1]], [[1]], [[1]], 1, 0),
)
WINOGRAD, PAIR, HALVE, UNHALVE, HALVE_1X1, UNHALVE_1X1, PLAIN_1X1 = range(len(SCHEMES))
SPREAD, FILTERS, COLLECT = ([np.array(scheme[part]) for scheme in SCHEMES] for part in range(3))


def schemes_for(taps: int, stride: int, side: int) -> tuple[int, int]:
    """The scheme of a convolution, and that of its gradient, which takes the filters flipped."""
    if taps == 1:
        return (PLAIN_1X1, PLAIN_1X1) if stride == 1 else (HALVE_1X1, UNHALVE_1X1)
    if stride == 2:
        return HALVE, UNHALVE
    return (PAIR, PAIR) if side <= 2 else (WINOGRAD, WINOGRAD)
