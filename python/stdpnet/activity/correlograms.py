"""How often one spike follows another, by the lag between their bins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.bins import BinnedTally, Binning, Bins, Whole
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import OfSome, SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.times import containing_steps

if TYPE_CHECKING:
    import pandas as pd

MOST_LAGS = 20_000
_MOST_PLACES = 1 << 23


@dataclass(frozen=True, eq=False, repr=False)
class Correlogram(Columns):
    lags: NDArray[np.float64]
    """In ms. At a positive lag, the second unit fires after the first."""
    counts: NDArray[np.int64]
    """The pairs of spikes."""
    expected: NDArray[np.float64]
    """What independent Poisson trains of the same rates would give."""

    @property
    def ratio(self) -> NDArray[np.float64]:
        return quotient(self.counts, self.expected)

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().assign(ratio=self.ratio)


def correlogram(
    spikes: Any, first: Any, second: Any = None, step: str | None = None, lag: str | None = None
) -> Correlogram:
    """Of two units, or of two lists of units, each pooled. Without a second, of the first with
    itself, where each spike is also paired with itself at lag 0.
    """
    stream = SpikeStream.of(spikes)
    groups = [stream.numbers_of(units) for units in (first, first if second is None else second)]
    chosen = np.union1d(*groups)
    memberships = [np.isin(chosen, group).astype(np.float64) for group in groups]
    tally = _TwoGroups(stream, Measuring.given(step=step, lag=lag), memberships)
    stream.feed(OfSome(stream, chosen, tally))
    return tally.result()


class _LagTally(BinnedTally):
    """Lays the stretches end to end, with more empty bins between them than the longest lag."""

    def __init__(self, stream: SpikeStream, settings: Measuring) -> None:
        binning = Binning.for_setting(stream, settings, "step")
        self.longest = max(1, int(containing_steps(np.array(settings.lag), binning.width)))
        if self.longest > MOST_LAGS:
            raise InputError(f"The lag may be {MOST_LAGS:,} steps at most. Raise the step.")
        shortest_stretch = int(binning.lengths[binning.lengths > 0].min(initial=self.longest))
        super().__init__(binning, _MOST_PLACES // (64 + self.longest // shortest_stretch))

    def places(self, bins: Bins) -> Whole:
        """Counted from the last bin before these."""
        return np.asarray(np.where(bins.positions == 0, self.longest + 1, 1).cumsum())

    def correlogram(self, backward: Whole, forward: Whole, pairs: float) -> Correlogram:
        """The halves both begin at lag 0. `pairs` is how many there are at any lag at all."""
        steps = np.arange(-self.longest, self.longest + 1)
        lengths, stretches = np.unique(self.binning.lengths, return_counts=True)
        room = np.zeros(len(steps))
        for length, count in zip(lengths, stretches, strict=True):
            room += count * np.maximum(length - abs(steps), 0)
        expected = quotient(pairs * room, float(len(self.binning)) ** 2)
        counts = np.append(backward[:0:-1], forward)
        return Correlogram(steps.astype(np.float64) * self.binning.width, counts, expected)


class _Following:
    """For each lag, the sum over t of earlier[t − lag] · later[t]."""

    def __init__(self, longest: int) -> None:
        self.pairs = np.zeros(longest + 1, np.int64)
        self._recent = np.zeros(longest)

    def add(self, places: Whole, earlier: NDArray[Any], later: NDArray[Any]) -> None:
        series = np.zeros((2, places[-1]))
        series[:, places - 1] = earlier, later
        past = np.append(self._recent, series[0])
        self.pairs += _core.correlate_counts(past, series[1])[::-1].astype(np.int64)
        self._recent = past[-len(self._recent) :]


class _TwoGroups(_LagTally):
    def __init__(
        self, stream: SpikeStream, settings: Measuring, memberships: list[NDArray[np.float64]]
    ) -> None:
        super().__init__(stream, settings)
        self._memberships = memberships
        self._forward, self._backward = _Following(self.longest), _Following(self.longest)
        self._spikes = np.zeros(2)

    def add_bins(self, bins: Bins) -> None:
        first, second = (
            _core.weigh_bins(bins.begins, bins.ends, bins.units, membership)
            for membership in self._memberships
        )
        places = self.places(bins)
        self._forward.add(places, first, second)
        self._backward.add(places, second, first)
        self._spikes += first.sum(), second.sum()

    def result(self) -> Correlogram:
        return self.correlogram(self._backward.pairs, self._forward.pairs, self._spikes.prod())


class PooledCorrelograms(_LagTally):
    """Summed over units, and over pairs of different units: all pairs less the former."""

    def __init__(self, stream: SpikeStream, settings: Measuring, units: int) -> None:
        super().__init__(stream, settings)
        self._all = _Following(self.longest)
        self._own = _core.OwnLagTally(units=units, longest_lag=self.longest)
        self._counts = _core.CountTally(units)
        self._latest_place = 0

    def add_bins(self, bins: Bins) -> None:
        places = self.places(bins)
        self._all.add(places, bins.counts, bins.counts)
        self._own.add(bins.begins, bins.ends, bins.units, self._latest_place + places)
        self._counts.add(bins.begins, bins.ends, bins.units)
        self._latest_place += int(places[-1])

    def result(self) -> tuple[Correlogram, Correlogram]:
        """The auto- and the cross-correlogram. No spike is paired with itself."""
        spikes = self._counts.spikes.astype(np.float64)
        own = self._own.pairs
        own[0] *= 2  # Either of two spikes in one bin can come first.
        others = self._all.pairs - own
        others[0] -= int(spikes.sum())
        return (
            self.correlogram(own, own, (spikes * (spikes - 1)).sum()),
            self.correlogram(others, others, spikes.sum() ** 2 - np.square(spikes).sum()),
        )
