"""The reference's synapses: how they transmit, and how they come and go."""

from types import SimpleNamespace

import numpy as np

from reference_rules import ACTIVATION

SPARE_ROWS = 128
"""Arrays by step end with these. Negative indices reach them, as the steps before the first."""


class Pathway:
    """The synapses of one rule from one area to one area. A pair of units has one entry at most."""

    def __init__(self, source, target, rule, wired, delays):
        self.source, self.target = source, target
        self.pre, self.post, self.delay = (
            column.astype(int) for column in (wired.pre, wired.post, wired.delay)
        )
        self.rule = rule(target.p, wired.activation, wired.weight)
        self.wired_count = len(self.pre)
        self.least_delay, self.greatest_delay = delays
        self.injured_since = np.full(len(self.pre), -1)
        self.injured_weight = np.zeros(len(self.pre))
        self.lives = []  # Of regrown synapses: birth, pre, post, and any loss with its cause.
        self.prunings = []
        self._life_of = {}

        # The sources' traces by step, as the synapses with the least delay have them.
        traces = len(self.rule.taus(target.p)[0])
        self.x = np.zeros((len(source.S), traces, source.count))
        self.y = np.zeros((traces, target.count))

    @property
    def is_intact(self):
        return self.rule.level > 0

    @property
    def is_injured(self):
        return (self.injured_since >= 0) & self.joins_living

    @property
    def joins_living(self):
        return self.source.alive[self.pre] & self.target.alive[self.post]

    @property
    def types(self):
        return 1 * self.source.inhibitory[self.pre], 1 * self.target.inhibitory[self.post]

    @property
    def activation(self):
        return self.rule.activation(self.target.p)

    @property
    def weight(self):
        if self.rule.has_weights:
            return self.rule.value
        return ACTIVATION[self.rule.level] * self.target.p.P[self.types]

    def step(self, t):
        seen = self.source.S[t + 2 - self.delay, self.pre]
        if seen.any():
            self.send(t, np.flatnonzero(seen))
        if len(self.y):
            self.learn(t, seen)

    def send(self, t, seeing):
        """A goes into the target's first two rows of input, by the source's type, and mV last."""
        arriving, pre, post = self.target.arriving[t + 2], self.pre[seeing], self.post[seeing]
        level = self.rule.level[seeing]
        if self.rule.has_weights:
            np.add.at(arriving[2], post, self.rule.value[seeing] * (level > 0))
        else:
            np.add.at(arriving, (1 * self.source.inhibitory[pre], post), ACTIVATION[level])
        np.add.at(arriving[2], post, self.injured_weight[seeing])

    def learn(self, t, seen):
        p, rule, S = self.target.p, self.rule, self.target.S[t]
        if p.plasticity:
            before = self.is_intact
            x = self.x[t + self.least_delay - self.delay, :, self.pre].T
            rule.learn(p, seen, S[self.post], x, self.y[:, self.post])
            self.note_prunings(before, t + 1)
        self.x[t + 1] = rule.traces_after(p, self.x[t], self.arrived(t), 0)
        self.y = rule.traces_after(p, self.y, S, 1)

    def arrived(self, t):
        return self.source.S[t + 2 - self.least_delay]

    def end_epoch(self, t, gain):
        before = self.is_intact
        self.rule.end_epoch(self.target.p, gain[self.post])
        self.note_prunings(before, t)

    def retune(self, t, old):
        p = self.target.p
        self.rule.retune(old, p)
        # A new tau holds for the sources' traces as far back as the delays spread.
        for s in range(t - (self.greatest_delay - self.least_delay), t):
            decayed = self.x[s] * self.rule.k(p, 0)
            self.x[s + 1] = np.where(self.arrived(s), self.x[s + 1], decayed)

    def note_prunings(self, were_intact, t):
        for index in np.flatnonzero(were_intact & ~self.is_intact):
            self.prunings.append((t, self.pre[index], self.post[index]))
            self._life_of.pop(index, []).extend([t, "pruned"])

    def remove(self, chosen, t):
        for index in np.flatnonzero(chosen & self.is_intact):
            self._life_of.pop(index, []).extend([t, "removed"])
        self.rule.level = self.rule.level * ~chosen

    def lose_the_dead(self, t):
        self.remove(~self.joins_living, t)
        self.injured_weight *= self.joins_living

    def injure(self, kept, t):
        """`kept` is NaN where a synapse is spared. Returns the number of hits."""
        hit = ~np.isnan(kept) & (self.is_intact | self.is_injured)
        new = hit & self.is_intact
        self.injured_weight[new] = self.weight[new]
        self.injured_since[new] = t
        self.injured_weight[hit] *= kept[hit]
        self.remove(new, t)
        return hit.sum()

    def grow(self, pre, post, delay, t):
        entries = {pair: index for index, pair in enumerate(zip(self.pre, self.post, strict=True))}
        pairs = zip(pre, post, strict=True)
        indices = np.array([entries.setdefault(pair, len(entries)) for pair in pairs], int)

        def lengthen(owner, name, filler=0):
            column = getattr(owner, name)
            more = 0, len(entries) - len(column)
            setattr(owner, name, np.pad(column, more, constant_values=filler))

        lengthen(self, "injured_since", -1)
        for name in "pre", "post", "delay", "injured_weight":
            lengthen(self, name)
        for name in "level", "value", "near_tie":
            lengthen(self.rule, name)

        assert len(set(indices)) == len(indices), "a synapse has grown twice"
        assert not (self.is_intact | self.is_injured)[indices].any(), "a target was not free"
        self.pre[indices], self.post[indices], self.delay[indices] = pre, post, delay
        self.rule.level[indices] = 1
        self.rule.value[indices] = self.rule.regrown_value(self.target.p)
        for index in indices:
            self.lives.append(life := [t, self.pre[index], self.post[index]])
            self._life_of[index] = life


def intact_synapses(pathways):
    """Sorted by pre, then post."""
    columns = {
        name: np.concatenate([getattr(each, name)[each.is_intact] for each in pathways])
        for name in ("pre", "post", "delay", "activation", "weight")
    }
    order = np.lexsort([columns["post"], columns["pre"]])
    return SimpleNamespace(**{name: column[order] for name, column in columns.items()})
