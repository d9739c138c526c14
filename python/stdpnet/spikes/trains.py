"""Spike trains in memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.times import format_ms


@dataclass(frozen=True, eq=False, repr=False)
class SpikeTrains:
    """The spikes in the half-open window from `start` to `stop`, sorted by time and then unit."""

    times: NDArray[np.float64]
    """In ms, as are `start` and `stop`."""
    units: NDArray[Any]
    start: float
    stop: float

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return (
            f"SpikeTrains({len(self):,} spikes from {format_ms(self.start)} "
            f"to {format_ms(self.stop)})"
        )

    def select(self, units: ArrayLike) -> "SpikeTrains":
        """The spikes of some units, given as ids or as a mask over all units."""
        chosen = np.isin(self.units, unit_ids(units))
        return replace(self, times=self.times[chosen], units=self.units[chosen])


def unit_ids(units: Any) -> NDArray[Any]:
    ids = np.asarray(list(units) if isinstance(units, set) else units)
    return np.flatnonzero(ids) if ids.dtype == bool else ids
