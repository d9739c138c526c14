"""Which settings each kind of plasticity uses."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from stdpnet.errors import InputError

if TYPE_CHECKING:
    from stdpnet.spiking.config import Config

CONTINUOUS_RULES = ("additive", "multiplicative", "triplet")

Needs = Mapping[str, Collection[str]]
_HOMEOSTASIS: Needs = {"homeostasis": ("threshold", "scaling")}
_VOGELS: Needs = {"inhibitory_rule": ("vogels",)}
_USERS: list[tuple[tuple[str, ...], Needs]] = [
    (("a_plus", "a_minus", "trace_max", "tau_act", "bands", "band_width"), {"rule": ("levels",)}),
    (
        ("learning_rate", "depression_ratio", "weight_max", "prune_below", "strong_above"),
        {"rule": CONTINUOUS_RULES},
    ),
    (("a2_plus", "a3_plus", "a2_minus", "a3_minus", "tau_x", "tau_y"), {"rule": ("triplet",)}),
    (("inhibitory_learning_rate", "inhibitory_weight_max", "tau_inhibitory"), _VOGELS),
    (("homeostasis_rate",), _HOMEOSTASIS),
    (("target_rate",), {**_HOMEOSTASIS, **_VOGELS}),
]
"""Settings, and the choices of which any one gives them an effect."""


def unused_settings(config: "Config") -> dict[str, Needs]:
    return {
        name: needs
        for names, needs in _USERS
        if not any(getattr(config, switch) in choices for switch, choices in needs.items())
        for name in names
    }


def refuse_unused(config: "Config", preset: "Config", given: Mapping[str, Any]) -> None:
    """A mechanism that is expressly set to `none` may keep its settings, as a control does."""
    for name, needs in unused_settings(config).items():
        is_control = any(switch != "rule" and switch in given for switch in needs)
        if name in given and getattr(config, name) != getattr(preset, name) and not is_control:
            wanted = " or ".join(f"{key}={'|'.join(choices)}" for key, choices in needs.items())
            raise InputError(f"{name} has no effect in this run. Leave it out, or set {wanted}.")
