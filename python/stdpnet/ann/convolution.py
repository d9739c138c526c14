"""A convolution with its batch norm and ReLU."""

import math

import numpy as np

from stdpnet.ann.kernels.convolution import convolve, convolve_backward
from stdpnet.ann.kernels.filters import collect_filter_gradient, spread_filters
from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.lanes import padded
from stdpnet.ann.kernels.products import ROWS
from stdpnet.ann.kernels.schemes import SCHEMES, schemes_for
from stdpnet.ann.kernels.signal import Gradient, Signal
from stdpnet.ann.kernels.tiles import Tiling
from stdpnet.ann.kernels.transforms import COLUMN
from stdpnet.ann.norms import BatchNorm, Bias
from stdpnet.ann.parameters import Parameter
from stdpnet.ann.workspace import Workspace

NOTHING = np.zeros((0, 0, 0, 0), np.float32)
_CHUNK = 64  # tiles: enough to pay for reading the filters, few enough to stay in the cache


def _whole_blocks(rows: int) -> int:
    return -(-rows // ROWS) * ROWS


class Convolution:
    def __init__(
        self,
        workspace: Workspace,
        inputs: int,
        outputs: int,
        taps: int = 3,
        stride: int = 1,
        batch_norm: bool = True,
        relu: bool = True,
    ) -> None:
        self._space, self._taps, self._stride = workspace, taps, stride
        self._floor = 0.0 if relu else -math.inf
        self.inputs, self.outputs = inputs, outputs
        self.weight = Parameter(
            (taps, taps, inputs, padded(outputs)),
            lambda stored: stored[..., :outputs].transpose(3, 2, 0, 1),
        )
        self.norm = BatchNorm(outputs) if batch_norm else Bias(outputs)
        self._filters: Floats | None = None

    def forget_filters(self) -> None:
        """Inference keeps the spread filters from one batch to the next, until this is called."""
        self._filters = None

    def forward(self, x: Signal, training: bool) -> Signal:
        images, height, width, _ = x.values.shape
        scheme = schemes_for(self._taps, self._stride, max(height, width))[0]
        size = -(-height // self._stride), -(-width // self._stride)
        tiling = self._tiling(scheme, *size)
        filters = self._spread(scheme, NOTHING) if self._filters is None else self._filters
        z = self._space.empty(images, *size, padded(self.outputs))
        sums = np.zeros((images, 2, z.shape[3]), np.float32)
        convolve(tiling, x, filters, *self._scratch(tiling, images, width), z, sums)
        if training:
            self._saved = x, z
        else:
            self._filters = filters
        scale, shift = self.norm.forward(sums, images * math.prod(size), training)
        return Signal(z, scale, shift, self._floor, z)

    def backward(self, g: Gradient, bypass: Floats | None = None, first: bool = False) -> Gradient:
        """`bypass` is a gradient that reached the input another way. It is overwritten."""
        x, z = self._saved
        del self._saved
        images, height, width, channels = x.values.shape
        scheme = schemes_for(self._taps, self._stride, max(height, width))[1]
        tiling, space = self._tiling(scheme, height, width), self._space
        mix = self.norm.backward(g.sums, math.prod(z.shape[:3]))
        filters = values = NOTHING
        if not first:
            flipped = space.empty(self._taps, self._taps, self.outputs, channels)
            filters = self._spread(scheme, flipped)
            values = space.empty(*x.values.shape) if bypass is None else bypass
        out = Gradient(values, np.zeros((images, 2, channels), np.float32))
        scratch = self._scratch(tiling, images, width)
        shares = space.empty(*scratch[1].shape[:3], _whole_blocks(self.inputs), z.shape[3])
        convolve_backward(
            tiling, x, g.values, z, mix, filters, *scratch, shares, bypass is not None, out
        )
        collect_filter_gradient(scheme, shares, scratch[0], self.weight.stored_gradient)
        return out

    def _spread(self, scheme: int, flipped: Floats) -> Floats:
        points = len(SCHEMES[scheme].spread)
        shape = flipped.shape if flipped.size else self.weight.stored.shape
        filters = self._space.empty(points, points, *shape[2:])
        strips = self._space.empty(self._space.threads, 8 * COLUMN)
        spread_filters(scheme, self.weight.stored, flipped, filters, strips)
        return filters

    def _tiling(self, number: int, height: int, width: int) -> Tiling:
        scheme = SCHEMES[number]
        points, tile = len(scheme.spread), len(scheme.collect)
        down, across = -(-height // tile), -(-width // tile)
        chunk = max(1, _CHUNK // across)
        return Tiling(number, points, scheme.step, scheme.margin, tile, down, across, chunk)

    def _scratch(self, tiling: Tiling, images: int, width: int) -> tuple[Floats, Floats, Floats]:
        threads = min(self._space.threads, images)
        # A spare row keeps the points from falling on the same cache sets.
        shape = (
            threads,
            tiling.points,
            tiling.points,
            _whole_blocks(tiling.chunk * tiling.across) + 1,
        )
        return (
            self._space.empty(threads, (width + 32) * COLUMN),
            self._space.empty(*shape, padded(self.inputs)),
            self._space.empty(*shape, padded(self.outputs)),
        )
