"""A multilayer perceptron with one readout for each task."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.dense import Linear, Stack
from stdpnet.ann.kernels.dense import scale_rows
from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.products import matmul
from stdpnet.ann.model import Model, Observer
from stdpnet.ann.workspace import Workspace


class MLP(Model):
    """The readouts lie side by side in the last layer."""

    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        self._shape, self.workspace = (inputs, tuple(hidden), outputs), Workspace(1)
        self.hidden = Stack(self.workspace, [inputs, *hidden])
        self.hidden.layers[0].sparse_input = True
        self.readout = Linear(self.workspace, hidden[-1], outputs)
        self._layers = {
            f"linear{n}": layer for n, layer in enumerate([*self.hidden.layers, self.readout], 1)
        }
        self.weights = {name: layer.weight for name, layer in self._layers.items()}
        self.parameters = {f"{name}.weight": weight for name, weight in self.weights.items()}
        self.parameters |= {f"{name}.bias": layer.bias for name, layer in self._layers.items()}
        self.statistics = {}
        self.projections: list[Floats] = []
        """If given, each hidden layer's update is multiplied by its matrix."""

    def initialise(self, rng: np.random.Generator) -> Self:
        for layer in self._layers.values():
            layer.initialise(rng)
        return self

    def copy(self, threads: int | None = None) -> MLP:
        return MLP(*self._shape).set_state(self.state())

    @np.errstate(all="ignore")  # callers look for a divergence in the result
    def forward(
        self,
        images: NDArray[Any],
        training: bool = False,
        changes: NDArray[np.int64] | None = None,
        observe: Observer | None = None,
        same_weights: bool = False,
    ) -> Floats:
        rows = images.reshape(len(images), -1)
        x = self.workspace.empty(*rows.shape)
        scale_rows(rows, np.float32(1 / 255 if rows.dtype == np.uint8 else 1), x)
        self.features = self.hidden.forward(x)
        return self.readout.forward(self.features)

    def hidden_gradients(self, at_logits: Floats) -> list[Floats]:
        return self.hidden.gradients(self.readout.backward(at_logits))

    def backward(self, at_logits: Floats) -> None:
        self.readout.learn(at_logits)
        for place, g in enumerate(self.hidden_gradients(at_logits)):
            if self.projections:
                g = matmul(g, self.projections[place], self.workspace.empty(*g.shape))
            self.hidden.layers[place].learn(g)
