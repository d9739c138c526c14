"""Population bursts: times at which many units fire far above the rate around them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.bins import BinnedTally, Binning, Bins, Whole
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.columns import Columns

_REACH_MS = 5000
"""The usual rate is that of so long before and after."""
_LEAST_REACH = 50
_STRIDES_A_REACH = 10
_WINDOWS_AT_ONCE = 1000
_FALSE_BURSTS = 0.01
"""The most that the chance of any burst may be, if units fire steadily and independently."""


@dataclass(frozen=True, eq=False, repr=False)
class PopulationRate(Columns):
    """By bin, in spikes/s for each unit."""

    times: NDArray[np.float64]
    """Where each bin begins, in ms."""
    rate: NDArray[np.float64]
    usual: NDArray[np.float64]
    width: float


@dataclass(frozen=True, eq=False, repr=False)
class Bursts(Columns):
    onsets: NDArray[np.float64]
    """In ms, as are the durations."""
    durations: NDArray[np.float64]
    peak_rates: NDArray[np.float64]
    """Of the fullest bin, in spikes/s for each unit."""
    spikes: NDArray[np.int64]
    population: PopulationRate
    factor: float


def find_bursts(spikes: Any, bin: str | None = None, factor: float | None = None) -> Bursts:
    """A burst peaks above `factor` times the usual rate, with more units than chance allows."""
    stream = SpikeStream.of(spikes)
    stream.feed(tally := BurstTally(stream, Measuring.given(burst_bin=bin, burst_factor=factor)))
    return tally.result()


class BurstTally(BinnedTally):
    def __init__(self, stream: SpikeStream, settings: Measuring) -> None:
        super().__init__(Binning.for_setting(stream, settings, "burst_bin"))
        self._factor = settings.burst_factor
        self._units = len(stream.ids)
        self._by_unit = _core.CountTally(self._units)
        self._spikes = [np.empty(0, np.int64)]
        self._active = [np.empty(0, np.int64)]

    def add_bins(self, bins: Bins) -> None:
        self._spikes.append(bins.counts)
        self._active.append(self._by_unit.add(bins.begins, bins.ends, bins.units))

    def result(self) -> Bursts:
        binning = self.binning
        spikes, active = np.concatenate(self._spikes), np.concatenate(self._active)
        reach = max(_LEAST_REACH, round(_REACH_MS / binning.width))
        usual = _usual(spikes, reach)
        is_peak = spikes > self._factor * usual
        is_peak[is_peak] = _is_beyond_chance(
            active[is_peak],
            _usual(active, reach)[is_peak],
            units=int(np.count_nonzero(self._by_unit.spikes)),
            chance=_FALSE_BURSTS / max(len(spikes), 1),
        )
        # A burst lasts for as long as the rate is over half way up to that threshold.
        begins, ends = _runs(spikes > (1 + self._factor) / 2 * usual, binning)
        has_peak = _sums(is_peak, begins, ends) > 0
        begins, ends = begins[has_peak], ends[has_peak]
        to_rate = quotient(1000, binning.width * self._units)
        peaks = np.array([spikes[a:b].max() for a, b in zip(begins, ends, strict=True)])
        times = binning.onsets(np.arange(len(spikes)))
        return Bursts(
            onsets=times[begins],
            durations=(ends - begins) * float(binning.width),
            peak_rates=peaks * to_rate,
            spikes=_sums(spikes, begins, ends),
            population=PopulationRate(times, spikes * to_rate, usual * to_rate, binning.width),
            factor=self._factor,
        )


def _usual(counts: Whole, reach: int) -> NDArray[np.float64]:
    """The mean count around each bin, as far as bursts have not raised it.

    The median ignores bursts, and a Poisson count's mean exceeds its median by ln 2 at most.
    """
    if not len(counts):
        return np.empty(0)
    stride = reach // _STRIDES_A_REACH
    padded = np.pad(counts, (reach, reach + stride), "symmetric")
    windows = sliding_window_view(padded, 2 * reach + 1)[::stride]
    blocks = np.array_split(windows, len(windows) // _WINDOWS_AT_ONCE + 1)
    levels = np.concatenate(
        [np.minimum(np.median(block, axis=1) + np.log(2), block.mean(axis=1)) for block in blocks]
    )
    # The higher of the two beside a bin, or a lasting rise of the rate would begin with a burst.
    return np.asarray(np.maximum(levels[:-1], levels[1:]).repeat(stride)[: len(counts)])


def _is_beyond_chance(
    active: Whole, usual: NDArray[np.float64], units: int, chance: float
) -> NDArray[np.bool_]:
    """Hoeffding's bound on how many independent units fire in one bin, whatever their rates.

    It counts units and not spikes, so that one cell's own burst is not the population's.
    """
    idle = units - active
    surprise = active * np.log(active / usual)
    surprise += idle * np.log(np.maximum(idle, 1) / np.maximum(units - usual, 1e-9))
    return np.asarray((active > usual) & (surprise > -np.log(chance)))


def _runs(is_high: NDArray[np.bool_], binning: Binning) -> tuple[Whole, Whole]:
    """Where each run of high bins within a stretch begins, and where it has ended."""
    high = np.flatnonzero(is_high)
    places = high + binning.locate(high)[0]
    return (
        high[np.diff(places, prepend=-2) > 1],
        high[np.diff(places, append=np.iinfo(np.int64).max) > 1] + 1,
    )


def _sums(values: NDArray[Any], begins: Whole, ends: Whole) -> Whole:
    running = np.append(0, values.cumsum())
    return np.asarray(running[ends] - running[begins])
