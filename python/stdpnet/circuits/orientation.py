"""How far a circuit is oriented, beside shuffled controls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.controls import (
    MOST_SWAPPED_EDGES,
    as_rows,
    beside,
    control_count,
    measuring_controls,
)

type Orientation = dict[str, Any] | None


def orientation(
    circuit: Circuit, shuffles: int | None, seed: int, most_swapped_edges: int = MOST_SWAPPED_EDGES
) -> Orientation:
    """Each measure with its control's mean and SD and a two-sided p; None for an empty circuit."""
    if not len(circuit.edges):
        return None
    count = control_count(circuit, shuffles)
    with measuring_controls(circuit, orientation_measures, count, seed, most_swapped_edges) as wait:
        return compare_orientation(circuit, wait(), seed)


def compare_orientation(
    circuit: Circuit, controls: list[dict[str, float]], seed: int
) -> dict[str, Any]:
    own = orientation_measures(*as_rows(circuit))
    found = {name: beside(own[name], [control[name] for control in controls]) for name in own}
    return found | {"convergence": _convergence(circuit, len(controls), seed)}


def orientation_measures(offsets: NDArray[np.int64], post: NDArray[np.int32]) -> dict[str, float]:
    layers, forward_edges = _core.find_layers(offsets, post)
    return {
        "layers": int(layers.max()) + 1,
        "forward_share": forward_edges / len(post),
        "reciprocity": 2 * _core.count_mutual_pairs(offsets, post) / len(post),
    }


def _convergence(circuit: Circuit, shuffles: int, seed: int) -> dict[str, Any]:
    """The SI units' median k_in / k_out.

    Keeping both degrees would keep the ratio too. So this control keeps each unit's total degree,
    and gives each synapse a random direction.
    """
    k_in, k_out = circuit.k_in[circuit.si_units], circuit.k_out[circuit.si_units]
    total = k_in + k_out
    generator = np.random.default_rng(seed)

    def median_ratio(incoming: NDArray[Any]) -> float:
        return float(np.median(incoming / np.maximum(total - incoming, 1)))

    controls = [median_ratio(generator.binomial(total, 0.5)) for _ in range(shuffles)]
    return beside(median_ratio(k_in), controls)
