"""Synaptic density rises and then falls if regrowth fades while pruning goes on.

Under constant regrowth it reaches a steady turnover instead.

python examples/synaptic_density.py [SIZE]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import stdpnet
from stdpnet.plots.style import BLUE, GREY, ORANGE, legend, panels

SIZE = int(sys.argv[1]) if sys.argv[1:] else 30
RATE = 10  # New synapses for each excitatory unit and second.
NETWORK = {"size": SIZE, "stim": "bars", "seed": 1, "history_interval": "4s", "record_units": []}
FADING = {"at": "0s", "ramp": "80s", "regrowth_rate": 1}
CONDITIONS = {
    "no regrowth": ({}, GREY),
    "fading regrowth": ({"regrowth_rate": RATE, "schedule": [FADING]}, BLUE),
    "constant regrowth": ({"regrowth_rate": RATE}, ORANGE),
}

figure = Figure((10, 3.2), layout="constrained")
density, turnover, survival = panels(figure.subplots(1, 3), 3)
for name, (settings, colour) in CONDITIONS.items():
    with stdpnet.Simulation(**NETWORK, **settings) as simulation:
        history = simulation.advance("160s").run.history
        if name == "constant regrowth":
            lives = simulation.run.lifetimes()
    seconds, units = history.times / 1000, history.excitatory_alive[0]
    living = history.living / units
    print(f"{name}: {living[0]:.0f} at first, {living.max():.0f} at most, {living[-1]:.0f} at last")
    density.plot(seconds, living, color=colour, label=name)

# The rest is about the last run, with constant regrowth. Level 0 counts all that were lost.
for name, total, colour in ("grown", history.born, ORANGE), ("pruned", history.levels[:, 0], GREY):
    rate = np.diff(total) / np.diff(seconds) / units
    print(f"{name}: {rate[seconds[1:] > 100].mean():.2f} a unit and second, in the last minute")
    turnover.stairs(rate, seconds, baseline=None, color=colour, label=name, lw=1.5)

# Each of these is followed for at least 60 s, so the run's end cuts no lifetime below that.
cohort = lives.lifetime[(lives.born >= 80_000) & (lives.born < 100_000)] / 1000
print(f"lifetime: median {np.median(cohort):.1f} s; {np.mean(cohort >= 60):.1%} last a minute")
ages = np.arange(61)
survival.plot(ages, [100 * np.mean(cohort >= age) for age in ages], color=ORANGE)

density.set(xlabel="Time (s)", ylabel="Plastic synapses per unit", title="Density")
turnover.set(xlabel="Time (s)", ylabel="Synapses per unit and second", title="Constant regrowth")
survival.set(xlabel="Age (s)", ylabel="Still living (%)", title="Grown between 80 and 100 s")
for ax in figure.axes:
    ax.set_ylim(bottom=0)
legend(density, "upper right", bbox_to_anchor=(1, 0.92))
legend(turnover, "lower right")
figure.savefig("synaptic-density.png", dpi=130)
print("synaptic-density.png")
