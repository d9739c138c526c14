"""A run's background events and stimulus, in pieces that a script can load one at a time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.spiking.core import unwired_network
from stdpnet.spiking.model import FIXED
from stdpnet.spiking.parameters import UnitParameters
from stdpnet.spiking.protocol import Protocol
from stdpnet.spiking.stimuli import NO_EVENTS

Piece = tuple[NDArray[Any], NDArray[Any]]
"""Steps and indices, sorted by both."""

_EVENTS_A_PIECE = 2_000_000
_LONGEST_PIECE = 20_000


def piece_length(protocol: Protocol) -> int:
    events_a_step = protocol.unit_count * protocol.config.background_rate / 1000
    return int(np.clip(_EVENTS_A_PIECE / max(events_a_step, 1), 1, _LONGEST_PIECE))


def _windows(protocol: Protocol, stop: int) -> Iterator[tuple[int, int]]:
    return pairwise([*range(0, stop, piece_length(protocol)), stop])


def background_pieces(protocol: Protocol, stop: int) -> Iterator[Piece]:
    """The core draws them for units that fire one step after each event, and at no other."""
    network = _listeners(protocol)
    no_pulses = _core.Stimulus(**NO_EVENTS._asdict())
    seeds = {
        phase.start: phase.conditions.seed_of_noise(protocol.config.seed)
        for phase in protocol.phases
    }
    for start, end in _windows(protocol, stop):
        counts: list[Any] = []
        units: list[Any] = []
        for first, last in pairwise([start, *(step for step in seeds if start < step < end), end]):
            if first in seeds:
                network.set_conditions(plasticity=False, pruning=False, noise_seed=seeds[first])
            stretch = network.advance(last - first, no_pulses)
            # The first step's spikes belong to the stretch before, and the last step's are to come.
            about_to_fire = np.flatnonzero(network.potentials())
            counts += [np.diff(stretch.spike_offsets[1:]).astype(int), [len(about_to_fire)]]
            units += [stretch.spike_units[stretch.spike_offsets[1] :], about_to_fire]
        yield np.arange(start, end).repeat(np.concatenate(counts)), np.concatenate(units)


def _listeners(protocol: Protocol) -> _core.Network:
    changes = {
        "background_inputs": 2,
        "background_psp": 1,
        "homeostasis": "none",
        "probe_units": (),
        "probe_synapses": (),
    }
    zeros = np.zeros(protocol.unit_count)
    units = UnitParameters(v_rest=zeros, threshold=zeros + 1, tau_mem=zeros + 1, refractory=zeros)
    model = replace(protocol.model, config=protocol.config.model_copy(update=changes), units=units)
    network = unwired_network(model, threads=1)
    offsets, none = np.zeros(protocol.unit_count + 1, int), np.empty(0, int)
    rows = _core.Synapses(offsets=offsets, targets=none, weights=none, delays=none)
    network.connect([FIXED, *model.learning_groups], rows)
    return network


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
