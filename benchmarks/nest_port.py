"""Runs a network in NEST, with stdpnet's wiring, stimulus and background events.

This side describes the network as plain values and arrays, and `nest_network` builds it.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import nest_process
import stdpnet
from nest_rules import rules_by_group, target_traces
from stdpnet import _core
from stdpnet.circuits.graph import Synapses
from stdpnet.spiking.model import INHIBITORY, PLASTIC, Model
from stdpnet.spiking.protocol import Protocol, make_protocol

type Array = np.ndarray
type Record = dict[str, Any]


@dataclass(frozen=True)
class Result:
    seconds: float
    """Of NEST's simulation loop alone."""
    spikes: stdpnet.SpikeTrains
    watched_weights: dict[str, Array]
    """By learning group. Each weight is as its source's last spike left it."""
    recorded_weights: dict[str, list[Array]]
    """By learning group, for each spike that a synapse saw: the step, target and new weight."""
    grown: int
    """The synapses that structural plasticity has made."""


def simulate(
    settings: Record,
    threads: int = 1,
    *,
    relays: bool = True,
    watched: Array | None = None,
    record_weights: bool = False,
    growth: Record | None = None,
) -> Result:
    """Mirrors `stdpnet.simulate(**settings)`, given a seed and no schedule.

    Without `relays`, NEST has less to do, but its rules pair the spikes at other intervals.
    `watched` holds the units, sorted, whose incoming weights are read at the end.
    `growth` holds the `rate` and the `weight` of new synapses among the excitatory units.
    """
    protocol = make_protocol(settings)
    inhibitory = protocol.inhibitory
    answer = nest_process.call(
        "nest_network",
        "simulate",
        duration=protocol.config.duration,
        unit_count=protocol.unit_count,
        neuron_parameters=_neuron_parameters(protocol.model),
        rules={group: asdict(rule) for group, rule in rules_by_group(protocol.model).items()},
        source_masks={PLASTIC: ~inhibitory, INHIBITORY: inhibitory},
        synapses=list(_synapses(settings, inhibitory)),
        inputs=list(_inputs(protocol)),
        threads=threads,
        relays=relays,
        watched=watched,
        record_weights=record_weights,
        growth=growth and growth | {"units": np.flatnonzero(~inhibitory)},
    )
    return Result(**answer | {"spikes": stdpnet.SpikeTrains.from_arrays(*answer["spikes"], "ms")})


def unmatched(first: stdpnet.SpikeTrains, second: stdpnet.SpikeTrains) -> tuple[Array, Array]:
    """The steps and units of the spikes that only one side has, in order of time."""
    keys = (spikes.times.astype(np.int64) * 2**32 + spikes.units for spikes in (first, second))
    return np.divmod(np.setxor1d(*keys), 2**32)


def _neuron_parameters(model: Model) -> Record:
    shared = {name: float(tau) for name, tau in target_traces(model).items()}
    by_unit = {
        "E_L": model.units.v_rest,
        "V_m": model.units.v_rest,
        "V_reset": model.units.v_rest,
        "V_th": model.units.threshold,
        "tau_m": model.units.tau_mem,
        "t_ref": model.units.refractory,
    }
    parameters = shared | {name: values.tolist() for name, values in by_unit.items()}
    return parameters | {"refractory_input": True}


def _synapses(settings: Record, inhibitory: Array) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as scratch:
        wired = stdpnet.simulate(**settings | {"duration": "0s"}, out=Path(scratch) / "run.h5")
        for piece in wired.synapse_pieces():
            yield _in_group(piece, PLASTIC)
        for piece in wired.fixed_pieces():
            may_learn = inhibitory[piece.pre] & ~inhibitory[piece.post]
            yield _in_group(piece.where(may_learn), INHIBITORY)
            yield _in_group(piece.where(~may_learn), None)


def _in_group(synapses: Synapses, group: str | None) -> Record:
    return {
        "group": group,
        "pre": synapses.pre,
        "post": synapses.post,
        "weights": synapses.weight,
        "delays": synapses.delay,
    }


def _inputs(protocol: Protocol) -> Iterator[Record]:
    config = protocol.config
    steps, units, amplitudes = protocol.events(0, config.duration)
    for amplitude in np.unique(amplitudes).tolist():
        chosen = amplitudes == amplitude
        yield {"steps": steps[chosen], "units": units[chosen], "amplitude": amplitude}
    steps, units = _core.background_events(
        config.seed, config.background_rate / 1000, protocol.unit_count, config.duration
    ).T
    amplitude = config.background_inputs * config.background_psp
    yield {"steps": steps, "units": units, "amplitude": amplitude}
