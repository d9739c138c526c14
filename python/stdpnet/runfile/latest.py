"""The spikes of a simulation's latest advance, whether its run records them or not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.spikes.trains import SpikeTrains

_MOST_HELD = 1 << 20


class LatestSpikes:
    def __init__(self, step: int) -> None:
        self.start = self.stop = step
        self._stretches: list[tuple[NDArray[Any], NDArray[Any]]] = []
        self._size = 0

    def add(self, offsets: NDArray[Any], units: NDArray[Any]) -> None:
        self.stop += len(offsets) - 1
        self._size += len(offsets) + len(units)
        self._stretches.append((offsets, units))
        if self._size > _MOST_HELD:
            self._stretches.clear()

    def trains(self, observed_units: NDArray[Any]) -> SpikeTrains | None:
        """None if there were too many to hold."""
        if self._size > _MOST_HELD:
            return None
        none = np.empty(0, np.int32)
        counts = np.concatenate([none, *(np.diff(offsets) for offsets, _ in self._stretches)])
        units = np.concatenate([none, *(units.view(np.int32) for _, units in self._stretches)])
        times = np.arange(self.start, self.stop, dtype=np.float64).repeat(counts)
        return SpikeTrains(times, units, self.start, self.stop, observed_units=observed_units)
