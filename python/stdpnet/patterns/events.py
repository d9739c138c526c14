"""Spikes with their units and stretches numbered, before they are put on a grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.spikes.trains import SpikeTrains


@dataclass(frozen=True, eq=False)
class Events:
    """In order of stretch and then time. Times are in ms, on each stretch's own clock."""

    ids: NDArray[Any]
    units: NDArray[np.intp]
    times: NDArray[np.float64]
    stretch: NDArray[np.intp]
    starts: NDArray[np.float64]
    stops: NDArray[np.float64]

    @classmethod
    def of(cls, spikes: SpikeTrains) -> Events:
        ids = np.unique(spikes.units)
        units = ids.searchsorted(spikes.units)
        if (parts := spikes.stretches) is None or not len(parts):
            window = np.array([[spikes.start], [spikes.stop]], np.float64)
            return cls(ids, units, spikes.times, np.zeros(len(units), np.intp), *window)
        stretch = parts.holding(spikes.times)
        times = spikes.times - parts.origins[stretch]
        return cls(
            ids, units, times, stretch, parts.starts - parts.origins, parts.stops - parts.origins
        )

    @cached_property
    def by_unit(self) -> NDArray[np.intp]:
        """The order that sorts the spikes by unit, stretch and time."""
        return np.argsort(self.units.astype(np.min_scalar_type(len(self.ids))), kind="stable")
