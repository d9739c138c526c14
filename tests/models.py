"""Variations of the model, as settings to lay over a small network."""

SMALL = {"size": 10, "scaling": "none", "stim": "bars", "input_ratio": 0.2, "seed": 1}
# Fast enough that weights reach both bounds, and synapses are pruned, within a second.
_FAST = {"learning_rate": 0.06, "prune_below": 0.2, "tau_plus": "17ms", "tau_minus": "34ms"}
RULES = {
    "levels": {
        "tau_plus": "9ms",
        "tau_minus": "25ms",
        "a_plus": 2.1,
        "a_minus": 1.8,
        "band_width": 5,
    },
    "additive": _FAST | {"rule": "additive", "depression_ratio": 0.6},
    "multiplicative": _FAST | {"rule": "multiplicative", "learning_rate": 0.2, "prune_below": 0.35},
    "triplet": _FAST
    | {"rule": "triplet", "a2_plus": 0.1, "a3_minus": 0.2, "depression_ratio": 1.2},
}
RULES["vogels"] = RULES["levels"] | {"inhibitory_rule": "vogels", "inhibitory_learning_rate": 0.02}
RULES["threshold"] = RULES["levels"] | {"homeostasis": "threshold", "homeostasis_rate": 0.03}
RULES["scaling"] = RULES["additive"] | {"homeostasis": "scaling", "homeostasis_rate": 0.03}
RULES["everything"] = RULES["triplet"] | {
    "inhibitory_rule": "vogels",
    "homeostasis": "threshold",
    "target_rate": 7,
    "psp_ee": 1.1,
    "psp_ei": 2.3,
    "psp_ie": -1.9,
    "psp_ii": -0.7,
    "threshold_inhibitory": -47,
    "tau_mem_excitatory": "21ms",
    "v_rest_inhibitory": -70,
}
DELAYS = {
    "no delay": {},
    "one delay": {"delay": "9ms"},
    "drawn": {"delay": "3ms:20ms"},
    "by distance": {"conduction_speed": 0.115},
}


def small(rule, delays="no delay", /, **settings):
    return SMALL | RULES[rule] | DELAYS[delays] | settings


# Within 600 ms, each area loses units and synapses in every way.
EVENTFUL = SMALL | {
    "background_rate": 25,
    "regrowth_rate": 6,
    "record_prunings": True,
    "record_field": True,
    "electrodes": [(0, 9)],
    "probe_units": [3, 50],
    "snapshots": ["130ms", "400ms"],
    "history_interval": "200ms",
    "areas": {
        "V1": RULES["threshold"] | {"delay": "3ms:20ms", "death_above": 50, "death_window": "40ms"},
        "V2": RULES["scaling"] | {"inhibitory_rule": "vogels", "stim": "none"},
    },
    "projections": [
        {"source": "V1", "target": "V2", "plastic": True, "delay": "2ms:9ms", "psp": 0.6},
        {"source": "V2", "target": "V1", "plastic": True},
    ],
    "schedule": [
        {"at": "130ms", "kill": {"share": 0.1}, "injure": {"share": 0.2, "synapses": "all"}},
        {"at": "130ms", "tau_plus": "12ms", "v_rest": -75},
        {"at": "200ms", "ramp": "25s", "background_rate": 500, "tau_minus": "900ms"},
    ],
}
