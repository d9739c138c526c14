"""Gaussian processes that predict each outcome from the settings, through the noise of seeds."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from stdpnet.experiments.fit.axes import Axes, Choices, positions_of
from stdpnet.experiments.fit.scoring import Scored
from stdpnet.experiments.fit.targets import Target

type Points = NDArray[np.float64]
"""A row of positions for each."""
FEWEST_RUNS = 5
_SOBOL_POINTS = 2048


class Surrogate:
    """Of one outcome. Its values are compressed, so that a few huge ones do not set the scale."""

    def __init__(self, axes: Axes, points: Points, values: NDArray[np.float64], scale: float):
        self._axes = axes
        self._scale = scale
        self._are_whole = bool((values % 1 == 0).all())
        self._least = float(values.min())
        features = self._features(points)
        shape = Matern(np.ones(features.shape[1]), (0.1, 100), nu=2.5)
        kernel = ConstantKernel(1, (1e-3, 1e3)) * shape + WhiteKernel(0.05, (1e-4, 2))
        self._process = GaussianProcessRegressor(kernel, normalize_y=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._process.fit(features, compressed := self._compressed(values))
        self._noise = float(self._process.kernel_.k2.noise_level * compressed.var())

    @classmethod
    def of(cls, axes: Axes, runs: Sequence[Scored], target: Target) -> Surrogate | None:
        """None if too few runs have the outcome."""
        known = [run for run in runs if not math.isnan(run.outcome(target.name))]
        if len(known) < FEWEST_RUNS:
            return None
        values = np.array([run.outcome(target.name) for run in known])
        # A range near 0, as an objective's may be, says nothing of the size of its values.
        scale = max(target.scale, float(np.quantile(np.abs(values), 0.25)))
        return cls(axes, points_of(axes, known), values, scale)

    def log_chance(self, points: Points, low: float, high: float) -> NDArray[np.float64]:
        """That a run on a new seed falls in the range."""
        if low == 0 <= self._least:  # A count or a rate cannot fall below this end.
            low = -math.inf
        if self._are_whole:
            low, high = np.ceil(low) - 0.5, np.floor(high) + 0.5
        mean, sd = self._process.predict(self._features(points), return_std=True)
        below, above = ((self._compressed(end) - mean) / sd for end in (low, high))
        # Mirrored into the lower tail, where a tiny chance does not round to 0.
        below, above = np.where(below > -above, [-above, -below], [below, above])
        upper, lower = stats.norm.logcdf(above), stats.norm.logcdf(below)
        return np.asarray(upper + np.log(np.maximum(-np.expm1(lower - upper), 1e-12)))

    def shares(self) -> list[float]:
        """Each setting's total Sobol index (Jansen's estimate), with the seeds' noise counted."""
        count = len(self._axes)
        first, second = np.hsplit(stats.qmc.Sobol(2 * count, rng=0).random(_SOBOL_POINTS), 2)
        usual = self._process.predict(self._features(first))
        variance = usual.var() + self._noise
        shares = []
        for redrawn in np.eye(count, dtype=bool):
            other = self._process.predict(self._features(np.where(redrawn, second, first)))
            change = np.mean((usual - other) ** 2) / 2
            shares.append(min(float(change / variance), 1) if self._noise > 1e-20 else 0.0)
        return shares

    def _compressed(self, values: NDArray[np.float64] | float) -> NDArray[np.float64]:
        return np.asarray(np.arcsinh(values / self._scale))

    def _features(self, points: Points) -> Points:
        """Choices have no order, so each gets a column."""
        columns = []
        for axis, positions in zip(self._axes.values(), points.T, strict=True):
            if isinstance(axis, Choices):
                columns.append(np.eye(len(axis.values))[list(map(axis.index_at, positions))])
            else:
                columns.append(positions[:, None])
        return np.hstack(columns)


def points_of(axes: Axes, runs: Sequence[Scored]) -> Points:
    return np.array([positions_of(axes, run.values) for run in runs])
