"""The frozen network in NEST, with stdpnet's wiring, stimulus and background events.

In each step, `iaf_psc_delta` leaks, adds what arrives, and fires and resets if V reaches the
threshold. So input in the step of a spike is lost to the reset, and with `t_ref` = 0 the next
step's input counts in full, as in stdpnet. With a refractory time the two differ: NEST holds V at
the reset, while stdpnet goes on integrating.

NEST is no faster with a `poisson_generator` for the background, or with its `_hom_w` and `_hpc`
synapses. Only the simulation loop is timed: building, sorting the synapses and reading the spikes
are left out.
"""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nest
import numpy as np

import stdpnet
from stdpnet import _core
from stdpnet.spiking.core import core_parameters
from stdpnet.spiking.protocol import make_protocol

Array = np.ndarray

FROZEN = {"plasticity": False, "refractory_excitatory": "0ms", "refractory_inhibitory": "0ms"}
# In ms. Inputs take it too, since NEST's threads meet once in each shortest delay.
DELAY = 2.0
# NEST's clock runs this far ahead of stdpnet's, since nothing can be sent at its time 0.
LEAD = 2.0


@dataclass(frozen=True)
class Result:
    seconds: float
    spikes: stdpnet.SpikeTrains


def simulate(settings: dict[str, Any], threads: int = 1) -> Result:
    """Mirrors `stdpnet.simulate(**settings | FROZEN)`, given a seed and no schedule."""
    protocol = make_protocol(settings | FROZEN)
    config, parameters = protocol.config, core_parameters(protocol.config)

    nest.ResetKernel()
    nest.set(resolution=1.0, local_num_threads=threads, verbosity=nest.VerbosityLevel.ERROR)
    neurons = nest.Create(
        "iaf_psc_delta",
        protocol.unit_count,
        {
            "E_L": config.v_rest,
            "V_m": config.v_rest,
            "V_reset": config.v_rest,
            "V_th": config.threshold,
            "tau_m": config.tau_mem,
            "t_ref": 0.0,
        },
    )
    ids = np.array(neurons.tolist())

    with tempfile.TemporaryDirectory() as scratch:
        wired = stdpnet.simulate(**settings | {"duration": "0s"}, out=Path(scratch) / "wired.h5")
        plastic, fixed = wired.synapses(), wired.fixed_synapses()
    fixed_psps = np.where(
        protocol.inhibitory[fixed.pre], parameters["psp_inhibitory"], parameters["psp_excitatory"]
    )
    _connect(ids[plastic.pre], ids[plastic.post], plastic.activation * parameters["psp_plastic"])
    _connect(ids[fixed.pre], ids[fixed.post], fixed_psps)

    steps, units, amplitudes = protocol.events(0, config.duration)
    for amplitude in np.unique(amplitudes):
        chosen = amplitudes == amplitude
        _inject(steps[chosen], ids[units[chosen]], amplitude)
    steps, units = _core.background_events(
        config.seed, parameters["background_probability"], protocol.unit_count, config.duration
    ).T
    _inject(steps, ids[units], parameters["background_psp"])

    recorder = nest.Create("spike_recorder", params={"stop": LEAD + config.duration - 1})
    nest.Connect(neurons, recorder, syn_spec={"delay": DELAY})

    with nest.RunManager():
        start = time.perf_counter()
        nest.Run(LEAD + config.duration)
        seconds = time.perf_counter() - start
    events = recorder.events
    times, units = np.asarray(events["times"]) - LEAD, np.asarray(events["senders"]) - ids[0]
    return Result(seconds, stdpnet.SpikeTrains.from_arrays(times, units, "ms"))


def unmatched(first: stdpnet.SpikeTrains, second: stdpnet.SpikeTrains) -> tuple[Array, Array]:
    """The steps and units of the spikes that only one side has, in order of time."""
    keys = (spikes.times.astype(np.int64) * 2**32 + spikes.units for spikes in (first, second))
    return np.divmod(np.setxor1d(*keys), 2**32)


def _connect(sources: Array, targets: Array, weights: Array) -> None:
    synapses = {
        "synapse_model": "static_synapse",
        "weight": weights.astype(np.float64),
        "delay": np.full(len(weights), DELAY),
    }
    nest.Connect(sources, targets, "one_to_one", synapses)


def _inject(steps: Array, targets: Array, amplitude: float) -> None:
    """Adds `amplitude` to each target's V one step after its entry in `steps`, which is sorted."""
    if not len(steps):
        return
    order = np.argsort(targets, kind="stable")
    driven, starts = np.unique(targets[order], return_index=True)
    trains = np.split(LEAD + steps[order] + 1 - DELAY, starts[1:])
    injectors = nest.Create(
        "spike_train_injector", len(driven), [{"spike_times": train} for train in trains]
    )
    _connect(np.array(injectors.tolist()), driven, np.full(len(driven), amplitude))
