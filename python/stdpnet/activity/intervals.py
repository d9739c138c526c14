"""The intervals between each unit's spikes, and how irregular they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.bins import Binning
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import OfSome, Piece, SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.spikes.stretches import ROUNDING_MS

_HISTOGRAM_BINS = 60_000


@dataclass(frozen=True, eq=False, repr=False)
class IntervalHistogram(Columns):
    """The intervals of all units together."""

    starts: NDArray[np.float64]
    """Of each bin, in ms."""
    counts: NDArray[np.int64]
    width: float
    longer: int
    """How many lie beyond the last bin."""


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Columns):
    """By unit. The three measures of irregularity need two intervals, and are otherwise NaN."""

    unit: NDArray[Any]
    spikes: NDArray[np.int64]
    rate: NDArray[np.float64]
    """In spikes/s."""
    intervals: NDArray[np.int64]
    mean_interval: NDArray[np.float64]
    """In ms."""
    cv: NDArray[np.float64]
    cv2: NDArray[np.float64]
    lv: NDArray[np.float64]
    histogram: IntervalHistogram


def interval_statistics(spikes: Any, step: str | None = None) -> Intervals:
    """Each unit's rate, mean interval, CV, CV2 and LV, and a histogram in bins of `step`."""
    stream = SpikeStream.of(spikes)
    stream.feed(tally := IntervalTally(stream, Measuring.given(step=step)))
    return tally.result()


def unit_intervals(spikes: Any, unit: Any) -> NDArray[np.float64]:
    """The intervals of one unit in ms, in order, without those that would span a gap."""
    stream = SpikeStream.of(spikes)
    if len(chosen := stream.numbers_of(unit)) != 1:
        raise InputError(f"Name one unit, not {len(chosen)}.")
    stream.feed(OfSome(stream, chosen, kept := _KeptTimes()))
    times = np.concatenate(kept)
    stretches = stream.covered.windows[:, 0].searchsorted(times, "right")
    return np.asarray(np.diff(times)[np.diff(stretches) == 0])


class _KeptTimes(list[NDArray[np.float64]]):
    def add(self, piece: Piece) -> None:
        self.append(piece.times)


class IntervalTally:
    def __init__(self, stream: SpikeStream, settings: Measuring) -> None:
        self._stream = stream
        self._width = Binning.for_setting(stream, settings, "step").width
        # An interval of whole frames may be a little short, as the times were rounded.
        is_framed = stream.frame and "step" not in settings.model_fields_set
        self._sums = _core.IntervalTally(
            units=len(stream.ids),
            stretch_starts=stream.covered.windows[:, 0],
            width=self._width,
            lead=(stream.frame / 2 if is_framed else ROUNDING_MS) / self._width,
            bins=_HISTOGRAM_BINS + 1,
        )

    def add(self, piece: Piece) -> None:
        self._sums.add(piece.times, piece.units)

    def result(self) -> Intervals:
        sums = self._sums
        shift = quotient(sums.deviations, sums.intervals)
        variance = np.maximum(quotient(sums.squared_deviations, sums.intervals) - shift**2, 0)
        mean = sums.first + shift
        duration = self._stream.duration
        counts = np.trim_zeros(sums.histogram[:-1], "b")
        starts = np.arange(len(counts), dtype=np.float64) * self._width
        return Intervals(
            unit=self._stream.ids,
            spikes=sums.spikes.astype(np.int64),
            # The window of a lone spike is only a rounding error long.
            rate=quotient(sums.spikes * 1000, duration if duration > 1e-3 else 0),
            intervals=sums.intervals.astype(np.int64),
            mean_interval=mean,
            cv=np.where(sums.intervals >= 2, quotient(np.sqrt(variance), mean), np.nan),
            cv2=2 * quotient(sums.contrasts, sums.pairs),
            lv=3 * quotient(sums.squared_contrasts, sums.pairs),
            histogram=IntervalHistogram(starts, counts, self._width, int(sums.histogram[-1])),
        )
