"""A user's own first weights and delays, one for each synapse."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.fields import LEAST_DELAY, LONGEST_DELAY
from stdpnet.spiking import custom_wiring
from stdpnet.spiking.config import Config
from stdpnet.spiking.custom_wiring import Rows
from stdpnet.spiking.delays import delays_by_rule
from stdpnet.spiking.parameters import FIRST_ACTIVATION, in_force

HEAVIEST = 1e4  # mV
_ACTIVATIONS = np.array([1, 2, 4])

type Refuse = Callable[[NDArray[np.bool_], str], None]


def with_weights(rows: Rows, given: Any, wiring: Any, config: Config, types: NDArray[Any]) -> Rows:
    pre, post = rows.pre, rows.targets
    weights = _per_synapse("weights", given, wiring, rows)
    refuse = _refusal("weight", "mV", weights, rows)
    values = in_force(config)
    is_plastic = ~types[pre] & ~types[post]
    learns = types[pre] & ~types[post] & (config.inhibitory_rule != "none")
    usual = values.psps[types[pre].astype(int), types[post].astype(int)]
    usual[is_plastic] *= FIRST_ACTIVATION
    weights = np.where(np.isnan(weights), usual, weights)

    refuse(abs(weights) > HEAVIEST, f"a synapse can weigh {HEAVIEST:,.0f} mV at most")
    refuse(~types[pre] & (weights < 0), "its source is excitatory, so it must be 0 or more")
    refuse(types[pre] & (weights > 0), "its source is inhibitory, so it must be 0 or less")
    rounded = weights.astype(np.float32)
    greatest = values.inhibitory_weight_max
    refuse(learns & (-rounded > np.float32(greatest)), f"inhibitory_weight_max is {greatest:g} mV")

    activations = np.full(len(weights), FIRST_ACTIVATION, np.uint8)
    if config.is_continuous:
        too_heavy = is_plastic & (rounded > np.float32(values.weight_max))
        refuse(too_heavy, f"weight_max is {values.weight_max:g} mV")
    else:
        allowed = _ACTIVATIONS * values.psp_ee
        fits = np.isclose(weights[:, None], allowed, rtol=1e-4, atol=0)
        refuse(
            is_plastic & ~fits.any(axis=1),
            "the level rule has only {:g}, {:g} and {:g} mV. ".format(*allowed)
            + "For other weights, set rule=additive, multiplicative or triplet",
        )
        if values.psp_ee:
            activations[is_plastic] = _ACTIVATIONS[fits.argmax(axis=1)[is_plastic]]
    fixed_differ = bool((rounded != usual)[~is_plastic & ~learns].any())
    return rows._replace(weights=rounded, activations=activations, fixed_have_weights=fixed_differ)


def with_delays(rows: Rows, given: Any, wiring: Any, config: Config, types: NDArray[Any]) -> Rows:
    delays = _per_synapse("delays", given, wiring, rows)
    refuse = _refusal("delay", "ms", delays, rows)
    delays = np.where(
        np.isnan(delays), delays_by_rule(config, types, rows.pre, rows.targets), delays
    )
    refuse(
        (delays < LEAST_DELAY) | (delays > LONGEST_DELAY) | (delays != np.floor(delays)),
        f"a delay must be a whole number from {LEAST_DELAY} to {LONGEST_DELAY} ms",
    )
    return rows._replace(delays=delays.astype(np.uint8))


def _refusal(name: str, unit: str, values: NDArray[np.float64], rows: Rows) -> Refuse:
    def refuse(faulty: NDArray[np.bool_], reason: str) -> None:
        if faulty.any():
            at = faulty.argmax()
            value = "left as it was" if np.isnan(values[at]) else f"{values[at]:g} {unit}"
            raise InputError(
                f"The {name} of the synapse from {rows.pre[at]} to {rows.targets[at]} is {value}, "
                f"but {reason}."
            )

    return refuse


def _per_synapse(name: str, given: Any, wiring: Any, rows: Rows) -> NDArray[np.float64]:
    """In the order of the rows. NaN leaves a synapse as the settings have it."""
    pre, post = rows.pre, rows.targets.astype(np.int64)
    units = len(rows.offsets) - 1
    if callable(given):
        values = given(pre, post)
    elif isinstance(given, str) and custom_wiring.is_graph(wiring):
        edges = zip(pre.tolist(), post.tolist(), strict=True)
        values = [wiring.edges[edge].get(given, np.nan) for edge in edges]
        if len(values) and all(value is np.nan for value in values):
            raise InputError(f"No edge of the wiring has the attribute {given!r} for {name}.")
    elif getattr(given, "shape", None) == (units, units):
        matrix = given.tocsr() if hasattr(given, "tocsr") else np.asarray(given)
        values = np.asarray(matrix[pre, post]).ravel() if len(pre) else []
    elif custom_wiring.is_edge_list(wiring) and hasattr(given, "__len__"):
        values = given
    else:
        raise InputError(
            f"{name} must be a function of the arrays pre and post, a {units} × {units} matrix "
            "with a row for each source, an array beside wiring=(pre, post), or the name of an "
            "edge attribute beside a graph."
        )
    try:
        numbers = np.asarray(values, np.float64)
        if not callable(given) and numbers.shape != pre.shape:
            raise ValueError
        numbers = np.broadcast_to(numbers, pre.shape)
    except ValueError, TypeError:
        raise InputError(
            f"{name} must have one number for each of {len(pre):,} synapses."
        ) from None
    return numbers[custom_wiring.edge_order(wiring)] if values is given else numbers
