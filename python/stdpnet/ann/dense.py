"""Linear layers, alone and stacked with ReLUs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.dense import add_bias, pass_where_active, sum_rows
from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.products import matmul, transposed
from stdpnet.ann.parameters import Parameter
from stdpnet.ann.workspace import Workspace


class Linear:
    def __init__(self, workspace: Workspace, inputs: int, outputs: int, relu: bool = False) -> None:
        self._space, self._floor = workspace, np.float32(0 if relu else -np.inf)
        self.weight = Parameter((inputs, outputs), np.transpose)
        self.bias = Parameter((outputs,), np.asarray)
        self.sparse_input = False

    def initialise(self, rng: np.random.Generator) -> None:
        """As torch.nn.Linear."""
        bound = len(self.weight.stored) ** -0.5
        for parameter in self.weight, self.bias:
            parameter.values[:] = rng.uniform(-bound, bound, parameter.values.shape)

    def forward(self, x: Floats) -> Floats:
        self._input = x
        out = self._space.empty(len(x), len(self.bias.stored))
        matmul(x, self.weight.stored, out, self.sparse_input)
        add_bias(out, self.bias.stored, self._floor)
        return out

    def learn(self, g: Floats) -> None:
        """Sets the parameters' gradients from the gradient at the output."""
        matmul(self._input.T, g, self.weight.stored_gradient, self.sparse_input)
        sum_rows(g, self.bias.stored_gradient)

    def backward(self, g: Floats) -> Floats:
        weights = transposed(self.weight.stored, self._space.empty(*self.weight.values.shape))
        return matmul(g, weights, self._space.empty(len(g), weights.shape[1]))


class Stack:
    """Linear layers with a ReLU after each."""

    def __init__(self, workspace: Workspace, widths: Sequence[int]) -> None:
        self.layers = [Linear(workspace, *pair, relu=True) for pair in pairwise(widths)]
        self.outputs: list[Floats] = []

    def forward(self, x: Floats) -> Floats:
        self.outputs = []
        for layer in self.layers:
            x = layer.forward(x)
            self.outputs.append(x)
        return x

    def gradients(self, g: Floats) -> list[Floats]:
        """The gradient at each layer's output, ahead of its ReLU. g is overwritten."""
        found: list[Floats] = []
        for place in reversed(range(len(self.layers))):
            if found:
                g = self.layers[place + 1].backward(found[0])
            pass_where_active(g, self.outputs[place])
            found.insert(0, g)
        return found


def one_hot(labels: NDArray[np.integer], classes: int, smoothing: float = 0.0) -> Floats:
    targets = np.full((len(labels), classes), smoothing / classes, np.float32)
    targets[np.arange(len(labels)), labels] += 1 - smoothing
    return targets
