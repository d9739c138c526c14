"""Avalanches: runs of bins in which the population fires, between bins in which it is quiet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.activity.bins import MOST_BINS, BinnedTally, Binning, Bins
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import Piece, SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.columns import Columns

_LEAST_EMPTY_SHARE = 0.1
_FINEST_MS = 0.001
_SUSPECT_MS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Avalanches(Columns):
    """A row for each size and duration that occurred, in order of size."""

    size: NDArray[np.int64]
    """The spikes in excess of the threshold, which with a threshold of 0 are all."""
    duration: NDArray[np.float64]
    """In ms."""
    count: NDArray[np.int64]
    width: float
    """Of a bin, in ms."""
    threshold: int
    """A bin is quiet if it holds no more spikes than this."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        facts = f"{self.total:,} in bins of {self.width:.4g} ms, threshold {self.threshold:,}"
        return "\n".join([f"Avalanches({facts})", *self.notes])

    @property
    def total(self) -> int:
        return int(self.count.sum())

    @property
    def sizes(self) -> NDArray[np.int64]:
        """One for each avalanche, as are `durations`."""
        return self.size.repeat(self.count)

    @property
    def durations(self) -> NDArray[np.float64]:
        return self.duration.repeat(self.count)

    @property
    def mean_size(self) -> float:
        return float(quotient((self.size * self.count).sum(), self.total))

    @property
    def mean_duration(self) -> float:
        return float(quotient((self.duration * self.count).sum(), self.total))


def find_avalanches(
    spikes: Any, bin: str | None = None, threshold: int | None = None
) -> Avalanches:
    """By default, a bin is as long as the mean interval between spikes, and quiet if it is empty.

    Where so few bins are empty that avalanches would hardly end, the threshold is the median count.
    """
    stream = SpikeStream.of(spikes)
    settings = Measuring.given(avalanche_bin=bin, avalanche_threshold=threshold)
    stream.feed(survey := AvalancheSurvey(stream, settings))
    stream.feed(tally := survey.tally())
    return tally.result()


class AvalancheSurvey(BinnedTally):
    """The first pass, which settles the bin and the threshold.

    Bins of the mean interval hold one spike each on average, and need no threshold. So it is
    enough to count the spikes in the bins that were asked for, or else in single frames.
    """

    def __init__(self, stream: SpikeStream, settings: Measuring) -> None:
        if settings.avalanche_bin is not None:
            super().__init__(Binning.for_setting(stream, settings, "avalanche_bin"))
        elif stream.frame:
            super().__init__(Binning.of_about(stream, stream.frame))
        else:
            super().__init__(Binning.plain(np.empty((0, 2)), 1))
        self._stream = stream
        self._settings = settings
        self._spikes = 0
        self._bins_by_count: Counter[int] = Counter()

    def add(self, piece: Piece) -> None:
        self._spikes += len(piece.times)
        super().add(piece)

    def add_bins(self, bins: Bins) -> None:
        counts, occurrences = np.unique(bins.counts, return_counts=True)
        self._bins_by_count.update(dict(zip(counts.tolist(), occurrences.tolist(), strict=True)))

    def tally(self) -> AvalancheTally:
        binning = self.binning
        if self._settings.avalanche_bin is None:
            mean_interval = self._stream.duration / min(max(self._spikes, 1), MOST_BINS // 2)
            binning = Binning.of_about(self._stream, max(mean_interval, _FINEST_MS))
        if (given := self._settings.avalanche_threshold) is not None:
            return AvalancheTally(binning, given, is_median=False)
        threshold = self._threshold() if binning.width == self.binning.width else 0
        return AvalancheTally(binning, threshold, is_median=threshold > 0)

    def _threshold(self) -> int:
        bins = self._bins_by_count
        if bins[0] >= _LEAST_EMPTY_SHARE * bins.total():
            return 0
        counts, occurrences = np.transpose(sorted(bins.items()))
        return int(counts[occurrences.cumsum().searchsorted(bins.total() / 2)])


class AvalancheTally(BinnedTally):
    """One that touches either end of its stretch is not whole, and is left out."""

    def __init__(self, binning: Binning, threshold: int, is_median: bool) -> None:
        super().__init__(binning)
        self._is_median = is_median
        self._threshold = threshold
        self._found: Counter[tuple[int, int]] = Counter()
        self._excess_so_far = 0
        self._bins_so_far = 0
        self._latest_quiet = np.array([[-1], [-1], [0]])

    def add_bins(self, bins: Bins) -> None:
        excess = np.maximum(bins.counts - self._threshold, 0)
        running = self._excess_so_far + excess.cumsum()
        quiet = np.flatnonzero(excess == 0)
        numbers = self._bins_so_far + quiet
        # For each quiet bin: the first bin of its stretch, its own number, and the excess so far.
        marks = np.append(
            self._latest_quiet, [numbers - bins.positions[quiet], numbers, running[quiet]], axis=1
        )
        stretch_change, distance, size = np.diff(marks)
        is_whole = (stretch_change == 0) & (size > 0)
        self._count(size[is_whole], distance[is_whole] - 1)
        self._latest_quiet = marks[:, -1:]
        self._excess_so_far = int(running[-1])
        self._bins_so_far += len(excess)

    def _count(self, sizes: NDArray[np.int64], lengths: NDArray[np.int64]) -> None:
        # Complex numbers sort as pairs do, and many times faster than rows.
        kinds, counts = np.unique(sizes + 1j * lengths, return_counts=True)
        for kind, count in zip(kinds.tolist(), counts.tolist(), strict=True):
            self._found[int(kind.real), int(kind.imag)] += count

    def result(self) -> Avalanches:
        rows = [(*kind, count) for kind, count in sorted(self._found.items())]
        sizes, lengths, counts = np.array(rows, np.int64).reshape(-1, 3).T
        width = float(self.binning.width)
        notes = tuple(self._notes(int(lengths.max(initial=0))))
        durations = lengths.astype(np.float64) * width
        return Avalanches(sizes, durations, counts, width, self._threshold, notes)

    def _notes(self, longest: int) -> Iterator[str]:
        if self._is_median:
            yield (
                "Hardly a bin is empty, so avalanches are runs above the median count of "
                f"{self._threshold:,} spikes."
            )
        if self._threshold and longest * self.binning.width > _SUSPECT_MS:
            yield (
                f"The longest avalanche lasts {longest * self.binning.width / 1000:.3g} s, so it "
                "may be a drift of the rate."
            )
