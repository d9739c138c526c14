"""The model's equations as plain float64 NumPy, one line each, to check the core against."""

from dataclasses import dataclass, field

import numpy as np

from reference_rules import Vogels, rule_for
from stdpnet import _core

# Closer than this to the threshold, float32 may fall on the other side.
V_ROUNDING = 1e-4
EPOCH = 250


@dataclass
class Result:
    """Lists by step. V, L and A are as the step begins, with one more at the end."""

    S: list = field(default_factory=list)
    V: list = field(default_factory=list)
    L: list = field(default_factory=list)
    """Or the continuous weights."""
    A: list = field(default_factory=list)
    tied: list = field(default_factory=list)
    """The synapses that have come within rounding of an edge, and may cross it a step apart."""
    steps_without_near_tie: int = 0
    # At the end.
    fixed_weight: np.ndarray = None
    threshold: np.ndarray = None


def simulate(protocol, plastic, fixed, injury=(None, None, None)):
    """`injury` is a step, a mask of plastic synapses, and the fraction that they keep."""
    config, inhibitory, steps = protocol.config, protocol.inhibitory, protocol.config.duration
    units, parameters = len(inhibitory), protocol.model.units
    V_rest, threshold = parameters.v_rest, parameters.threshold
    background, stimulus = drive(protocol)

    rule = rule_for(config, plastic)
    learns = inhibitory[fixed.pre] & ~inhibitory[fixed.post] & (config.inhibitory_rule == "vogels")
    inhibition = Vogels(config, fixed.where(learns))
    fixed_weight = fixed.weight.astype(float)

    S = np.zeros((steps + 64, units))  # The spare rows stand for the steps before the first.
    V, w, last_spike = V_rest, np.zeros(units), np.full(units, -1e9)
    result, near_tie = Result(), False
    frozen = 0
    for t in range(steps + 1):
        if t == injury[0]:
            frozen = injury[1] * rule.weight * injury[2]
            rule.remove(injury[1])
        result.V.append(V), result.L.append(rule.value), result.A.append(rule.activation)
        result.tied.append(rule.near_tie.copy())
        fixed_weight[learns] = inhibition.weight
        if t == steps:
            break
        S[t] = (threshold <= V) & (t - last_spike > parameters.refractory)
        near_tie |= (abs(V - threshold) < V_ROUNDING).any()
        last_spike[S[t] == 1] = t
        leak = (1 - S[t]) * (V - V_rest) * np.exp(-1 / parameters.tau_mem)
        V = V_rest + leak + w + background[t] + stimulus[t]

        seen, seen_by_fixed = (
            S[t + 2 - each.delay.astype(int), each.pre] for each in (plastic, fixed)
        )
        w = np.bincount(plastic.post, seen * (rule.weight + frozen), units)
        w = w + np.bincount(fixed.post, seen_by_fixed * fixed_weight, units)

        conditions = [phase.conditions for phase in protocol.phases if phase.start <= t][-1]
        rule.step(seen, S[t, plastic.post], conditions.plasticity, conditions.pruning)
        inhibition.step(seen_by_fixed[learns], S[t, fixed.post[learns]], conditions.plasticity)
        if (t + 1) % EPOCH == 0 and conditions.plasticity:
            shortfall = config.target_rate * EPOCH / 1000 - S[t + 1 - EPOCH : t + 1].sum(axis=0)
            gain = np.exp(config.homeostasis_rate * shortfall * ~inhibitory)
            if config.homeostasis == "threshold":
                threshold = V_rest + (threshold - V_rest) / gain
            scaling = gain[plastic.post] if config.homeostasis == "scaling" else 1
            rule.end_epoch(scaling, conditions.pruning)
        result.S.append(S[t])
        result.steps_without_near_tie += not (near_tie or rule.near_tie.any())
    result.fixed_weight, result.threshold = fixed_weight, threshold
    return result


def drive(protocol):
    """B and I, as steps by units."""
    config, units = protocol.config, protocol.unit_count
    background, stimulus = np.zeros((2, config.duration, units))
    events = _core.background_events(
        config.seed, config.background_rate / 1000, units, config.duration
    )
    background[tuple(events.T)] = config.background_inputs * config.background_psp
    steps, targets, amplitudes = protocol.events(0, config.duration)
    np.add.at(stimulus, (steps, targets), amplitudes)
    return background, stimulus
