"""Pooling, the residual block and the head, each with its forward and backward pass."""

import math
from collections.abc import Callable

import numpy as np

from stdpnet.ann.convolution import Convolution
from stdpnet.ann.dense import Linear, Stack
from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.lanes import padded
from stdpnet.ann.kernels.pooling import add, pool
from stdpnet.ann.kernels.signal import Gradient, Signal
from stdpnet.ann.workspace import Workspace

type Watcher = Callable[[Convolution, Signal], None]


def plain(values: Floats, floor: float = -math.inf, convolved: Floats | None = None) -> Signal:
    ones = np.ones(values.shape[3], np.float32)
    return Signal(values, ones, 0 * ones, floor, values if convolved is None else convolved)


def realise(x: Signal, channels: int) -> Floats:
    """The values that a signal stands for, without their padding."""
    values: Floats = x.values[..., :channels] * x.scale[:channels]
    values += x.shift[:channels]
    if x.floor == 0:
        np.maximum(values, 0, out=values)
    return values


def _with_sums(g: Floats, convolved: Floats) -> Gradient:
    sums = np.einsum("nyxc->nc", g), np.einsum("nyxc,nyxc->nc", g, convolved)
    return Gradient(g, np.stack(sums, axis=1))


class MaxPool:
    def __init__(self, workspace: Workspace, outputs: int) -> None:
        self._space, self.outputs = workspace, outputs

    def forward(self, x: Signal, training: bool) -> Signal:
        images, height, width, channels = x.values.shape
        out = self._space.empty(images, height // 2, width // 2, channels)
        pool(x.values, x.scale, np.empty((images, 0, 0, 0), np.float32), out)
        if training:
            self._saved = x
        return x._replace(values=out, convolved=out)

    def backward(self, g: Gradient) -> Gradient:
        x = self._saved
        del self._saved
        out = self._space.empty(*x.values.shape)
        out[:, 2 * g.values.shape[1] :] = out[:, :, 2 * g.values.shape[2] :] = 0
        pool(x.values, x.scale, g.values, out)
        return Gradient(out, g.sums)


class Residual:
    """Without a projection, a widening shortcut takes every other pixel and pads with zeros."""

    def __init__(
        self, workspace: Workspace, inputs: int, middle: int, outputs: int, projection: bool
    ) -> None:
        self._space, self.outputs = workspace, outputs
        self._halves = inputs != outputs
        self._kept = slice((outputs - inputs) // 2, (outputs + inputs) // 2)
        self.first = Convolution(workspace, inputs, middle, stride=1 + self._halves)
        self.second = Convolution(workspace, middle, outputs, relu=False)
        self.shortcut = None
        if projection and self._halves:
            self.shortcut = Convolution(workspace, inputs, outputs, taps=1, stride=2, relu=False)

    def forward(self, x: Signal, training: bool, watch: Watcher | None = None) -> Signal:
        middle = self.first.forward(x, training)
        branch = self.second.forward(middle, training)
        if watch:
            watch(self.first, middle)
            watch(self.second, branch)
        bypass, out = x, self._space.empty(*branch.values.shape)
        if self.shortcut:
            bypass = self.shortcut.forward(x, training)
        elif self._halves:
            out[:] = 0
            thinned = x._replace(values=x.values[:, ::2, ::2])
            out[..., self._kept] = realise(thinned, self.first.inputs)
            bypass = plain(out)
        add(branch, bypass, out)
        if training:
            self._saved = x.values.shape, bypass.values if self.shortcut else None
        return plain(out, floor=0.0, convolved=branch.values)

    def backward(self, g: Gradient) -> Gradient:
        shape, projected = self._saved
        del self._saved
        bypass = g.values
        if self.shortcut and projected is not None:
            bypass = self.shortcut.backward(_with_sums(g.values, projected)).values
        elif self._halves:
            bypass = self._space.empty(*shape)
            bypass[:] = 0
            bypass[:, ::2, ::2, : self.first.inputs] = g.values[..., self._kept]
        return self.first.backward(self.second.backward(g), bypass)


def _averaging(length: int, cells: int) -> Floats:
    """One axis of PyTorch's adaptive average pooling, as a (cell, pixel) matrix."""
    matrix = np.zeros((cells, length), np.float32)
    for cell in range(cells):
        matrix[cell, cell * length // cells : -(-(cell + 1) * length // cells)] = 1
    matrix /= matrix.sum(axis=1, keepdims=True)
    return matrix


class Head:
    def __init__(
        self, workspace: Workspace, inputs: int, grid: int, hidden: tuple[int, ...], classes: int
    ) -> None:
        self._inputs, self._grid = inputs, grid
        widths = [inputs * grid * grid, *hidden]
        self.hidden = Stack(workspace, widths)
        self.readout = Linear(workspace, widths[-1], classes)
        self.layers = [*self.hidden.layers, self.readout]

    def forward(self, x: Signal, training: bool) -> Floats:
        images, height, width, _ = x.values.shape
        cells = np.kron(_averaging(height, self._grid), _averaging(width, self._grid))
        maps = realise(x, self._inputs)
        averages = cells @ maps.reshape(images, height * width, -1)
        self.averages: Floats = np.ascontiguousarray(averages.transpose(0, 2, 1)).reshape(
            images, -1
        )
        if training:
            self._saved = x, maps, cells
        self.readout_input = self.hidden.forward(self.averages)
        return self.readout.forward(self.readout_input)

    def backward(self, g: Floats) -> Gradient:
        x, maps, cells = self._saved
        del self._saved
        gradients = [*self.hidden.gradients(self.readout.backward(g)), g]
        for layer, gradient in zip(self.layers, gradients, strict=True):
            layer.learn(gradient)
        at_features = self.layers[0].backward(gradients[0]).reshape(len(g), self._inputs, -1)
        at_maps = np.zeros((*maps.shape[:3], padded(self._inputs)), np.float32)
        spread = np.einsum("gp,ncg->npc", cells, at_features).reshape(maps.shape)
        np.multiply(spread, maps > 0, out=at_maps[..., : self._inputs])
        return _with_sums(at_maps, x.convolved)
