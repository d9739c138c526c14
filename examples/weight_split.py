"""Additive STDP splits the weights onto a unit in two, and multiplicative STDP does not.

After Song, Miller and Abbott (2000), and van Rossum, Bi and Turrigiano (2000).

python examples/weight_split.py
"""

import numpy as np
from matplotlib.figure import Figure

import stdpnet

INPUTS = 1000
WEIGHT_MAX = 0.4  # mV

figure = Figure((8, 3.2), layout="constrained")
for rule, ax in zip(("additive", "multiplicative"), figure.subplots(1, 2), strict=True):
    with stdpnet.Simulation(
        wiring=(np.arange(INPUTS), np.full(INPUTS, INPUTS)),
        inhibitory=[False] * (INPUTS + 1),
        # One small background event fires an input, which makes its train Poisson.
        threshold=[-77.5] * INPUTS + [-40],
        background_inputs=1,
        background_rate=15,
        rule=rule,
        tau_syn="20ms",
        psp_ee=WEIGHT_MAX / 4,
        pruning=False,
        record_units=[],
        seed=1,
    ) as simulation:
        shares = simulation.advance("1000s").run.synapses().weight / WEIGHT_MAX
    low, middle, high = np.histogram(shares, [-np.inf, 0.25, 0.75, np.inf])[0] / INPUTS
    print(f"{rule}: {low:.0%} in the lowest quarter, {high:.0%} in the top, {middle:.0%} between")
    ax.hist(shares.clip(0, 1), bins=40, range=(0, 1))
    ax.set(title=rule, xlabel="Weight, as a share of the greatest", ylabel="Synapses")
figure.savefig("weight-split.png")
print("weight-split.png")
