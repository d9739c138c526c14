"""stdpnet's plasticity rules as Brian2 code, for brian2_port.py.

The code says `{x}` and `{x2}` for the source's traces, which the port keeps where they cost least.
Times are in ms, and weights in mV.
"""

from dataclasses import dataclass, field
from typing import Any

import brian2 as b2
import numpy as np

from stdpnet.spiking.model import Model

# `scale` is exp(t / tau_act).
MOVE_LEVEL = """
up = int(L > (band_spacing * level + band_width) * scale) * int(level > 0)
down = int(L < band_spacing * level * scale) * int(level > 0)
held = up * int(level == 3)
level += up - held - down
moved = up + down
L = L * (1 - moved) + moved * (band_spacing * level + band_width * 0.5 * (1 + held)) * scale
"""
DELIVER = "sent_post += psp_plastic * (level + int(level == 3))\n"

# A pruned synapse has w = 0, and a living one at least 1e-15. These bounds keep each kind as it is,
# with no flag to fetch and no branch.
POTENTIATE = "w = smaller(smaller(w + {}, w_max), w * huge)"
DEPRESS = "sent_post += w\nw = larger(w - {}, smaller(w, tiny))"


@b2.implementation("cpp", "inline float smaller(float a, float b) { return a < b ? a : b; }")
@b2.check_units(a=1, b=1, result=1)
def smaller(a: Any, b: Any) -> Any:
    """Brian2's own `clip` has two bounds, in float64."""
    return np.minimum(a, b)


@b2.implementation("cpp", "inline float larger(float a, float b) { return a > b ? a : b; }")
@b2.check_units(a=1, b=1, result=1)
def larger(a: Any, b: Any) -> Any:
    return np.maximum(a, b)


@dataclass(frozen=True)
class Trace:
    """The names of a variable and of its constants. Without a peak, it counts all spikes."""

    name: str
    decay: str
    peak: str | None = None


@dataclass(frozen=True)
class Rule:
    variables: str
    on_pre: str
    on_post: str
    source_traces: dict[str, Trace]
    """By their placeholders in the code."""
    target_traces: list[Trace]
    constants: dict[str, Any]
    each_step: list[str] = field(default_factory=list)
    each_epoch: list[str] = field(default_factory=list)
    post_first: bool = True
    """The order in which a synapse takes simultaneous spikes."""


def level_rule(model: Model, saturates: bool, delayed: bool) -> Rule:
    config, values = model.config, model.values
    source, target = Trace("M", "k_syn", "trace_max"), Trace("M_minus", "k_minus", "a_minus")
    if (values.tau_plus, values.a_plus) == (values.tau_minus, values.a_minus):
        target = source
    if saturates:
        # A delayed trace is above its peak in just the step in which the synapse sees a spike.
        fires = "int({x} > trace_max / sqrt(k_syn))" if delayed else "fires_pre"
        on_pre = f"L += (fires_post * {{x}} - {target.name}_post) * scale"
        on_post = f"L += (1 - {fires}) * {{x}} * scale"
    else:
        on_pre, on_post = f"L -= {target.name}_post * scale", "L += {x} * scale"
    constants = {
        "psp_plastic": values.psp_ee,
        "k_syn": np.exp(-1 / values.tau_plus),
        "k_minus": np.exp(-1 / values.tau_minus),
        "trace_max": values.a_plus,
        "a_minus": values.a_minus,
        "tau_act": config.tau_act,
        "band_width": config.band_width,
        "band_spacing": band_spacing(model),
    }
    return Rule(
        "L : 1\nlevel : integer\nscale : 1 (shared)",
        DELIVER + on_pre + MOVE_LEVEL,
        on_post + MOVE_LEVEL,
        {"x": source},
        [target],
        constants,
        each_step=["scale = exp((t_in_timesteps + 1) / tau_act)"],
        post_first=delayed and not saturates,
    )


def band_spacing(model: Model) -> float:
    return model.config.band_width if model.config.bands == "absolute" else 0


def continuous_rule(model: Model) -> Rule:
    config, values = model.config, model.values
    x = Trace("x", "k_plus")
    y = x if values.tau_minus == values.tau_plus else Trace("y", "k_minus")
    source_traces, target_traces = {"x": x}, [y]
    up, down = "up_rate * {x}", f"down_rate * {y.name}_post"
    rate = config.learning_rate
    if config.rule == "multiplicative":
        up, down = f"{up} * (w_max - w)", f"{down} * w"
    else:
        rate *= values.weight_max
    if config.rule == "triplet":
        target_traces.append(Trace("y2", "k_y"))
        up += " * (a2_plus + a3_plus * y2_post)"
        down += " * (a2_minus + a3_minus * {x2})" if config.a3_minus else " * a2_minus"
        if config.a3_minus:
            source_traces["x2"] = Trace("x2", "k_x")

    each_epoch = ["w = smaller(w * gain_post, w_max)"] if config.homeostasis == "scaling" else []
    prunes = config.prune_below > 0 and config.pruning
    constants = {
        "k_plus": np.exp(-1 / values.tau_plus),
        "k_minus": np.exp(-1 / values.tau_minus),
        "k_x": np.exp(-1 / config.tau_x),
        "k_y": np.exp(-1 / config.tau_y),
        "up_rate": rate,
        "down_rate": rate * config.depression_ratio,
        **{name: getattr(config, name) for name in ("a2_plus", "a3_plus", "a2_minus", "a3_minus")},
        "w_max": values.weight_max,
        "w_least": config.prune_below * values.weight_max,
        "tiny": 1e-15,
        "huge": 1e30,
        "smaller": smaller,
        "larger": larger,
    }
    return Rule(
        "w : 1",
        DEPRESS.format(down),
        POTENTIATE.format(up),
        source_traces,
        target_traces,
        constants,
        each_epoch=each_epoch + ["w *= int(w >= w_least)"] * prunes,
    )


def vogels_rule(model: Model) -> Rule:
    config, greatest = model.config, model.values.inhibitory_weight_max
    trace = Trace("z", "k_inhibitory")
    constants = {
        "k_inhibitory": np.exp(-1 / config.tau_inhibitory),
        "eta": config.inhibitory_learning_rate * greatest,
        "alpha": 2 * config.target_rate / 1000 * config.tau_inhibitory,
        "w_min": -greatest,
        "smaller": smaller,
        "larger": larger,
    }
    return Rule(
        "w : 1",
        "sent_post += w\nw = smaller(larger(w - eta * (z_post - alpha), w_min), 0)",
        "w = larger(w - eta * {x}, w_min)",
        {"x": trace},
        [trace],
        constants,
    )
