"""Inhibitory plasticity brings a network to its target rate, after Vogels et al. (2011).

python examples/inhibitory_balance.py
"""

from matplotlib.figure import Figure

import stdpnet

TARGETS = (5, 10, 20, 40)
NETWORK = {
    "size": 20,
    "seed": 1,
    # The excitatory synapses are weak and held still, so that only inhibition moves the rate.
    "rule": "additive",
    "learning_rate": 0,
    "psp_excitatory": 0.05,
    # Many small events drive the units hard, and too little inhibition holds them back at first.
    "background_inputs": 10,
    "background_rate": 400,
    "psp_inhibitory": -0.02,
    "record_units": [],
}
LEARNING = {"inhibitory_rule": "vogels", "inhibitory_weight_max": 15}
conditions = {"control": {}} | {f"target {n}": LEARNING | {"target_rate": n} for n in TARGETS}

figure = Figure((6.4, 3.6), layout="constrained")
ax = figure.subplots()
for name, settings in conditions.items():
    with stdpnet.Simulation(**NETWORK, **settings, history_interval="250ms") as simulation:
        run = simulation.advance("20s").run
        print(f"{name}: {run.summary()['excitatory_rate']:.1f} spikes/s at the end")
        ax.plot(run.history.times[1:] / 1000, run.history.excitatory_rate[1:], label=name)
for target in TARGETS:
    ax.axhline(target, color="grey", lw=0.5, zorder=0)
ax.set(xlabel="Time (s)", ylabel="Excitatory rate (spikes/s)", ylim=(0, None))
figure.legend(frameon=False, loc="outside right upper")
figure.savefig("inhibitory-balance.png")
print("inhibitory-balance.png")
