"""What a run hands out, besides spikes. Times are in ms."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Columns:
    """Arrays of one length."""

    def _arrays(self) -> dict[str, NDArray[Any]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def __len__(self) -> int:
        return len(next(iter(self._arrays().values())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} rows of {', '.join(self._arrays())})"

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {}
        for name, array in self._arrays().items():
            if array.ndim == 1:
                columns[name] = array
            else:
                columns |= {f"{name}_{number}": column for number, column in enumerate(array.T)}
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False, repr=False)
class Units(Columns):
    """By unit, where unit = row * size + column."""

    inhibitory: NDArray[np.bool_]
    is_input: NDArray[np.bool_]
    row: NDArray[np.int64]
    column: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Synapses(Columns):
    """Sorted by `pre`, then `post`."""

    pre: NDArray[np.int32]
    post: NDArray[np.int32]
    activation: NDArray[np.uint8]
    unit_count: int

    def to_sparse(self) -> "csr_array[np.uint8]":
        """Activations, with a row for each source."""
        from scipy.sparse import csr_array

        offsets = self.pre.searchsorted(np.arange(self.unit_count + 1, dtype=np.int32))
        return csr_array((self.activation, self.post, offsets), (self.unit_count, self.unit_count))


@dataclass(frozen=True, eq=False, repr=False)
class History(Columns):
    """Rates are spikes per unit and second since the row before, and NaN in the first row."""

    times: NDArray[np.int64]
    levels: NDArray[np.int64]
    """Plastic synapses at levels 0 (pruned) to 3, one column each."""
    excitatory_rate: NDArray[np.float64]
    inhibitory_rate: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Presentations(Columns):
    onsets: NDArray[np.int64]
    durations: NDArray[np.int64]
    labels: NDArray[np.str_]


@dataclass(frozen=True, eq=False, repr=False)
class Probes(Columns):
    """One column for each of the run's `probe_units` or `probe_synapses`."""

    times: NDArray[np.int64]
    potential: NDArray[np.float32]
    """V, in mV."""
    value: NDArray[np.float32]
    """L, which is NaN once the synapse is pruned."""
    activation: NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Prunings(Columns):
    """The first time at which each pruned synapse had A = 0, in order."""

    times: NDArray[np.int64]
    pre: NDArray[np.int64]
    post: NDArray[np.int64]
