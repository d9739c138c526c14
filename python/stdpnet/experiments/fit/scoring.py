"""How well one set of values did: on one seed, and over several."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stdpnet.experiments.fit.job import SEVERITY
from stdpnet.experiments.fit.targets import OBJECTIVE, Target
from stdpnet.experiments.statistics import against_zero

SEARCH, RESCORING, TEST = STAGES = "search", "rescoring", "test"


@dataclass(frozen=True)
class Scored:
    """One trial's values on one seed."""

    stage: str
    trial: int
    seed: int
    values: dict[str, Any]
    outcomes: Mapping[str, Any]
    error: str | None = None

    def outcome(self, name: str) -> float:
        """NaN if it has none."""
        value = self.outcomes.get(name)
        return math.nan if value is None else float(value)

    def meets(self, targets: Sequence[Target]) -> bool:
        return not self.error and all(each.holds(self.outcome(each.name)) for each in targets)

    def distance(self, targets: Sequence[Target]) -> float:
        """0 is well within every range. The logarithm keeps one far miss from hiding the others."""
        if self.error:
            return math.inf
        total = sum(math.log1p(each.offset(self.outcome(each.name)) ** 2) for each in targets)
        if self.meets(targets):
            return total
        # Runs that were stopped all look alike, but some came closer to lasting.
        severities = (name for name in self.outcomes if name.rpartition(".")[2] == SEVERITY)
        return total + sum(map(self.outcome, severities))

    @property
    def cost(self) -> float:
        """The objective, or infinity if it has no value."""
        value = self.outcome(OBJECTIVE)
        return math.inf if math.isnan(value) else value


class Verdict(NamedTuple):
    """On one target, over several seeds."""

    mean: float
    margin: float
    """The half-width of Student's 95% interval."""
    within: int
    undefined: int
    seeds: int
    met: bool


def verdict(target: Target, values: Sequence[float]) -> Verdict:
    """A mean alone would pass values that lie on both sides of the range and never within it."""
    summary = against_zero(values)
    within = sum(map(target.holds, values))
    # A mean of equal values may come out a rounding error beyond them.
    met = within == len(values) or (target.holds(summary["mean"]) and 2 * within >= len(values))
    undefined = sum(map(math.isnan, values))
    return Verdict(summary["mean"], summary["margin"], within, undefined, len(values), met)


def standing(runs: Sequence[Scored], targets: Sequence[Target], minimises: bool) -> list[float]:
    """Of one trial over several seeds, for sorting: the best comes first."""
    missed = sum(
        not verdict(each, [run.outcome(each.name) for run in runs]).met for each in targets
    )
    scores = [run.cost if minimises and not missed else run.distance(targets) for run in runs]
    finite = [score for score in scores if math.isfinite(score)]
    return [len(scores) - len(finite), missed, float(np.mean(finite)) if finite else math.inf]
