"""The network in NEST, with stdpnet's wiring, stimulus and background events.

In each step, `iaf_psc_delta` leaks, adds what arrives, and fires and resets if V reaches the
threshold. With `refractory_input`, what arrives in the refractory time counts too, as in stdpnet.

NEST's delays are dendritic: a rule sees the source's spike at once, and the target's a whole delay
late. stdpnet's are axonal. So a delay of d becomes a relay of d − 1 ms through a `parrot_neuron`,
and then a plastic synapse of 1 ms. The rule then sees both spikes 1 ms later than stdpnet's does.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import nest
import numpy as np

import stdpnet
from nest_rules import rules_by_group, target_traces
from stdpnet import _core
from stdpnet.spiking.model import INHIBITORY, PLASTIC
from stdpnet.spiking.protocol import make_protocol

Array = np.ndarray

# In ms. It is no shorter than the network's, since NEST's threads meet once in each shortest delay.
INPUT_DELAY = 2.0
# NEST's clock runs this far ahead of stdpnet's, since nothing can be sent at its time 0.
LEAD = 2.0
DENDRITIC_DELAY = 1.0


class Network:
    """Mirrors `stdpnet.simulate(**settings)`, given a seed and no schedule. One exists at a time.

    Without `relays`, NEST has less to do, but its rules pair the spikes at other intervals.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        threads: int = 1,
        *,
        relays: bool = True,
        record_weights: bool = False,
    ) -> None:
        self._protocol = make_protocol(settings)
        self._rules = rules_by_group(self._protocol.model)
        self._relays: dict[tuple[str, int], Array] | None = {} if relays else None

        nest.ResetKernel()
        nest.set(resolution=1.0, local_num_threads=threads, verbosity=nest.VerbosityLevel.ERROR)
        neurons = self._create_neurons()
        self._ids = np.array(neurons.tolist())

        self._weight_recorders = {}
        for group, rule in self._rules.items():
            parameters = {name: float(value) for name, value in rule.parameters.items()}
            if record_weights:
                recorder = self._weight_recorders[group] = nest.Create("weight_recorder")
                parameters["weight_recorder"] = recorder
            nest.CopyModel(rule.synapse_model, group, parameters)
        self._wire(settings)
        self._drive()

        last_step = LEAD + self._protocol.config.duration - 1
        self._spike_recorder = nest.Create("spike_recorder", params={"stop": last_step})
        nest.Connect(neurons, self._spike_recorder, syn_spec={"delay": INPUT_DELAY})

    @property
    def learning_groups(self) -> list[str]:
        return list(self._rules)

    def run(self) -> float:
        """Gives the seconds that the simulation loop takes, without sorting the synapses first."""
        with nest.RunManager():
            start = time.perf_counter()
            nest.Run(LEAD + self._protocol.config.duration)
            return time.perf_counter() - start

    def spikes(self) -> stdpnet.SpikeTrains:
        events = self._spike_recorder.events
        times, senders = np.asarray(events["times"]), np.asarray(events["senders"])
        return stdpnet.SpikeTrains.from_arrays(times - LEAD, senders - self._ids[0], "ms")

    def weights_onto(self, units: Array, group: str) -> Array:
        """Each is as its source's last spike left it. `units` is sorted."""
        targets = nest.NodeCollection(self._ids[units].tolist())
        return np.array(nest.GetConnections(target=targets, synapse_model=group).get("weight"))

    def recorded_weights(self, group: str) -> tuple[Array, Array, Array]:
        """For each spike that a synapse saw: stdpnet's step, the target and the new weight."""
        events = self._weight_recorders[group].events
        steps = np.asarray(events["times"]) - LEAD - DENDRITIC_DELAY
        targets = np.asarray(events["targets"]) - self._ids[0]
        return steps.astype(int), targets, np.asarray(events["weights"])

    def _create_neurons(self) -> nest.NodeCollection:
        model = self._protocol.model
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
        parameters["refractory_input"] = True
        return nest.Create("iaf_psc_delta", self._protocol.unit_count, parameters)

    def _wire(self, settings: dict[str, Any]) -> None:
        inhibitory = self._protocol.inhibitory
        with tempfile.TemporaryDirectory() as scratch:
            wired = stdpnet.simulate(**settings | {"duration": "0s"}, out=Path(scratch) / "run.h5")
            for piece in wired.synapse_pieces():
                self._add(piece, PLASTIC)
            for piece in wired.fixed_pieces():
                may_learn = inhibitory[piece.pre] & ~inhibitory[piece.post]
                self._add(piece.where(may_learn), INHIBITORY)
                self._add(piece.where(~may_learn), None)

    def _add(self, synapses: Any, group: str | None) -> None:
        sources, targets = self._ids[synapses.pre], self._ids[synapses.post]
        if group not in self._rules:
            _connect(sources, targets, synapses.weight, synapses.delay)
        elif self._relays is None:
            _connect(sources, targets, synapses.weight, synapses.delay, group)
        else:
            for delay in np.unique(synapses.delay).tolist():
                if (group, delay) not in self._relays:
                    self._relays[group, delay] = self._create_relays(group, delay)
                chosen = synapses.delay == delay
                sources[chosen] = self._relays[group, delay][synapses.pre[chosen]]
            _connect(sources, targets, synapses.weight, DENDRITIC_DELAY, group)

    def _create_relays(self, group: str, delay: int) -> Array:
        """Gives the relay of each unit that can be a source in the group."""
        is_source = self._protocol.inhibitory == (group == INHIBITORY)
        relays = np.zeros_like(self._ids)
        relays[is_source] = nest.Create("parrot_neuron", int(is_source.sum())).tolist()
        _connect(self._ids[is_source], relays[is_source], 1.0, delay - DENDRITIC_DELAY)
        return relays

    def _drive(self) -> None:
        config = self._protocol.config
        steps, units, amplitudes = self._protocol.events(0, config.duration)
        for amplitude in np.unique(amplitudes):
            chosen = amplitudes == amplitude
            _inject(steps[chosen], self._ids[units[chosen]], amplitude)
        steps, units = _core.background_events(
            config.seed, config.background_rate / 1000, len(self._ids), config.duration
        ).T
        _inject(steps, self._ids[units], config.background_inputs * config.background_psp)


def unmatched(first: stdpnet.SpikeTrains, second: stdpnet.SpikeTrains) -> tuple[Array, Array]:
    """The steps and units of the spikes that only one side has, in order of time."""
    keys = (spikes.times.astype(np.int64) * 2**32 + spikes.units for spikes in (first, second))
    return np.divmod(np.setxor1d(*keys), 2**32)


def _connect(
    sources: Array,
    targets: Array,
    weights: Array | float,
    delays: Array | float,
    synapse_model: str = "static_synapse",
) -> None:
    if not len(sources):
        return
    synapses = {
        "synapse_model": synapse_model,
        "weight": np.full(len(sources), weights, np.float64),
        "delay": np.full(len(sources), delays, np.float64),
    }
    nest.Connect(sources, targets, "one_to_one", synapses)


def _inject(steps: Array, targets: Array, amplitude: float) -> None:
    """Adds `amplitude` to each target's V one step after its entry in `steps`, which is sorted."""
    if not len(steps):
        return
    order = np.argsort(targets, kind="stable")
    driven, starts = np.unique(targets[order], return_index=True)
    trains = np.split(LEAD + steps[order] + 1 - INPUT_DELAY, starts[1:])
    injectors = nest.Create(
        "spike_train_injector", len(driven), [{"spike_times": train} for train in trains]
    )
    _connect(np.array(injectors.tolist()), driven, amplitude, INPUT_DELAY)
