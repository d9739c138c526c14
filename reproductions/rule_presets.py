"""What the preset of each plasticity rule gives, and how near homeostasis comes to its target.

    python reproductions/rule_presets.py [full | small | homeostasis]...

With no argument it prints all three tables of docs/rule-presets.md.
"""

import sys
from typing import Any

import common
import numpy as np
import pandas as pd

import stdpnet

PRESETS = ("additive", "multiplicative", "triplet", "vogels")
SECONDS = (1, 20, 100, 500)
TARGETS = (5, 10, 20)


def histories(cases: list[dict[str, Any]], seeds: int) -> tuple[pd.DataFrame, list[Any]]:
    unrecorded = [case | {"record_units": []} for case in cases]
    table = common.outcomes(unrecorded, common.FRESH_SEEDS[:seeds], keep=True)
    return table, [stdpnet.load(common.FOLDER / name).history for name in table["file"]]


def survival(history: Any, second: int) -> float:
    levels = history.levels[np.searchsorted(history.times, 1000 * second)]
    return 100 * levels[1:].sum() / levels.sum()


def rate_before(history: Any, second: int) -> float:
    """Over 4 s, which hold two presentations of the stimulus."""
    chosen = (history.times > 1000 * (second - 4)) & (history.times <= 1000 * second)
    return history.excitatory_rate[chosen].mean()


def show_presets(cases: list[dict[str, Any]]) -> None:
    table, found = histories(cases, seeds=2)
    shown = table[[*dict.fromkeys(name for case in cases for name in case), "seed"]].copy()
    for second in SECONDS:
        shown[f"left at {second} s"] = [survival(history, second) for history in found]
    shown["strong"] = [100 * history.levels[-1][3] / history.levels[-1].sum() for history in found]
    shown["rate at 20 s"] = [rate_before(history, 20) for history in found]
    shown = shown.join(table[["excitatory_rate", "si_units", "warnings"]])
    print(shown.round(1).to_string(index=False), "\n", flush=True)


def full() -> None:
    show_presets([{"preset": preset, "size": 100, "stim": "bars"} for preset in PRESETS])


def small() -> None:
    cases = [
        {"preset": preset, "size": 30, "stim": stim}
        for preset in PRESETS
        for stim in ("bars", "none")
    ]
    show_presets(cases)


def homeostasis() -> None:
    network = {"size": 30, "stim": "bars", "duration": "200s"}
    cases = [
        network | {"preset": preset, "homeostasis": mechanism, "target_rate": target}
        for preset, chosen in (("circuits", "threshold"), ("additive", "scaling"))
        for mechanism, target in (("none", 10), *((chosen, target) for target in TARGETS))
    ]
    table, found = histories(cases, seeds=1)
    shown = table[["preset", "homeostasis", "target_rate"]].copy()
    for second in (10, 20, 50, 100, 200):
        shown[f"rate at {second} s"] = [rate_before(history, second) for history in found]
    print(shown.join(table["left"]).round(1).to_string(index=False), "\n", flush=True)


TABLES = {"full": full, "small": small, "homeostasis": homeostasis}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - TABLES.keys():
        sys.exit(f"There is no table {min(unknown)}. Choose from {', '.join(TABLES)}.")
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
