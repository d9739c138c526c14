"""What a fit found, judged on seeds that played no part in finding it."""

import copy
import math
from typing import Any

import pandas as pd

from stdpnet.errors import choose
from stdpnet.experiments.fit.axes import Axes, Range, as_text, in_words, read_axis
from stdpnet.experiments.fit.scoring import RESCORING, SEARCH, TEST, Verdict, verdict
from stdpnet.experiments.fit.targets import OBJECTIVE, Target
from stdpnet.experiments.statistics import against_zero
from stdpnet.experiments.study import Study
from stdpnet.tables import Section, number

BEST = "best.toml"
_NEAR_AN_END = 0.02
_NOTABLE_SHARE = 0.2


def best_file(condition: str) -> str:
    return f"best-{condition}.toml" if condition else BEST


class Fit(Study):
    """`table` has a row for each trial and seed."""

    kind = "fit"
    title = "A fit of settings to targets"

    @property
    def fitted(self) -> dict[str, Any]:
        """The winner's values of the varied settings."""
        return dict(self.notes["fitted"])

    def settings(self, condition: str | None = None) -> dict[str, Any]:
        """The fixed and the fitted ones, for `simulate`; by default of the first condition."""
        best: dict[str, dict[str, Any]] = self.notes["best"]
        name = next(iter(best)) if condition is None else choose("condition", condition, best)
        return copy.deepcopy(best[name])

    @property
    def met(self) -> bool:
        """Whether every target was met on the test seeds."""
        return all(each.met for each in self.verdicts().values())

    @property
    def axes(self) -> Axes:
        return {name: read_axis(name, given) for name, given in self.notes["vary"].items()}

    @property
    def targets(self) -> list[Target]:
        return [Target(**fields) for fields in self.notes["ranges"]]

    @property
    def outcomes(self) -> list[str]:
        """The columns that it aimed at."""
        return [target.name for target in self.targets] + [OBJECTIVE] * self.notes["minimises"]

    def stage(self, name: str) -> pd.DataFrame:
        return self.table[self.table["stage"] == name]

    def verdicts(self) -> dict[Target, Verdict]:
        test = self.stage(TEST)
        return {target: verdict(target, test[target.name].tolist()) for target in self.targets}

    def findings(self) -> dict[str, Any]:
        test = self.stage(TEST)
        targets = {
            target.name: {
                "range": [target.low, target.high],
                "mean": each.mean,
                "interval": [each.mean - each.margin, each.mean + each.margin],
                "share_of_seeds": each.within / each.seeds,
                "met": each.met,
            }
            for target, each in self.verdicts().items()
        }
        objective = None
        if self.notes["minimises"]:
            mean, margin, _ = against_zero(test[OBJECTIVE]).values()
            objective = {"mean": mean, "interval": [mean - margin, mean + margin]}
        return {
            "met": self.met,
            "finding": " ".join(self.opening),
            "targets": targets,
            "share_of_seeds": float(test["in_range"].mean()) if targets else None,
            "objective": objective,
            "test_seeds": test["seed"].tolist(),
            "config": self.folder and str(self.folder / BEST),
        }

    @property
    def headline(self) -> str:
        test = self.stage(TEST)
        sentences = []
        if verdicts := self.verdicts():
            missed = [target.name for target, each in verdicts.items() if not each.met]
            subject = "The target was" if len(verdicts) == 1 else "The targets were"
            which = f": it missed {', '.join(missed)}" * (0 < len(missed) < len(verdicts))
            sentences += [
                f"{subject} NOT met{which}." if missed else f"{subject} met.",
                f"Of {len(test)} new seeds, {test['in_range'].sum()} had every outcome in range.",
            ]
        if self.notes["minimises"]:
            mean, margin, _ = against_zero(test[OBJECTIVE]).values()
            if known := test[OBJECTIVE].count():
                interval = f"(95% interval {_interval(mean, margin)})"
                sentences.append(
                    f"On {known} new seeds the objective's mean was {number(mean)} {interval}."
                )
            if lacking := len(test) - known:
                sentences.append(f"On {lacking} new seeds the objective had no value.")
        return " ".join(sentences)

    @property
    def opening(self) -> list[str]:
        best = f"The best settings found are {in_words(self.fitted)}."
        paragraphs = [self.headline], [best, *self._shortfalls()], self._drivers(), self._cautions()
        return [" ".join(sentences) for sentences in paragraphs if sentences]

    @property
    def description(self) -> str:
        conditions = [
            f"The condition {name} has {in_words(own) or 'no settings of its own'}."
            for name, own in self.notes["conditions"].items()
            if name
        ]
        rule = "A target is met if the mean and at least half of the new seeds are in range."
        trials = f"Each of {len(self.stage(SEARCH))} trials ran on a seed of its own."
        return " ".join([trials, *conditions, *[rule] * bool(self.targets)])

    def sections(self) -> list[Section]:
        parts = self._test(), self._settings(), self._leaders(), self._trials()
        return [section for section in parts if section.rows]

    def _shortfalls(self) -> list[str]:
        sentences = []
        for target, each in self.verdicts().items():
            if each.met:
                is_sure = all(target.holds(each.mean + sign * each.margin) for sign in (-1, 1))
                if not is_sure and each.within < each.seeds:
                    sentences.append(f"The interval of {target.name} reaches beyond its range.")
            elif each.undefined == each.seeds:
                sentences.append(f"There, {target.name} had no value on any seed.")
            elif target.holds(each.mean):
                sentences.append(
                    f"The mean of {target.name} is in range, but only {each.within} of "
                    f"{each.seeds} seeds are, so the range may be narrower than the seeds' spread."
                )
            else:
                sentences.append(f"There, {target.name} is {each.mean:.4g} and should be {target}.")
        at_an_end = [
            name
            for name, axis in self.axes.items()
            if isinstance(axis, Range)
            and abs(axis.position_of(self.fitted[name]) - 0.5) >= 0.5 - _NEAR_AN_END
        ]
        if at_an_end and (not self.met or self.notes["minimises"]):
            sentences.append(f"It lies at an end of the range of {' and '.join(at_an_end)}.")
        return sentences

    def _drivers(self) -> list[str]:
        strongest: dict[str, list[str]] = {}
        for outcome, shares in self.notes["importance"].items():
            if shares[setting := max(shares, key=shares.get)] >= _NOTABLE_SHARE:
                strongest.setdefault(setting, []).append(outcome)
        if len(self.fitted) < 2 or not strongest:
            return []
        pairs = (f"{name} for {' and '.join(outcomes)}" for name, outcomes in strongest.items())
        return [f"What matters most is {', and '.join(pairs)}."]

    def _cautions(self) -> list[str]:
        test = self.stage(TEST)
        return [
            f"On {len(texts)} of the new seeds{kind}: {texts.mode().iloc[0]}"
            for column, kind in (("error", " it failed"), ("warnings", ""))
            if len(texts := test[column][test[column] != ""])
        ]

    def _test(self) -> Section:
        rows = [
            [
                target.name,
                str(target),
                number(each.mean, ".4g"),
                _interval(each.mean, each.margin),
                f"{each.within} of {each.seeds}"
                + f" ({each.undefined} with no value)" * bool(each.undefined),
                "met" if each.met else "NOT met",
            ]
            for target, each in self.verdicts().items()
        ]
        header = "", "target", "mean", "95% interval", "seeds in range", ""
        return Section("The winner, on seeds that played no part in choosing it", rows, header)

    def _settings(self) -> Section:
        importance = self.notes["importance"]
        rows = [
            [name, as_text(self.fitted[name]), str(axis)]
            + [f"{shares[name]:.0%}" for shares in importance.values()]
            for name, axis in self.axes.items()
        ]
        title = (
            "Settings"
            + ", and the rough share of each outcome's variance that they explain"
            * bool(importance)
        )
        return Section(title, rows, ("", "fitted", "searched", *importance))

    def _leaders(self) -> Section:
        rescored, varied = self.stage(RESCORING), list(self.fitted)
        rows = [
            [f"{trial}" + " (winner)" * (trial == self.notes["trial"])]
            + [_cell(runs[name].iloc[0]) for name in varied]
            + [number(runs[name].mean(), ".4g") for name in self.outcomes]
            + ([f"{runs['in_range'].sum()} of {len(runs)}"] if self.targets else [])
            for trial, runs in rescored.groupby("trial", sort=False)
        ]
        header = "trial", *varied, *self.outcomes, *["seeds in range"] * bool(self.targets)
        return Section("The leaders, as means over further seeds", rows, header)

    def _trials(self) -> Section:
        search = self.stage(SEARCH)
        counts = search["status"].value_counts()
        rows = [["Run to the end", str(counts.get("done", 0))]]
        if "stopped" in counts:
            rows.append(["Stopped as saturated or empty", str(counts["stopped"])])
        if "failed" in counts:
            example = search["error"][search["status"] == "failed"].iloc[0]
            rows.append(["Failed", f"{counts['failed']}, the first with: {example}"])
        if self.targets:
            rows.append(["In range on their own seed", str(search["in_range"].sum())])
        return Section("Trials", rows)


def _interval(mean: float, margin: float) -> str:
    return "n/a" if math.isnan(margin) else f"{mean - margin:.4g} to {mean + margin:.4g}"


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
