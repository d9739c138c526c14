"""What a search may cost in work and in memory, and what it will."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.machine import format_bytes
from stdpnet.patterns.binned import Binned
from stdpnet.patterns.settings import Search

WORK_PER_SECOND = 3e9
"""What one core does, roughly. Counting one line of a tile's row is one unit of work."""
NARROW = (
    "Choose fewer units (--units), a shorter stretch (--start, --stop) or window (--window), "
    "a longer --step, or more --min-repeats."
)
_WORK_PER_PAIR = 400
_FILLING_PER_LINE = 20
_BYTES_PER_SPIKE = 110
"""While the spikes are binned, or a sequence of all their units is assembled."""
_BYTES_PER_BATCH = 8e6
_BYTES_PER_ONSET = 540
"""In a batch's lists of rows, beside its tile."""


class TooMuchWorkError(InputError):
    """A narrower search might do."""


@dataclass(frozen=True, eq=False)
class Work:
    """For each first unit. Triplets take nearly all of it, unless patterns abound."""

    following: NDArray[np.float64]
    """Following up all its pairs. Each meets only the pairs after it."""
    filling: NDArray[np.float64]

    @classmethod
    def of(cls, binned: Binned, search: Search) -> Work:
        units = len(binned.ids)
        window = search.window_steps
        steps = np.sort(binned.steps)
        rows = np.empty(units)
        for unit in range(units):
            own = binned.steps[binned.of(unit)]
            following = steps.searchsorted(own + window) - steps.searchsorted(own)
            rows[unit] = search.clump * following.sum()
        pairs = np.minimum(units * window, rows / search.min_repeats)
        lines = _lines(units, search)
        filling = _FILLING_PER_LINE * lines * np.diff(binned.offsets)
        return cls((rows + 16 * pairs) * lines / 2 + 5 * rows + _WORK_PER_PAIR * pairs, filling)

    def unscreened(self) -> NDArray[np.float64]:
        return self.following + self.filling

    def screened(self, share: float) -> NDArray[np.float64]:
        """A pair that passes meets all others."""
        return 2 * share * self.following + self.filling


def least_seconds(spikes: int, units: int, search: Search) -> float:
    """What filling the tiles alone takes, for this many binned spikes."""
    return _FILLING_PER_LINE * _lines(units, search) * spikes / WORK_PER_SECOND


def check_work(work: float, binned: Binned, search: Search) -> None:
    if (seconds := work * search.passes / WORK_PER_SECOND) > search.core_seconds:
        raise TooMuchWorkError(
            f"Searching {len(binned.steps):,} spikes of {len(binned.ids):,} units would take about "
            f"{seconds:,.0f} core seconds, over the budget of {search.core_seconds:,.0f} "
            f"(--core-seconds). {NARROW}"
        )


def check_spikes(count: int, search: Search) -> None:
    """Before they are binned."""
    _check_memory(_BYTES_PER_SPIKE * count, search)


def share_memory(binned: Binned, search: Search, threads: int) -> tuple[int, float]:
    """The threads that fit the budget, and the bytes that are left for what they find."""
    units = len(binned.ids)
    window = search.window_steps
    data = units * (binned.duration + 2 * window + 2048) / 8 + _BYTES_PER_SPIKE * len(binned.steps)
    onsets = int(np.diff(binned.offsets).max(initial=0))
    tile = 64 * math.ceil(5 * _lines_per_unit(search)) * onsets
    batch = _BYTES_PER_BATCH + _BYTES_PER_ONSET * onsets + tile + 1000 * window
    thread = (search.max_spikes - 2) * batch + tile + units * window / 8
    # Each thread searches surrogates of its own.
    thread += data * (search.passes > 1)
    _check_memory(data + thread, search)
    half = (1e6 * search.memory_mb - data - thread) / 2
    return min(threads, 1 + int(half / thread)), half


def _check_memory(needed: float, search: Search) -> None:
    if needed > 1e6 * search.memory_mb:
        raise InputError(
            f"This search needs {format_bytes(needed)} or more, which is over its budget. Raise "
            "--memory-mb, or choose fewer units, a shorter stretch or a longer --step."
        )


def _lines(units: int, search: Search) -> int:
    return math.ceil(units * _lines_per_unit(search))


def _lines_per_unit(search: Search) -> float:
    """A line has 16 words of 32 delays. The test looks at some delays beyond the window."""
    return math.ceil((search.window_steps + 8 * search.clump) / 32) / 14
