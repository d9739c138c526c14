"""A closed loop holds the population's rate by its thresholds, while the background changes.

python examples/rate_clamp.py [SIZE]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import stdpnet

SIZE = int(sys.argv[1]) if sys.argv[1:] else 30
TARGET = 10  # spikes/s
GAINS = {"open loop": 0, "closed loop": 0.1}  # mV a round, for each spike/s too many.
ROUND = 0.02  # s
NETWORK = {
    "size": SIZE,
    "seed": 1,
    "plasticity": False,
    "psp_ee": 0.2,
    # With many small events, the rate depends smoothly on the threshold.
    "background_inputs": 10,
    "background_rate": 200,
    "schedule": [{"at": "4s", "background_rate": 400}],
}

figure = Figure((6.4, 3.2), layout="constrained")
ax = figure.subplots()
for name, gain in GAINS.items():
    rates = []
    with stdpnet.Simulation(**NETWORK) as simulation:
        while simulation.time < 8000:
            rate = len(simulation.advance(f"{ROUND}s").latest_spikes) / SIZE**2 / ROUND
            simulation.set_thresholds(simulation.thresholds + gain * (rate - TARGET))
            rates.append(rate)
    _, before, _, after = np.reshape(rates, (4, -1)).mean(axis=1)
    print(f"{name}: {before:.1f} spikes/s before the change, {after:.1f} after")
    ax.plot(np.arange(1, len(rates) + 1) * ROUND, rates, label=name, lw=1)
ax.axhline(TARGET, color="grey", lw=0.5, zorder=0)
ax.set(xlabel="Time (s); the background doubles at 4 s", ylabel="Rate (spikes/s)", ylim=(0, None))
ax.legend(frameon=False)
figure.savefig("rate-clamp.png", dpi=130)
print("rate-clamp.png")
