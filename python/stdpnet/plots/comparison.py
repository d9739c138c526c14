"""The three models on shared axes."""

from matplotlib.axes import Axes

from stdpnet.errors import InputError
from stdpnet.experiments.compare.results import CURVE, MEASURES, Comparison, curve_name
from stdpnet.plots.style import BLUE, GREEN, GREY, ORANGE, Target, band, panel_grid, panels

_COLOURS = {"spiking": GREEN, "cnn": BLUE, "mlp": ORANGE}
_LABELS = {"relative_performance": "Performance (0 chance, 1 healthy)"} | dict(
    list(MEASURES.items())[1:]
)


def _shared_axes(
    study: Comparison, experiment: str, ax: Target, dashed: str, xlabel: str
) -> list[list[Axes]]:
    """Without plasticity above, and with it below."""
    if not study.has(experiment):
        raise InputError(f"This comparison has no {experiment} experiment.")
    rows = panel_grid(ax, 2, len(_LABELS))
    for column, (measure, label) in enumerate(_LABELS.items()):
        for (model, method, plasticity), points in study.over_seeds(experiment, measure).groupby(
            CURVE
        ):
            style = {
                "color": _COLOURS[str(model)],
                "label": curve_name(model, method, False),
                "ls": "--" if method == dashed else "-",
            }
            band(
                rows[bool(plasticity)][column],
                100 * points["share"],
                points["mean"],
                points["margin"],
                **style,
            )
        rows[1][column].sharey(rows[0][column])
        for row, title in zip(rows, ("Without plasticity", "With plasticity"), strict=True):
            row[column].set(xlabel=xlabel, ylabel=label, title=title)
        means = study.over_seeds(experiment, measure)["mean"].dropna().tolist()
        rows[0][column].set_ylim(
            min([0, *means]) - 0.05, max([0.1 if measure == "drift" else 1, *means]) * 1.08
        )
    for row in rows:
        if row[-1].lines:
            row[-1].legend(
                frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5)
            )
    return rows


def compare_injury(study: Comparison, ax: Target = None) -> list[list[Axes]]:
    return _shared_axes(study, "injury", ax, "sham", "Synapses injured (%)")


def compare_pruning(study: Comparison, ax: Target = None) -> list[list[Axes]]:
    return _shared_axes(study, "pruning", ax, "random", "Synapses removed (%)")


def compare_development(study: Comparison, ax: Target = None) -> list[Axes]:
    """The spiking network's pruning, performance and drift before any injury."""
    if not study.has("development"):
        raise InputError("This comparison left out the spiking network.")
    curves = {
        "Share of synapses pruned": {"share": ""},
        "Decoding accuracy": {"performance": "true labels", "shuffled": "shuffled labels"},
        "Drift index": {
            "drift": "from the developed state",
            "drift_since_last": "since the last probe",
        },
    }
    axes = panels(ax, len(curves))
    for panel, (label, measures) in zip(axes, curves.items(), strict=True):
        for (measure, name), colour in zip(measures.items(), (GREEN, GREY), strict=False):
            points = study.over_seeds("development", measure)
            band(
                panel, points["time_s"], points["mean"], points["margin"], color=colour, label=name
            )
        panel.set(xlabel="Time (s)", ylabel=label)
        if len(measures) > 1:
            panel.legend(frameon=False, fontsize="small")
    return axes
