"""Whether a pattern's occurrences are tied to a stimulus, or to the start of its trials."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.spikes.stretches import Stretches
from stdpnet.spikes.trains import SpikeTrains

_RESPONSE_MS = 50
_LATENCY_SPREAD_MS = 100
_LOCKED_Z = 3.1
_LOCKED_P = 0.001

type Stimulus = tuple[NDArray[Any], NDArray[Any]]
"""The onsets and durations of presentations, in ms."""


def is_stimulus_locked(
    onsets: NDArray[np.float64], length: float, stimulus: Stimulus, trains: SpikeTrains
) -> bool:
    """Whether most occurrences overlap a presentation or its aftermath, beyond chance."""
    shown, durations = (np.asarray(column, np.float64) for column in stimulus)
    order = np.argsort(shown)
    starts = shown[order] - length
    ends = np.append(-np.inf, (shown + durations)[order] + _RESPONSE_MS)

    def share(moments: NDArray[np.float64]) -> float:
        return float((moments < ends[starts.searchsorted(moments, "right")]).mean())

    chance = share(np.linspace(trains.start, trains.stop, 10_007))
    observed = share(onsets)
    error = math.sqrt(chance * (1 - chance) / len(onsets))
    return observed > 0.5 and observed - chance > _LOCKED_Z * error


def trial_latency(
    onsets: NDArray[np.float64], within: NDArray[np.intp], stretches: Stretches, step: float
) -> float | None:
    """The time after its trial's start that most occurrences share beyond chance, if they do.

    `within` is the stretch of each occurrence.
    """
    is_trial = stretches.labels != ""
    lengths = stretches.stops - stretches.starts
    # Where times restart in each trial, they count from its own time 0.
    zeros = stretches.origins if len(set(stretches.origins)) == len(stretches) else stretches.starts
    latencies = np.sort((onsets - zeros[within])[is_trial[within]])
    if not len(latencies):
        return None
    width = max(min(_LATENCY_SPREAD_MS, float(np.median(lengths[is_trial])) / 5), step)
    counts = latencies.searchsorted(latencies + width, "right") - np.arange(len(latencies))
    first = int(counts.argmax())
    most = int(counts.max())
    # Any occurrence could open the window, and the others each lie in it by this chance.
    chance = min(1.0, float(np.minimum(lengths[is_trial], width).sum() / lengths.sum()))
    log_p = math.log(len(onsets)) + _log_tail_bound(most - 1, len(onsets) - 1, chance)
    if 2 * most <= len(onsets) or log_p > math.log(_LOCKED_P):
        return None
    return float(np.median(latencies[first : first + most]))


def _log_tail_bound(count: int, trials: int, chance: float) -> float:
    """Chernoff's bound on the binomial tail."""
    if count <= trials * chance:
        return 0
    missed = trials - count
    gained = count * math.log(count / (trials * chance))
    return -gained - (missed * math.log(missed / (trials * (1 - chance))) if missed else 0)
