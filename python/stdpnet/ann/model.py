"""What the CNN and the MLP have in common, and all that the injury experiments ask of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.parameters import Parameter
from stdpnet.ann.workspace import Workspace
from stdpnet.errors import InputError

# Is told each layer's name, and is handed a function that computes its (image, unit) responses.
type Observer = Callable[[str, Callable[[], Floats]], None]
BATCH = 128


class Model(ABC):
    workspace: Workspace
    weights: dict[str, Parameter]
    """The synapses, by layer, from the input on."""
    parameters: dict[str, Parameter]
    statistics: dict[str, Floats]
    features: Floats
    """What the readout saw in the last batch."""

    @abstractmethod
    def forward(
        self,
        images: NDArray[Any],
        training: bool = False,
        changes: NDArray[np.int64] | None = None,
        observe: Observer | None = None,
        same_weights: bool = False,
    ) -> Floats:
        """One batch's logits. `changes` augments it, as `prepare_images` describes.

        `same_weights` promises that no weight has changed since the last call.
        """

    @abstractmethod
    def backward(self, at_logits: Floats) -> None:
        """Sets every parameter's gradient, after a forward pass in training mode."""

    @abstractmethod
    def copy(self, threads: int | None = None) -> Model: ...

    def state(self) -> dict[str, Floats]:
        """Live views of every array, in PyTorch's layouts."""
        return {name: p.values for name, p in self.parameters.items()} | self.statistics

    def set_state(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        for name, array in self.state().items():
            array[:] = arrays[name]
        return self

    @property
    def parameter_count(self) -> int:
        return sum(parameter.values.size for parameter in self.parameters.values())

    def respond(
        self, images: NDArray[Any], observe: Observer | None = None
    ) -> tuple[Floats, Floats]:
        """The logits, and the responses of the layer that they are read from."""
        if not len(images):
            raise InputError("There are no images.")
        parts = []
        for start in range(0, len(images), BATCH):
            logits = self.forward(
                images[start : start + BATCH], observe=observe, same_weights=start > 0
            )
            parts.append((logits.copy(), self.features.copy()))
        logits, features = map(np.concatenate, zip(*parts, strict=True))
        if not np.isfinite(logits).all():
            raise InputError("The model's outputs are not finite: its weights have diverged.")
        return logits, features

    def logits(self, images: NDArray[Any]) -> Floats:
        """For images as (image, height, width, colour): bytes, or floats with 1 for white."""
        return self.respond(images)[0]

    def accuracy(self, images: NDArray[Any], labels: NDArray[np.integer]) -> float:
        if np.size(labels) != len(images):
            raise InputError(f"There are {len(images)} images, but {np.size(labels)} labels.")
        return float(np.mean(self.logits(images).argmax(axis=1) == np.ravel(labels)))
