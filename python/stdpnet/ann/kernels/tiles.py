"""Moves rows of tiles between images and points, applying batch norm and ReLU on the way."""

from typing import Any, NamedTuple

from stdpnet.ann.kernels.jit import Floats, helper, inlined
from stdpnet.ann.kernels.lanes import LANES, LINE, if_above, load, prefetch, splat, store
from stdpnet.ann.kernels.schemes import COLLECT, SPREAD
from stdpnet.ann.kernels.signal import Gradient, Signal, activate, activation_of
from stdpnet.ann.kernels.transforms import (
    COLUMN,
    read_column,
    read_point,
    read_row,
    transform,
    write_column,
    write_point,
    write_row,
)

type Corner = tuple[int, int, int]  # image, row, channel
type Rows = tuple[int, int]  # of tiles, counted through all images: the first, and how many
_UNCOLLECT = [matrix.T for matrix in COLLECT]


class Tiling(NamedTuple):
    scheme: int
    points: int
    step: int
    margin: int
    tile: int  # outputs along a tile's side
    down: int  # tiles in an image
    across: int
    chunk: int  # rows of tiles at a time


@inlined
def _pixel(
    images: Floats, corner: Corner, x: int, i: int
) -> tuple[bool, tuple[int, int, int, int]]:
    """Whether the pixel lies within the image, and its index."""
    image, top, channel = corner
    return 0 <= top + i < images.shape[1], (image, top + i, x, channel)


@inlined
def _read_ahead(images: Floats, corner: Corner, x: int, i: int) -> None:
    """Fetches later rows in their own order: our hops defeat the processor's prefetching."""
    _, height, width, channels = images.shape
    if i < 4:
        later = (corner[0] * height + corner[1] + 8) * width * channels + 4 * width * corner[2]
        prefetch(images.ctypes.data + 4 * later + (4 * x + i) * LINE)


@inlined
def _read_signal(source: Any, x: int, i: int) -> Any:
    values, corner, activation = source
    _read_ahead(values, corner, x, i)
    inside, at = _pixel(values, corner, x, i)
    return activate(load(values, at), activation) if inside else splat(0)


@inlined
def _write_output(target: Any, x: int, i: int, value: Any) -> tuple[Any, Any]:
    z, corner = target
    _read_ahead(z, corner, x, i)
    inside, at = _pixel(z, corner, x, i)
    if not inside:
        return splat(0), splat(0)
    store(z, at, value)
    return value, value * value


@inlined
def _read_gradient(source: Any, x: int, i: int) -> Any:
    g, z, corner, (of_g, of_z, offset) = source
    _read_ahead(g, corner, x, i)
    _read_ahead(z, corner, x, i)
    inside, at = _pixel(g, corner, x, i)
    return load(g, at) * of_g + (load(z, at) * of_z + offset) if inside else splat(0)


@inlined
def _write_gradient(target: Any, x: int, i: int, value: Any) -> tuple[Any, Any]:
    out, values, convolved, corner, (scale, shift, floor), adding = target
    _read_ahead(out, corner, x, i)
    _read_ahead(convolved, corner, x, i)
    inside, at = _pixel(out, corner, x, i)
    if not inside:
        return splat(0), splat(0)
    if adding:
        value += load(out, at)
    value = if_above(load(values, at) * scale + shift, floor, value, splat(0))
    store(out, at, value)
    return value, value * load(convolved, at)


_spread_signal_down = transform(SPREAD, _read_signal, write_column)
_spread_gradient_down = transform(SPREAD, _read_gradient, write_column)
_spread_across = transform(SPREAD, read_row, write_point)
_uncollect_down = transform(_UNCOLLECT, _read_signal, write_column)
_uncollect_across = transform(_UNCOLLECT, read_row, write_point)
_collect_across = transform(COLLECT, read_point, write_row)
_collect_output_down = transform(COLLECT, read_column, _write_output)
_collect_gradient_down = transform(COLLECT, read_column, _write_gradient)


@inlined
def _add_sums(sums: Floats, image: int, channel: int, pair: tuple[Any, Any]) -> None:
    first, second = (image, 0, channel), (image, 1, channel)
    store(sums, first, load(sums, first) + pair[0])
    store(sums, second, load(sums, second) + pair[1])


@inlined
def _pad(strip: Floats, width: int) -> None:
    """Zeros the columns that tiles may reach beyond an image that starts at column 1."""
    strip[:COLUMN] = 0
    strip[(width + 1) * COLUMN : (width + 5) * COLUMN] = 0


@inlined
def _spread_strip(t: Tiling, row: int, channel: int, strip: Floats, points: Floats) -> None:
    for n in range(t.across):
        source = strip, n * t.step + 1 - t.margin
        _spread_across(t.scheme, t.points, source, (points, row * t.across + n, channel))


@inlined
def _collect_strip(t: Tiling, row: int, channel: int, strip: Floats, points: Floats) -> None:
    for n in range(t.across):
        _collect_across(
            t.scheme, t.points, (points, row * t.across + n, channel), (strip, n * t.tile)
        )


@helper
def spread_input(t: Tiling, rows: Rows, x: Signal, strip: Floats, points: Floats) -> None:
    width = x.values.shape[2]
    _pad(strip, width)
    for row in range(rows[1]):
        image, y = divmod(rows[0] + row, t.down)
        for c in range(0, points.shape[3], LANES):
            source = x.values, (image, y * t.step - t.margin, c), activation_of(x, c)
            _spread_signal_down(t.scheme, width, source, (strip, 1))
            _spread_strip(t, row, c, strip, points)


@helper
def collect_output(
    t: Tiling, rows: Rows, points: Floats, strip: Floats, z: Floats, sums: Floats
) -> None:
    for row in range(rows[1]):
        image, y = divmod(rows[0] + row, t.down)
        for c in range(0, points.shape[3], LANES):
            _collect_strip(t, row, c, strip, points)
            target = z, (image, y * t.tile, c)
            _add_sums(
                sums, image, c, _collect_output_down(t.scheme, z.shape[2], (strip, 0), target)
            )


@helper
def spread_input_backward(t: Tiling, rows: Rows, x: Signal, strip: Floats, points: Floats) -> None:
    """The filters' gradient pairs these points with those of `spread_gradient`."""
    width = x.values.shape[2]
    _pad(strip, width)
    for row in range(rows[1]):
        image, y = divmod(rows[0] + row, t.down)
        for c in range(0, points.shape[3], LANES):
            source = x.values, (image, y * t.tile, c), activation_of(x, c)
            _uncollect_down(t.scheme, width, source, (strip, 1))
            for n in range(t.across):
                target = points, row * t.across + n, c
                _uncollect_across(t.scheme, t.points, (strip, n * t.tile + 1), target)


@helper
def spread_gradient(
    t: Tiling, rows: Rows, g: Floats, z: Floats, mix: Floats, strip: Floats, points: Floats
) -> None:
    _pad(strip, g.shape[2])
    for row in range(rows[1]):
        image, y = divmod(rows[0] + row, t.down)
        for c in range(0, points.shape[3], LANES):
            factors = load(mix, (0, c)), load(mix, (1, c)), load(mix, (2, c))
            source = g, z, (image, y * t.step - t.margin, c), factors
            _spread_gradient_down(t.scheme, g.shape[2], source, (strip, 1))
            _spread_strip(t, row, c, strip, points)


@helper
def collect_gradient(
    t: Tiling, rows: Rows, points: Floats, strip: Floats, x: Signal, adding: bool, out: Gradient
) -> None:
    width = x.values.shape[2]
    for row in range(rows[1]):
        image, y = divmod(rows[0] + row, t.down)
        for c in range(0, points.shape[3], LANES):
            _collect_strip(t, row, c, strip, points)
            corner = image, y * t.tile, c
            target = out.values, x.values, x.convolved, corner, activation_of(x, c), adding
            _add_sums(
                out.sums, image, c, _collect_gradient_down(t.scheme, width, (strip, 0), target)
            )
