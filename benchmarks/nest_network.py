"""Builds and runs in NEST the network that `nest_port` describes. It runs under $NEST_PYTHON.

In each step, `iaf_psc_delta` leaks, adds what arrives, and fires and resets if V reaches the
threshold. With `refractory_input`, what arrives in the refractory time counts too, as in stdpnet.

NEST's delays are dendritic: a rule sees the source's spike at once, and the target's a whole delay
late. stdpnet's are axonal. So a delay of d becomes a relay of d − 1 ms through a `parrot_neuron`,
and then a plastic synapse of 1 ms. The rule then sees both spikes 1 ms later than stdpnet's does.
"""

import time
from typing import Any

import nest
import numpy as np

type Array = np.ndarray
type Record = dict[str, Any]

# In ms. It is no shorter than the network's, since NEST's threads meet once in each shortest delay.
INPUT_DELAY = 2.0
# NEST's clock runs this far ahead of stdpnet's, since nothing can be sent at its time 0.
LEAD = 2.0
DENDRITIC_DELAY = 1.0
GROWN = "grown"
GROWTH_INTERVAL = 250


def simulate(watched: Array | None, **description: Any) -> Record:
    """Gives the fields of a `nest_port.Result`."""
    network = Network(**description)
    seconds = network.run()
    groups = [] if watched is None else network.learning_groups
    return {
        "seconds": seconds,
        "spikes": network.spikes(),
        "watched_weights": {group: network.weights_onto(watched, group) for group in groups},
        "recorded_weights": network.recorded_weights(),
        "grown": nest.GetDefaults(GROWN, "num_connections") if description["growth"] else 0,
    }


class Network:
    """One exists at a time. Units and steps are stdpnet's, on the way in and on the way out."""

    def __init__(
        self,
        *,
        duration: int,
        unit_count: int,
        neuron_parameters: Record,
        rules: dict[str, Record],
        source_masks: dict[str, Array],
        synapses: list[Record],
        inputs: list[Record],
        threads: int,
        relays: bool,
        record_weights: bool,
        growth: Record | None,
    ) -> None:
        self.learning_groups = list(rules)
        self._duration = duration
        self._source_masks = source_masks
        self._relays: dict[tuple[str, int], Array] | None = {} if relays else None

        nest.ResetKernel()
        nest.set(resolution=1.0, local_num_threads=threads, verbosity=nest.VerbosityLevel.ERROR)
        neurons = nest.Create("iaf_psc_delta", unit_count, neuron_parameters)
        self._ids = np.array(neurons.tolist())

        self._weight_recorders = {}
        for group, rule in rules.items():
            parameters = {name: float(value) for name, value in rule["parameters"].items()}
            if record_weights:
                recorder = self._weight_recorders[group] = nest.Create("weight_recorder")
                parameters["weight_recorder"] = recorder
            nest.CopyModel(rule["synapse_model"], group, parameters)
        for piece in synapses:
            self._add(**piece)
        if growth:
            _enable_growth(self._ids[growth["units"]], growth["rate"], growth["weight"])
        for events in inputs:
            _inject(events["steps"], self._ids[events["units"]], events["amplitude"])

        self._spike_recorder = nest.Create("spike_recorder", params={"stop": LEAD + duration - 1})
        nest.Connect(neurons, self._spike_recorder, syn_spec={"delay": INPUT_DELAY})

    def run(self) -> float:
        """Gives the seconds that the simulation loop takes, without sorting the synapses first."""
        with nest.RunManager():
            start = time.perf_counter()
            nest.Run(LEAD + self._duration)
            return time.perf_counter() - start

    def spikes(self) -> tuple[Array, Array]:
        events = self._spike_recorder.events
        return np.asarray(events["times"]) - LEAD, np.asarray(events["senders"]) - self._ids[0]

    def weights_onto(self, units: Array, group: str) -> Array:
        targets = nest.NodeCollection(self._ids[units].tolist())
        return np.array(nest.GetConnections(target=targets, synapse_model=group).get("weight"))

    def recorded_weights(self) -> dict[str, tuple[Array, Array, Array]]:
        recorded = {}
        for group, recorder in self._weight_recorders.items():
            events = recorder.events
            steps = np.asarray(events["times"]) - LEAD - DENDRITIC_DELAY
            targets = np.asarray(events["targets"]) - self._ids[0]
            recorded[group] = steps.astype(int), targets, np.asarray(events["weights"])
        return recorded

    def _add(
        self, group: str | None, pre: Array, post: Array, weights: Array, delays: Array
    ) -> None:
        sources, targets = self._ids[pre], self._ids[post]
        if group not in self.learning_groups:
            _connect(sources, targets, weights, delays)
        elif self._relays is None:
            _connect(sources, targets, weights, delays, group)
        else:
            for delay in np.unique(delays).tolist():
                if (group, delay) not in self._relays:
                    self._relays[group, delay] = self._create_relays(group, delay)
                chosen = delays == delay
                sources[chosen] = self._relays[group, delay][pre[chosen]]
            _connect(sources, targets, weights, DENDRITIC_DELAY, group)

    def _create_relays(self, group: str, delay: int) -> Array:
        """Gives the relay of each unit that can be a source in the group."""
        is_source = self._source_masks[group]
        relays = np.zeros_like(self._ids)
        relays[is_source] = nest.Create("parrot_neuron", int(is_source.sum())).tolist()
        _connect(self._ids[is_source], relays[is_source], 1.0, delay - DENDRITIC_DELAY)
        return relays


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


def _enable_growth(ids: Array, rate: float, weight: float) -> None:
    """Axonal and dendritic elements grow at `rate` a second, as calcium never nears `eps`."""
    curve = {"growth_curve": "linear", "growth_rate": rate / 1000, "eps": 1e9, "tau_vacant": 1e-9}
    nest.NodeCollection(ids.tolist()).synaptic_elements = {"axon": curve, "dendrite": curve}
    nest.CopyModel("static_synapse", GROWN, {"weight": weight, "delay": INPUT_DELAY})
    elements = {"pre_synaptic_element": "axon", "post_synaptic_element": "dendrite"}
    nest.structural_plasticity_update_interval = GROWTH_INTERVAL
    nest.structural_plasticity_synapses = {GROWN: {"synapse_model": GROWN, **elements}}
    nest.EnableStructuralPlasticity()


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
