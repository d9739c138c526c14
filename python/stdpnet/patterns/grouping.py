"""Gathers a pattern's jittered variants and sub-patterns, which are made of the same spikes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.patterns.binned import Binned
from stdpnet.patterns.mining import Candidates


@dataclass
class Group:
    leader: int
    """Its row among the candidates."""
    spikes: NDArray[Any]
    """The leader's, as positions in the binned spikes: one row for each member, by occurrence."""
    variants: int = 1


def group_candidates(
    candidates: Candidates, binned: Binned, miner: _core.Miner, merge: bool
) -> list[Group]:
    """The longest and most frequent lead. Others join the leader with over half their spikes."""
    groups: list[Group] = []
    owner = np.full(len(binned.steps), -1)
    for row, spikes in _occurrences(candidates, binned, miner):
        number = len(groups)
        if merge:
            owners = owner[spikes]
            held = np.bincount(owners[owners >= 0], minlength=1)
            if 2 * held.max() > spikes.size:
                number = int(held.argmax())
            # Only a leader claims spikes, or groups would creep until they had swallowed all.
            else:
                owner[spikes[owners < 0]] = number
        if number < len(groups):
            groups[number].variants += 1
        else:
            groups.append(Group(row, spikes))
    return groups


def _occurrences(
    candidates: Candidates, binned: Binned, miner: _core.Miner
) -> Iterator[tuple[int, NDArray[Any]]]:
    sizes = (candidates.units >= 0).sum(axis=1)
    ties = (*candidates.units.T, *candidates.delays.T)
    for row in np.lexsort((*ties, candidates.score, -candidates.count, -sizes)).tolist():
        units, delays = (
            column[row, : sizes[row]].tolist() for column in (candidates.units, candidates.delays)
        )
        onsets = miner.onsets(units, delays)
        yield (
            row,
            np.stack(
                [
                    _nearest(binned, unit, onsets + delay)
                    for unit, delay in zip(units, delays, strict=True)
                ]
            ),
        )


def _nearest(binned: Binned, unit: int, steps: NDArray[Any]) -> NDArray[Any]:
    own = binned.steps[binned.of(unit)]
    after = np.minimum(own.searchsorted(steps), len(own) - 1)
    before = np.maximum(after - 1, 0)
    return np.asarray(
        binned.offsets[unit] + np.where(steps - own[before] < own[after] - steps, before, after)
    )
