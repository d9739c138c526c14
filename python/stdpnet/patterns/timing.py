"""A sequence's delays and onsets in ms, from the spikes' own times and not their steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet.patterns.binned import Binned, Steps
from stdpnet.patterns.occurrences import Sequence, locate
from stdpnet.patterns.settings import Search

type Times = NDArray[np.float64]


class Timing(NamedTuple):
    """Members are in order of delay, and the first has none."""

    units: Steps
    delays: Times
    deviations: Times
    participation: Times
    onsets: Times


def measure(sequence: Sequence, binned: Binned, search: Search) -> Timing:
    spikes = locate(sequence, binned, search.jitter_steps)
    fires = (spikes >= 0).any(axis=1)
    units = sequence.units[fires]
    spikes = spikes[fires]
    times = np.where(spikes >= 0, binned.times[spikes], np.nan)

    centres = _medians((times - search.step * sequence.delays[fires, None]).T)
    order = np.argsort(_medians(times - centres).round(6), kind="stable")
    units = units[order]
    times = times[order]

    # Where the first member is missing, the others say when it would have fired.
    onsets = times[0]
    if np.isnan(onsets).any():
        usual = _medians(times - centres)
        implied = _medians((times - usual[:, None]).T) + usual[0]
        onsets = np.where(np.isnan(onsets), implied, onsets)
    lags = times - onsets
    fired = ~np.isnan(times)
    means = np.where(fired, lags, 0).sum(axis=1) / fired.sum(axis=1)
    variances = np.where(fired, (lags - means[:, None]) ** 2, 0).sum(axis=1) / fired.sum(axis=1)
    delays = np.maximum.accumulate(_medians(lags))
    return Timing(units, delays, np.sqrt(variances), fired.mean(axis=1), onsets)


def _medians(rows: Times) -> Times:
    """Of each row's numbers. np.nanmedian takes ten times as long on small tables."""
    ordered = np.sort(rows, axis=1)
    counts = (~np.isnan(rows)).sum(axis=1)
    index = np.arange(len(rows))
    return np.asarray((ordered[index, (counts - 1) // 2] + ordered[index, counts // 2]) / 2)
