from typing import Any

import pandas as pd

from stdpnet.experiments.statistics import cells, plus_minus, summarised
from stdpnet.experiments.study import Study
from stdpnet.tables import Section, listing

CURVE = ["model", "method", "plasticity"]
MEASURES = {
    "performance": "Performance",
    "similarity": "Similarity to health (CKA)",
    "drift": "Drift index",
}
_ANALOGIES = (
    "The tasks differ, so compare the shapes of the curves and not their heights.",
    "The spiking network has no readout. An SVM is fitted anew to each probe, which forgives "
    "changes that the fixed readouts of the CNN and the MLP do not.",
    "STDP knows no labels and goes on pruning. Retraining follows a loss and prunes nothing. The "
    "sham shows what each does with no injury.",
    "Only excitatory-to-excitatory synapses are injured in the spiking network, and its fixed ones "
    "stay. In the other two, every weight is a synapse.",
    "Spike counts are noisy, so even the healthy spiking network's similarity to itself is below "
    "1.",
    "STDP prunes a network as it forms. Magnitude pruning cuts one that is already trained.",
)


def curve_name(model: object, method: object, plasticity: object) -> str:
    names = {"decay": "injured", "stdp": "STDP"}
    subject = model if model == "spiking" else str(model).upper()
    label = f"{subject}, {names.get(str(method), method)}"
    return f"{label} + plasticity" if plasticity and method not in ("stdp", "sham") else label


class Comparison(Study):
    kind = "compare"
    title = "Three models, one injury"
    caveats = _ANALOGIES

    def over_seeds(self, experiment: str, measure: str) -> pd.DataFrame:
        rows = self.table[self.table["experiment"] == experiment]
        along = "time_s" if experiment == "development" else "share"
        return summarised(rows, [*CURVE, along], measure)

    def has(self, experiment: str) -> bool:
        return bool((self.table["experiment"] == experiment).any())

    def healthy(self) -> dict[str, dict[str, Any]]:
        rows = self.table.query("experiment == 'injury' and method == 'sham' and share == 0")
        found: dict[Any, dict[str, Any]] = {}
        for measure in "performance", "shuffled", "chance":
            for row in summarised(rows, ["model"], measure).itertuples():
                found.setdefault(row.model, {})[measure] = {"mean": row.mean, "margin": row.margin}
        return found

    @property
    def opening(self) -> list[str]:
        sentences = []
        points = self.over_seeds("injury", "performance").query("method == 'decay'")
        for model, curves in points.groupby("model"):
            share = curves["share"].max()
            ends = [
                f"{row['mean']:.0%} {'with' if row['plasticity'] else 'without'} plasticity"
                for row in curves[curves["share"] == share].to_dict("records")
            ]
            name = "spiking network" if model == "spiking" else str(model).upper()
            sentences.append(
                f"With {share:.0%} of its synapses injured, the {name}'s accuracy goes from "
                f"{curves['mean'].iloc[0]:.0%} to {listing(ends)}."
            )
        return [" ".join([*sentences, "The tasks differ, so only the changes can be compared."])]

    def findings(self) -> dict[str, Any]:
        return {"healthy": self.healthy()} | {
            experiment: {m: self.over_seeds(experiment, m).to_dict("records") for m in MEASURES}
            for experiment in filter(self.has, ("injury", "pruning", "development"))
        }

    def sections(self) -> list[Section]:
        rows = [
            [model, *(plus_minus(m["mean"], m["margin"]) for m in found.values())]
            for model, found in self.healthy().items()
        ]
        header: tuple[str, ...] = ("", "Performance", "Shuffled labels", "Chance")
        sections = [Section("The healthy models", rows, header)]
        for measure, title in MEASURES.items():
            sections.append(self._by_share("injury", measure, f"{title}, by share injured"))
        if self.has("pruning"):
            title = "Performance at equal sparsity"
            sections.append(self._by_share("pruning", "performance", title))
        if self.has("development"):
            measures = ("share", "performance", "drift", "drift_since_last")
            columns = [self.over_seeds("development", measure) for measure in measures]
            times = [f"{time:g} s" for time in columns[0]["time_s"]]
            rows = [list(row) for row in zip(times, *map(cells, columns), strict=True)]
            header = (
                "Time",
                "Pruned",
                "Performance",
                "Drift from the final state",
                "Drift since the row before",
            )
            sections.append(Section("The spiking network as it develops", rows, header))
        return sections

    def _by_share(self, experiment: str, measure: str, title: str) -> Section:
        summary = self.over_seeds(experiment, measure)
        shares = sorted(set(summary["share"]))
        if experiment == "injury":
            shares = shares[:: -max(1, len(shares) // 5)][::-1]
        rows = []
        for curve, points in summary.groupby(CURVE):
            found = dict(zip(points["share"], cells(points), strict=True))
            rows.append([curve_name(*curve), *(found.get(s, "not reached") for s in shares)])
        return Section(title, rows, ("", *(f"{share:.0%}" for share in shares)))
