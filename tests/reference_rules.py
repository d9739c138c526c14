"""The plasticity rules as plain float64 NumPy. `p` holds the parameters in force.

Every array has one entry for each synapse. Level 0 stands for one that is gone.
"""

import numpy as np

ACTIVATION = np.array([0, 1, 2, 4])
# Closer than this to an edge, float32 may fall on the other side.
L_ROUNDING = 5e-5
W_ROUNDING = 2e-5


def rule_for(p):
    kinds = {"levels": Levels, "additive": Pairs, "multiplicative": Pairs, "triplet": Triplets}
    return kinds[p.rule]


class Fixed:
    """Each delivers P."""

    has_weights = False

    def __init__(self, p, activation, weight):
        self.level = ACTIVATION.searchsorted(activation)
        self.value = weight.astype(float)
        self.near_tie = np.zeros(len(weight), bool)

    def activation(self, p):
        return ACTIVATION[self.level]

    def taus(self, p):
        """Those of the source's traces, and those of the target's."""
        return [], []

    def traces_after(self, p, traces, S, end):
        """`end` is 0 for the source and 1 for the target."""
        return (traces + S) * self.k(p, end)

    def k(self, p, end):
        return np.exp(-1 / np.array(self.taus(p)[end], float))[:, None]

    def learn(self, p, S_j, S_i, x, y):
        pass

    def end_epoch(self, p, gain):
        pass

    def retune(self, old, p):
        pass


class Weighted(Fixed):
    """Each delivers its value, in mV."""

    has_weights = True


class Levels(Fixed):
    """Each delivers A P, and its value is L."""

    def __init__(self, p, activation, weight):
        super().__init__(p, activation, weight)
        self.value = self.middle(p, self.level)

    def lower(self, p, level):
        return level * p.band_width * (p.bands == "absolute")

    def middle(self, p, level):
        return self.lower(p, level) + p.band_width / 2

    def regrown_value(self, p):
        return self.middle(p, 1)

    def taus(self, p):
        return [p.tau_plus], [p.tau_minus]

    def traces_after(self, p, traces, S, end):
        M = S * (p.a_plus, p.a_minus)[end] + (1 - S) * traces * self.k(p, end)
        return np.where(M < 1e-6, 0, M)

    def learn(self, p, S_j, S_i, x, y):
        L = self.value * np.exp(-1 / p.tau_act) + S_i * x[0] - S_j * y[0]
        lower = self.lower(p, self.level)
        upper = lower + p.band_width
        can_rise = (self.level > 0) & (self.level < 3)
        can_fall = self.level > (0 if p.pruning else 1)
        self.near_tie |= can_rise & (abs(L - upper) < L_ROUNDING)
        self.near_tie |= can_fall & (abs(L - lower) < L_ROUNDING)
        move = 1 * (can_rise & (upper < L)) - (can_fall & (lower > L))
        self.level = self.level + move
        self.value = np.where(move != 0, self.middle(p, self.level), np.clip(L, lower, upper))

    def retune(self, old, p):
        self.value = self.value * p.band_width / old.band_width


class Continuous(Weighted):
    def greatest(self, p):
        return p.weight_max

    def regrown_value(self, p):
        return p.regrowth_weight

    def activation(self, p):
        u, strong = self.value / p.weight_max, p.strong_above
        return ACTIVATION[(1 + (u >= strong / 2) + (u >= strong)) * (self.level > 0)]

    def taus(self, p):
        return [p.tau_plus], [p.tau_minus]

    def learn(self, p, S_j, S_i, x, y):
        u = self.value / self.greatest(p)
        u = np.clip(u + S_i * self.at_target_spike(p, u, x, y), 0, 1)
        u = np.clip(u + S_j * self.at_source_spike(p, u, x, y), 0, 1)
        self.value = u * self.greatest(p)

    def end_epoch(self, p, gain):
        self.value = np.minimum(self.value * gain, p.weight_max)
        if p.pruning and p.prune_below:
            above = self.value / p.weight_max - p.prune_below
            self.near_tie |= (self.level > 0) & (abs(above) < W_ROUNDING)
            self.level = self.level * (above >= 0)

    def retune(self, old, p):
        self.value = np.minimum(self.value / self.greatest(p), 1) * self.greatest(p)


class Pairs(Continuous):
    def at_target_spike(self, p, u, x, y):
        return p.learning_rate * (1 - u) ** (p.rule == "multiplicative") * x[0]

    def at_source_spike(self, p, u, x, y):
        return -p.learning_rate * p.depression_ratio * u ** (p.rule == "multiplicative") * y[0]


class Triplets(Continuous):
    def taus(self, p):
        return [p.tau_plus, p.tau_x], [p.tau_minus, p.tau_y]

    def at_target_spike(self, p, u, r, o):
        return p.learning_rate * r[0] * (p.a2_plus + p.a3_plus * o[1])

    def at_source_spike(self, p, u, r, o):
        return -p.learning_rate * p.depression_ratio * o[0] * (p.a2_minus + p.a3_minus * r[1])


class Vogels(Continuous):
    def greatest(self, p):
        return -p.inhibitory_weight_max

    def activation(self, p):
        return ACTIVATION[self.level]

    def taus(self, p):
        return [p.tau_inhibitory], [p.tau_inhibitory]

    def at_target_spike(self, p, u, x, y):
        return p.inhibitory_learning_rate * x[0]

    def at_source_spike(self, p, u, x, y):
        return p.inhibitory_learning_rate * (y[0] - 2 * p.target_rate / 1000 * p.tau_inhibitory)

    def end_epoch(self, p, gain):
        pass
