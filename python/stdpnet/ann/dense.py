"""Linear layers, alone and stacked with ReLUs, and the loss."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.products import matmul
from stdpnet.ann.parameters import Parameter
from stdpnet.ann.workspace import Workspace


class Linear:
    def __init__(self, workspace: Workspace, inputs: int, outputs: int) -> None:
        self._space = workspace
        self.weight = Parameter((inputs, outputs), np.transpose)
        self.bias = Parameter((outputs,), np.asarray)

    def initialise(self, rng: np.random.Generator) -> None:
        """As torch.nn.Linear."""
        bound = len(self.weight.stored) ** -0.5
        for parameter in self.weight, self.bias:
            parameter.values[:] = rng.uniform(-bound, bound, parameter.values.shape)

    def forward(self, x: Floats) -> Floats:
        self._input = x
        out = matmul(x, self.weight.stored, self._space.empty(len(x), len(self.bias.stored)))
        out += self.bias.stored
        return out

    def learn(self, g: Floats) -> None:
        """Sets the parameters' gradients from the gradient at the output."""
        matmul(self._input.T, g, self.weight.stored_gradient)
        g.sum(axis=0, out=self.bias.stored_gradient)

    def backward(self, g: Floats) -> Floats:
        return matmul(g, self.weight.values, self._space.empty(len(g), len(self.weight.stored)))


class Stack:
    """Linear layers with a ReLU after each."""

    def __init__(self, workspace: Workspace, widths: Sequence[int]) -> None:
        self.layers = [Linear(workspace, *pair) for pair in pairwise(widths)]
        self.outputs: list[Floats] = []

    def forward(self, x: Floats) -> Floats:
        self.outputs = []
        for layer in self.layers:
            x = layer.forward(x)
            self.outputs.append(np.maximum(x, 0, out=x))
        return x

    def gradients(self, g: Floats) -> list[Floats]:
        """The gradient at each layer's output, ahead of its ReLU."""
        found: list[Floats] = []
        for place in reversed(range(len(self.layers))):
            if found:
                g = self.layers[place + 1].backward(found[0])
            found.insert(0, g * (self.outputs[place] > 0))
        return found


def softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = exponentials / exponentials.sum(axis=-1, keepdims=True)
    return probabilities


def cross_entropy(logits: Floats, targets: Floats) -> tuple[float, Floats]:
    """The mean loss against target probabilities, and its gradient at the logits."""
    with np.errstate(all="ignore"):  # callers look for a diverged loss
        probabilities = softmax(logits)
        loss = -np.vdot(targets, np.log(probabilities + 1e-30)) / len(logits)
    return float(loss), (probabilities - targets) / np.float32(len(logits))


def one_hot(labels: NDArray[np.integer], classes: int, smoothing: float = 0.0) -> Floats:
    targets = np.full((len(labels), classes), smoothing / classes, np.float32)
    targets[np.arange(len(labels)), labels] += 1 - smoothing
    return targets
