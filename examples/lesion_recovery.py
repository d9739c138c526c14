"""Do regrowth and homeostasis help a network to recover from a lesion?

docs/studies.md has the results.

python examples/lesion_recovery.py [SIZE] [SEEDS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import stdpnet
from stdpnet.experiments.statistics import cells, summarised
from stdpnet.plots.style import BLUE, VERMILION, band, legend, panel_grid
from stdpnet.representations import decode

SIZE = int(sys.argv[1]) if sys.argv[1:] else 50
SEEDS = range(1, 1 + (int(sys.argv[2]) if sys.argv[2:] else 5))
LESION = {"centre": (SIZE // 2, SIZE // 2), "radius": 0.4 * SIZE}  # Half of all units.
TIMES = (0, 30, 100)  # Seconds after the lesion.
TREATMENTS = {
    "neither": {},
    "regrowth": {"regrowth_rate": 1},
    "homeostasis": {"homeostasis_rate": 0.005},
    "both": {"regrowth_rate": 1, "homeostasis_rate": 0.005},
}
MEASURES = ("Accuracy (%)", "Plastic inputs per unit", "Rate in trials (spikes/s)")
NETWORK = {
    "size": SIZE,
    "stim": "classes",
    "stim_period": "400ms",
    # A branch cannot choose another kind of homeostasis, but it can raise its rate from 0.
    "homeostasis": "threshold",
    "homeostasis_rate": 0,
}


def probe(simulation, units):
    """The MEASURES of these units, in 100 trials of a frozen copy."""
    with simulation.branch(plasticity=False) as copy:
        run = copy.advance("40s").run
        trials = run.responses(f"{simulation.time}ms", units=units)
        inputs = units[run.synapses().post].sum() / units.sum()
    return 100 * decode(trials.counts, trials.labels), inputs, trials.counts.mean() / 0.2


rows = []
for seed in SEEDS:
    with stdpnet.Simulation(**NETWORK, seed=seed) as trunk:
        healthy_rate = trunk.advance("60s").run.history.excitatory_rate[-10:].mean()
        with trunk.branch(kill=LESION) as lesioned:
            # The sham is measured on the same units: excitatory survivors that get no stimulus.
            units = lesioned.run.units.candidates & lesioned.alive
        for (treatment, settings), arm in product(TREATMENTS.items(), ("sham", "lesion")):
            with trunk.branch(**settings, target_rate=healthy_rate) as branch:
                if arm == "lesion":
                    branch.kill(**LESION)
                for time, wait in zip(TIMES, np.diff(TIMES, prepend=0), strict=True):
                    measured = probe(branch.advance(f"{wait}s"), units)
                    rows.append((arm, treatment, seed, time, *measured))
table = pd.DataFrame(rows, columns=["arm", "treatment", "seed", "time", *MEASURES])
table = table.set_index(["arm", "treatment", "seed", "time"])
arms = {arm: table.xs(arm) for arm in ("sham", "lesion")}
arms["lesion less sham"] = arms["lesion"] - arms["sham"]

for measure in MEASURES:
    print(f"{measure} after {', '.join(map(str, TIMES))} s")
    for treatment, (arm, values) in product(TREATMENTS, arms.items()):
        points = summarised(values.xs(treatment), ["time"], measure)
        print(f"{measure.split()[0]}, {treatment}, {arm}: {', '.join(cells(points, digits=1))}")
for arm, values in arms.items():
    gains = summarised(values.xs("regrowth") - values.xs("neither"), ["time"], MEASURES[0])
    print(f"Accuracy gained by regrowth, {arm}: {', '.join(cells(gains, digits=1))}")

figure = Figure((9, 6), layout="constrained")
grid = panel_grid(figure.subplots(3, 4, sharex=True, sharey="row").ravel(), 3, 4)
for measure, axes in zip(MEASURES, grid, strict=True):
    for treatment, ax in zip(TREATMENTS, axes, strict=True):
        for arm, colour in ("sham", BLUE), ("lesion", VERMILION):
            points = summarised(arms[arm].xs(treatment), ["time"], measure)
            band(ax, TIMES, points, color=colour, label=arm)
    axes[0].set(ylabel=measure, ylim=(0, None))
for treatment, top, bottom in zip(TREATMENTS, grid[0], grid[-1], strict=True):
    top.axhline(20, color="black", lw=0.5, ls=":", label="chance")
    top.set(title=treatment, ylim=(0, 105))
    bottom.set(xlabel="Time after the lesion (s)", xticks=TIMES)
legend(grid[0][-1], "upper right")
figure.savefig("lesion-recovery.png", dpi=130)
print("lesion-recovery.png")
