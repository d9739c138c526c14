"""How well can a stimulus be decoded, and what does the field show, from under- to over-pruning?

docs/studies.md has the results.

python examples/over_pruning.py [SIZE] [SEEDS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import stdpnet
from stdpnet.experiments.statistics import cells, summarised
from stdpnet.plots.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    SKY,
    VERMILION,
    band,
    legend,
    panels,
)
from stdpnet.representations import decode

SIZE = int(sys.argv[1]) if sys.argv[1:] else 50
SEEDS = range(1, 1 + (int(sys.argv[2]) if sys.argv[2:] else 5))
THINNED = 1  # Spikes for each unit and trial, on average. Every network fires more.


def more_depression(percent):
    """An adolescence, in which the peak of the depressing trace rises from its default of 2."""
    return {"schedule": [{"at": "30s", "ramp": "20s", "a_minus": 2 * (1 + percent / 100)}]}


CONDITIONS = {
    "no pruning": {"pruning": False},
    "pruning until 30 s": {"pruning_until": "30s"},
    "default": {},
    "depression +10%": more_depression(10),
    "depression +25%": more_depression(25),
    "depression +50%": more_depression(50),
}
NETWORK = {
    "size": SIZE,
    "stim": "classes",
    "stim_period": "400ms",
    "record_windows": [("80s", "120s")],
    "record_field": True,
}

results, spectra = [], []
for (name, settings), seed in product(CONDITIONS.items(), SEEDS):
    with stdpnet.Simulation(**NETWORK, **settings, seed=seed) as simulation:
        # The network develops, is frozen and shown 100 trials, and then rests.
        simulation.advance("80s").change(plasticity=False).advance("40s")
        run = simulation.change(stim="none").advance("6s").run
        trials, spectrum = run.responses("80s", "120s"), run.field("121s").spectrum("250ms")
        left = 100 * simulation.surviving_fraction
        resting_rate = run.history.excitatory_rate[-5:].mean()
    counts, labels = trials.counts, trials.labels
    thinned = np.random.default_rng(seed).binomial(counts, THINNED / counts.mean())
    frequencies, power = spectrum.frequencies, spectrum.power[:, 0]
    results.append(
        {
            "condition": name,
            "synapses left (%)": left,
            "spikes/s": counts.mean() / 0.2,
            "all spikes": 100 * decode(counts, labels, seed),
            "equal spike counts": 100 * decode(thinned, labels, seed),
            "total count alone": 100 * decode(counts.sum(axis=1, keepdims=True), labels, seed),
            "shuffled labels": 100 * decode(counts, labels, seed, shuffled=True),
            "dB at 4-12 Hz": 10 * np.log10(power[(frequencies >= 4) & (frequencies <= 12)].mean()),
            "dB at 32-80 Hz": 10 * np.log10(power[(frequencies > 30) & (frequencies <= 80)].mean()),
            "spikes/s at rest": resting_rate,
        }
    )
    curve = {"condition": name, "frequency": frequencies, "dB": 10 * np.log10(power)}
    spectra.append(pd.DataFrame(curve)[1:-1])
results, spectra = pd.DataFrame(results), pd.concat(spectra)

over_seeds = {m: summarised(results, ["condition"], m, sort=False) for m in results.columns[1:]}
print(", ".join(CONDITIONS))
for measure, points in over_seeds.items():
    print(f"{measure}: {', '.join(cells(points, digits=1))}")

figure = Figure((9, 7), layout="constrained")
decoding, firing, field, detail = panels(figure.subplots(2, 2).ravel(), 4)
places = range(len(CONDITIONS))
for measure, colour in zip(results.columns[3:7], (BLUE, ORANGE, GREEN, GREY), strict=True):
    band(decoding, places, over_seeds[measure], color=colour, label=measure)
decoding.set(ylabel="Held-out accuracy (%)", ylim=(0, 103))
legend(decoding, ncols=2)
band(firing, places, over_seeds["spikes/s"], color=BLACK, label="decoded units, in the trials")
band(firing, places, over_seeds["spikes/s at rest"], color=GREY, label="excitatory units, at rest")
firing.set(ylabel="Rate (spikes/s)", yscale="log")
legend(firing, "upper right")
shares = over_seeds["synapses left (%)"]["mean"]
names = [f"{name} ({share:.0f}%)" for name, share in zip(CONDITIONS, shares, strict=True)]
for ax in decoding, firing:
    ax.set_xticks(places, names, rotation=30, ha="right", rotation_mode="anchor", fontsize="small")
    ax.set(xlabel="Condition (synapses left)")
for name, colour in zip(CONDITIONS, (GREY, SKY, BLACK, GREEN, ORANGE, VERMILION), strict=True):
    points = summarised(spectra[spectra.condition == name], ["frequency"], "dB")
    band(field, points.frequency, points, color=colour, label=name, marker="", lw=1)
    if name != "no pruning":
        slow = points[points.frequency <= 60]
        band(detail, slow.frequency, slow, color=colour)
for ax, title in (field, "The field at rest"), (detail, "The pruned networks, enlarged"):
    ax.set(title=title, xlabel="Frequency (Hz)", ylabel="Power (dB re 1 mV²/Hz)")
field.set(xscale="log")
legend(field, "upper left")
figure.savefig("over-pruning.png", dpi=130)
print("over-pruning.png")
