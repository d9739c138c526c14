"""Hides a firing sequence among random spikes, and finds it again.

python examples/planted_pattern.py
"""

import numpy as np

import stdpnet

generator = np.random.default_rng(1)
times, units = generator.uniform(0, 60, 12_000), generator.integers(20, size=12_000)
planted = generator.uniform(0, 59, (20, 1)) + np.array([0, 0.013, 0.053, 0.109])
spikes = stdpnet.SpikeTrains.from_arrays(
    np.append(times, planted), np.append(units, np.tile([5, 9, 4, 2], 20)), "s"
)
print(stdpnet.find_patterns(spikes))
