"""Pearson's correlation between units' spike counts, and the synchrony of the population."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.bins import BinnedTally, Binning, Bins
from stdpnet.activity.counts import CountTally
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import OfSome, SpikeStream
from stdpnet.activity.undefined import quotient
from stdpnet.errors import InputError
from stdpnet.machine import format_bytes, memory_limit

if TYPE_CHECKING:
    import pandas as pd

_BYTES_A_PAIR = 8


@dataclass(frozen=True, eq=False, repr=False)
class CorrelationMatrix:
    """The row and the column of a unit whose count never changes are NaN."""

    units: NDArray[Any]
    values: NDArray[np.float64]

    @property
    def pairs(self) -> NDArray[np.float64]:
        """Each pair of different units once."""
        return self.values[np.triu_indices(len(self.units), 1)]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.values, self.units, self.units)

    def __repr__(self) -> str:
        return f"CorrelationMatrix({len(self.units):,} units)"


@dataclass(frozen=True, eq=False)
class Correlation:
    """Among the units whose counts vary."""

    mean: float
    """Over all their pairs."""
    synchrony: float
    """Golomb's χ: 1 if all fire alike, and about 1 / √units if they are independent."""
    units: int
    width: float
    """Of a bin, in ms."""
    sample: CorrelationMatrix


def pairwise_correlation(
    spikes: Any, bin: str | None = None, sample: int | None = None, seed: int | None = None
) -> Correlation:
    """The exact mean over all pairs, the synchrony, and the matrix of a sample of the units."""
    stream = SpikeStream.of(spikes)
    settings = Measuring.given(correlation_bin=bin, sample=sample, seed=seed)
    counts = CountTally(stream, Binning.for_setting(stream, settings, "correlation_bin"))
    stream.feed(counts)
    tally = CorrelationTally(stream, counts, settings)
    stream.feed(tally, OfSome(stream, tally.chosen, tally.products))
    return tally.result()


def correlation_matrix(spikes: Any, units: Any = None, bin: str | None = None) -> CorrelationMatrix:
    """Of all units, or of those given. Rows are in order of id."""
    stream = SpikeStream.of(spikes)
    chosen = np.arange(len(stream.ids)) if units is None else np.unique(stream.numbers_of(units))
    binning = Binning.for_setting(stream, Measuring.given(correlation_bin=bin), "correlation_bin")
    stream.feed(OfSome(stream, chosen, products := ProductTally(stream.ids[chosen], binning)))
    return products.result()


class CorrelationTally(BinnedTally):
    """The second pass. The variance of the sum of all counts, each divided by its SD, is the sum
    of all correlations. So the mean takes one addition for each spike, and none for each pair.
    """

    def __init__(self, stream: SpikeStream, counts: CountTally, settings: Measuring) -> None:
        super().__init__(counts.binning)
        varying = np.flatnonzero(counts.variances > 0)
        self._variances = counts.variances[varying]
        self._weights = np.zeros(len(stream.ids))
        self._weights[varying] = self._variances**-0.5
        self._means = np.array([[(counts.means * self._weights).sum()], [counts.means.sum()]])
        self._squares: NDArray[np.float64] = np.zeros(2)
        shuffled = np.random.default_rng(settings.seed).permutation(varying)
        self.chosen = np.sort(shuffled[: settings.sample])
        self.products = ProductTally(stream.ids[self.chosen], self.binning)

    def add_bins(self, bins: Bins) -> None:
        weighed = _core.weigh_bins(bins.begins, bins.ends, bins.units, self._weights)
        squares = np.square([weighed, bins.counts] - self._means)
        # Added one by one, so that the last digit does not depend on how the pieces fall.
        self._squares = np.column_stack([self._squares, squares]).cumsum(axis=1)[:, -1]

    def result(self) -> Correlation:
        units = len(self._variances)
        mean = synchrony = np.nan
        if units >= 2:
            all_correlations, population_variance = self._squares / len(self.binning)
            mean = float(np.clip((all_correlations - units) / (units * (units - 1)), -1, 1))
            synchrony = float(np.sqrt(population_variance / (units * self._variances.sum())))
        return Correlation(mean, synchrony, units, self.binning.width, self.products.result())


class ProductTally(BinnedTally):
    def __init__(self, ids: NDArray[Any], binning: Binning) -> None:
        if (needed := _BYTES_A_PAIR * len(ids) ** 2) > memory_limit():
            raise InputError(
                f"A correlation matrix of {len(ids):,} units needs {format_bytes(needed)}, and "
                f"there are {format_bytes(memory_limit())}. Choose fewer units."
            )
        super().__init__(binning)
        self._ids = ids
        self._counts = _core.CountTally(len(ids))
        self._products = _core.ProductTally(len(ids))

    def add_bins(self, bins: Bins) -> None:
        self._counts.add(bins.begins, bins.ends, bins.units)
        self._products.add(bins.begins, bins.ends, bins.units)

    def result(self) -> CorrelationMatrix:
        """In the place of the products, as the matrix may fill most of the memory."""
        values = self._products.take().reshape(len(self._ids), len(self._ids))
        means = quotient(self._counts.spikes, len(self.binning))
        for row, total in zip(values, self._counts.spikes, strict=True):
            row -= total * means
        scales = quotient(1, np.sqrt(np.maximum(values.diagonal(), 0)))
        values *= scales
        values *= scales[:, np.newaxis]
        return CorrelationMatrix(self._ids, values.clip(-1, 1, out=values))
