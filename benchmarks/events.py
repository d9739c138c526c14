"""Counts a run's synaptic events. An event is one spike crossing one living synapse."""

from itertools import pairwise
from typing import Any

import numpy as np


def count_events(run: Any, steps: int) -> tuple[float, float]:
    """Within one grid, on plastic synapses and on fixed ones, up to a snapshot.

    Plastic ones are counted from the mean out-degree between two rows of the history. Fixed ones
    are counted on the synapses that are left at the next snapshot.
    """
    history = run.history.where(run.history.times <= steps)
    plastic = _events_on(history.living, history)
    fixed = 0
    for earlier, later in pairwise(f"{time}ms" for time in run.snapshots if time <= steps):
        counts = run.spike_counts(later) - run.spike_counts(earlier)
        fixed += sum(counts[piece.pre].sum() for piece in run.fixed_pieces(later))
    return plastic, fixed


def count_all_events(run: Any) -> float:
    """To its end, with those between its areas."""
    if not run.areas:
        return sum(count_events(run, run.duration))
    events = sum(count_all_events(run.area(name)) for name in run.areas)
    for projection in run.projections:
        ends, source = (projection.source, projection.target), run.area(projection.source)
        synapses = run.projection(*ends)
        events += source.spike_counts()[synapses.pre[~synapses.plastic]].sum()
        if projection.plastic:
            living = run.projection_history(*ends).levels[:, 1:].sum(axis=1)
            events += _events_on(living, source.history)
    return events


def _events_on(living: np.ndarray, history: Any) -> float:
    spikes_a_unit = history.excitatory_rate[1:] * np.diff(history.times) / 1000
    return (living[1:] + living[:-1]) / 2 @ spikes_a_unit
