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
    legend_above,
    panel_grid,
    panels,
)

_COLOURS = {"none": GREY, "lwf": BLUE, "nullspace": ORANGE}


def _curve(
    panel: Axes, study: Drift, measure: str, strategy: str, first: int = 0, **style: str
) -> None:
    points = study.over_instances(measure, strategy)
    style = {"color": _COLOURS[strategy], "label": strategy} | style
    band(panel, points["phase"] + first, points["mean"], points["margin"], **style)
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def drift_tuning(study: Drift, ax: Target = None) -> list[list[Axes]]:
    """One instance's tuning in each phase, sorted by the first, and change against selectivity."""
    rows = panel_grid(ax, len(study.strategies), 2)
    for (curves_panel, scatter), strategy in zip(rows, study.strategies, strict=True):
        curves = study.gathered(f"{strategy}/tuning")[0]
        curves = curves[:, np.isfinite(curves[0, :, 0])]
        order = np.lexsort([-curves[0].max(axis=1), curves[0].argmax(axis=1)])
        phases, units, classes = curves.shape
        side_by_side = np.hstack(
            [np.pad(c[order], [(0, 0), (0, 1)], constant_values=np.nan) for c in curves]
        )
        image = (
            curves_panel.imshow(
                side_by_side, aspect="auto", vmin=0, vmax=1, interpolation="nearest"
            )
            if units
            else None
        )
        curves_panel.set_xticks(
            np.arange(phases) * (classes + 1) + (classes - 1) / 2, map(str, range(1, phases + 1))
        )
        curves_panel.set(
            title=strategy, xlabel="The first task's classes, after each task", ylabel="Unit"
        )
        if image:
            curves_panel.figure.colorbar(image, ax=curves_panel, label="Share of the response")
        scatter.scatter(
            *study.selectivity_and_change(strategy),
            s=4,
            lw=0,
            alpha=0.5,
            color=_COLOURS[strategy],
            rasterized=True,
        )
        scatter.set(
            xlabel="Selectivity after the first task",
            ylabel="Tuning change by the last",
            xlim=(0, 1.02),
            ylim=(0, 1.02),
        )
    return rows


def drift_decoding(study: Drift, ax: Target = None) -> list[Axes]:
    """SVMs fitted in each phase and tested in all, beside the model's own readout."""
    axes = panels(ax, len(study.strategies))
    for panel, strategy in zip(axes, study.strategies, strict=True):
        accuracy = np.mean(study.gathered(f"{strategy}/cross_decoding"), axis=0)
        for fitted, row in enumerate(accuracy):
            colour = colormaps["viridis"](0.9 * fitted / (len(accuracy) - 1))
            panel.plot(
                np.arange(len(row)) + 1,
                row,
                color=colour,
                lw=1,
                marker="o",
                markevery=[fitted],
                label="" if fitted else "SVM fitted at ●",
            )
        _curve(panel, study, "first_task_accuracy", strategy, 1, color=BLACK, label="own readout")
        if strategy != "none" and "none" in study.strategies:
            _curve(panel, study, "first_task_accuracy", "none", 1, ls=":", label="with no strategy")
        panel.set(title=strategy, xlabel="Tasks learned", ylim=(None, 1))
        if panel is not axes[0]:
            panel.sharey(axes[0])
    lowest = min(
        np.mean(study.gathered(f"{s}/cross_decoding"), axis=0).min() for s in study.strategies
    )
    axes[0].set(ylabel="Accuracy on the first task", ylim=(max(0, lowest - 0.15), 1))
    axes[-1].legend(frameon=False, fontsize="small", loc="lower left")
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
    legend_above(axes[0])
    return axes


def drift_nullspace(study: Drift, ax: Target = None) -> Axes:
    """The share of the drift that the first readout can see."""
    [panel], settings = panels(ax), study.notes["settings"]
    for strategy in study.strategies:
        _curve(panel, study, "readout_share", strategy, 1)
    panel.axhline(
        (settings["ways"] - 1) / settings["hidden"][-1], color=BLACK, ls=":", label="random"
    )
    panel.set(xlabel="Tasks learned", ylabel="Share of drift outside the nullspace", ylim=(0, None))
    legend_above(panel)
    return panel
