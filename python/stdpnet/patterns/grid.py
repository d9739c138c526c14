"""Finds the frames that times lie on, as those of a camera or of a coarse clock do.

On a finer step than theirs, independent units seem to fire with precise delays. The period is
found from intervals, not from the times themselves, so an offset, a slow drift of the clock or a
new start in each trial does not hide it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stdpnet.patterns.events import Events

type Times = NDArray[np.float64]

_SHORTEST_PERIOD_MS = 0.4
_LONGEST_SCAN_MS = 300
"""Units that keep their own phases of a longer period are locked to a stimulus, not scanned."""
_BIN_MS = 0.1
_LONGEST_BINNED_MS = 26_000
_LEAST_COHERENCE = 0.35
_MOST_CANDIDATES = 8
_MOST_INTERVALS = 200_000
_STRAY_SHARE = 0.02
_LEAST_MULTIPLES = 4
_LOG_CHANCE = math.log(1e-9)
# How far an interval may miss a whole number of frames, in frames, beyond what rounding explains.
_SHARED_SLACK = 0.25
_OWN_SLACK = 0.1


@dataclass(frozen=True, eq=False)
class Grid:
    period: float
    """In ms."""
    frames: NDArray[np.int64]
    """Of each spike, counted from about its stretch's time 0."""
    staggered: bool = False
    """Whether units have their own phases within a frame, as under a scanning microscope."""


class GridFinder:
    def __init__(self, events: Events) -> None:
        self._events = events
        order = events.by_unit
        train = events.units[order] * len(events.starts) + events.stretch[order]
        self._own = _intervals(events.times[order], train)
        self._all = np.append(self._own, _intervals(events.times, events.stretch))
        self._resolution = _resolution(events.times)

    def find(self) -> Grid | None:
        """The coarsest grid that the times lie on beyond doubt."""
        shared = self._period(self._all, _SHARED_SLACK)
        own = self._period(self._own, _OWN_SLACK)
        is_coarser = own and 1.5 * (shared or 0) < own <= _LONGEST_SCAN_MS
        if own and is_coarser and (grid := self._staggered(own)):
            return grid
        return self._shared(shared) if shared else None

    def confirm(self, period: float) -> Grid | None:
        """The grid of about this period, if the times agree with it."""
        if not len(self._all):
            return None
        fitted = _refined(self._all, period)
        if (
            abs(fitted / period - 1) > 0.005
            or self._fitting(self._all, fitted, _SHARED_SLACK) is None
        ):
            return None
        return self._shared(fitted)

    def _period(self, intervals: Times, slack: float) -> float | None:
        for rough in _spectral_peaks(intervals):
            period = _refined(intervals, rough)
            fitting = self._fitting(intervals, period, slack)
            if fitting is not None and self._is_beyond_chance(fitting, period):
                return period
        return None

    def _fitting(self, intervals: Times, period: float, slack: float) -> Times | None:
        """The intervals that are whole frames, if nearly all are."""
        rounding = self._resolution if period >= 2.2 * self._resolution else 0
        residuals = _residuals(intervals, period)
        fits = np.abs(residuals) < max(slack * period, 1.01 * rounding)
        fits &= intervals > period / 2
        # Where rounding could explain any residual, small ones must still be the rule.
        is_coherent = np.cos(2 * np.pi * residuals / period).mean() > _LEAST_COHERENCE
        return intervals[fits] if is_coherent and fits.mean() >= 1 - _STRAY_SHARE else None

    def _is_beyond_chance(self, intervals: Times, period: float) -> bool:
        """A regular rhythm fits many periods, but with few different intervals."""
        distinct = np.unique(intervals.round(3))
        spread = 2 * np.abs(_residuals(distinct, period)).max()
        chance = max(spread, min(self._resolution, 1, period / 2)) / period
        multiples = len(np.unique(np.rint(distinct / period)))
        return multiples >= _LEAST_MULTIPLES and len(distinct) * math.log(chance) <= _LOG_CHANCE

    def _shared(self, period: float) -> Grid:
        return Grid(_tidy(period), _number(self._events.times, self._events.stretch, period))

    def _staggered(self, period: float) -> Grid | None:
        events = self._events
        angles = 2 * np.pi * events.times / period
        phases = np.arctan2(*(np.bincount(events.units, f(angles)) for f in (np.sin, np.cos)))
        phases = phases / (2 * np.pi) % 1
        # A frame begins after the longest pause between units' phases.
        ordered = np.sort(phases)
        first = ordered[np.diff(ordered, prepend=ordered[-1] - 1).argmax()]
        aligned = events.times - period * ((phases - first) % 1)[events.units]
        order = np.lexsort((aligned, events.stretch))
        gaps = _intervals(aligned[order], events.stretch[order])
        if (np.abs(_residuals(gaps, period)) > _SHARED_SLACK * period).sum() > _STRAY_SHARE * len(
            gaps
        ):
            return None
        frames = np.empty(len(order), np.int64)
        frames[order] = _number(aligned[order], events.stretch[order], period)
        return Grid(_tidy(period), frames, staggered=True)


def _intervals(times: Times, groups: NDArray[np.intp]) -> Times:
    """Between neighbours of one group that differ by more than a float32's last digit."""
    gaps = np.diff(times[: _MOST_INTERVALS * 50])
    same_group = np.diff(groups[: _MOST_INTERVALS * 50]) == 0
    return np.asarray(gaps[same_group & (gaps > 1e-3)][:_MOST_INTERVALS])


def _resolution(times: Times) -> float:
    """The last decimal place that the times use, in ms."""
    some = times[:: len(times) // 1000 + 1]
    error = 1e-7 * np.abs(some) + 1e-6
    for place in (10, 1, 0.1, 0.01):
        if (np.abs(_residuals(some, place)) <= np.minimum(error, place / 4)).all():
            return place
    return 0.001


def _residuals(intervals: Times, period: float) -> Times:
    return np.asarray(intervals - period * np.rint(intervals / period))


def _spectral_peaks(intervals: Times) -> Iterator[float]:
    """The periods that many intervals are multiples of, longest first."""
    if len(intervals) < _LEAST_MULTIPLES:
        return
    short = intervals[intervals <= min(np.quantile(intervals, 0.9), _LONGEST_BINNED_MS)]
    if not len(short):
        return
    histogram = np.bincount(np.rint(short / _BIN_MS).astype(np.int64))
    length = 1 << (4 * len(histogram) + 1000).bit_length()
    highest = int(length * _BIN_MS / _SHORTEST_PERIOD_MS)
    coherence = np.fft.rfft(histogram, length).real[: highest + 2] / len(short)
    rises = np.flatnonzero(np.diff((coherence > _LEAST_COHERENCE).astype(np.int8)) > 0)
    for rise in rises[:_MOST_CANDIDATES] + 1:
        above = np.append(coherence[rise:] > _LEAST_COHERENCE, False)
        yield float(length * _BIN_MS / (rise + coherence[rise : rise + above.argmin()].argmax()))


def _refined(intervals: Times, period: float) -> float:
    """Short intervals fix the period well enough to count the frames in longer ones."""
    limit = 2 * max(period, intervals.min())
    while True:
        close = intervals[intervals <= limit]
        close = close[np.abs(_residuals(close, period)) < 0.45 * period]
        if (frames := np.rint(close / period).sum()) >= 30:
            period = float(close.sum() / frames)
        if limit > intervals.max():
            return period
        limit *= 3


def _number(times: Times, stretch: NDArray[np.intp], period: float) -> NDArray[np.int64]:
    """Counts the frames from each time to the next, so that errors do not add up."""
    counted = np.rint(np.diff(times, prepend=times[0]) / period).astype(np.int64).cumsum()
    first = stretch.searchsorted(stretch)
    return np.asarray(counted - counted[first] + np.floor(times[first] / period + 0.25), np.int64)


def _tidy(period: float) -> float:
    """The round period or frame rate that it stands for, if there is one."""
    rate = 1000 / period
    for simple in (round(period, 1), 1000 / max(round(rate), 1), 1000 / max(round(rate, 2), 0.01)):
        if abs(simple / period - 1) < 2e-5:
            return simple
    return period
