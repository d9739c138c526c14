"""Potentiation grows with the frequency of pairing under the triplet rule, but not under pairs.

After Pfister and Gerstner (2006), with the values of their minimal model of visual cortex.

python examples/pairing_frequency.py
"""

from matplotlib.figure import Figure

import stdpnet

PAIRINGS = 60
FREQUENCIES = [1, 10, 20, 40, 50]
POTENTIATION, DEPRESSION = 0.0065, 0.0071  # mV, at a synapse that starts at 1 mV
WEIGHT_MAX = 4


def change(rule: str, frequency: int, lag: int) -> float:
    """Of the weight, in percent, when the target fires `lag` ms after the source."""
    with stdpnet.Simulation(
        wiring=([0], [1]),
        inhibitory=[False, False],
        stim=stdpnet.StimulusTable(times=[max(-lag, 0), max(lag, 0)], units=[0, 1]),
        stim_period=f"{1000 // frequency}ms",
        background_rate=0,
        rule=rule,
        tau_plus="16.8ms",
        tau_minus="33.7ms",
        learning_rate=POTENTIATION / WEIGHT_MAX,
        depression_ratio=DEPRESSION / POTENTIATION,
        psp_ee=0.5,
        weight_max=WEIGHT_MAX,
        pruning=False,
        seed=1,
    ) as simulation:
        run = simulation.advance(f"{PAIRINGS * 1000 // frequency}ms").run
        return 100 * (float(run.synapses().weight[0]) - 1)


figure = Figure((8, 3.2), layout="constrained")
print("Change of weight (%) at", *FREQUENCIES, "pairings a second")
for rule, ax in zip(("triplet", "additive"), figure.subplots(1, 2, sharey=True), strict=True):
    for lag in (10, -10):
        changes = [change(rule, frequency, lag) for frequency in FREQUENCIES]
        print(f"{rule}, {lag:+} ms:", *(f"{percent:+.1f}" for percent in changes))
        ax.plot(FREQUENCIES, changes, "o-", label=f"Target at {lag:+} ms")
    ax.axhline(0, color="grey", lw=0.5)
    ax.set(title=rule, xlabel="Pairings a second", ylabel="Change of weight (%)")
ax.legend(frameon=False)
figure.savefig("pairing-frequency.png")
print("pairing-frequency.png")
