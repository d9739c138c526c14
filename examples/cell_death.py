"""Do inhibitory units die more in an early phase of cell death, and does activity then settle?

After the abstract of Iglesias and Villa (2006). docs/studies.md has the results.

python examples/cell_death.py [SIZE] [SEEDS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import stdpnet
from stdpnet.experiments.statistics import cells, summarised
from stdpnet.plots.style import BLUE, GREY, ORANGE, VERMILION, band, legend, panels

SIZE = int(sys.argv[1]) if sys.argv[1:] else 50
SEEDS = range(1, 1 + (int(sys.argv[2]) if sys.argv[2:] else 5))
LIMIT = 100  # spikes/s: ten times the background's rate, which chance hardly ever reaches.
LIMITS = (50, LIMIT, 200, 300)
PRESETS = ("circuits", "spontaneous")


def early_phase(**settings):
    """The first 2 s, in which units may die but synapses do not learn yet."""
    return stdpnet.Simulation(
        size=SIZE, plasticity=False, history_interval="100ms", record_units=[], **settings
    ).advance("2s")


def random_deaths(deaths, seed):
    """A schedule that kills as many units at the same times, whatever their type or rate."""
    victims = np.random.default_rng(seed).permutation(SIZE**2)[: len(deaths)]
    return [{"at": f"{t}ms", "kill": victims[deaths.times == t]} for t in np.unique(deaths.times)]


tolls, courses = [], []
for seed, preset, limit in product(SEEDS, PRESETS, LIMITS):
    with early_phase(seed=seed, preset=preset, death_above=limit, death_until="2s") as simulation:
        units, deaths = simulation.run.units, simulation.run.deaths()
    excitatory, inhibitory = (
        100 * np.mean(~units.alive[group]) for group in (~units.inhibitory, units.inhibitory)
    )
    tolls.append((preset, limit, excitatory, inhibitory, inhibitory - excitatory))
    if (preset, limit) != ("circuits", LIMIT):
        continue
    for name, settings in {
        "no death": {},
        "random death": {"schedule": random_deaths(deaths, seed)},
        "death by rate": {"death_above": LIMIT, "death_until": "2s"},
    }.items():
        with early_phase(seed=seed, **settings) as simulation:
            history = simulation.change(plasticity=True, stim="bars").advance("18s").run.history
        course = {
            "condition": name,
            "seed": seed,
            "time": history.times / 1000,
            "excitatory": history.excitatory_rate,
            "inhibitory": history.inhibitory_rate,
        }
        courses.append(pd.DataFrame(course)[1:])
tolls = pd.DataFrame(tolls, columns=["preset", "limit", "excitatory", "inhibitory", "difference"])
courses = pd.concat(courses)

print("Dead (%): excitatory, inhibitory, inhibitory less excitatory")
for (preset, limit), rows in tolls.groupby(["preset", "limit"]):
    shares = (cells(summarised(rows, ["limit"], name), digits=1)[0] for name in tolls.columns[2:])
    print(f"{preset}, {limit}: {', '.join(shares)}")
print("Spikes/s: excitatory, inhibitory")
for start, stop in (1.5, 2), (10, 20):
    window = courses[courses.time.between(start, stop, "right")]
    means = window.groupby(["condition", "seed"], sort=False).mean().reset_index()
    for name, rows in means.groupby("condition", sort=False):
        rates = (cells(summarised(rows, ["condition"], t), digits=1)[0] for t in means.columns[3:])
        print(f"{name}, {start} to {stop} s: {', '.join(rates)}")

figure = Figure((10, 3.3), layout="constrained")
left, *others = panels(figure.subplots(1, 3, width_ratios=(3, 2, 2)), 3)
by_condition = courses[courses.time <= 8].groupby("condition", sort=False)
for (name, rows), colour in zip(by_condition, (GREY, ORANGE, BLUE), strict=True):
    points = summarised(rows, ["time"], "excitatory")
    band(left, points.time, points, color=colour, label=name, marker="")
left.axvline(2, color="black", lw=0.5, ls=":")
left.set(xlabel="Time (s); STDP and bars begin at 2 s", ylabel="Excitatory rate (spikes/s)")
left.set(title=f"circuits, death above {LIMIT} spikes/s", ylim=(0, None))
legend(left, "upper right")
for ax, (preset, rows) in zip(others, tolls.groupby("preset"), strict=True):
    for name, colour in ("excitatory", BLUE), ("inhibitory", VERMILION):
        band(ax, LIMITS, summarised(rows, ["limit"], name), color=colour, label=name)
    ax.set(title=preset, xlabel="Death above (spikes/s)", ylabel="Dead by 2 s (%)", ylim=(0, 100))
legend(ax, "lower left")
figure.savefig("cell-death.png", dpi=130)
print("cell-death.png")
