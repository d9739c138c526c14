from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from pydantic_core import PydanticSerializationError, to_jsonable_python

from stdpnet.errors import InputError
from stdpnet.experiments.injury import InjurySchedule
from stdpnet.experiments.own_arrays import ARRAY_SETTINGS
from stdpnet.fields import AnyCase, Listed, Seed, Steps, normalise_keys
from stdpnet.spiking.custom_wiring import is_edge_list

Models = Annotated[tuple[Annotated[Literal["spiking", "cnn", "mlp"], AnyCase], ...], Listed]
Sparsity = Annotated[float, Field(gt=0, lt=1)]
_NETWORK = {"stim": "classes", "stim_period": "400ms", "scaling": "constant_degree"}


class CompareSettings(InjurySchedule):
    models: Models = Field(("spiking", "cnn", "mlp"), min_length=1)
    seeds: int = Field(5, ge=1, le=1000)
    seed: Seed = 1
    sparsities: Annotated[tuple[Sparsity, ...], Listed] = (0.25, 0.5, 0.75, 0.9)

    images: int = Field(1000, ge=2)
    """To retrain the CNN and the MLP on, after each round."""
    test_images: int = Field(2000, ge=20)

    size: int = 50
    development: Steps = Field(200_000, ge=100)
    retraining: Steps = Field(10_000, ge=1)
    """The time of STDP under stimulation after each round."""
    trials: int = Field(40, ge=4, le=10_000)
    """Of each stimulus, in a probe."""
    network: dict[str, Any] = Field(default_factory=dict)
    """Any other settings of the spiking network."""

    def storable(self) -> Self:
        """With the network's arrays as lists."""
        network = {key: _storable(key, value) for key, value in self.network.items()}
        return self.model_copy(update={"network": network})

    def network_settings(self) -> dict[str, Any]:
        chosen = {"size": self.size} | normalise_keys(self.network)
        return _NETWORK | chosen | {"seed": self.seed, "snapshots": ()}


def _storable(key: str, value: Any) -> Any:
    if key == "wiring" and is_edge_list(value):
        return [_storable(key, ends) for ends in value]
    if isinstance(value, np.ndarray | np.generic) and value.ndim < 2:
        is_mask = value.ndim and value.dtype == bool and key not in ARRAY_SETTINGS
        return (np.flatnonzero(value) if is_mask else value).tolist()
    try:
        to_jsonable_python(value)
    except PydanticSerializationError:
        raise InputError(
            f"A comparison stores its settings as text, so {key} in network must be a plain value, "
            "a list or a flat array, and not a function, a matrix or a graph."
        ) from None
    return value
