"""Builds the Brian2 objects of a wired run. brian2_port.py says how they are tuned."""

from dataclasses import dataclass, replace
from typing import Any

import brian2 as b2
import numpy as np

from brian2_rules import Rule, Trace
from stdpnet.spiking.model import Model

type Array = np.ndarray
type State = dict[str, Array]

EPOCH = 250
UNIT_VARIABLES = [
    "v : 1",
    "arriving : 1",
    "sent : 1",
    "fires : 1",
    "ready_at : integer",
    "pause : integer (constant)",
    "next_event : integer",
]
UNIT_STEP = ["v = v * k_mem + arriving", "arriving = sent", "sent = 0"]
FIRES = "v >= threshold and t_in_timesteps >= ready_at"
BACKGROUND = """
arriving += background_psp
next_event += 1 + int(-log(1 - 0.9999999 * rand()) * mean_gap)
"""
REGULATE = "gain = exp(homeostasis_rate * shortfall)\nshortfall = target_count\n"


@dataclass(frozen=True)
class Group:
    """Synapses of one kind. A lag is the part of a delay that exceeds 2 ms."""

    pre: Array
    post: Array
    lag: Array
    state: State
    rule: Rule | None = None

    def where(self, chosen: Array) -> Group:
        state = {name: values[chosen] for name, values in self.state.items()}
        return Group(self.pre[chosen], self.post[chosen], self.lag[chosen], state, self.rule)

    def delay(self) -> Any:
        """The one delay of Brian2's queue, or None if each synapse needs its own."""
        least = self.lag.min() if len(self.lag) else 0
        return None if (self.lag != least).any() else int(least) * b2.ms


def unit_traces(learning: list[Group]) -> list[Trace]:
    traces = []
    for group in learning:
        traces += group.rule.target_traces
        if not group.lag.any():
            traces += group.rule.source_traces.values()
    return list(dict.fromkeys(traces))


def make_units(
    model: Model, traces: list[Trace], note_firing: bool, seed: int, constants: dict[str, Any]
) -> b2.NeuronGroup:
    config, given = model.config, model.units
    probability = config.background_rate / 1000
    constants = constants | {
        "background_psp": config.background_inputs * config.background_psp,
        "mean_gap": -1 / np.log1p(-probability),
    }
    by_unit = {"k_mem": np.exp(-1 / given.tau_mem), "threshold": given.threshold - given.v_rest}
    for name, values in list(by_unit.items()):
        if np.ptp(values) == 0 and name != config.homeostasis:
            constants[name] = by_unit.pop(name)[0]

    step, reset = [*UNIT_STEP], ["v = 0"]
    for trace in traces:
        step.append(f"{trace.name} = {trace.name} * {trace.decay} * int({trace.name} > 1e-6)")
        reset.append(_after_spike(trace, trace.name))
    if note_firing:
        step.append(f"fires = int({FIRES})")
    reset.append("ready_at = t_in_timesteps + 1 + pause")
    if config.homeostasis != "none":
        # The first turn of homeostasis comes at t = 0, and finds no shortfall.
        by_unit |= {
            "gain": 1,
            "shortfall": 0,
            "homeostasis_rate": config.homeostasis_rate * ~model.inhibitory,
        }
        constants["target_count"] = config.target_rate * EPOCH / 1000
        reset.append("shortfall -= 1")

    own = [f"{name} : 1" for name in (*(trace.name for trace in traces), *by_unit)]
    units = b2.NeuronGroup(
        len(model.inhibitory),
        "\n".join(UNIT_VARIABLES + own),
        threshold=FIRES,
        reset="\n".join(reset),
        events={"background": "t_in_timesteps >= next_event"},
        namespace=constants,
        name="units",
    )
    units.run_regularly("\n".join(step), when="groups", name="unit_step")
    units.run_on_event("background", BACKGROUND)
    if config.homeostasis != "none":
        code = REGULATE + "threshold /= gain" * (config.homeostasis == "threshold")
        units.run_regularly(code, dt=EPOCH * b2.ms, order=-1, name="regulate")
    units.pause = given.refractory.astype(np.int32)
    units.next_event = np.random.default_rng(seed).geometric(probability, len(units)) - 1
    units.set_states(by_unit)
    return units


def learning_synapses(units: b2.NeuronGroup, group: Group, name: str) -> b2.Synapses:
    rule = _with_own_traces(group.rule) if group.lag.any() else _with_unit_traces(group.rule)
    delays = {"pre": group.delay(), "post": 0 * b2.ms}
    synapses = b2.Synapses(
        units,
        units,
        rule.variables,
        on_pre=rule.on_pre,
        on_post=rule.on_post,
        delay={pathway: delay for pathway, delay in delays.items() if delay is not None},
        namespace=rule.constants,
        name=name,
    )
    _connect(synapses, group)
    if rule.post_first:
        synapses.post.order = synapses.pre.order - 1
    if rule.each_step:
        synapses.run_regularly("\n".join(rule.each_step), name=f"{name}_step")
    if rule.each_epoch:
        synapses.run_regularly("\n".join(rule.each_epoch), dt=EPOCH * b2.ms, name=f"{name}_epoch")
    return synapses


def fixed_synapses(units: b2.NeuronGroup, group: Group, psp: float, name: str) -> b2.Synapses:
    synapses = b2.Synapses(
        units,
        units,
        on_pre=f"sent_post += psp_{name}",
        delay=group.delay(),
        namespace={f"psp_{name}": psp},
        name=name,
    )
    _connect(synapses, group)
    return synapses


def periodic_drive(units: b2.NeuronGroup, stimulus: Any, amplitude: float) -> list[Any]:
    steps, stimulated, _ = stimulus.presentation(0)
    if not len(steps):
        return []
    driven, numbers = np.unique(stimulated.astype(np.int32), return_inverse=True)
    generator = b2.SpikeGeneratorGroup(
        len(driven), numbers, steps * b2.ms, period=stimulus.period * b2.ms, name="stimulus"
    )
    drive = b2.Synapses(
        generator,
        units,
        on_pre="arriving_post += amplitude",
        delay=0 * b2.ms,
        namespace={"amplitude": amplitude},
        name="drive",
    )
    drive.connect(i=np.arange(len(driven)), j=driven)
    return [generator, drive]


def _connect(synapses: b2.Synapses, group: Group) -> None:
    synapses.connect(i=group.pre, j=group.post)
    synapses.set_states(group.state)
    if group.delay() is None:
        synapses.pre.delay = group.lag * b2.ms


def _after_spike(trace: Trace, variable: str, unit: str = "1") -> str:
    if trace.peak is None:
        return f"{variable} += {unit}"
    return f"{variable} = {trace.peak} / {trace.decay}" + f" * {unit}" * (unit != "1")


def _with_unit_traces(rule: Rule) -> Rule:
    traces = {key: f"{trace.name}_pre" for key, trace in rule.source_traces.items()}
    return replace(rule, on_pre=rule.on_pre.format(**traces), on_post=rule.on_post.format(**traces))


def _with_own_traces(rule: Rule) -> Rule:
    """A synapse keeps its source's trace times exp(t / tau), with t from the start of the epoch."""
    traces = {key: f"(seen_{key} * fade_{key})" for key in rule.source_traces}
    variables, on_pre = [rule.variables], [rule.on_pre.format(**traces)]
    each_step, each_epoch = [*rule.each_step], [*rule.each_epoch]
    for key, trace in rule.source_traces.items():
        if rule.constants[trace.decay] ** EPOCH < 1e-30:
            raise ValueError("with delays, a source's trace this short would overflow float32")
        variables += [f"seen_{key} : 1", f"fade_{key} : 1 (shared)", f"grow_{key} : 1 (shared)"]
        on_pre.append(_after_spike(trace, f"seen_{key}", f"grow_{key}"))
        each_step.append(f"fade_{key} = {trace.decay} ** (t_in_timesteps % {EPOCH})")
        each_step.append(f"grow_{key} = 1 / fade_{key}")
        each_epoch.append(f"faded_{key} = seen_{key} * {trace.decay} ** {EPOCH}")
        each_epoch.append(f"seen_{key} = faded_{key} * int(faded_{key} > 1e-6)")
    return replace(
        rule,
        variables="\n".join(variables),
        on_pre="\n".join(on_pre),
        on_post=rule.on_post.format(**traces),
        each_step=each_step,
        each_epoch=each_epoch,
    )
