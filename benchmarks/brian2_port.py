"""The same model in Brian2's C++ standalone mode, made as fast as Brian2 allows.

- Synapses are event-driven and float32, and no event needs an exponential or a timestamp. For that,
  L is kept multiplied by exp(t / tau_act), and traces live in the units.
- The first 2 ms of a delay are two variables of the target, so that by default there is no spike
  queue to keep. Synapses with longer delays are sorted by source and delay. Each keeps its source's
  trace, scaled as L is. Relay units, one for each source and delay, were no faster.
- Background events are drawn as gaps, not as one random number for each unit and step.
- Only the simulation loop is timed: code generation, compiling, loading and writing are left out.

Brian2 cannot remove synapses, so pruned ones stay with weight 0 until any rebuild. These shortcuts
all favour Brian2:

- The level rule checks a synapse's band only at spikes.
- It applies simultaneous pre- and postsynaptic spikes one after the other. That changes the course
  of a saturated network, so it is dropped for those.
- Under the other rules, and with delays, a synapse takes the target's spike first. So a spike of
  the source in the same step is sent with the potentiated weight.
- A rebuild forgets refractory times, and the spikes that are still in the queue.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import brian2 as b2
import numpy as np

import brian2_network as parts
from brian2_network import Group, State
from brian2_rules import band_spacing, continuous_rule, level_rule, vogels_rule
from stdpnet import Run
from stdpnet.spiking.model import Model

ACTIVATION = np.array([0, 1, 2, 4])
LEARNING_INHIBITION = "vogels"
CARRIED = {
    "v",
    "arriving",
    "sent",
    "threshold",
    "shortfall",
    "L",
    "level",
    "w",
    "seen_x",
    "seen_x2",
}
"""What a rebuild keeps, besides the units' traces."""


@dataclass(frozen=True)
class Result:
    seconds: float
    spikes: int
    surviving_fraction: float
    mean_weight: float
    """Of the surviving plastic synapses."""
    mean_inhibition: float | None
    """The mean weight of the inhibitory synapses that learn."""


def simulate(wired: Run, saturates: bool, stops: list[int], threads: int, folder: Path) -> Result:
    """Runs to the last of `stops`, rebuilding the network from the survivors at each other one."""
    model, learning = wired.model, learning_groups(wired, saturates)
    count, units = len(learning["plastic"].pre), {}
    seconds, spikes = 0.0, 0
    for start, stop in pairwise([0, *stops]):
        if start % wired.protocol.phases[0].stimulus.period or start % parts.EPOCH:
            raise ValueError("rebuilds must fall on the start of a presentation and of an epoch")
        b2.device.reinit()
        b2.set_device("cpp_standalone", directory=str(folder))
        b2.prefs.core.default_float_dtype = np.float32
        b2.prefs.devices.cpp_standalone.openmp_threads = threads if threads > 1 else 0
        b2.defaultclock.dt = b2.ms
        b2.seed(start + 1)
        network = build(wired, saturates, units, learning)
        # Brian2 prunes for an epoch as the next one begins, so the last epoch needs one more step.
        extra = stop == stops[-1] and model.config.is_continuous
        network.run((stop - start + extra) * b2.ms, namespace={})

        seconds += b2.device._last_run_time
        spikes += int(network["monitor"].num_spikes)
        traces = {trace.name for trace in parts.unit_traces([*learning.values()])}
        units = _state(network["units"], CARRIED | traces)
        learning = {
            name: replace(group, state=_state(network[name], CARRIED))
            for name, group in learning.items()
        }
        learning["plastic"] = learning["plastic"].where(_weights(model, learning["plastic"]) > 0)
        if not model.config.is_continuous:
            learning["plastic"].state["L"] *= np.exp((start - stop) / model.config.tau_act)

    weights, inhibition = _weights(model, learning["plastic"]), learning.get(LEARNING_INHIBITION)
    mean_inhibition = float(inhibition.state["w"].mean()) if inhibition else None
    return Result(seconds, spikes, len(weights) / count, float(weights.mean()), mean_inhibition)


def learning_groups(wired: Run, saturates: bool) -> dict[str, Group]:
    model, synapses = wired.model, wired.synapses()
    if model.config.is_continuous:
        rule, state = continuous_rule(model), {"w": synapses.weight}
    else:
        rule = level_rule(model, saturates, delayed=max(model.delays.excitatory) > 2)
        level = ACTIVATION.searchsorted(synapses.activation)
        state = {"L": level * band_spacing(model) + model.config.band_width / 2, "level": level}
    groups = {"plastic": replace(_group(synapses, state), rule=rule)}
    if model.config.inhibitory_rule != "none":
        learn = learning_inhibition(wired)
        group = _group(learn, {"w": learn.weight})
        groups[LEARNING_INHIBITION] = replace(group, rule=vogels_rule(model))
    return groups


def learning_inhibition(run: Run) -> Any:
    fixed, inhibitory = run.fixed_synapses(), run.model.inhibitory
    return fixed.where(inhibitory[fixed.pre] & ~inhibitory[fixed.post])


def build(wired: Run, saturates: bool, state: State, learning: dict[str, Group]) -> b2.Network:
    model, groups = wired.model, [*learning.values()]
    units = parts.make_units(
        model,
        parts.unit_traces(groups),
        note_firing=saturates and not model.config.is_continuous,
        seed=len(learning["plastic"].pre),
        constants={name: value for each in groups for name, value in each.rule.constants.items()},
    )
    units.set_states(state)
    return b2.Network(
        units,
        b2.SpikeMonitor(units, name="monitor"),
        [parts.learning_synapses(units, group, name) for name, group in learning.items()],
        [parts.fixed_synapses(units, *kind) for kind in _fixed_kinds(wired)],
        parts.periodic_drive(units, wired.protocol.phases[0].stimulus, model.config.stim_amplitude),
    )


def _fixed_kinds(wired: Run) -> list[tuple[Group, float, str]]:
    """As few groups as there are weights, so that no synapse needs its own."""
    model, values, fixed = wired.model, wired.model.values, _group(wired.fixed_synapses(), {})
    from_inhibitory, onto_inhibitory = model.inhibitory[fixed.pre], model.inhibitory[fixed.post]
    learns = model.config.inhibitory_rule != "none"
    kinds = [(~from_inhibitory, values.psp_ei, "excitatory")]
    if values.psp_ie == values.psp_ii and not learns:
        kinds.append((from_inhibitory, values.psp_ie, "inhibitory"))
    else:
        kinds.append((from_inhibitory & onto_inhibitory, values.psp_ii, "ii"))
        if not learns:
            kinds.append((from_inhibitory & ~onto_inhibitory, values.psp_ie, "ie"))
    return [(fixed.where(chosen), psp, name) for chosen, psp, name in kinds]


def _group(synapses: Any, state: State) -> Group:
    group = Group(synapses.pre, synapses.post, synapses.delay.astype(np.int8) - 2, state)
    # The synapses that see a spike in the same step then lie side by side.
    return group.where(np.lexsort((group.lag, group.pre))) if group.lag.any() else group


def _state(owner: b2.Group, names: set[str]) -> State:
    return {name: getattr(owner, name)[:].copy() for name in owner.equations.names & names}


def _weights(model: Model, plastic: Group) -> np.ndarray:
    if model.config.is_continuous:
        return plastic.state["w"]
    return ACTIVATION[plastic.state["level"]] * model.values.psp_ee
