from collections.abc import Sequence
from typing import Any

import pandas as pd

from stdpnet.experiments.statistics import plus_minus, records, summarised
from stdpnet.experiments.study import Study
from stdpnet.tables import Section

CURVE = ["model", "method", "plasticity"]
MEASURES = {
    "performance": "Performance",
    "similarity": "Similarity to health (CKA)",
    "drift": "Drift index",
}
_ANALOGIES = (
    "The tasks differ, so compare the shapes of the curves and not their heights.",
    "The spiking network has no readout. An SVM is fitted anew to each probe, which forgives "
    "changes "
    "that the fixed readouts of the CNN and the MLP do not.",
    "STDP knows no labels and goes on pruning. Retraining follows a loss and prunes nothing. The "
    "sham "
    "shows what each does with no injury.",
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
    kind, title = "compare", "Three models, one injury"
    caveats = _ANALOGIES

    def over_seeds(self, experiment: str, measure: str) -> pd.DataFrame:
        rows = self.table[self.table["experiment"] == experiment]
        along = "time_s" if experiment == "development" else "share"
        return summarised(rows, [*CURVE, along], measure)

    def has(self, experiment: str) -> bool:
        return bool((self.table["experiment"] == experiment).any())

    def healthy(self) -> dict[str, dict[str, Any]]:
        rows = self.table.query("experiment == 'injury' and method == 'sham' and share == 0")
        found: dict[str, dict[str, Any]] = {}
        for measure in "performance", "shuffled", "chance":
            for row in records(summarised(rows, ["model"], measure)):
                found.setdefault(row["model"], {})[measure] = {
                    key: row[key] for key in ("mean", "margin")
                }
        return found

    def findings(self) -> dict[str, Any]:
        experiments = [name for name in ("injury", "pruning", "development") if self.has(name)]
        curves = {e: {m: records(self.over_seeds(e, m)) for m in MEASURES} for e in experiments}
        return {"healthy": self.healthy()} | curves

    def sections(self) -> list[Section]:
        rows = [
            [model, *(plus_minus(m["mean"], m["margin"]) for m in found.values())]
            for model, found in self.healthy().items()
        ]
        sections = [
            Section("The healthy models", rows, ("", "Performance", "Shuffled labels", "Chance"))
        ]
        shares = sorted(set(self.over_seeds("injury", "performance")["share"]))
        shown = shares[:: -max(1, len(shares) // 5)][::-1]
        sections += [
            self._by_share("injury", m, f"{title}, by share injured", shown)
            for m, title in MEASURES.items()
        ]
        if self.has("pruning"):
            shares = sorted(set(self.over_seeds("pruning", "performance")["share"]))
            sections.append(
                self._by_share("pruning", "performance", "Performance at equal sparsity", shares)
            )
        if self.has("development"):
            measures = ("share", "performance", "drift", "drift_since_last")
            columns = [records(self.over_seeds("development", measure)) for measure in measures]
            rows = [
                [f"{row[0]['time_s']:g} s", *(plus_minus(r["mean"], r["margin"]) for r in row)]
                for row in zip(*columns, strict=True)
            ]
            header = ("Time", "Pruned", "Performance", "Drift from the end", "Drift since the last")
            sections.append(Section("The spiking network as it develops", rows, header))
        return sections

    def _by_share(
        self, experiment: str, measure: str, title: str, shares: Sequence[float]
    ) -> Section:
        rows = []
        for curve, points in self.over_seeds(experiment, measure).groupby(CURVE):
            cells = {
                row["share"]: plus_minus(row["mean"], row["margin"]) for row in records(points)
            }
            rows.append(
                [curve_name(*curve), *(cells.get(share, "not reached") for share in shares)]
            )
        return Section(title, rows, ("", *(f"{share:.0%}" for share in shares)))
