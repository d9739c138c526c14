"""The reference's own reading of the settings and the schedule."""

from types import SimpleNamespace

import numpy as np

from stdpnet.spiking.grid import connectivity
from stdpnet.times import to_ms

BY_UNIT = "v_rest", "threshold", "tau_mem", "refractory"
TYPES = "excitatory", "inhibitory"
LEADERS = {
    **{f"{name}_{kind}": name for name in BY_UNIT[:3] for kind in TYPES},
    "psp_ee": "psp_excitatory",
    "psp_ei": "psp_excitatory",
    "psp_ie": "psp_inhibitory",
    "psp_ii": "psp_inhibitory",
    "tau_plus": "tau_syn",
    "tau_minus": "tau_syn",
    "a_plus": "trace_max",
    "a_minus": "trace_max",
}
NOT_PARAMETERS = "at", "ramp", "kill", "injure", "stim"
SWITCHES = "plasticity", "pruning", "noise_seed"


def as_number(value):
    if isinstance(value, list):
        return np.array([as_number(each) for each in value], float)
    if isinstance(value, str):
        return None if value == "off" else float(to_ms(value))
    return value


class Schedule:
    def __init__(self, protocol):
        config = protocol.config
        self.inhibitory = protocol.inhibitory
        self.scaled = connectivity(config)
        self.values = dict(config) | dict(protocol.given_units)
        self.ramps = {}
        self.entries = list(config.schedule)
        if config.pruning_until is not None:
            self.entries.insert(0, {"at": f"{config.pruning_until}ms", "pruning": False})
        self.times = [as_number(entry["at"]) for entry in self.entries]

    def entries_at(self, t):
        return [entry for entry, time in zip(self.entries, self.times, strict=True) if time == t]

    def take(self, entry, t):
        for name, last in self.changes_in(entry).items():
            self.ramps.pop(name, None)
            if name not in SWITCHES and (length := as_number(entry.get("ramp", 0))):
                first = self.by_unit(name) if np.ndim(last) else self.value(name)
                self.ramps[name] = t, t + length, first, last
            else:
                self.values[name] = last

    def changes_in(self, entry):
        changes = {key: as_number(entry[key]) for key in entry if key not in NOT_PARAMETERS}
        for name in BY_UNIT:
            if name in changes and np.ndim(self.values.get(name)):
                changes[name] = np.full(len(self.inhibitory), changes[name], float)
        if "refractory" in changes and not np.ndim(changes["refractory"]):
            both = changes.pop("refractory")
            changes = {f"refractory_{kind}": both for kind in TYPES} | changes
        return changes

    def move_ramps(self, t):
        """Says whether there are any."""
        ramps = list(self.ramps.items())
        for name, (start, stop, first, last) in ramps:
            stair = np.clip((stop - start) // 100, 1, 250)
            value = first + (last - first) * max(t // stair * stair - start, 0) / (stop - start)
            if t == stop:
                value = last
                del self.ramps[name]
            self.values[name] = np.rint(value) if name.startswith("refractory") else value
        return bool(ramps)

    def value(self, name):
        if (own := self.values[name]) is not None:
            return own
        if name in LEADERS:
            return self.values[LEADERS[name]]
        P_ee = self.value("psp_ee") * self.scaled.plastic_factor
        if name == "weight_max":
            return 4 * P_ee
        if name == "inhibitory_weight_max":
            return -10 * self.value("psp_ie") * self.scaled.inhibitory_factor
        if name == "regrowth_weight":
            greatest = self.value("weight_max")
            return min(max(P_ee, 1.25 * self.value("prune_below") * greatest), greatest)
        return {"noise_seed": self.values["seed"], "death_until": np.inf}.get(name)

    def by_unit(self, name):
        if np.ndim(self.values.get(name)):
            return self.values[name]
        excitatory, inhibitory = (self.value(f"{name}_{kind}") for kind in TYPES)
        return np.where(self.inhibitory, inhibitory, excitatory).astype(float)

    def in_force(self):
        """Every setting by name, with those of BY_UNIT as arrays, and P by types."""
        p = {name: self.value(name) for name in self.values}
        p |= {name: self.by_unit(name) for name in BY_UNIT}
        P = np.array([[p["psp_ee"], p["psp_ei"]], [p["psp_ie"], p["psp_ii"]]], float)
        P[0, 0] *= self.scaled.plastic_factor
        P[1] *= self.scaled.inhibitory_factor
        return SimpleNamespace(**p, P=P)
