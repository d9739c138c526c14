"""A user's own arrays in a job: for its key, for its run, and to check its file against."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.graph import Synapses
from stdpnet.run.pieces import as_synapses
from stdpnet.run.run import Run
from stdpnet.runfile.reader import Rows
from stdpnet.spiking.parameters import FIRST_ACTIVATION, UNIT_LIMITS
from stdpnet.spiking.protocol import Protocol

ARRAY_SETTINGS = {"wiring", "inhibitory", "weights", "delays", *UNIT_LIMITS}
"""Those that may be arrays."""


def own_arrays(protocol: Protocol) -> list[NDArray[Any]]:
    """Each optional one follows its name, so that two cannot be mistaken for each other."""
    named: dict[str, Any] = dict(protocol.given_units)
    arrays: list[NDArray[Any]] = []
    if wiring := protocol.given_wiring:
        arrays += wiring.offsets, wiring.targets
        named |= {"weights": wiring.weights, "delays": wiring.delays}
    for name, values in named.items():
        if values is not None:
            arrays += np.frombuffer(name.encode(), np.uint8), values
    return arrays


def without_redraws(settings: dict[str, Any], protocol: Protocol) -> dict[str, Any]:
    """Each function gives way to the values that it gave the protocol, as it may be random."""
    return settings | {
        name: partial(_as_drawn, getattr(protocol.given_wiring, name))
        for name in ("weights", "delays")
        if callable(settings.get(name))
    }


def _as_drawn(values: NDArray[Any], _pre: NDArray[Any], _post: NDArray[Any]) -> NDArray[Any]:
    return values


def began_as(run: Run, protocol: Protocol) -> bool:
    """Whether the run had the protocol's units, and at first its synapses, weights and delays."""
    ours, theirs = (
        [model.inhibitory, *model.units.arrays().values()] for model in (protocol.model, run.model)
    )
    if not all(map(np.array_equal, ours, theirs, strict=True)):
        return False
    stored = chain(run.synapse_pieces("0s"), run.fixed_pieces("0s"))
    return _digests(stored, protocol) == _digests(_first_synapses(protocol), protocol)


def _first_synapses(protocol: Protocol) -> Iterator[Synapses]:
    rows = (
        Rows(
            piece.offsets,
            piece.targets,
            delay=None if protocol.model.delays.are_one else piece.delays,
        )
        for piece in protocol.wiring(threads=1)
    )
    given = protocol.given_wiring
    for piece in as_synapses(rows, protocol.model):
        is_plastic = _is_plastic(piece, protocol)
        weight = np.where(is_plastic, FIRST_ACTIVATION * piece.weight, piece.weight)
        if given and given.weights is not None and given.activations is not None:
            weight = given.weights
            if not protocol.config.is_continuous:  # A given weight is only close to its level's.
                weight = np.where(is_plastic, given.activations * piece.weight, weight)
        yield replace(piece, own_weight=weight)


def _digests(pieces: Iterable[Synapses], protocol: Protocol) -> list[bytes]:
    """Of the plastic synapses and of the others, however they are cut into pieces."""
    plastic, others = hashlib.sha256(), hashlib.sha256()
    for piece in pieces:
        weight = piece.weight + np.float32(0)  # -0 becomes 0.
        table = np.stack([piece.pre, piece.post, weight.view(np.int32), piece.delay], axis=1)
        is_plastic = _is_plastic(piece, protocol)
        plastic.update(table[is_plastic].tobytes())
        others.update(table[~is_plastic].tobytes())
    return [plastic.digest(), others.digest()]


def _is_plastic(synapses: Synapses, protocol: Protocol) -> NDArray[np.bool_]:
    return ~(protocol.inhibitory[synapses.pre] | protocol.inhibitory[synapses.post])
