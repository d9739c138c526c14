"""Convolution, forward and backward.

Each thread takes a share of the images, and works through it a cache-sized chunk of tiles at a
time: spread the tiles into points, multiply at every point, collect the results. `strips`,
`inputs` and `outputs` are each thread's scratch space.
"""

from stdpnet.ann.kernels.jit import Floats, helper, parallel_kernel, prange, share_of
from stdpnet.ann.kernels.products import ROWS, multiply
from stdpnet.ann.kernels.signal import Gradient, Signal
from stdpnet.ann.kernels.tiles import (
    Tiling,
    collect_gradient,
    collect_output,
    spread_gradient,
    spread_input,
    spread_input_backward,
)


@helper
def _multiply_points(count: int, a: Floats, filters: Floats, out: Floats) -> None:
    rows = -(-count // ROWS) * ROWS  # whole blocks are faster, and the spare rows go unread
    for i in range(len(filters)):
        for j in range(len(filters)):
            following = filters[i, j].ctypes.data + filters.strides[1]
            multiply(a[i, j, :rows, : filters.shape[2]], filters[i, j], out[i, j], False, following)


@helper
def _correlate_points(count: int, a: Floats, b: Floats, out: Floats, adding: bool) -> None:
    for i in range(len(out)):
        for j in range(len(out)):
            following = out[i, j].ctypes.data + out.strides[1]
            multiply(
                a[i, j, :count, : out.shape[2]].T, b[i, j, :count], out[i, j], adding, following
            )


@parallel_kernel
def convolve(
    tiling: Tiling,
    x: Signal,
    filters: Floats,
    strips: Floats,
    inputs: Floats,
    outputs: Floats,
    z: Floats,
    sums: Floats,
) -> None:
    """Fills z, and adds each image's sum and sum of squares to `sums`."""
    for s in prange(len(inputs)):
        start, stop = share_of(len(z), s, len(inputs), tiling.down)
        for first in range(start, stop, tiling.chunk):
            rows = first, min(tiling.chunk, stop - first)
            tiles = rows[1] * tiling.across
            spread_input(tiling, rows, x, strips[s], inputs[s])
            _multiply_points(tiles, inputs[s], filters, outputs[s])
            collect_output(tiling, rows, outputs[s], strips[s], z, sums)


@parallel_kernel
def convolve_backward(
    tiling: Tiling,
    x: Signal,
    g: Floats,
    z: Floats,
    mix: Floats,
    filters: Floats,
    strips: Floats,
    inputs: Floats,
    outputs: Floats,
    filter_gradients: Floats,
    adding: bool,
    out: Gradient,
) -> None:
    """The gradient at z is mix[0] * g + mix[1] * z + mix[2].

    Fills each thread's share of the filters' gradient, still as points. Unless `filters` is
    empty, also fills `out` with the gradient behind x's ReLU; with `adding`, on top of its own.
    """
    for s in prange(len(inputs)):
        start, stop = share_of(len(z), s, len(inputs), tiling.down)
        for first in range(start, stop, tiling.chunk):
            rows = first, min(tiling.chunk, stop - first)
            tiles = rows[1] * tiling.across
            spread_gradient(tiling, rows, g, z, mix, strips[s], outputs[s])
            spread_input_backward(tiling, rows, x, strips[s], inputs[s])
            _correlate_points(tiles, inputs[s], outputs[s], filter_gradients[s], first > start)
            if filters.size:
                _multiply_points(tiles, outputs[s], filters, inputs[s])
                collect_gradient(tiling, rows, inputs[s], strips[s], x, adding, out)
