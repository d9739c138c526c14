"""What `measure_activity` finds: the measures themselves, and their summary in a few numbers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.activity.avalanches import Avalanches
from stdpnet.activity.bursts import Bursts
from stdpnet.activity.correlation import Correlation
from stdpnet.activity.correlograms import Correlogram
from stdpnet.activity.counts import FanoFactors
from stdpnet.activity.intervals import Intervals
from stdpnet.activity.population import PopulationSpectrum
from stdpnet.activity.undefined import mean_of_known, quotient
from stdpnet.activity.wording import activity_section

if TYPE_CHECKING:
    import pandas as pd

LEAST_INTERVALS = 5
"""Of a unit that counts in the mean CV. From fewer, a CV comes out far too low."""
OUTCOMES = (
    *("cv", "cv2", "lv", "fano", "correlation", "correlation_sd", "synchrony", "peak_frequency"),
    *("bursts", "burst_rate", "burst_duration_ms", "burst_peak_rate", "burst_share"),
    *("avalanches", "avalanche_size", "largest_avalanche", "avalanche_duration_ms"),
    *("avalanche_bin_ms", "avalanche_threshold"),
)
"""The numbers of the summary that a sweep's table has."""


@dataclass(frozen=True, eq=False, repr=False)
class Activity:
    windows: NDArray[np.float64]
    """A row of start and stop for each stretch, in ms."""
    intervals: Intervals
    fano: FanoFactors
    trial_fano: FanoFactors | None
    correlation: Correlation
    autocorrelogram: Correlogram
    """Summed over the units of `correlation.sample`."""
    cross_correlogram: Correlogram
    """Summed over their pairs, each in both orders."""
    spectrum: PopulationSpectrum
    bursts: Bursts
    avalanches: Avalanches
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        """The summary, ready for JSON. What is not defined is None."""
        values = self._extent() | self._firing() | self._together() | self._events()
        return {
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in values.items()
        } | {"notes": list(self.notes)}

    def to_frame(self) -> pd.DataFrame:
        """A row for each unit."""
        frame = self.intervals.to_frame().assign(fano=self.fano.fano)
        return frame if self.trial_fano is None else frame.assign(trial_fano=self.trial_fano.fano)

    def __repr__(self) -> str:
        return str(activity_section(self.as_dict()))

    @property
    def _duration(self) -> float:
        return float(np.diff(self.windows).sum())

    def _extent(self) -> dict[str, Any]:
        return {
            "start_ms": float(self.windows[0, 0]),
            "stop_ms": float(self.windows[-1, 1]),
            "duration_ms": self._duration,
            "stretches": len(self.windows),
            "units": len(self.intervals),
            "silent_units": int((self.intervals.spikes == 0).sum()),
            "spikes": int(self.intervals.spikes.sum()),
        }

    def _firing(self) -> dict[str, Any]:
        ample = self.intervals.where(self.intervals.intervals >= LEAST_INTERVALS)
        trials = self.trial_fano
        return {
            "rate": mean_of_known(self.intervals.rate),
            "cv": mean_of_known(ample.cv),
            "cv2": mean_of_known(ample.cv2),
            "lv": mean_of_known(ample.lv),
            "cv_units": len(ample),
            "fano": mean_of_known(self.fano.fano),
            "fano_bin_ms": self.fano.width,
            "trial_fano": mean_of_known(trials.fano) if trials else None,
            "trial_ms": trials.width if trials else None,
            "trials": trials.bins if trials else 0,
        }

    def _together(self) -> dict[str, Any]:
        correlation = self.correlation
        pairs = correlation.sample.pairs
        return {
            "correlation": correlation.mean,
            "correlation_sd": float(pairs.std()) if len(pairs) > 1 else None,
            "synchrony": correlation.synchrony,
            "correlation_units": correlation.units,
            "correlation_bin_ms": correlation.width,
            "peak_frequency": self.spectrum.peak_frequency,
        }

    def _events(self) -> dict[str, Any]:
        bursts, avalanches = self.bursts, self.avalanches
        watched_s = len(bursts.population) * bursts.population.width / 1000
        return {
            "bursts": len(bursts) if watched_s else None,
            "burst_factor": bursts.factor,
            "burst_rate": float(quotient(len(bursts), watched_s)),
            "burst_duration_ms": mean_of_known(bursts.durations),
            "burst_peak_rate": float(bursts.peak_rates.max()) if bursts else None,
            "burst_share": float(quotient(bursts.spikes.sum(), self.intervals.spikes.sum())),
            "first_burst_ms": float(bursts.onsets[0]) if bursts else None,
            "avalanches": avalanches.total,
            "avalanche_size": avalanches.mean_size,
            "largest_avalanche": int(avalanches.size[-1]) if avalanches else None,
            "avalanche_duration_ms": avalanches.mean_duration,
            "avalanche_bin_ms": avalanches.width,
            "avalanche_threshold": avalanches.threshold,
        }
