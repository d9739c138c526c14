"""Cuts each stretch into bins from its start. What is left at its end lies in no bin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import Piece, SpikeStream
from stdpnet.errors import InputError
from stdpnet.times import containing_steps, format_ms

MOST_BINS = 2_000_000_000
_AT_ONCE = 1 << 16
_MANY_FRAMES = 50
_TOLERANCE = 1e-8
"""In bins, and as in Elephant: a time so little short of an edge lies on it."""

type Times = NDArray[np.float64]
type Whole = NDArray[np.int64]


class Bins(NamedTuple):
    """Successive whole bins. The spikes of one are `units[begin:end]`."""

    begins: Whole
    ends: Whole
    units: NDArray[np.uint32]
    positions: Whole
    """How many bins of its stretch come before each."""

    @property
    def counts(self) -> Whole:
        return self.ends - self.begins


@dataclass(frozen=True, eq=False)
class Binning:
    """Bins are numbered through all stretches. The arrays are by stretch, and times in ms."""

    width: float
    starts: Times
    stops: Times
    anchors: Times
    """Where the first bin begins: the start, or up to half a frame from it."""
    lengths: Whole
    """In bins."""

    @classmethod
    def plain(cls, windows: Times, width: float) -> Binning:
        starts, stops = windows.T
        return cls(width, starts, stops, starts, _whole_bins(stops - starts, width))

    @classmethod
    def for_setting(cls, stream: SpikeStream, settings: Measuring, name: str) -> Binning:
        width = getattr(settings, name)
        if name in settings.model_fields_set:
            return cls.plain(stream.covered.windows, width)
        return cls.of_about(stream, width)

    @classmethod
    def of_about(cls, stream: SpikeStream, width: float) -> Binning:
        frame, width = stream.frame, in_whole_frames(stream, width)
        if not has_odd_frames(stream):
            return cls.plain(stream.covered.windows, width)
        # Edges lie half way between frames, where the rounding of a time does not matter.
        starts, stops = stream.covered.windows.T
        times = stream.covered.times
        a_frame = times[np.minimum(times.searchsorted(starts), len(times) - 1)]
        anchors = a_frame - frame * (containing_steps(a_frame - starts, frame) + 0.5)
        return cls(width, starts, stops, anchors, _whole_bins(stops + frame * 0.6 - anchors, width))

    @cached_property
    def firsts(self) -> Whole:
        """The number of each stretch's first bin, and then the number of bins."""
        return np.append(0, self.lengths.cumsum())

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def locate(self, bins: Whole) -> tuple[Whole, Whole]:
        """The stretch of each, and its position in it."""
        stretches = self.firsts.searchsorted(bins, "right") - 1
        return stretches, bins - self.firsts[stretches]

    def onsets(self, bins: Whole) -> Times:
        stretches, positions = self.locate(bins)
        return np.maximum(self.anchors[stretches] + positions * self.width, self.starts[stretches])

    def edges(self, stretches: Whole, positions: Whole) -> Times:
        """The least time that counts in each bin, or that is past the last."""
        exact = self.anchors[stretches] + positions * self.width
        lenient = exact - (_TOLERANCE * self.width + 1e-15 * np.abs(exact))
        return np.asarray(lenient.clip(self.starts[stretches], self.stops[stretches]))

    def ended_by(self, time: float) -> int:
        stretch = int(self.stops.searchsorted(time, "right"))
        if stretch == len(self.stops):
            return len(self)
        length = self.lengths[stretch]
        surely = int(np.clip((time - self.anchors[stretch]) // self.width, 0, length))
        next_end = self.edges(np.array([stretch]), np.array([surely + 1]))[0]
        return int(self.firsts[stretch]) + surely + bool(surely < length and next_end <= time)


class BinnedTally:
    """Sees every bin once, whole and in order, however the pieces fall."""

    def __init__(self, binning: Binning, at_once: int = _AT_ONCE) -> None:
        self.binning = binning
        self._at_once = at_once
        self._next = 0
        self._held: list[NDArray[np.uint32]] = []

    def add_bins(self, bins: Bins) -> None:
        raise NotImplementedError

    def add(self, piece: Piece) -> None:
        for bins in self._ended_in(piece):
            self.add_bins(bins)
        if self._next < len(self.binning):
            edge = self.binning.edges(*self.binning.locate(np.array([self._next])))[0]
            if len(begun := piece.units[piece.times.searchsorted(edge) :]):
                self._held.append(begun.copy())

    def _ended_in(self, piece: Piece) -> Iterator[Bins]:
        binning = self.binning
        ended = binning.ended_by(piece.stop)
        while self._next < ended:
            last = min(ended, self._next + (1 if self._held else self._at_once))
            stretches, positions = binning.locate(np.arange(self._next, last))
            ends = _core.count_before(piece.times, binning.edges(stretches, positions + 1))
            # Within a stretch, a bin begins where the one before it ends.
            begins = np.append(0, ends[:-1])
            opens = np.append(0, np.flatnonzero(positions == 0))
            begins[opens] = piece.times.searchsorted(
                binning.edges(stretches[opens], positions[opens])
            )
            units = piece.units
            if self._held:
                units = np.concatenate([*self._held, units[begins[0] : ends[0]]])
                begins, ends = np.array([[0], [len(units)]])
            self._next, self._held = last, []
            yield Bins(begins, ends, units, positions)


def in_whole_frames(stream: SpikeStream, width: float) -> float:
    """Unchanged if there are no frames, or so many in a bin that one more does not matter."""
    if width >= _MANY_FRAMES * stream.frame:
        return width
    return round(max(1, round(width / stream.frame)) * stream.frame, 12)


def has_odd_frames(stream: SpikeStream) -> bool:
    """Whether the times lie on frames that do not fit evenly into 1 ms."""
    return bool(stream.frame) and not round(1 / stream.frame, 9).is_integer()


def _whole_bins(spans: Times, width: float) -> Whole:
    if spans.sum() / width > MOST_BINS:
        raise InputError(
            f"The spikes span {format_ms(spans.sum())}, over {MOST_BINS:,} bins of {width:g} ms. "
            "Check the time unit, or choose a shorter window or wider bins."
        )
    return containing_steps(spans, width)
