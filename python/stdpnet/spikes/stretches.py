"""The separate stretches of a recording, such as its trials."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.columns import Columns

ROUNDING_MS = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Stretches(Columns):
    """Half-open windows on the spikes' clock, in ms and in order. Each spike lies in just one."""

    starts: NDArray[np.float64]
    stops: NDArray[np.float64]
    origins: NDArray[np.float64]
    """Where each stretch's own time 0 lies. It is 0 unless the stretches were laid end to end."""
    labels: NDArray[np.str_]
    """The name of each trial, or "" for the time between trials."""

    @classmethod
    def on_one_clock(cls, starts: ArrayLike, stops: ArrayLike, labels: ArrayLike) -> Self:
        edges = np.array([starts, stops], np.float64)
        return cls(edges[0], edges[1], np.zeros(edges.shape[1]), np.asarray(labels).astype(str))

    def holding(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """The number of the stretch in which each time lies."""
        return self.starts.searchsorted(times, "right") - 1

    def clipped(self, start: float, stop: float) -> Self:
        inside = self.where((self.stops > start) & (self.starts < stop))
        return replace(
            inside, starts=np.maximum(inside.starts, start), stops=np.minimum(inside.stops, stop)
        )

    def overlap(self) -> bool:
        """Whether any two do, as trials may before `divide` has cut them."""
        return bool((np.sort(self.starts)[1:] < np.sort(self.stops)[:-1] - ROUNDING_MS).any())

    def equals(self, other: Stretches) -> bool:
        return all(
            map(np.array_equal, self.arrays().values(), other.arrays().values(), strict=True)
        )


def divide(
    times: NDArray[np.float64], trials: Stretches | None, observed: NDArray[np.float64] | None
) -> Stretches:
    """Cuts the clock wherever a trial or an observation begins or ends. `times` are sorted.

    Where trials overlap, the time belongs to the one that began last. Time that was neither
    observed nor in a trial is a stretch only if it holds spikes.
    """
    windows = Stretches.on_one_clock([], [], []) if trials is None else trials
    periods = np.empty((0, 2)) if observed is None else observed
    edges = np.unique([-np.inf, np.inf, *windows.starts, *windows.stops, *np.unique(periods)])

    owners = np.full(len(edges) - 1, -1)
    for trial in np.lexsort((-windows.stops, windows.starts)):
        first, last = edges.searchsorted([windows.starts[trial], windows.stops[trial]])
        owners[first:last] = trial
    # The end of a trial that another has overtaken cuts nothing.
    cuts = np.r_[True, owners[1:] != owners[:-1]] | np.isin(edges[:-1], periods)
    owners = owners[cuts]
    edges = np.r_[edges[:-1][cuts], np.inf]

    recorded = owners >= 0 if observed is None else _covered(edges[:-1], observed)
    edges = _moved_past_spikes(edges, recorded, times)
    has_spikes = np.diff(times.searchsorted(edges)) > 0
    if has_spikes[0]:
        edges[0] = times[0]
    if has_spikes[-1]:
        edges[-1] = np.nextafter(times[-1], np.inf)

    if trials is None:
        labels = np.where(recorded, (recorded.cumsum() - 1).astype(str), "")
    else:
        labels = np.append(trials.labels, "")[owners]
    pieces = Stretches(edges[:-1], edges[1:], np.append(windows.origins, 0)[owners], labels)
    return pieces.where(has_spikes | (recorded & (np.diff(edges) > ROUNDING_MS)))


def _covered(times: NDArray[np.float64], periods: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each time lies in any of the half-open periods, which may overlap."""
    begun = np.sort(periods[:, 0]).searchsorted(times, "right")
    ended = np.sort(periods[:, 1]).searchsorted(times, "right")
    return begun > ended


def _moved_past_spikes(
    edges: NDArray[np.float64], recorded: NDArray[np.bool_], times: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Other programs count a spike on the very edge of a recorded period as part of it."""
    moved = edges.copy()
    padded = np.r_[-np.inf, times, np.inf]
    ends = np.flatnonzero(recorded[:-1] & ~recorded[1:]) + 1
    latest = padded[padded.searchsorted(edges[ends] + ROUNDING_MS, "right") - 1]
    moved[ends] = np.maximum(edges[ends], np.nextafter(latest, np.inf))
    beginnings = np.flatnonzero(~recorded[:-1] & recorded[1:]) + 1
    earliest = padded[padded.searchsorted(edges[beginnings] - ROUNDING_MS)]
    moved[beginnings] = np.minimum(edges[beginnings], earliest)
    return np.maximum.accumulate(moved)
