"""How each unit's spike count varies from bin to bin, or from trial to trial."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.bins import BinnedTally, Binning, Bins
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.spikes.stretches import ROUNDING_MS


@dataclass(frozen=True, eq=False, repr=False)
class FanoFactors(Columns):
    """By unit. It is NaN for a silent unit, and with fewer than two bins."""

    unit: NDArray[Any]
    fano: NDArray[np.float64]
    width: float
    """Of a bin, in ms."""
    bins: int


def fano_factors(spikes: Any, bin: str | None = None) -> FanoFactors:
    """The variance of each unit's count over its mean. With bin="trial", each trial is one bin."""
    stream = SpikeStream.of(spikes)
    if bin != "trial":
        binning = Binning.for_setting(stream, Measuring.given(fano_bin=bin), "fano_bin")
    elif trials := trial_binning(stream):
        binning = trials
    else:
        raise InputError("These spikes do not have two trials or more. Give a bin, such as 100ms.")
    stream.feed(tally := CountTally(stream, binning))
    return tally.fano_factors()


def trial_binning(stream: SpikeStream) -> Binning | None:
    """One bin at the start of each trial, as long as the shortest trial."""
    stretches = stream.covered.stretches
    if stretches is None or not stream.has_trials:
        return None
    labels, firsts = np.unique(stretches.labels, return_index=True)
    windows = stream.covered.windows[np.sort(firsts[labels != ""])]
    if len(windows) < 2:
        return None
    starts, stops = windows.T
    spans = stops - starts
    shortest = float(spans.min())
    # Trials of one length keep a spike on their very end, which an edge would round away.
    width = shortest + ROUNDING_MS * bool(np.ptp(spans) < ROUNDING_MS) * (1 + shortest)
    return Binning(width, starts, stops, starts, np.ones(len(starts), np.int64))


class CountTally(BinnedTally):
    def __init__(self, stream: SpikeStream, binning: Binning) -> None:
        super().__init__(binning)
        self._ids = stream.ids
        self._sums = _core.CountTally(len(stream.ids))

    def add_bins(self, bins: Bins) -> None:
        self._sums.add(bins.begins, bins.ends, bins.units)

    @property
    def means(self) -> NDArray[np.float64]:
        return quotient(self._sums.spikes, len(self.binning))

    @property
    def variances(self) -> NDArray[np.float64]:
        return quotient(self._sums.squares, len(self.binning)) - self.means**2

    def fano_factors(self) -> FanoFactors:
        bins = len(self.binning)
        fano = quotient(self.variances, self.means * (bins >= 2))
        return FanoFactors(self._ids, fano, self.binning.width, bins)
