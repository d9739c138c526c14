"""Spike trains in the form that the search takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.times import containing_steps, format_ms

MOST_STEPS = 2_000_000_000


@dataclass(frozen=True, eq=False)
class Binned:
    """Spikes by unit and then step, one a step at most, with units numbered from 0."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]
    steps: NDArray[np.int64]
    times: NDArray[np.float64]
    duration: int
    """In steps."""

    def of(self, unit: int) -> slice:
        return slice(self.offsets[unit], self.offsets[unit + 1])


def bin_spikes(spikes: SpikeTrains, step_ms: float) -> Binned:
    """Steps are counted from time 0, so that data on a grid stays on it."""
    if (spikes.stop - spikes.start) / step_ms > MOST_STEPS:
        raise InputError(
            f"The spikes span {format_ms(spikes.stop - spikes.start)}, over {MOST_STEPS:,} steps. "
            "Check the time unit, or search a shorter stretch with --start and --stop."
        )
    ids, units = np.unique(spikes.units, return_inverse=True)
    first, last = containing_steps(np.array([spikes.start, spikes.stop]), step_ms)
    order = np.argsort(units.astype(np.min_scalar_type(len(ids))), kind="stable")
    units, times = units[order], spikes.times[order]
    steps = containing_steps(times, step_ms) - first
    new = (np.diff(steps, prepend=-1) != 0) | (np.diff(units, prepend=-1) != 0)
    offsets = units[new].searchsorted(np.arange(len(ids) + 1))
    return Binned(
        ids, offsets, steps[new], times[new], int(max(last - first, steps.max(initial=0) + 1))
    )
