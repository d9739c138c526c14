"""Runs that mix all features at random, and other ways to reach the same result."""

import os
import random
from dataclasses import dataclass, field
from unittest import mock

import numpy as np

import stdpnet
from helpers import records
from models import DELAYS, RULES, SMALL
from stdpnet import _core

# Ranges within which any values go together. Those in text are times.
OF_UNITS = {
    "background_rate": (10, 60),
    "background_inputs": (40, 120),
    "background_psp": (0.5, 1),
    **dict.fromkeys(("v_rest_excitatory", "v_rest_inhibitory"), (-85, -65)),
    **dict.fromkeys(("threshold_excitatory", "threshold_inhibitory"), (-50, -35)),
    **dict.fromkeys(("tau_mem_excitatory", "tau_mem_inhibitory"), ("5", "30")),
    **dict.fromkeys(("refractory_excitatory", "refractory_inhibitory"), ("0", "9")),
    "psp_ei": (0.3, 2),
    "psp_ii": (-4, -0.5),
    "tau_plus": ("3", "40"),
    "tau_minus": ("3", "40"),
    "regrowth_rate": (0, 30),
    "death_probability": (0, 0.2),
}
OF_LEVELS = {
    "psp_ee": (0.3, 1.5),
    "a_plus": (1, 3),
    "a_minus": (1, 3),
    "tau_act": ("300", "9000"),
    "band_width": (3, 9),
}
OF_WEIGHTS = {
    "learning_rate": (0.01, 0.2),
    "depression_ratio": (0.5, 1.5),
    "weight_max": (2.3, 4.5),
    "prune_below": (0.05, 0.4),
    "regrowth_weight": (0.5, 2),
}
OF_TRIPLETS = {
    **dict.fromkeys(("a2_plus", "a3_plus", "a2_minus", "a3_minus"), (0, 1)),
    **dict.fromkeys(("tau_x", "tau_y"), ("20", "200")),
}
OF_VOGELS = {
    "inhibitory_learning_rate": (0, 0.03),
    "inhibitory_weight_max": (1.5, 20),
    "tau_inhibitory": ("5", "40"),
    "target_rate": (3, 30),
}
OF_HOMEOSTASIS = {"homeostasis_rate": (0, 0.04), "target_rate": (3, 30)}


def ranges_for(settings):
    rule = settings.get("rule", "levels")
    ranges = OF_UNITS | (OF_LEVELS if rule == "levels" else OF_WEIGHTS)
    ranges |= OF_TRIPLETS if rule == "triplet" else {}
    ranges |= OF_HOMEOSTASIS if "homeostasis" in settings else {}
    return ranges | (OF_VOGELS if "inhibitory_rule" in settings else {"psp_ie": (-4, -1)})


def value_in(ends, generator):
    if isinstance(ends[0], str):
        return f"{generator.randint(*map(int, ends))}ms"
    return generator.uniform(*ends)


@dataclass
class Mixture:
    """Its entries and its steering are lists of (step, area, ...), in order of time."""

    settings: dict
    duration: int
    entries: list = field(default_factory=list)
    steering: list = field(default_factory=list)

    def with_schedule(self, entries):
        def schedule_of(name):
            return [entry | {"at": f"{step}ms"} for step, area, entry in entries if area == name]

        if "areas" not in self.settings:
            return self.settings | {"schedule": schedule_of("")}
        areas = self.settings["areas"]
        own = {name: areas[name] | {"schedule": schedule_of(name)} for name in areas}
        return self.settings | {"areas": own, "schedule": schedule_of("")}

    def drive(self, simulation):
        """Takes a Simulation or the reference to the end."""
        now = 0
        for step, *action in self.steering:
            steer(simulation.advance(f"{step - now}ms"), *action)
            now = step
        simulation.advance(f"{self.duration - now}ms")


def steer(simulation, area, method, arguments):
    # A World has one area even if it has no name, and a Simulation none.
    view = simulation.area(area) if simulation.areas else simulation
    getattr(view, method)(*arguments)


class Mixer(random.Random):
    def mixture(self, size=10):
        duration = self.choice([500, 750, self.randint(260, 800)])
        self.steps = [0, 1, 249, 250, 251, 500, duration, *self.sample(range(duration), 6)]
        self.steps += [step + self.randint(1, 9) for step in self.steps]
        self.steps = sorted({step for step in self.steps if step <= duration})
        names = self.choice([[""], [""], ["A", "B"], ["A", "B", "C"]])
        areas = {name: self.area(size) for name in names}
        settings = areas.get("") or {"areas": areas, "projections": self.projections(areas)}
        mixture = Mixture(settings | {"seed": self.getrandbits(31)}, duration)
        for step in sorted(self.choices(self.steps, k=self.randint(0, 8))):
            name = self.choice(names)
            mixture.entries.append((step, name, self.entry(areas[name])))
        for step in sorted(self.choices(self.steps, k=self.choice([0, 0, 2, 6]))):
            mixture.steering.append((step, self.choice(names), *self.action()))
        return mixture

    def chance(self, probability):
        return self.random() < probability

    def area(self, size):
        settings = SMALL | self.choice(list(RULES.values())) | self.choice(list(DELAYS.values()))
        del settings["seed"]
        settings |= {
            "size": size,
            "stim": self.choice(["bars", "random", "none"]),
            "stim_period": "300ms",
            "background_rate": self.uniform(15, 40),
            "alpha_excitatory": self.uniform(0.2, 0.6),
            "regrowth_rate": self.choice([0, 3, 22]),
            "snapshots": [f"{step}ms" for step in self.sample(self.steps, 2)],
            "history_interval": self.choice(["50ms", "125ms", "333ms"]),
            "probe_units": range(100),
            "record_prunings": self.chance(0.7),
            "record_field": self.chance(0.5),
            "electrodes": [self.position() for _ in range(self.randint(0, 2))],
            "electrode_reach": self.uniform(0.7, 3),
        }
        if "conduction_speed" in settings:
            settings["conduction_speed"] *= size / 10
        if self.chance(0.4):
            settings |= self.death_rule()
        if "rule" not in settings and self.chance(0.2):
            settings |= {"bands": "absolute", "tau_act": "2s"}
        return settings

    def projections(self, areas):
        listed = []
        for source in areas:
            for target in (name for name in areas if name != source and self.chance(0.6)):
                plastic = self.chance(0.6)
                projection = {"source": source, "target": target, "plastic": plastic}
                projection["onto"] = self.choice(["all", "excitatory", "inhibitory"][: 3 - plastic])
                projection["delay"] = self.choice(["2ms", "7ms", "2ms:5ms", "11ms:40ms"])
                projection |= {"share": self.choice([1, 0.5]), "alpha": self.uniform(0.1, 0.5)}
                if self.chance(0.4) and (not plastic or "rule" in areas[target]):
                    projection["psp"] = self.uniform(0.4, 1.5)
                listed.append(projection)
        return listed

    def position(self):
        return [self.randrange(20) / 2, self.randrange(10)]

    def region(self):
        return {"centre": self.position(), "radius": self.uniform(0, 4)}

    def units(self, most):
        return self.sample(range(100), self.randint(1, most))

    def death_rule(self):
        return {
            "death_above": self.choice([30, 45, 80]),
            "death_window": self.choice(["1ms", "25ms", "50ms", "73ms"]),
            "death_probability": self.choice([0.01, 0.05]),
            "death_until": self.choice(["off", "250ms", "400ms"]),
        }

    def entry(self, settings):
        entry = {}
        while not entry:
            if self.chance(0.5):
                ranges = ranges_for(settings)
                for name in self.sample(sorted(ranges), self.randint(1, 5)):
                    entry[name] = value_in(ranges[name], self)
            if entry and self.chance(0.5):
                entry["ramp"] = self.choice(["3ms", "30ms", "410ms", "2s", "60s"])
            elif self.chance(0.1):
                entry |= self.choice([self.death_rule(), {"death_above": "off"}])
            if self.chance(0.25):
                entry["kill"] = self.victims()
            if self.chance(0.25):
                entry["injure"] = self.injury()
            if self.chance(0.2):
                entry[self.choice(["plasticity", "pruning"])] = self.chance(0.5)
            if self.chance(0.1):
                entry |= self.choice([{"noise_seed": self.randrange(99)}, {"stim": "random"}])
        return entry

    def victims(self):
        kind = self.choice(["all", "excitatory", "inhibitory"])
        share = {"share": self.uniform(0, 0.3), "type": kind}
        return self.choice([self.units(9), self.region(), share, share | self.region()])

    def injury(self):
        kept = self.choice([0, 0.5, 1, self.random()])
        if self.chance(0.3):
            pre, post = np.divmod(self.sample(range(10_000), 900), 100)
            return {"pre": pre.tolist(), "post": post.tolist(), "kept": 2 * kept}
        kinds = ["plastic", "fixed", "excitatory", "inhibitory", "all", "ei", "ie", "ii"]
        injury = {"share": self.uniform(0, 0.5), "synapses": self.choice(kinds), "kept": kept}
        return injury | self.choice([{}, self.region()])

    def action(self):
        units = self.units(30)
        potentials = [self.uniform(-60, -20) for _ in units]
        return self.choice(
            [
                ("set_potentials", (potentials, units)),
                ("set_thresholds", (potentials, units)),
                ("stimulate", (units, self.uniform(-20, 70), f"{self.randrange(100)}ms")),
                ("stimulate", (units,)),
            ]
        )


def plain_run(mixture, out):
    """By its schedule and on one thread. Returns the records of the live simulation too."""
    settings = mixture.with_schedule(mixture.entries)
    with stdpnet.Simulation(**settings, threads=1, out=out) as simulation:
        mixture.drive(simulation)
        live = records(simulation.run)
    return stdpnet.load(out), live


def roundabout_run(mixture, mixer, folder):
    """First live and then from its file, in pieces, with some of the entries made by hand."""
    steps = sorted({step for step, *_ in mixture.entries})
    by_hand = {step for step in steps if mixer.chance(0.6)}
    settings = mixture.with_schedule([each for each in mixture.entries if each[0] not in by_hand])
    paths = (folder / f"part{number}.h5" for number in range(1000))

    def changes_at(step):
        due = [each[1:] for each in mixture.entries if each[0] == step and step in by_hand]
        return [{"areas": {area: entry}} if area else entry for area, entry in due]

    def machine():
        os.environ["STDPNET_ISA"] = mixer.choice(_core.instruction_sets())
        return {"threads": mixer.choice([1, 2, 3, 5])}

    # A file takes no steering, no change at its very end, and only one at a time.
    needs_live = [step for step in by_hand if step == mixture.duration or len(changes_at(step)) > 1]
    needs_live += [each[0] for each in mixture.steering]
    live_until = max([mixer.choice(mixer.steps[:8]), *needs_live])
    stops = {*mixer.sample(mixer.steps, 4), *by_hand, *(each[0] for each in mixture.steering)}
    stops = sorted({*stops, live_until, mixture.duration})
    with mock.patch.dict(os.environ):
        simulation = stdpnet.Simulation(**settings, **machine(), out=(path := next(paths)))
        for step in (stop for stop in stops if stop <= live_until):
            simulation.advance(f"{step - simulation.time}ms")
            for changes in changes_at(step):
                if mixer.chance(0.7):
                    simulation.change(**changes)
                    continue
                with simulation as parent:
                    simulation = parent.branch(path := next(paths), **changes)
                    parent.kill(share=0.5).change(background_rate=90).advance("9ms")
            for action in (each[1:] for each in mixture.steering if each[0] == step):
                steer(simulation, *action)
            if mixer.chance(0.1):
                records(simulation.run)
        simulation.close()

        due = []
        for step in (stop for stop in stops if stop > live_until):
            out = next(paths) if due or mixer.chance(0.3) else None
            changes = due[0] if due else {}
            path = stdpnet.resume(path, duration=f"{step}ms", out=out, **machine(), **changes).path
            due = changes_at(step)
    return stdpnet.load(path)
