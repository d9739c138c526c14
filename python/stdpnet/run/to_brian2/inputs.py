"""A run's background events and stimulus, in pieces that a script can load one at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.spiking.protocol import Protocol

type Piece = tuple[NDArray[Any], NDArray[Any]]
"""Steps and indices, sorted by both."""

_EVENTS_A_PIECE = 2_000_000
_LONGEST_PIECE = 20_000


def piece_length(protocol: Protocol) -> int:
    events_a_step = protocol.unit_count * protocol.config.background_rate / 1000
    return int(np.clip(_EVENTS_A_PIECE / max(events_a_step, 1), 1, _LONGEST_PIECE))


def _windows(protocol: Protocol, stop: int) -> Iterator[tuple[int, int]]:
    return pairwise([*range(0, stop, piece_length(protocol)), stop])


def background_pieces(protocol: Protocol, stop: int) -> Iterator[Piece]:
    config = protocol.config
    seeds = {phase.start: phase.conditions.seed_of_noise(config.seed) for phase in protocol.phases}
    seed, probability = seeds[0], config.background_rate / 1000
    for start, end in _windows(protocol, stop):
        events = []
        for first, last in pairwise([start, *(step for step in seeds if start < step < end), end]):
            seed = seeds.get(first, seed)
            events.append(
                _core.background_events(seed, probability, protocol.unit_count, last, first)
            )
        steps, units = np.concatenate(events).T
        yield steps, units


class Pulses:
    """The stimulus as the spikes of channels, each of which has one unit and one amplitude."""

    def __init__(self, protocol: Protocol, stop: int) -> None:
        self._protocol = protocol
        self._stop = stop
        self._channels: NDArray[np.int64] = np.empty(0, np.int64)
        for _, channels in self._summed():
            self._channels = np.union1d(self._channels, channels)
        self.units = (self._channels >> 32).astype(np.int32)
        self.amplitudes = self._channels.astype(np.uint32).view(np.float32)

    def pieces(self) -> Iterator[Piece]:
        for steps, channels in self._summed():
            yield steps, self._channels.searchsorted(channels)

    def _summed(self) -> Iterator[Piece]:
        """A channel can spike only once in a step, so pulses that coincide become one."""
        unit_count = self._protocol.unit_count
        for window in _windows(self._protocol, self._stop):
            events = self._protocol.events(*window)
            cells, of_cell = np.unique(
                events.steps * unit_count + events.units, return_inverse=True
            )
            amplitudes = np.bincount(of_cell, events.amplitudes).astype(np.float32)
            steps, units = np.divmod(cells, unit_count)
            yield steps, units << 32 | amplitudes.view(np.uint32)
