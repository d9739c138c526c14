"""Finds the spikes that a sorter gave to two units at once.

A cell that is counted twice turns each of its bursts, and each pair that it is part of, into a
pattern of three spikes.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stdpnet.patterns.events import Events
from stdpnet.spikes.trains import SpikeTrains

_CLOSE_MS = 0.75
"""Coincidences are set against those up to twice as far apart."""
_CONTRAST = 5
_LEAST_COINCIDENCES = 15
_LARGE_SHARE = 0.3
_FIXED_LAG_MS = 0.1
_LEAST_ALONE = 0.2
_MOST_PARTNERS = 4
"""A unit that coincides with more is part of an assembly."""
_MOST_LISTED = 5

type Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class _Pair:
    """`copies` are the spikes of the quieter unit, and `originals` those that they lie on."""

    originals: Indices
    copies: Indices


@dataclass(frozen=True, eq=False)
class DoubleCounts:
    spikes: SpikeTrains
    pairs: list[_Pair]
    """The largest first."""

    def __len__(self) -> int:
        return len(self._copies())

    def removed(self) -> SpikeTrains:
        times, units = (
            np.delete(each, self._copies()) for each in (self.spikes.times, self.spikes.units)
        )
        return replace(self.spikes, times=times, units=units)

    def note(self) -> str:
        return (
            f"Left out {len(self):,} spikes that look like one cell counted twice, as they lie "
            f"within {_CLOSE_MS} ms of another unit's: {self._listed()}. To keep them, pass "
            "--keep-double-counts."
        )

    def warning(self) -> str:
        """For times on a grid, where cells that fire together look just the same."""
        return (
            f"{len(self):,} spikes coincide with another unit's: {self._listed()}. The times "
            "are too coarse to tell synchrony from one cell counted twice, so they were kept. If a "
            "pair is one cell, leave one of them out with --units."
        )

    def _copies(self) -> Indices:
        return np.unique(np.concatenate([np.empty(0, np.intp), *(p.copies for p in self.pairs)]))

    def _listed(self) -> str:
        units = self.spikes.units
        listed = [
            f"{len(pair.copies):,} of unit {units[pair.copies[0]]} "
            f"(with unit {units[pair.originals[0]]})"
            for pair in self.pairs[:_MOST_LISTED]
        ]
        if len(self.pairs) > _MOST_LISTED:
            listed.append(f"and others, in {len(self.pairs):,} pairs in all")
        return ", ".join(listed)


def find_double_counts(spikes: SpikeTrains) -> DoubleCounts:
    events = Events.of(spikes)
    counts = np.bincount(events.units, minlength=len(events.ids))
    pairs = []
    for own in np.split(events.by_unit, counts.cumsum()[:-1]):
        if len(own) >= _LEAST_COINCIDENCES:
            pairs += _suspects(spikes.times, events.units, counts, own)

    # Spikes that three or more units share are synchrony, which is for the search to find.
    partners = np.zeros(len(spikes), np.int32)
    for pair in pairs:
        partners[pair.originals] += 1
        partners[pair.copies] += 1
    pairs = [
        pair
        for pair in pairs
        if np.mean(partners[pair.originals] + partners[pair.copies] == 2) >= _LEAST_ALONE
    ]
    return DoubleCounts(spikes, sorted(pairs, key=lambda pair: -len(pair.copies)))


def note_on_coincidences(spans_ms: list[float]) -> list[str]:
    """What to say of the patterns, given their lengths, that may be one event counted thrice."""
    numbers = [str(place + 1) for place, span in enumerate(spans_ms) if span <= _CLOSE_MS]
    if not numbers:
        return []
    listed = ", ".join(numbers[:_MOST_LISTED]) + ", …" * (len(numbers) > _MOST_LISTED)
    return [
        f"All spikes of pattern {listed} lie within {_CLOSE_MS} ms. That may be synchrony, or one "
        "event that a sorter gave to several units."
    ]


def _suspects(
    times: NDArray[np.float64], units: Indices, counts: Indices, own: Indices
) -> list[_Pair]:
    """The busier units that the spikes `own`, of one unit, may be copies of."""
    unit = units[own[0]]
    firsts = times.searchsorted(times[own] - 2 * _CLOSE_MS)
    sizes = times.searchsorted(times[own] + 2 * _CLOSE_MS, "right") - firsts
    ours = np.repeat(own, sizes)
    theirs = np.arange(sizes.sum()) + np.repeat(firsts - sizes.cumsum() + sizes, sizes)
    lags = times[ours] - times[theirs]
    others = units[theirs]
    is_close = np.abs(lags) <= _CLOSE_MS
    close = np.bincount(others[is_close], minlength=len(counts))
    further = np.bincount(others[~is_close], minlength=len(counts))

    # In short recordings the further lags are too few to go by.
    by_chance = np.maximum(further, counts * len(own) * 2 * _CLOSE_MS / max(np.ptp(times), 1))
    sharp = close >= _LEAST_COINCIDENCES + _CONTRAST * by_chance
    sharp[unit] = False
    if sharp.sum() > _MOST_PARTNERS:
        return []
    pairs = []
    for other in np.flatnonzero(sharp):
        if (counts[other], -other) <= (counts[unit], -unit):
            continue
        chosen = is_close & (others == other)
        spread = np.median(np.abs(lags[chosen] - np.median(lags[chosen])))
        # Equal times in a few of the spikes are how simulations write synchrony.
        has_fixed_lag = spread <= _FIXED_LAG_MS and np.mean(lags[chosen] == 0) < 0.8
        if has_fixed_lag or close[other] >= _LARGE_SHARE * len(own):
            pairs.append(_Pair(theirs[chosen], ours[chosen]))
    return pairs
