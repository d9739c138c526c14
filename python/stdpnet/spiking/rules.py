"""Which settings each kind of plasticity uses."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from stdpnet.errors import InputError

if TYPE_CHECKING:
    from stdpnet.spiking.config import Config

CONTINUOUS_RULES = ("additive", "multiplicative", "triplet")
OF_TRIPLETS = ("a2_plus", "a3_plus", "a2_minus", "a3_minus", "tau_x", "tau_y")

type Needs = Mapping[str, Collection[str]]
_HOMEOSTASIS: Needs = {"homeostasis": ("threshold", "scaling")}
_VOGELS: Needs = {"inhibitory_rule": ("vogels",)}
_USERS: list[tuple[tuple[str, ...], Needs]] = [
    (("a_plus", "a_minus", "trace_max", "tau_act", "bands", "band_width"), {"rule": ("levels",)}),
    (
        ("learning_rate", "depression_ratio", "weight_max", "prune_below", "strong_above"),
        {"rule": CONTINUOUS_RULES},
    ),
    (("regrowth_weight",), {"rule": CONTINUOUS_RULES}),
    (OF_TRIPLETS, {"rule": ("triplet",)}),
    (("inhibitory_learning_rate", "inhibitory_weight_max", "tau_inhibitory"), _VOGELS),
    (("homeostasis_rate",), _HOMEOSTASIS),
    (("target_rate",), {**_HOMEOSTASIS, **_VOGELS}),
]
"""Settings, and the choices of which any one gives them an effect."""
_SWITCHED_ON_BY = {
    **dict.fromkeys(("death_window", "death_probability", "death_until"), "death_above"),
    "regrowth_weight": "regrowth_rate",
    "electrode_reach": "electrodes",
}


def unused_settings(config: Config) -> dict[str, Needs]:
    return {
        name: needs
        for names, needs in _USERS
        if not any(getattr(config, switch) in choices for switch, choices in needs.items())
        for name in names
    }


def refuse_unused(config: Config, preset: Config, given: Mapping[str, Any]) -> None:
    """A mechanism that is expressly set to `none` may keep its settings, as a control does."""
    for name, needs in unused_settings(config).items():
        is_control = any(switch != "rule" and switch in given for switch in needs)
        if name in given and getattr(config, name) != getattr(preset, name) and not is_control:
            wanted = " or ".join(f"{key}={'|'.join(choices)}" for key, choices in needs.items())
            raise InputError(f"{name} has no effect in this run. Leave it out, or set {wanted}.")


def refuse_switched_off(config: Config, given: Mapping[str, Any]) -> None:
    """Naming the switch is enough, whether to turn it on later or to leave it off as a control."""
    named = {*given, *(key for entry in config.schedule for key in entry)}
    for name, switch in _SWITCHED_ON_BY.items():
        if name in given and switch not in named:
            raise InputError(f"{name} has no effect in this run. Leave it out, or set {switch}.")
