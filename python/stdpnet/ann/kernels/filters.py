"""Takes filters, stored as (row, column, input, padded output), to a scheme's points and back."""

from typing import Any

from stdpnet.ann.kernels.jit import Floats, helper, inlined, parallel_kernel, prange, share_of
from stdpnet.ann.kernels.lanes import LANES, load, store
from stdpnet.ann.kernels.schemes import FILTERS
from stdpnet.ann.kernels.transforms import (
    Points,
    read_point,
    read_row,
    transform,
    write_column,
    write_point,
)
from stdpnet.ann.kernels.transposing import transpose

_TRANSPOSED = [matrix.T for matrix in FILTERS]


@inlined
def _read_down(points: Points, j: int, i: int) -> Any:
    return read_point(points, i, j)


_spread_down = transform(FILTERS, _read_down, write_column)
_spread_across = transform(FILTERS, read_row, write_point)
_collect_down = transform(_TRANSPOSED, _read_down, write_column)
_collect_across = transform(_TRANSPOSED, read_row, write_point)


@helper
def _spread_rows(
    scheme: int, rows: tuple[int, int], weights: Floats, strip: Floats, points: Floats
) -> None:
    for row in range(*rows):
        for c in range(0, weights.shape[3], LANES):
            _spread_down(scheme, len(weights), (weights, row, c), (strip, 0))
            _spread_across(scheme, len(points), (strip, 0), (points, row, c))


@helper
def _flip_rows(rows: tuple[int, int], weights: Floats, flipped: Floats) -> None:
    taps, _, inputs, _ = weights.shape
    for i in range(taps):
        for j in range(taps):
            target = flipped[i, j, rows[0] : rows[1]]
            transpose(weights[taps - 1 - i, taps - 1 - j, :, rows[0] : rows[1]], target)
            target[:, inputs:] = 0


@parallel_kernel
def spread_filters(
    scheme: int, weights: Floats, flipped: Floats, points: Floats, strips: Floats
) -> None:
    """Given room in `flipped`, spreads the filters of the backward pass instead."""
    for s in prange(len(strips)):
        rows = share_of(points.shape[2], s, len(strips), 1)
        if flipped.size:
            _flip_rows(rows, weights, flipped)
        _spread_rows(scheme, rows, flipped if flipped.size else weights, strips[s], points)


@helper
def _collect_rows(
    scheme: int, rows: tuple[int, int], shares: Floats, strip: Floats, gradient: Floats
) -> None:
    threads, points, _, _, width = shares.shape
    for s in range(1, threads):
        for i in range(points):
            for j in range(points):
                for row in range(*rows):
                    for c in range(0, width, LANES):
                        at = (0, i, j, row, c)
                        store(shares, at, load(shares, at) + load(shares, (s, i, j, row, c)))
    unflipped = gradient[::-1, ::-1]
    for row in range(*rows):
        for c in range(0, width, LANES):
            _collect_down(scheme, points, (shares[0], row, c), (strip, 0))
            _collect_across(scheme, len(gradient), (strip, 0), (unflipped, row, c))


@parallel_kernel
def collect_filter_gradient(scheme: int, shares: Floats, strips: Floats, gradient: Floats) -> None:
    for s in prange(len(shares)):
        _collect_rows(
            scheme, share_of(gradient.shape[2], s, len(shares), 1), shares, strips[s], gradient
        )
