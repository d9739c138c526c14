"""Recovers the course of chosen synapses from their units' spikes, after the run."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.machine import instruction_set
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.config import Config
from stdpnet.spiking.network import core_parameters

# Units that fire one step after each kick, and at no other time.
_PUPPETS = {
    "threshold": 1,
    "psp_plastic": 0,
    "background_probability": 0,
    "refractory_excitatory": 0,
}


def replay(
    config: Config, spikes: SpikeTrains, pairs: NDArray[Any], interval: int
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """L and A of the synapses in the rows `pre` and `post`, by the run's own arithmetic."""
    units = np.unique(pairs)
    pre, post = units.searchsorted(pairs)
    sources, targets = np.unique([pre, post], axis=1)
    parameters = _core.Parameters(**core_parameters(config) | _PUPPETS)
    network = _core.Network(parameters, np.zeros(len(units)), 1, instruction_set())
    network.connect(sources.searchsorted(np.arange(len(units) + 1)), targets)
    network.set_probes(interval, (), pre, post)

    kicks = (
        spikes.times.astype(np.int64) - 1,
        units.searchsorted(spikes.units),
        np.full(len(spikes), 2),
    )
    phases, end, samples = config.phases(), int(spikes.stop), []
    for start, stop in pairwise([0, *(step for step in phases if 0 < step < end), end]):
        network.set_conditions(phases[start].plasticity, phases[start].pruning, 0)
        samples.append(network.advance(stop - start, *kicks)[3:5])
    values, activations = (
        np.concatenate(parts).reshape(-1, len(pre)) for parts in zip(*samples, strict=True)
    )
    return values, activations
