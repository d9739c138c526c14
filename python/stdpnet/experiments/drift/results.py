from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.experiments.statistics import against_zero, cells, plus_minus, summarised
from stdpnet.experiments.study import Study
from stdpnet.representations import selectivity, tuning_change
from stdpnet.tables import Section, counted, listing, number

SIGNATURES = ("tuning_change", "cross_decoding", "drift_index")
_BY_PHASE = {
    "first_task_accuracy": "Accuracy on the first task after each task, %",
    "new_task_accuracy": "Accuracy on each task just after learning it, %",
}
_WITH = {
    "none": "with no strategy",
    "lwf": "with learning without forgetting (lwf)",
    "nullspace": "with updates kept to the nullspace",
}


class Drift(Study):
    """In the table, the three SIGNATURES are means over all pairs of phases `phase` apart."""

    kind = "drift"
    title = "Representational drift"

    @property
    def strategies(self) -> list[str]:
        return list(self.table["strategy"].unique())

    def over_instances(self, measure: str, strategy: str) -> pd.DataFrame:
        return summarised(self.table[self.table["strategy"] == strategy], ["phase"], measure)

    def _by_instance(self, measure: str, strategy: str) -> pd.DataFrame:
        rows = self.table[self.table["strategy"] == strategy]
        return rows.pivot(index="instance", columns="phase", values=measure)

    def selectivity_and_change(self, strategy: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Instances by units: selectivity in the first phase, and change by the last."""
        curves = np.array(self.gathered(f"{strategy}/tuning"))
        return selectivity(curves[:, 0]), tuning_change(curves[:, 0], curves[:, -1])

    def trends(self, strategy: str) -> dict[str, dict[str, float]]:
        """Each instance gives one slope against the interval, and those are tested against 0.

        Interval 0 is left out where there are others to go by, as it would make a trend alone.
        """
        trends = {}
        for measure in SIGNATURES:
            values = self._by_instance(measure, strategy).to_numpy()
            values = values[:, int(values.shape[1] > 2) :]
            intervals = np.arange(values.shape[1]) - (values.shape[1] - 1) / 2
            trends[measure] = against_zero(values @ intervals / (intervals @ intervals))
        ranks = [
            pd.DataFrame(np.transpose(pair)).corr("spearman").iloc[0, 1]
            for pair in zip(*self.selectivity_and_change(strategy), strict=True)
        ]
        return trends | {"change_against_selectivity": against_zero(np.array(ranks))}

    def separation(self) -> dict[str, dict[str, Any]]:
        """For each measure at the end: lwf minus nullspace, and whether instances overlap."""
        if not {"lwf", "nullspace"} <= set(self.strategies):
            return {}
        found = {}
        for measure in *SIGNATURES, "readout_share":
            a, b = (self._by_instance(measure, name).iloc[:, -1] for name in ("lwf", "nullspace"))
            apart = len(a) > 1 and (a.min() > b.max() or b.min() > a.max())
            found[measure] = against_zero(a - b) | {"no_overlap": bool(apart)}
        return found

    @property
    def opening(self) -> list[str]:
        accuracy = {
            s: self.over_instances("first_task_accuracy", s)["mean"] for s in self.strategies
        }
        first = accuracy[self.strategies[0]]
        ends = [f"{means.iloc[-1]:.1%} {_WITH[name]}" for name, means in accuracy.items()]
        trends = {name: self.trends(name)["drift_index"] for name in self.strategies}
        drifting = [name for name, each in trends.items() if each["p"] < 0.05 and each["mean"] > 0]
        drift = "These instances do not show that its representation drifts further with each task."
        if drifting:
            drift = (
                "Its representation drifts further with each task (p < 0.05) under "
                f"{'every strategy' if len(drifting) == len(trends) > 1 else listing(drifting)}."
            )
        return [
            f"Accuracy on the first task starts at {first.iloc[0]:.1%}. After "
            f"{counted(len(first), 'task')}, it is {listing(ends)}. {drift}"
        ]

    def findings(self) -> dict[str, Any]:
        measures = [*_BY_PHASE, "readout_share", *SIGNATURES]

        def by_strategy(measure: str, column: str) -> dict[str, list[float]]:
            return {s: self.over_instances(measure, s)[column].tolist() for s in self.strategies}

        return {measure: by_strategy(measure, "mean") for measure in measures} | {
            "margins": {measure: by_strategy(measure, "margin") for measure in measures},
            "trends": {strategy: self.trends(strategy) for strategy in self.strategies},
            "lwf_minus_nullspace": self.separation(),
        }

    def sections(self) -> list[Section]:
        settings = self.notes["settings"]
        by_chance = (settings["ways"] - 1) / settings["hidden"][-1]
        titles = _BY_PHASE | {
            "readout_share": "Drift that the first task's readout can see, % (random drift: "
            f"{by_chance:.1%})"
        }
        sections = []
        for measure, title in titles.items():
            summaries = [self.over_instances(measure, s) for s in self.strategies]
            columns = [cells(summary, scale=100, digits=1) for summary in summaries]
            rows = [[str(task), *row] for task, row in enumerate(zip(*columns, strict=True), 1)]
            sections.append(Section(title, rows, ("Task", *self.strategies)))
        trends = [self.trends(strategy) for strategy in self.strategies]
        rows = [[_in_words(m), *(_tested(t[m]) for t in trends)] for m in trends[0]]
        title = "Change for each further task between two measurements"
        sections.append(Section(title, rows, ("", *self.strategies)))
        if separation := self.separation():
            rows = [
                [_in_words(name), _tested(test), "yes" if test["no_overlap"] else "no"]
                for name, test in separation.items()
            ]
            header = ("", "lwf − nullspace", "No overlap between instances")
            title = "What tells the strategies apart, from the first task to the last"
            sections.append(Section(title, rows, header))
        return sections


def _in_words(measure: str) -> str:
    words = {
        "change_against_selectivity": "tuning change against selectivity (rank correlation)",
        "readout_share": "share of drift that the readout sees",
    }
    return words.get(measure, measure.replace("_", " "))


def _tested(test: dict[str, Any]) -> str:
    return f"{plus_minus(test['mean'], test['margin'], digits=3)} (p = {number(test['p'], '.1g')})"
