"""The spectrum of the population's firing rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stdpnet.activity.bins import BinnedTally, Binning, Bins
from stdpnet.activity.settings import Measuring
from stdpnet.activity.spectrum import SHORTEST_SEGMENT, Spectrum
from stdpnet.activity.stream import SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.errors import InputError

_USUAL_SEGMENT_MS = 1000
_LEAST_USUAL_STEPS = 64
_FALSE_PEAKS = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PopulationSpectrum(Spectrum):
    """Its one channel is the rate, in spikes/s for each unit, so power is in (spikes/s)² / Hz."""

    segments: int

    @property
    def peak_frequency(self) -> float:
        """That of the most power above 0 Hz, or NaN if a flat spectrum could have such a peak."""
        power = self.power[1:-1, 0]
        if not power.any():
            return np.nan
        # Chernoff's bound for the mean of so many periodograms, at any of the frequencies.
        height = power.max() / power.mean()
        if self.segments * (height - 1 - np.log(height)) < np.log(len(power) / _FALSE_PEAKS):
            return np.nan
        return float(self.frequencies[1 + power.argmax()])


def population_spectrum(
    spikes: Any, step: str | None = None, segment: str | None = None
) -> PopulationSpectrum:
    """Welch's estimate, from segments that overlap by half and lie within one stretch each."""
    stream = SpikeStream.of(spikes)
    stream.feed(tally := SpectrumTally(stream, Measuring.given(step=step, segment=segment)))
    return tally.result()


class SpectrumTally(BinnedTally):
    """Gives what `power_spectrum` does, but a piece at a time and over stretches."""

    def __init__(self, stream: SpikeStream, settings: Measuring) -> None:
        super().__init__(Binning.for_setting(stream, settings, "step"))
        self._units = len(stream.ids)
        self._length = length = _segment_length(self.binning, settings.segment)
        self._window = np.hanning(length + 1)[:-1]
        self._recent: NDArray[Any] = np.zeros(length - 1)
        self._power = np.zeros(length // 2 + 1)
        self._segments = 0

    def add_bins(self, bins: Bins) -> None:
        length = self._length
        counts = np.append(self._recent, bins.counts)
        self._recent = counts[1 - length :]
        onsets = bins.positions - (length - 1)  # of the segment that each bin would end
        is_due = (onsets >= 0) & (onsets % (length - length // 2) == 0)
        segments = sliding_window_view(counts, length)[is_due]
        centred = segments - segments.mean(axis=1, keepdims=True)
        self._power += np.square(abs(np.fft.rfft(centred * self._window))).sum(axis=0)
        self._segments += len(segments)

    def result(self) -> PopulationSpectrum:
        seconds = self.binning.width / 1000
        frequencies = np.fft.rfftfreq(self._length, seconds).astype(np.float64)
        scale = self._segments * np.square(self._window).sum() * seconds * self._units**2
        density = quotient(self._power, scale)
        density[1 : (self._length + 1) // 2] *= 2  # for the negative frequencies
        rows = slice(len(density) if scale else 0)
        return PopulationSpectrum(
            frequencies[rows], density[rows, np.newaxis], ("rate",), self._segments
        )


def _segment_length(binning: Binning, segment: float | None) -> int:
    """In bins. By default, at least half of all bins lie in stretches that hold a segment."""
    lengths = np.sort(binning.lengths)
    if segment is None:
        usual = max(round(_USUAL_SEGMENT_MS / binning.width), _LEAST_USUAL_STEPS)
        typical = lengths[lengths.cumsum().searchsorted(len(binning) / 2)]
        return max(SHORTEST_SEGMENT, min(usual, int(typical)))
    if not SHORTEST_SEGMENT <= (length := round(segment / binning.width)) <= lengths[-1]:
        raise InputError(
            f"A segment must have {SHORTEST_SEGMENT} steps or more, and fit into a stretch. This "
            f"one has {length:,} steps of {binning.width:g} ms, and the longest stretch "
            f"{lengths[-1]:,}."
        )
    return length
