"""Builds the core's network from a protocol, and moves its synapses in and out in pieces."""

from collections.abc import Callable, Iterator

import numpy as np

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.machine import instruction_set
from stdpnet.runfile.layout import PIECE, Rows
from stdpnet.spiking.config import Config
from stdpnet.spiking.grid import connectivity
from stdpnet.spiking.protocol import Protocol


def core_parameters(config: Config) -> dict[str, float]:
    scaled = connectivity(config)
    return {
        "threshold": config.threshold - config.v_rest,
        "tau_mem": config.tau_mem,
        "refractory_excitatory": config.refractory_excitatory,
        "refractory_inhibitory": config.refractory_inhibitory,
        "psp_plastic": scaled.psp_plastic,
        "psp_excitatory": config.psp_excitatory,
        "psp_inhibitory": scaled.psp_inhibitory,
        "background_probability": config.background_rate / 1000,
        "background_psp": config.background_inputs * config.background_psp,
        "tau_syn": config.tau_syn,
        "tau_act": config.tau_act,
        "trace_max": config.trace_max,
        "band_width": config.band_width,
        "band_spacing": config.band_width if config.bands == "absolute" else 0,
    }


def unwired_network(protocol: Protocol, threads: int) -> _core.Network:
    config = protocol.config
    parameters = _core.Parameters(**core_parameters(config))
    network = _core.Network(parameters, protocol.inhibitory, threads, instruction_set())
    pre, post = np.array(config.probe_synapses, np.uint32).reshape(-1, 2).T
    network.set_probes(config.probe_interval, config.probe_units, pre, post)
    if config.record_prunings:
        network.log_prunings()
    return network


def new_wiring(protocol: Protocol, threads: int) -> Iterator[Rows]:
    if protocol.given_wiring:
        return iter([protocol.given_wiring])
    config = protocol.config
    rule = connectivity(config)
    kernels = rule.excitatory.on_torus(config.size), rule.inhibitory.on_torus(config.size)
    wiring = _core.Wiring(config.size, protocol.inhibitory, *kernels, config.seed)
    return in_pieces(lambda first, last: Rows(*wiring.draw(first, last, threads)), config.size**2)


def in_pieces(rows_of: Callable[[int, int], Rows], units: int) -> Iterator[Rows]:
    """Covers all sources, learning from each piece how many sources the next should take."""
    first, sources = 0, 256
    while first < units:
        last = min(first + sources, units)
        yield (rows := rows_of(first, last))
        first, sources = last, max(1, min(4 * sources, sources * PIECE // (len(rows.post) + 1)))


def check_probed_synapses(network: _core.Network, config: Config) -> None:
    for pre, post in config.probe_synapses:
        targets = network.plastic_rows(pre, pre + 1, False)[1]
        if post not in targets:
            raise InputError(
                f"In probe_synapses, {pre}:{post} is not a plastic synapse. Unit {pre} has "
                + (f"them onto {targets[:5].tolist()} among others." if len(targets) else "none.")
            )
