"""Named sets of parameters, as changes to the defaults in config.py."""

from typing import Any

DEFAULT_PRESET = "circuits"

PRESETS: dict[str, dict[str, Any]] = {
    "circuits": {},
    "spontaneous": {"psp_inhibitory": -1.4, "refractory_excitatory": "1ms", "bands": "absolute"},
    "balanced": {"psp_inhibitory": -2.65},
    "additive": {"rule": "additive"},
    "multiplicative": {
        "rule": "multiplicative",
        "learning_rate": 0.1,
        "depression_ratio": 1.5,
        "prune_below": 0.2,
        "strong_above": 0.5,
    },
    "triplet": {"rule": "triplet", "a2_minus": 0.2, "a3_minus": 1},
    "vogels": {"inhibitory_rule": "vogels", "a_plus": 2.2},
}
