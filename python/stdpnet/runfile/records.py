"""What a run hands out, besides spikes and synapses. Times are in ms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet.columns import Columns


@dataclass(frozen=True, eq=False, repr=False)
class History(Columns):
    """Rates are spikes per unit and second since the row before, and NaN in the first row."""

    times: NDArray[np.int64]
    levels: NDArray[np.int64]
    """Plastic synapses at levels 0 (pruned) to 3, one column each."""
    excitatory_rate: NDArray[np.float64]
    inhibitory_rate: NDArray[np.float64]


class WeightHistory(NamedTuple):
    """The living plastic synapses by weight, at the times of the history."""

    times: NDArray[np.int64]
    counts: NDArray[np.int64]
    """Times by bins. As in `numpy.histogram`, the last bin holds its upper edge too."""
    edges: NDArray[np.float64]
    """In mV."""


@dataclass(frozen=True, eq=False, repr=False)
class Presentations(Columns):
    onsets: NDArray[np.int64]
    durations: NDArray[np.int64]
    labels: NDArray[np.str_]


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Columns):
    counts: NDArray[np.int32]
    """Presentations by units, for `stdpnet.representations`."""
    labels: NDArray[np.str_]
    onsets: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Probes(Columns):
    """One column for each of the run's `probe_units` or `probe_synapses`."""

    times: NDArray[np.int64]
    potential: NDArray[np.float32]
    """V, in mV."""
    value: NDArray[np.float32]
    """L, or a continuous weight in mV. It is NaN once the synapse is pruned."""
    activation: NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Prunings(Columns):
    """The first time at which each pruned synapse had A = 0, in order."""

    times: NDArray[np.int64]
    pre: NDArray[np.int64]
    post: NDArray[np.int64]
