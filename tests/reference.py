"""The model's equations as plain float64 NumPy, one line each, to check the core against.

It takes from a run only its settings and its random draws: the wiring, the stimulus, and the
targets of new synapses.
"""

from collections import defaultdict
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from reference_rules import Fixed, Vogels, Weighted, rule_for
from reference_schedule import Schedule, as_number
from reference_synapses import SPARE_ROWS, Pathway, intact_synapses
from stdpnet import _core

# Closer than this to the threshold, float32 may fall on the other side.
V_ROUNDING = 1e-4
EPOCH = 250
LEAST_THRESHOLD = 1e-3
INJURED_KINDS = {
    "plastic": "ee",
    "fixed": "ei ie ii",
    "excitatory": "ee ei",
    "inhibitory": "ie ii",
    "all": "ee ei ie ii",
}


class World:
    """A run's areas. It can be driven like a Simulation, but changes come from the schedule."""

    def __init__(self, run):
        self.t = 0
        self.areas = {name: Area(self, run.area(name)) for name in run.areas}
        for name, target in self.areas.items():
            for settings in (each for each in run.projections if each.target == name):
                wired = run.projection(settings.source, name, "0s")
                target.listen_to(self.areas[settings.source], settings, wired)
        self.areas = self.areas or {"": Area(self, run)}
        self.first_tie = run.duration
        """Up to this step, rounding has decided nothing."""
        self.begin_step()

    def area(self, name=""):
        return self.areas[name]

    def advance(self, duration):
        for _ in range(int(as_number(duration))):
            for stage in Area.fire, Area.transmit:
                self.in_each_area(stage)
            self.t += 1
            for stage in Area.end_epoch, Area.let_over_active_die, Area.regrow:
                self.in_each_area(stage)
            self.begin_step()
        return self

    def begin_step(self):
        self.in_each_area(Area.sample)
        self.in_each_area(Area.follow_schedule)

    def in_each_area(self, stage):
        for area in self.areas.values():
            stage(area, self.t)


class Area:
    def __init__(self, world, run):
        protocol, steps = run.protocol, run.duration
        self.world, self.inhibitory, self.count = world, protocol.inhibitory, protocol.unit_count
        self.schedule = Schedule(protocol)
        self.p = p = self.schedule.in_force()
        self.births = run.births()

        self.S, self.I = np.zeros((2, steps + SPARE_ROWS, self.count))
        times, units, amplitudes = protocol.events(0, steps)
        np.add.at(self.I, (times, units), amplitudes)
        self.arriving = np.zeros((steps + 2, 3, self.count))
        self.V_before_input, self.threshold = p.v_rest.copy(), p.threshold.copy()
        self.ready_at, self.died_at = np.zeros(self.count), np.full(self.count, -1)
        self.watched_since = 0
        self.by_step, self.samples, self.injuries = defaultdict(list), {}, []

        delays, fixed = protocol.model.delays, run.fixed_synapses("0s")
        learns = self.inhibitory[fixed.pre] & ~self.inhibitory[fixed.post]
        learns &= p.inhibitory_rule == "vogels"
        unchanging = Weighted if protocol.fixed_have_weights else Fixed
        self.plastic = Pathway(self, self, rule_for(p), run.synapses("0s"), delays.excitatory)
        self.fixed = [Pathway(self, self, unchanging, fixed.where(~learns), (2, 2))]
        if learns.any():
            self.fixed.append(Pathway(self, self, Vogels, fixed.where(learns), delays.inhibitory))
        self.own = [self.plastic, *self.fixed]
        self.afferents = {}

    def listen_to(self, source, settings, wired):
        unchanging = Fixed if settings.psp is None else Weighted
        self.afferents[settings.source] = [
            Pathway(source, self, rule_for(self.p), wired.where(wired.plastic), settings.delay),
            Pathway(source, self, unchanging, wired.where(~wired.plastic), settings.delay),
        ]

    @property
    def pathways(self):
        return sum(self.afferents.values(), self.own)

    @property
    def alive(self):
        return self.died_at < 0

    @property
    def synaptic_input(self):
        """What reaches V at the present step. P applies only now."""
        from_excitatory, from_inhibitory, weighted = self.arriving[self.world.t]
        P = self.p.P[:, 1 * self.inhibitory]
        return from_excitatory * P[0] + from_inhibitory * P[1] + weighted

    @property
    def potentials(self):
        return np.where(self.alive, self.V_before_input + self.synaptic_input, np.nan)

    def fire(self, t):
        p, V = self.p, self.potentials
        self.by_step["V"].append(V)
        self.by_step["input"].append(self.synaptic_input * self.alive)
        if (abs(V - self.threshold) < V_ROUNDING).any():
            self.note_tie()
        self.S[t] = S = (self.threshold <= V) & (self.ready_at <= t)
        self.ready_at = np.where(S, t + 1 + p.refractory, self.ready_at)
        leak = ~S * (V - p.v_rest) * np.exp(-1 / p.tau_mem)
        self.V_before_input = p.v_rest + leak + self.background(t) + self.I[t]

    def background(self, t):
        p = self.p
        hits = background_hits(p.noise_seed, p.background_rate, self.count, t // EPOCH)
        return hits[t % EPOCH] * p.background_inputs * p.background_psp

    def transmit(self, t):
        if self.p.probe_synapses:
            rule, wired = self.plastic.rule, slice(self.plastic.wired_count)
            self.by_step["L"].append(rule.value[wired].copy())
            self.by_step["A"].append(self.plastic.activation[wired])
            self.by_step["tied"].append(rule.near_tie[wired].copy())
        for pathway in self.pathways:
            pathway.step(t)

    def end_epoch(self, t):
        p = self.p
        if t % EPOCH == 0 and p.plasticity:
            shortfall = p.target_rate * EPOCH / 1000 - self.S[t - EPOCH : t].sum(axis=0)
            gain = np.exp(p.homeostasis_rate * shortfall * (~self.inhibitory & self.alive))
            if p.homeostasis == "threshold":
                self.set_thresholds_above_rest((self.threshold - p.v_rest) / gain)
            for pathway in self.pathways:
                pathway.end_epoch(t, gain ** (p.homeostasis == "scaling"))
        if any(pathway.rule.near_tie.any() for pathway in self.pathways):
            self.note_tie()

    def note_tie(self):
        self.world.first_tie = min(self.world.first_tie, self.world.t)

    def let_over_active_die(self, t):
        p = self.p
        if not has_death_rule(p) or t % p.death_window or p.death_until < t:
            return
        spikes = self.S[max(t - int(p.death_window), self.watched_since) : t].sum(axis=0)
        over_active = np.flatnonzero(1000 * spikes > p.death_above * p.death_window)
        drawn = np.array([draw_for_death(p.noise_seed, t, unit) for unit in over_active.tolist()])
        self.die(over_active[drawn < p.death_probability])

    def die(self, units):
        self.died_at[units[self.alive[units]]] = self.world.t
        for area in self.world.areas.values():
            for pathway in area.pathways:
                pathway.lose_the_dead(self.world.t)

    def regrow(self, t):
        if t % EPOCH:
            return
        p, born = self.p, self.births.where(self.births.times == t)
        can_grow = self.alive & ~self.inhibitory
        most = np.ceil(p.regrowth_rate * EPOCH / 1000) * can_grow * p.plasticity
        assert (np.bincount(born.pre, minlength=self.count) <= most).all(), "too many have grown"
        assert (can_grow[born.post] & (born.pre != born.post)).all(), "a target is not allowed"
        if len(born):
            self.plastic.grow(born.pre, born.post, self.delays_between(born.pre, born.post), t)

    def delays_between(self, pre, post):
        p, (least, greatest) = self.p, self.p.delay
        if p.conduction_speed is None:
            return _core.DelayRule(least=least, greatest=greatest, seed=p.seed).between(pre, post)
        distances = distance(np.divmod(pre, p.size), np.divmod(post, p.size), p.size)
        delays = least + np.rint(distances / p.conduction_speed)
        return delays if least == greatest else np.minimum(delays, greatest)

    def sample(self, t):
        if t in (0, *self.p.snapshots) or t % self.p.history_interval == 0:
            self.samples[t] = self.state()

    def state(self):
        afferents = self.afferents.items()
        return SimpleNamespace(
            plastic=intact_synapses([self.plastic]),
            fixed=intact_synapses(self.fixed),
            afferent={name: intact_synapses(pathways) for name, pathways in afferents},
            afferent_plastic={name: intact_synapses(both[:1]) for name, both in afferents},
            born=len(self.plastic.lives),
            alive=self.alive,
            threshold=self.threshold.copy(),
            spike_counts=self.S[: self.world.t].sum(axis=0),
        )

    def follow_schedule(self, t):
        if self.schedule.move_ramps(t):
            self.retune(t)
        for entry in self.schedule.entries_at(t):
            self.schedule.take(entry, t)
            self.retune(t)
            if "injure" in entry:
                self.injure(**entry["injure"])
            if "kill" in entry:
                chosen = entry["kill"]
                self.kill(**chosen if isinstance(chosen, dict) else {"units": chosen})

    def retune(self, t):
        old, self.p = self.p, self.schedule.in_force()
        shifted = self.threshold + self.p.threshold - old.threshold
        self.set_thresholds_above_rest(shifted - self.p.v_rest)
        if not has_death_rule(old) or old.death_window != self.p.death_window:
            self.watched_since = t
        for pathway in self.pathways:
            pathway.retune(t, old)

    def set_thresholds_above_rest(self, heights):
        self.threshold = self.p.v_rest + np.maximum(heights, LEAST_THRESHOLD)

    def kill(self, units=None, type="all", share=1, seed=None, **region):
        chosen = self.alive & self.within(**region)
        chosen &= {"all": True, "inhibitory": self.inhibitory}.get(type, ~self.inhibitory)
        if units is not None:
            chosen &= np.isin(np.arange(self.count), units)
        self.die(self.drawn(np.flatnonzero(chosen), share, seed, _core.Purpose.killing))

    def injure(self, pre=None, post=None, kept=0.5, **chosen):
        if chosen:
            pre, post = np.divmod(self.drawn_synapses(**chosen), self.count)
        by_pair = np.full((self.count, self.count), np.nan)
        by_pair[pre, post] = kept
        hits = sum(each.injure(by_pair[each.pre, each.post], self.world.t) for each in self.own)
        self.injuries.append((self.world.t, len(pre), hits))

    def drawn_synapses(self, share, synapses="plastic", seed=None, **region):
        kinds, keys = INJURED_KINDS.get(synapses, synapses).split(), []
        for each in self.own:
            kind = np.array([["ee", "ei"], ["ie", "ii"]])[each.types]
            chosen = each.is_intact & np.isin(kind, kinds) & self.within(**region)[each.post]
            keys.append((each.pre * self.count + each.post)[chosen])
        return self.drawn(np.sort(np.concatenate(keys)), share, seed, _core.Purpose.injury)

    def drawn(self, items, share, seed, purpose):
        seed = self.p.seed if seed is None else seed
        draws = _core.uniforms(seed, purpose, self.world.t, len(items))
        return items[np.argsort(draws)[: round(share * len(items))]]

    def within(self, centre=(0, 0), radius=np.inf):
        return self.distances_from(centre) <= radius

    def distances_from(self, position):
        return distance(position, np.divmod(np.arange(self.count), self.p.size), self.p.size)

    def set_potentials(self, potentials, units):
        self.V_before_input[units] = potentials - self.synaptic_input[units]

    def set_thresholds(self, thresholds, units):
        self.threshold[units] = np.where(self.alive[units], thresholds, self.threshold[units])

    def stimulate(self, units, amplitude=None, after="0ms"):
        amplitude = self.p.stim_amplitude if amplitude is None else amplitude
        np.add.at(self.I[self.world.t + int(as_number(after))], units, amplitude)

    def field(self):
        """By step and channel."""
        weights = [np.ones(self.count)] * self.p.record_field
        for position in self.p.electrodes:
            reaches = self.distances_from(position) / self.p.electrode_reach
            weights.append(np.exp(-(reaches**2) / 2) * (reaches <= 3))
        return self.by_step["input"] @ np.transpose(weights) / np.sum(weights, axis=1)


def simulate(run):
    """Of a run that has no areas, and that nobody has steered."""
    return World(run).advance(f"{run.duration}ms").area()


def replay(run):
    """Its plastic synapses, once they have learned from the spikes that it recorded."""
    area, spikes = World(run).area(), run.spikes()
    area.S[spikes.times.astype(int), spikes.units] = 1
    plastic = area.plastic
    for t in range(run.duration):
        plastic.learn(t, area.S[t + 2 - plastic.delay, plastic.pre])
    return plastic


@lru_cache
def background_hits(seed, rate, units, epoch):
    """By step of the epoch, and unit."""
    start, hits = epoch * EPOCH, np.zeros((EPOCH, units), bool)
    steps, hit = _core.background_events(seed, rate / 1000, units, start + EPOCH, start).T
    hits[steps - start, hit] = True
    return hits


def has_death_rule(p):
    return p.death_above is not None and p.death_probability > 0


def distance(first, second, size):
    """On the torus, between rows and columns."""
    apart = (abs(np.subtract(a, b)) for a, b in zip(first, second, strict=True))
    return np.hypot(*(np.minimum(each, size - each) for each in apart))


def draw_for_death(seed, step, unit):
    """From the core's stream for them, which is SplitMix64 on a hashed key."""
    stride, purpose = 0x9E3779B97F4A7C15, 10

    def mix(x):
        x %= 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    counter = mix(mix(seed + stride) + purpose)
    for index in step, unit:
        counter = mix(counter ^ mix(index + stride))
    return (mix(counter + stride) >> 11) / 2**53
