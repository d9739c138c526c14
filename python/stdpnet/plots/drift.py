"""Figures of drift under continual learning. The first three are the paper's figure 1B to 1D."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from stdpnet.experiments.drift.results import Drift
from stdpnet.plots.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    Target,
    band,
    dots,
    legend,
    panel_grid,
    panels,
)

_COLOURS = {"none": GREY, "lwf": BLUE, "nullspace": ORANGE}


def _curve(
    panel: Axes, study: Drift, measure: str, strategy: str, first: int = 0, **style: str
) -> None:
    points = study.over_instances(measure, strategy)
    style = {"color": _COLOURS[strategy], "label": strategy} | style
    band(panel, points["phase"] + first, points, **style)
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def drift_tuning(study: Drift, ax: Target = None) -> list[list[Axes]]:
    """One instance's tuning in each phase, sorted by the first, and change against selectivity."""
    rows = panel_grid(ax, len(study.strategies), 2)
    for (tuning, scatter), strategy in zip(rows, study.strategies, strict=True):
        curves = study.gathered(f"{strategy}/tuning")[0]
        curves = curves[:, np.isfinite(curves[0, :, 0])]
        order = np.lexsort([-curves[0].max(axis=1), curves[0].argmax(axis=1)])
        phases, units, classes = curves.shape
        if units:
            gapped = np.pad(curves[:, order], [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)
            image = tuning.imshow(
                np.hstack(list(gapped)), aspect="auto", vmin=0, vmax=1, interpolation="nearest"
            )
            tuning.figure.colorbar(image, ax=tuning, label="Share of the response")
        middles = np.arange(phases) * (classes + 1) + (classes - 1) / 2
        tuning.set_xticks(middles, map(str, range(1, phases + 1)))
        tuning.set(title=f"{strategy}: one instance", ylabel="Unit, sorted by first tuning")
        tuning.set_xlabel("Tasks learned (a column for each class of the first)")
        selectivity, change = study.selectivity_and_change(strategy)
        dots(scatter, selectivity.ravel(), change.ravel(), 2, alpha=0.5, color=_COLOURS[strategy])
        scatter.set_title(f"{strategy}: every instance")
        scatter.set(xlabel="Selectivity after the first task", xlim=(0, 1.02))
        scatter.set(ylabel="Tuning change by the last", ylim=(0, 1.02))
    return rows


def drift_decoding(study: Drift, ax: Target = None) -> list[Axes]:
    """SVMs fitted in each phase and tested in all, beside the model's own readout."""
    axes = panels(ax, len(study.strategies))
    for panel, strategy in zip(axes, study.strategies, strict=True):
        accuracy = np.mean(study.gathered(f"{strategy}/cross_decoding"), axis=0)
        tasks = np.arange(len(accuracy)) + 1
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(tasks)))
        for fitted, row in enumerate(accuracy):
            panel.plot(tasks, row, "o-", color=colours[fitted], lw=1, markevery=[fitted])
        panel.lines[0].set_label("SVM fitted at ●")
        _curve(panel, study, "first_task_accuracy", strategy, 1, color=BLACK, label="own readout")
        if strategy != "none" and "none" in study.strategies:
            _curve(panel, study, "first_task_accuracy", "none", 1, ls=":", label="with no strategy")
        panel.set(title=strategy, xlabel="Tasks learned", ylim=(None, 1))
        if panel is not axes[0]:
            panel.sharey(axes[0])
    lowest = min(np.asarray(line.get_ydata()).min() for panel in axes for line in panel.lines)
    axes[0].set(ylabel="Accuracy on the first task", ylim=(max(0, lowest - 0.15), 1))
    legend(axes[-1], "lower left")
    return axes


def drift_signatures(study: Drift, ax: Target = None) -> list[Axes]:
    """The drift index, tuning change and cross-decoding against the interval."""
    labels = {
        "drift_index": "Drift index",
        "tuning_change": "Tuning change",
        "cross_decoding": "Cross-decoding accuracy",
    }
    axes = panels(ax, len(labels))
    for panel, (measure, label) in zip(axes, labels.items(), strict=True):
        for strategy in study.strategies:
            _curve(panel, study, measure, strategy)
        panel.set(xlabel="Interval (tasks)", ylabel=label)
    legend(axes[0])
    return axes


def drift_nullspace(study: Drift, ax: Target = None) -> Axes:
    """The share of the drift that the first readout can see."""
    [panel] = panels(ax)
    settings = study.notes["settings"]
    for strategy in study.strategies:
        _curve(panel, study, "readout_share", strategy, 1)
    by_chance = (settings["ways"] - 1) / settings["hidden"][-1]
    panel.axhline(by_chance, color=BLACK, ls=":", label="random")
    panel.set(xlabel="Tasks learned", ylabel="Share of drift outside the nullspace", ylim=(0, None))
    legend(panel)
    return panel
