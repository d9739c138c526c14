"""What a run hands out, besides spikes and synapses. Times are in ms."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet.activity.spectrum import Spectrum, power_spectrum
from stdpnet.columns import Columns
from stdpnet.times import to_steps

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class History(Columns):
    """Rates are spikes per living unit and second since the row before, and NaN in the first."""

    times: NDArray[np.int64]
    levels: NDArray[np.int64]
    """Plastic synapses at levels 0 (pruned or otherwise lost) to 3, one column each."""
    excitatory_rate: NDArray[np.float64]
    inhibitory_rate: NDArray[np.float64]
    born: NDArray[np.int64]
    """The plastic synapses that have grown so far. `levels` includes them."""
    excitatory_alive: NDArray[np.int64]
    inhibitory_alive: NDArray[np.int64]

    @property
    def living(self) -> NDArray[np.int64]:
        """Plastic synapses."""
        return np.asarray(self.levels[:, 1:].sum(axis=1))


@dataclass(frozen=True, eq=False, repr=False)
class LevelHistory(Columns):
    """Of an area's or a projection's plastic synapses, as in `History`."""

    times: NDArray[np.int64]
    levels: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class RateHistory(Columns):
    """As in `History`."""

    times: NDArray[np.int64]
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


@dataclass(frozen=True, eq=False, repr=False)
class Births(Columns):
    """The first time at which each regrown synapse was there, in order."""

    times: NDArray[np.int64]
    pre: NDArray[np.int64]
    post: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Lifetimes(Columns):
    """Of the regrown synapses, in the order of their births."""

    born: NDArray[np.int64]
    pre: NDArray[np.int64]
    post: NDArray[np.int64]
    lifetime: NDArray[np.int64]
    """Up to the run's end, for one that is still living."""
    is_living: NDArray[np.bool_]
    was_pruned: NDArray[np.bool_]
    """The rest of the lost ones were injured, or one of their units died."""


@dataclass(frozen=True, eq=False, repr=False)
class Deaths(Columns):
    """The first time at which each dead unit could not fire, in order."""

    times: NDArray[np.int64]
    units: NDArray[np.int64]
    inhibitory: NDArray[np.bool_]


@dataclass(frozen=True, eq=False, repr=False)
class Injuries(Columns):
    times: NDArray[np.int64]
    named: NDArray[np.int64]
    """How many synapses each was meant for."""
    hit: NDArray[np.int64]
    """How many of those there were."""


@dataclass(frozen=True, eq=False, repr=False)
class Field(Columns):
    times: NDArray[np.int64]
    potential: NDArray[np.float32]
    """Times by channels: the weighted mean of the synaptic input to V, in mV."""
    channels: tuple[str, ...]

    def spectrum(self, segment: str | None = None) -> Spectrum:
        """By Welch's method, over segments of 1 s by default, which resolve 1 Hz."""
        length = None if segment is None else to_steps(segment)
        return power_spectrum(self.potential, self.channels, length)

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().set_axis(["times", *self.channels], axis="columns")
