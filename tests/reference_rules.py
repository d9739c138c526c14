"""The plasticity rules as plain float64 NumPy. Every array has one entry for each synapse."""

import numpy as np

from stdpnet.spiking.parameters import in_force

ACTIVATION = np.array([0, 1, 2, 4])
# Closer than this to an edge, float32 may fall on the other side.
L_ROUNDING = 5e-5
W_ROUNDING = 2e-5


def rule_for(config, synapses):
    kinds = {"levels": Levels, "additive": Pairs, "multiplicative": Pairs, "triplet": Triplets}
    return kinds[config.rule](config, synapses)


class Levels:
    def __init__(self, config, synapses):
        self.config, self.values = config, in_force(config)
        self.spacing = config.band_width if config.bands == "absolute" else 0
        self.level = ACTIVATION.searchsorted(synapses.activation)
        self.value = self.spacing * self.level + config.band_width / 2
        self.M_j, self.M_i = np.zeros((2, len(synapses)))
        self.near_tie = np.zeros(len(synapses), bool)

    @property
    def activation(self):
        return ACTIVATION[self.level]

    @property
    def weight(self):
        return self.activation * self.values.psp_ee

    def remove(self, chosen):
        self.level[chosen] = 0

    def step(self, S_j, S_i, plasticity=True, pruning=True):
        values = self.values
        if plasticity:
            L = self.value * np.exp(-1 / self.config.tau_act) + S_i * self.M_j - S_j * self.M_i
            self.move_levels(L, lowest=0 if pruning else 1)
        self.M_j = S_j * values.a_plus + (1 - S_j) * self.M_j * np.exp(-1 / values.tau_plus)
        self.M_i = S_i * values.a_minus + (1 - S_i) * self.M_i * np.exp(-1 / values.tau_minus)
        self.M_j[self.M_j < 1e-6] = self.M_i[self.M_i < 1e-6] = 0

    def move_levels(self, L, lowest):
        width, lower = self.config.band_width, self.spacing * self.level
        can_rise, can_fall = (self.level > 0) & (self.level < 3), self.level > lowest
        self.near_tie |= can_rise & (abs(L - lower - width) < L_ROUNDING)
        self.near_tie |= can_fall & (abs(L - lower) < L_ROUNDING)
        move = 1 * (can_rise & (lower + width < L)) - (can_fall & (lower > L))
        self.level = self.level + move
        middle = self.spacing * self.level + width / 2
        self.value = np.where(move != 0, middle, np.clip(L, lower, lower + width))

    def end_epoch(self, gain, pruning):
        pass


class Continuous:
    def __init__(self, config, synapses, weight_max, taus):
        self.config, self.weight_max = config, weight_max
        self.u = synapses.weight.astype(float) / weight_max
        self.living = np.ones(len(synapses), bool)
        self.near_tie = np.zeros(len(synapses), bool)
        # The source's trace and the target's, and then any slow ones in the same order.
        self.traces = np.zeros((len(taus), len(synapses)))
        self.k = np.exp(-1 / np.array(taus))[:, None]

    @property
    def weight(self):
        return self.u * self.weight_max * self.living

    value = weight

    @property
    def activation(self):
        strong = self.config.strong_above
        return ACTIVATION[(1 + (self.u >= strong / 2) + (self.u >= strong)) * self.living]

    def remove(self, chosen):
        self.living[chosen] = False

    def step(self, S_j, S_i, plasticity=True, pruning=True):
        if plasticity:
            self.u = np.clip(self.u + S_i * self.at_target_spike(*self.traces), 0, 1)
            self.u = np.clip(self.u + S_j * self.at_source_spike(*self.traces), 0, 1)
        self.traces = (self.traces + np.array([S_j, S_i] * (len(self.k) // 2))) * self.k

    def end_epoch(self, gain, pruning):
        self.u = np.minimum(self.u * gain, 1)
        if pruning and (least := self.config.prune_below):
            self.near_tie |= self.living & (abs(self.u - least) < W_ROUNDING)
            self.living &= self.u >= least


class Pairs(Continuous):
    def __init__(self, config, synapses):
        values = in_force(config)
        super().__init__(config, synapses, values.weight_max, [values.tau_plus, values.tau_minus])
        self.mu = int(config.rule == "multiplicative")

    def at_target_spike(self, x, y):
        return self.config.learning_rate * (1 - self.u) ** self.mu * x

    def at_source_spike(self, x, y):
        return -self.config.learning_rate * self.config.depression_ratio * self.u**self.mu * y


class Triplets(Continuous):
    def __init__(self, config, synapses):
        values = in_force(config)
        taus = [values.tau_plus, values.tau_minus, config.tau_x, config.tau_y]
        super().__init__(config, synapses, values.weight_max, taus)

    def at_target_spike(self, r1, o1, r2, o2):
        config = self.config
        return config.learning_rate * r1 * (config.a2_plus + config.a3_plus * o2)

    def at_source_spike(self, r1, o1, r2, o2):
        config = self.config
        depression = config.learning_rate * config.depression_ratio
        return -depression * o1 * (config.a2_minus + config.a3_minus * r2)


class Vogels(Continuous):
    def __init__(self, config, synapses):
        greatest = in_force(config).inhibitory_weight_max
        super().__init__(config, synapses, -greatest, [config.tau_inhibitory] * 2)

    def at_target_spike(self, x, y):
        return self.config.inhibitory_learning_rate * x

    def at_source_spike(self, x, y):
        alpha = 2 * self.config.target_rate / 1000 * self.config.tau_inhibitory
        return self.config.inhibitory_learning_rate * (y - alpha)
