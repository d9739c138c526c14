"""Recovers the course of chosen synapses from their units' spikes, after the run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.core import retune, unwired_network
from stdpnet.spiking.course import Course
from stdpnet.spiking.model import FIXED, PLASTIC, Model
from stdpnet.spiking.parameters import UnitParameters
from stdpnet.spiking.protocol import Protocol

# Synapses cannot reach this threshold, so a unit fires one step after each kick and at no other.
_OUT_OF_REACH = 1e30


def replay(
    protocol: Protocol,
    spikes: SpikeTrains,
    pairs: NDArray[Any],
    at_start: dict[str, NDArray[Any]],
    interval: int,
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """The values and A of the synapses in the rows `pre` and `post`, by the run's own arithmetic.

    `at_start` has the `activations`, `weights` and `delays` of each pair.
    """
    units = np.unique(pairs)
    pre, post = units.searchsorted(pairs)
    (sources, targets), listed = np.unique([pre, post], axis=1, return_index=True)
    network = unwired_network(_puppets(protocol.model, len(units)), threads=1)
    offsets = sources.searchsorted(np.arange(len(units) + 1))
    columns = {name: column[listed] for name, column in at_start.items()}
    network.connect([FIXED, PLASTIC], _core.Synapses(offsets=offsets, targets=targets, **columns))
    network.set_probes(interval=interval, units=(), sources=pre, targets=post)

    # A unit whose potential was set by hand can fire at step 0, which no kick could precede.
    fired, is_first = units.searchsorted(spikes.units), spikes.times == 0
    network.set_potentials(fired[is_first], np.full(is_first.sum(), 2 * _OUT_OF_REACH))
    kicks = _core.Stimulus(
        steps=spikes.times[~is_first].astype(np.int64) - 1,
        units=fired[~is_first],
        amplitudes=np.full(len(spikes) - is_first.sum(), 2 * _OUT_OF_REACH),
    )
    stretches = list(_stretches(network, protocol, len(units), kicks, int(spikes.stop)))
    values = np.concatenate([stretch.values for stretch in stretches])
    activations = np.concatenate([stretch.activations for stretch in stretches])
    return values.reshape(-1, len(pre)), activations.reshape(-1, len(pre))


def _stretches(
    network: _core.Network, protocol: Protocol, count: int, kicks: _core.Stimulus, end: int
) -> Iterator[_core.Stretch]:
    """Takes the puppets through the run's switches and changes of parameters."""
    model = _puppets(protocol.model, count)

    def follow(course: Course) -> None:
        nonlocal model
        before, model = model, _puppets(course.model_at(network.step), count)
        retune(network, before, model)

    stops = [*(phase.start for phase in protocol.phases[1:] if phase.start < end), end]
    for phase, stop in zip(protocol.phases, stops, strict=False):
        for intervention in phase.interventions:
            if isinstance(intervention, Course):
                follow(intervention)
        conditions = phase.conditions
        network.set_conditions(
            plasticity=conditions.plasticity, pruning=conditions.pruning, noise_seed=0
        )
        while (stair := phase.course.next_stair(network.step)) and stair <= stop:
            yield network.advance(stair - network.step, kicks)
            follow(phase.course)
        yield network.advance(stop - network.step, kicks)


def _puppets(model: Model, count: int) -> Model:
    """Excitatory units that only the kicks can move, under the model's rule."""
    changes = {
        "background_rate": 0,
        "death_above": None,
        "inhibitory_rule": "none",
        "homeostasis": "scaling" if model.config.homeostasis == "scaling" else "none",
        "probe_units": (),
        "probe_synapses": (),
    }
    zeros = np.zeros(count)
    units = UnitParameters(
        v_rest=zeros, threshold=zeros + _OUT_OF_REACH, tau_mem=zeros + 1, refractory=zeros
    )
    config = model.config.model_copy(update=changes)
    return replace(model, config=config, inhibitory=zeros > 0, units=units, afferents=())
