"""Surrogate trains, in which whole stretches of each unit's spikes are shifted.

A stretch keeps every interval within it, and no gap between stretches shrinks below the unit's
shortest interval. So counts, refractoriness, bursts and slow changes of rate all stay.
"""

from dataclasses import replace

import numpy as np

from stdpnet.patterns.binned import Binned
from stdpnet.patterns.settings import Search

_STRETCH_MS = 500
_SHIFT_MS = 25


def shifted(binned: Binned, search: Search, generator: np.random.Generator) -> Binned:
    steps, starts = binned.steps, binned.offsets[:-1]
    unit = np.repeat(np.arange(len(starts)), np.diff(binned.offsets))
    gaps = np.diff(steps, prepend=0)
    gaps[starts] = 2 * binned.duration
    slack = (gaps - np.minimum.reduceat(gaps, starts)[unit]) // 2

    # Each block of time is cut at its longest silence, where there is most room to move.
    length = max(round(_STRETCH_MS / search.step), 1)
    block = unit * (binned.duration // length + 2) + (steps + generator.integers(length)) // length
    order = np.lexsort((-gaps, block))
    cuts = order[np.flatnonzero(np.diff(block[order], prepend=-1))]
    ends = np.append(cuts[1:], len(steps))

    reach = max(round(_SHIFT_MS / search.step), 8 * (2 * search.jitter_steps + 1))
    is_first = np.isin(cuts, starts)
    room_before = np.where(is_first, steps[cuts], slack[cuts])
    room_after = np.where(
        np.roll(is_first, -1), binned.duration - 1 - steps[ends - 1], np.roll(slack[cuts], -1)
    )
    shifts = generator.integers(
        -np.minimum(room_before, reach), np.minimum(room_after, reach), endpoint=True
    )
    return replace(binned, steps=steps + np.repeat(shifts, ends - cuts))
