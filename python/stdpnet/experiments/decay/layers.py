"""Looks inside an injured network, layer by layer."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.model import BATCH, Model
from stdpnet.representations import Alignment, gram, pca

type Places = list[NDArray[np.intp]]
_LARGEST_SHARE = 0.01
_KEPT_BATCHES = 16
_PCA_VALUES = 2**26


def layer_sizes(model: Model, images: NDArray[Any]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    model.respond(images[:1], lambda name, responses: sizes.update({name: responses().size}))
    return sizes


def _grams(model: Model, batch: NDArray[Any]) -> list[Any]:
    grams: list[Any] = []
    model.respond(batch, lambda _, responses: grams.append(gram(responses())))
    return grams


class Likeness:
    """CKA against the healthy model, whose Gram matrices are kept for as many batches as fit."""

    def __init__(self, healthy: Model, images: NDArray[Any]) -> None:
        self._healthy = healthy
        self._batches = np.array_split(images, -(-len(images) // BATCH))
        self._kept = [_grams(healthy, batch) for batch in self._batches[:_KEPT_BATCHES]]

    def of(self, model: Model) -> NDArray[np.float64]:
        """The healthy model's layers by this one's."""
        alignment = Alignment()
        for batch, kept in zip_longest(self._batches, self._kept):
            alignment.add(kept or _grams(self._healthy, batch), _grams(model, batch))
        return alignment.matrix


def principal_plane(model: Model, images: NDArray[Any], layer: str) -> dict[str, NDArray[Any]]:
    """Of a wide layer, only as many images as fit in 256 MB."""
    parts: list[Floats] = []

    def keep(name: str, responses: Callable[[], Floats]) -> None:
        if name == layer:
            parts.append(responses().copy())

    model.respond(images[: max(2, _PCA_VALUES // layer_sizes(model, images)[layer])], keep)
    return pca(np.concatenate(parts))._asdict()


def largest_weights(model: Model) -> Places:
    """The places of each layer's largest weights, with the very largest last."""
    places = []
    for weight in model.weights.values():
        sizes = np.abs(weight.values).ravel()
        count = max(1, round(_LARGEST_SHARE * len(sizes)))
        places.append(sizes.argpartition([-count, -1])[-count:])
    return places


def places_kept(before: Places, after: Places) -> list[tuple[float, bool]]:
    """By layer: the share of those places that stay, and whether the top one does."""
    return [(np.isin(a, b).mean(), a[-1] == b[-1]) for a, b in zip(before, after, strict=True)]
