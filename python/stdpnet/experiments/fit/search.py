"""Chooses the values of each trial. They depend only on the seed and on what it has been told."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

from stdpnet.experiments.fit.axes import Axis, Choices, positions_of, values_at
from stdpnet.experiments.fit.description import Description
from stdpnet.experiments.fit.scoring import Scored
from stdpnet.experiments.fit.surrogate import FEWEST_RUNS, Points, Surrogate, points_of
from stdpnet.experiments.fit.targets import OBJECTIVE, Target

_FEWEST_SPREAD = 12
_SPREAD_AN_AXIS = 4
_TPE_EVERY = 3
_MOST_MODELLED = 150
"""A Gaussian process takes the cube of this."""
_CANDIDATES = 400
_REACHES = (0.03, 0.12)
_CENTRES = 5
_LEAST_GAP = 0.01


class Search:
    """The first trials are spread evenly. Then Optuna's TPE takes turns with the surrogates.

    TPE sees only how good a trial was, which serves for any objective. The surrogates see on which
    side of each range it fell, and so find a narrow one in far fewer trials.
    """

    def __init__(self, description: Description) -> None:
        self._axes = description.axes
        self._targets = description.targets
        self._minimises = description.minimises
        self._seed = description.budget.seed
        self.spread = max(_FEWEST_SPREAD, _SPREAD_AN_AXIS * len(self._axes))
        """How many trials need no outcomes."""
        sobol = qmc.Sobol(len(self._axes), rng=self._seed)
        self._spread_points = sobol.random_base2(math.ceil(math.log2(self.spread)))
        self._distributions = {name: _distribution(axis) for name, axis in self._axes.items()}
        sampler = optuna.samplers.TPESampler(seed=self._seed, n_startup_trials=FEWEST_RUNS)
        with _quietly():
            self._study = optuna.create_study(sampler=sampler)
        self._asked: list[optuna.Trial] = []
        self.told: list[Scored] = []

    def ask(self) -> dict[str, Any]:
        number = len(self._asked)
        point = self._spread_points[number] if number < self.spread else None
        if point is None and number % _TPE_EVERY and len(self.told) >= FEWEST_RUNS:
            candidates = self._candidates(np.random.default_rng([self._seed, number]))
            point = candidates[self._log_chances(candidates).argmax()]
        with _quietly():
            if point is not None:
                positions = positions_of(self._axes, values_at(self._axes, point.tolist()))
                self._study.enqueue_trial(dict(zip(self._axes, positions, strict=True)))
            self._asked.append(trial := self._study.ask(self._distributions))
        return values_at(self._axes, [trial.params[name] for name in self._axes])

    def tell(self, run: Scored) -> None:
        """In the order of asking. A failure counts as the worst outcome, so TPE keeps away."""
        trial = self._asked[len(self.told)]
        self.told.append(run)
        distance = run.distance(self._targets)
        if self._minimises:
            trial.set_constraint("targets", 0 if run.meets(self._targets) else min(distance, 1e9))
        with _quietly():
            self._study.tell(trial, run.cost if self._minimises else distance)

    def leaders(self, count: int) -> list[Scored]:
        """In turn the likeliest to do well on new seeds, and the best on its own seed."""
        by_score = [run for run in self._ranked() if not run.error]
        by_chance = by_score
        if len(by_score) >= FEWEST_RUNS:
            chances = self._log_chances(points_of(self._axes, by_score))
            by_chance = [by_score[index] for index in np.argsort(-chances, kind="stable")]
        chosen: list[Scored] = []
        for run in chain.from_iterable(zip(by_chance, by_score, strict=True)):
            if len(chosen) < count and not any(self._are_alike(run, other) for other in chosen):
                chosen.append(run)
        return chosen

    def shares(self) -> dict[str, dict[str, float]]:
        """By outcome: the share of its variance over the whole space that each setting has."""
        runs, aims = self.told[: 2 * _MOST_MODELLED], self._aims(self._ranked())
        with threadpool_limits(1):
            models = {aim.name: Surrogate.of(self._axes, runs, aim) for aim in aims}
            return {
                name: dict(zip(self._axes, model.shares(), strict=True))
                for name, model in models.items()
                if model
            }

    def _are_alike(self, first: Scored, second: Scored) -> bool:
        """A few more seeds could not tell them apart."""
        gaps = np.ptp(points_of(self._axes, [first, second]), axis=0)
        return bool(gaps.max() < _LEAST_GAP)

    def _ranked(self) -> list[Scored]:
        def rank(run: Scored) -> tuple[bool, float]:
            meets = run.meets(self._targets)
            return not meets, run.cost if meets and self._minimises else run.distance(self._targets)

        return sorted(self.told, key=rank)

    def _aims(self, ranked: Sequence[Scored]) -> list[Target]:
        """To minimise is to aim below the best so far."""
        costs = [run.cost for run in ranked if math.isfinite(run.cost)]
        if not self._minimises or not costs:
            return list(self._targets)
        return [*self._targets, Target("", "", OBJECTIVE, -math.inf, costs[0])]

    def _candidates(self, random: np.random.Generator) -> Points:
        """Anywhere, and around the best trials."""
        centres = points_of(self._axes, self._ranked()[:_CENTRES])
        near = [
            random.normal(random.choice(centres, _CANDIDATES), reach).clip(0, 1)
            for reach in _REACHES
        ]
        return np.vstack([random.random((_CANDIDATES, len(self._axes))), *near])

    def _log_chances(self, points: Points) -> NDArray[np.float64]:
        """That a run there has all the outcomes, and meets every target."""
        runs = self._ranked()
        if len(runs) > _MOST_MODELLED:  # The spread ones keep the rest of the space in view.
            half = _MOST_MODELLED // 2
            runs = [run for rank, run in enumerate(runs) if rank < half or run.trial <= half]
        aims = self._aims(runs)
        total = np.zeros(len(points))
        with threadpool_limits(1):  # Other numbers of threads could round differently.
            for aim in aims:
                if model := Surrogate.of(self._axes, runs, aim):
                    total += model.log_chance(points, aim.low, aim.high)
            lacking = [any(math.isnan(run.outcome(aim.name)) for aim in aims) for run in runs]
            if any(lacking):
                model = Surrogate(
                    self._axes, points_of(self._axes, runs), np.array(lacking, float), 1
                )
                total += model.log_chance(points, 0, 0)
        return total


def _distribution(axis: Axis) -> BaseDistribution:
    if isinstance(axis, Choices):
        return CategoricalDistribution(list(map(axis.position_of, axis.values)))
    return FloatDistribution(0, 1)


@contextmanager
def _quietly() -> Iterator[None]:
    usual = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(usual)
