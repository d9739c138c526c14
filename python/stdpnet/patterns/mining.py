"""Drives the core's search, within limits on time and memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.machine import format_bytes, instruction_set
from stdpnet.patterns.binned import Binned
from stdpnet.patterns.settings import Search

WORK_PER_SECOND = 3e9
"""What one core does, roughly."""
GATE = 1e-6
_LEEWAY = 0.05
_EPISODE_MS = 200
_BYTES_PER_PATTERN = 2000
_WORK_PER_PATTERN = 1e5  # To group it.
_NARROW = (
    "Choose fewer units (--units), a shorter stretch (--start, --stop) or window (--window), "
    "a longer --step, or more --min-repeats."
)

Progress = Callable[[float], None]


class TooMuchWorkError(InputError):
    """A narrower search might do."""


@dataclass(frozen=True, eq=False, repr=False)
class Candidates(Columns):
    """Units and delays in steps are padded with -1."""

    units: NDArray[np.int32]
    delays: NDArray[np.int32]
    count: NDArray[np.float64]
    expected: NDArray[np.float64]
    log_p: NDArray[np.float64]
    score: NDArray[np.float64]
    """ln of the Bonferroni-adjusted p, not capped at 1."""


def estimate_work(binned: Binned, search: Search) -> float:
    """For triplets, which take nearly all the time unless patterns abound."""
    units, window, spikes = len(binned.ids), search.window_steps, len(binned.steps)
    if not spikes:
        return 0
    ordered = np.sort(binned.steps)
    matches = float((ordered.searchsorted(ordered + window) - np.arange(spikes)).sum())
    matches *= 2 * search.jitter_steps + 1
    pairs = min(units**2 * window, matches / search.min_repeats)
    groups = math.ceil(units / 32)
    return groups * (pairs * _core.scan_work(matches / pairs, window / 2) + spikes * window)


class Miner:
    def __init__(self, binned: Binned, search: Search, level: float, threads: int) -> None:
        """Lists the patterns whose Bonferroni-adjusted p is at most `level`, which may exceed 1."""
        self._binned, self._search, units = binned, search, len(binned.ids)
        self._work, self._most_work = (
            estimate_work(binned, search),
            search.core_seconds * WORK_PER_SECOND / search.passes,
        )
        if self._work > self._most_work:
            raise TooMuchWorkError(
                f"Searching {len(binned.steps):,} spikes of {units:,} units would take about "
                f"{self._work * search.passes / WORK_PER_SECOND:,.0f} core seconds, over the "
                f"budget of {search.core_seconds:,.0f} (--core-seconds). {_NARROW}"
            )
        memory = (4 * math.ceil(units / 32) + units / 8) * binned.duration + 60 * len(binned.steps)
        memory += threads * (2000 * search.window_steps + 1e6)
        if memory > 1e6 * search.memory_mb:
            raise InputError(
                f"This search needs {format_bytes(memory)}, over its budget. Raise --memory-mb, or "
                "choose fewer units, a shorter stretch or a longer --step."
            )
        self._most_patterns = int((1e6 * search.memory_mb - memory) / _BYTES_PER_PATTERN)

        self._factors = np.array([search.log_hypotheses(max(size, 1), units) for size in range(6)])
        levels = np.minimum(math.log(level) - self._factors, math.log(0.05))
        settings = _core.MinerSettings(
            window=search.window_steps,
            jitter=search.jitter_steps,
            min_spikes=search.min_spikes,
            max_spikes=search.max_spikes,
            min_repeats=search.min_repeats,
            episode_gap=round(_EPISODE_MS / search.step),
            test=search.test != "none",
            log_level=levels.tolist(),
            log_gate=max(math.log(GATE), levels[3]),
        )
        self.core = _core.Miner(
            binned.offsets, binned.steps, binned.duration, settings, threads, instruction_set()
        )

    def mine(self, progress: Progress | None = None) -> Candidates:
        units, window = len(self._binned.ids), self._search.window_steps
        # Parts of about a second keep Ctrl-C and the progress display alive.
        width = math.ceil(window / max(1, self._work / max(units, 1) / WORK_PER_SECOND))
        parts = [(unit, first) for unit in range(units) for first in range(0, window, width)]
        found = [(np.empty((0, 5), np.int32), np.empty((0, 5), np.int32), np.empty((0, 3)))]
        room, work = self._most_patterns, 0.0
        for done, (unit, first) in enumerate(parts, start=1):
            # The first parts may take several times their share before the whole is given up.
            allowed = self._most_work * min(1, done / len(parts) + _LEEWAY) - work
            members, delays, figures, spent, complete = self.core.mine(
                unit, first, min(first + width, window), room, allowed
            )
            found.append((members, delays, figures))
            cost = spent + _WORK_PER_PATTERN * len(members)
            room, work = room - len(members), work + cost
            if room < 0 or cost > allowed or not complete:
                raise TooMuchWorkError(
                    f"Too many patterns to follow up: {self._most_patterns - room:,} after "
                    f"{done / len(parts):.0%} of the search. {_NARROW} Or lower --max-spikes."
                )
            if progress:
                progress(done / len(parts))
        members, delays, figures = map(np.concatenate, zip(*found, strict=True))
        score = figures[:, 2] + self._factors[(members >= 0).sum(axis=1)]
        return Candidates(members, delays, figures[:, 0], figures[:, 1], figures[:, 2], score)
