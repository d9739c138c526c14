"""What passes between layers. Batch norm and ReLU are applied by whichever kernel reads it."""

from typing import Any, NamedTuple

from stdpnet.ann.kernels.jit import Floats, inlined
from stdpnet.ann.kernels.lanes import if_above, load, splat


class Signal(NamedTuple):
    """Stands for max(values * scale + shift, floor), with a scale and shift per channel."""

    values: Floats
    scale: Floats
    shift: Floats
    floor: float  # 0 for a ReLU, -inf for none
    convolved: Floats  # what the batch norm behind this signal took in


class Gradient(NamedTuple):
    """The loss's gradient at a batch norm's output, and the sums that its backward pass needs."""

    values: Floats
    sums: Floats  # (image, 2, channel): of the values, and of values * convolved


@inlined
def activation_of(signal: Signal, channel: int) -> tuple[Any, Any, Any]:
    return load(signal.scale, (channel,)), load(signal.shift, (channel,)), splat(signal.floor)


@inlined
def activate(value: Any, activation: tuple[Any, Any, Any]) -> Any:
    scale, shift, floor = activation
    normalised = value * scale + shift
    return if_above(floor, normalised, floor, normalised)  # this way round, NaN passes
