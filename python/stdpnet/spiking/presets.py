"""Named sets of parameters, as changes to the defaults in config.py."""

from typing import Any

DEFAULT_PRESET = "circuits"

PRESETS: dict[str, dict[str, Any]] = {
    "circuits": {},
    "spontaneous": {"psp_inhibitory": -1.4, "refractory_excitatory": "1ms", "bands": "absolute"},
    "balanced": {"psp_inhibitory": -2.65},
    "additive": {"rule": "additive"},
    # These two start weaker, or an opening burst would saturate them or do most of their pruning.
    "multiplicative": {
        "rule": "multiplicative",
        "psp_ee": 0.5,
        "learning_rate": 0.1,
        "prune_below": 0.3,
        "strong_above": 0.55,
    },
    "triplet": {
        "rule": "triplet",
        "psp_ee": 0.5,
        "depression_ratio": 1.15,
        "a2_plus": 1,
        "a3_minus": 1,
    },
    "vogels": {"inhibitory_rule": "vogels", "a_plus": 2.2},
}
