"""Finds the frames that all units' times share, as those of a camera or a simulator do.

In bins that hold unequal numbers of frames, independent units seem to fire together.
"""

import numpy as np

from stdpnet.spikes.trains import SpikeTrains

_MOST_SPIKES = 1_000_000
_LEAST_GAPS = 30
_SAME_TIME_MS = 1e-3
_SHORTEST_MS = 0.01
_LONGEST_MS = 300
_SLACK = 0.2
"""How far a gap may miss a whole number of frames, in frames."""
_STRAY_SHARE = 0.02
_LEAST_VARIETY = 3


def shared_frame(spikes: SpikeTrains) -> float:
    """The frames' period in ms, or 0 if the times show none."""
    times = spikes.times[:_MOST_SPIKES]
    is_gap = np.diff(times) > _SAME_TIME_MS
    if spikes.stretches is not None:
        is_gap &= np.diff(spikes.stretches.holding(times)) == 0
    gaps = np.diff(times)[is_gap]
    if len(gaps) < _LEAST_GAPS:
        return 0
    period = float(np.quantile(gaps, _STRAY_SHARE, method="lower"))
    if not _SHORTEST_MS <= period <= _LONGEST_MS:
        return 0
    # Short gaps fix the period well enough to count the frames in longer ones.
    for most_frames in (1.5, 8, 64, 512):
        short = gaps[gaps < most_frames * period]
        period = float(short.sum() / np.rint(short / period).sum())
    frames = np.rint(short / period)
    if len(short) < _LEAST_GAPS or (abs(short / period - frames) > _SLACK).mean() > _STRAY_SHARE:
        return 0
    # A regular rhythm has equal gaps, with equal numbers of spikes between them.
    variety = max(len(np.unique(each)) for each in (frames, np.diff(np.flatnonzero(is_gap))))
    if variety < _LEAST_VARIETY:
        return 0
    simple = round(period, 1), 1 / max(round(1 / period), 1)
    return next((each for each in simple if abs(each / period - 1) < 1e-5), period)
