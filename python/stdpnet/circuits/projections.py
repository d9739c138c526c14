"""Length and direction of projections on the torus."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.graph import Synapses, Units


def offset_counts(
    pieces: Iterable[Synapses], units: Units, from_units: NDArray[np.bool_] | None = None
) -> NDArray[np.int64]:
    """How many synapses reach each number of rows down and columns right of their source."""
    size = units.size
    sources = np.ones(len(units), bool) if from_units is None else from_units
    counts = np.zeros(size**2, np.int64)
    for piece in pieces:
        counts += _core.count_offsets(piece.offsets, piece.post, from_units=sources, side=size)
    return counts.reshape(size, size)


def offset_counts_among_living(pieces: Iterable[Synapses], units: Units) -> NDArray[np.int64]:
    """Of an earlier snapshot's synapses, without those whose units have died since."""
    alive = units.alive
    if not alive.all():
        pieces = (piece.where(alive[piece.post]) for piece in pieces)
    return offset_counts(pieces, units, alive)


def offset_geometry(size: int) -> dict[str, NDArray[np.float64]]:
    """By offset: the length, and the unit vector's parts. Half way round points neither way."""
    signed = (np.arange(size) + size // 2) % size - size // 2
    down, right = np.meshgrid(signed, signed, indexing="ij")
    length = np.hypot(down, right)
    divisor = np.maximum(length, 1)
    return {
        "length": length,
        "rightward": np.where(2 * right == -size, 0, right) / divisor,
        "downward": np.where(2 * down == -size, 0, down) / divisor,
    }


def compare_projections(
    living: NDArray[Any], initial: NDArray[Any], has_regrown: bool = False
) -> dict[str, Any] | None:
    """Means now and at first, with the p of so large a gap if pruning had been blind to them.

    Once synapses have regrown, the living are no sample of the first, so there is no p.
    """
    left = int(living.sum())
    total = int(initial.sum())
    if not left or not total:
        return None
    found: dict[str, Any] = {}
    for name, values in offset_geometry(len(initial)).items():
        now, at_first = (float(np.average(values, weights=counts)) for counts in (living, initial))
        found[name] = {"value": now, "initial": at_first, "p": None}
        if not has_regrown:
            variance = float(np.average((values - at_first) ** 2, weights=initial))
            error = math.sqrt(variance / left * (total - left) / max(total - 1, 1))
            gap = abs(now - at_first)
            found[name]["p"] = math.erfc(gap / error / math.sqrt(2)) if error else 1.0
    return found
