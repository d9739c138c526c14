"""How firing rates go with the wiring."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.circuit import Circuit


def rate_relations(circuit: Circuit, rates: NDArray[np.float64]) -> dict[str, float | None]:
    """Of the living. Correlations are Spearman's, over the excitatory units that are not inputs."""
    units = circuit.units
    edges = circuit.edges
    others = units.candidates
    members = circuit.members
    groups = {
        "excitatory": ~units.inhibitory,
        "inhibitory": units.inhibitory,
        "input": units.is_input,
        "si": circuit.is_si,
    }
    return {name: _mean(rates[group & units.alive]) for name, group in groups.items()} | {
        "k_in_correlation": spearman(rates[others], circuit.k_in[others]),
        "k_out_correlation": spearman(rates[others], circuit.k_out[others]),
        "layer_correlation": spearman(rates[members], circuit.layers[members]),
        "uphill_share": _mean(rates[edges.post] > rates.repeat(edges.out_degree)),
    }


def spearman(first: NDArray[Any], second: NDArray[Any]) -> float | None:
    """None where either is constant. SciPy's takes longer to import than the analysis to run."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: NDArray[Any]) -> NDArray[np.float64]:
    _, group, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((ties.cumsum() - (ties - 1) / 2)[group])


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None
