"""Spike trains in memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError, choose
from stdpnet.spikes.labels import as_names
from stdpnet.spikes.neo_objects import as_trains, read_neo_objects
from stdpnet.spikes.part import Part
from stdpnet.spikes.pynapple_groups import is_group, read_group
from stdpnet.spikes.stretches import Stretches, divide
from stdpnet.spikes.trials import CLOCKS, arrange_trials
from stdpnet.times import scale_to_ms, to_ms


@dataclass(frozen=True, eq=False, repr=False)
class SpikeTrains:
    """The spikes in the half-open window from `start` to `stop`, sorted by time and then unit."""

    times: NDArray[np.float64]
    """In ms, as are `start` and `stop`."""
    units: NDArray[Any]
    """Whole numbers or names."""
    start: float
    stop: float
    stretches: Stretches | None = None
    """The trials, if the recording is not one continuous stretch."""
    notes: tuple[str, ...] = ()
    """What was left out, joined or assumed in reading, as sentences."""
    observed_units: NDArray[Any] | None = None
    """The units whose spikes are all here, silent ones too, if the source says."""

    @classmethod
    def of(cls, spikes: Any) -> SpikeTrains:
        """From SpikeTrains, Neo's trains, segments or blocks, or a pynapple TsGroup."""
        if isinstance(spikes, SpikeTrains):
            return spikes
        return cls.from_pynapple(spikes) if is_group(spikes) else cls.from_neo(spikes)

    @classmethod
    def from_arrays(
        cls,
        times: ArrayLike,
        units: ArrayLike,
        time_unit: str,
        trials: ArrayLike | None = None,
        clock: str | None = None,
    ) -> SpikeTrains:
        """From spikes in any order. The window runs from the first to just past the last.

        `trials` labels each spike's trial. `clock` says whether times "restart" in each trial or
        are "shared", where the times do not show it.
        """
        try:
            ms = scale_to_ms(times, time_unit)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError("Spike times must be numbers.") from error
        if clock is not None and trials is None:
            raise InputError("clock describes trials, so it needs trials as well.")
        part = Part(ms, np.asarray(units), trials=() if trials is None else (np.ravel(trials),))
        if part.trials and len(part):
            part = arrange_trials(part, clock and choose("clock", clock, CLOCKS))
        return cls.from_part(part)

    @classmethod
    def from_neo(cls, source: Any) -> SpikeTrains:
        """From a list of trains, or a Segment, a Block or a list of them. Segments are trials."""
        return cls.from_part(read_neo_objects(source))

    @classmethod
    def from_pynapple(cls, group: Any) -> SpikeTrains:
        """From a TsGroup. Each interval of its `time_support` is a stretch."""
        return cls.from_part(read_group(group))

    @classmethod
    def from_part(cls, part: Part) -> SpikeTrains:
        """From what a reader found, once its trials are on one clock."""
        order = np.lexsort((part.units, part.times))
        times = part.times[order]
        start, stop = (times[0], np.nextafter(times[-1], np.inf)) if len(times) else (0, 0)
        stretches = None
        if part.windows is not None or part.observed is not None:
            stretches = divide(times, part.windows, part.observed)
            if len(stretches):
                start, stop = stretches.starts[0], stretches.stops[-1]
            if len(stretches) <= (1 if part.windows is None else 0):
                stretches = None
        if stretches and (count := (stretches.labels == "")[stretches.holding(times)].sum()):
            part = part.noting(f"{count:,} spikes outside the trials have stretches of their own.")
        notes = tuple(dict.fromkeys(part.notes))
        return cls(times, part.units[order], float(start), float(stop), stretches, notes)

    @property
    def windows(self) -> NDArray[np.float64]:
        """A row of start and stop for each stretch, or one for the whole."""
        if self.stretches is None:
            return np.array([[self.start, self.stop]], np.float64)
        return np.column_stack([self.stretches.starts, self.stretches.stops])

    def to_neo(self) -> list[Any]:
        """One neo.SpikeTrain for each unit that fired, in order of id, annotated `unit`."""
        return as_trains(self)

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        window = f"{self.start / 1000:g} to {self.stop / 1000:g} s"
        if self.stretches is not None:
            window += f", in {len(self.stretches):,} stretches"
        return "\n".join([f"SpikeTrains({len(self):,} spikes from {window})", *self.notes])

    def select(self, units: ArrayLike) -> SpikeTrains:
        """The spikes of some units, given as ids or as a mask over all units."""
        ids = np.ravel(unit_ids(units))
        chosen = np.isin(self.units, ids)
        observed = self.observed_units
        # Where the source does not list its units, one that never fired may well exist.
        known = np.isin(ids, observed) if observed is not None else np.full(len(ids), True)
        if len(self) and _are_names(ids) != _are_names(self.units):
            known[:] = False
        if not known.all():
            raise InputError(f"These spikes do not cover a unit {ids[~known].tolist()[0]!r}.")
        return replace(
            self,
            times=self.times[chosen],
            units=self.units[chosen],
            observed_units=None if observed is None else np.unique(ids),
        )

    def between(self, start: str | None = None, stop: str | None = None) -> SpikeTrains:
        first = self.start if start is None else max(self.start, float(to_ms(start)))
        last = self.stop if stop is None else min(self.stop, float(to_ms(stop)))
        if first >= last and (start or stop):
            raise InputError(f"That window holds nothing of {replace(self, notes=())}.")
        # A time a rounding error short of an edge lies on it.
        lower = -np.inf if start is None else first - 1e-7
        upper = np.inf if last == self.stop else last - 1e-7
        inside = slice(*self.times.searchsorted([lower, upper]))
        times = self.times[inside]
        first = float(times[:1].min(initial=first))
        stretches = None if self.stretches is None else self.stretches.clipped(first, last)
        if stretches is not None and not len(stretches):
            raise InputError("That window lies between two trials, and holds no spikes.")
        return replace(
            self, times=times, units=self.units[inside], start=first, stop=last, stretches=stretches
        )

    def without_trials(self) -> SpikeTrains:
        """The same spikes as one continuous stretch, if their trials share a clock."""
        if self.stretches is None:
            return self
        if self.stretches.origins.any():
            raise InputError(
                "Times restart in each trial, so there is no clock that runs through them. "
                "Leave out --trials ignore, or without_trials()."
            )
        note = "Trials and gaps were ignored, so the recording counts as one continuous stretch."
        return replace(self, stretches=None, notes=(*self.notes, note))

    def known_units(self, units: Any) -> NDArray[Any]:
        """The ids that a list or text such as "3,5,8" names. Each must have fired."""
        ids = np.unique(self.units)
        known = dict(zip(map(str, ids.tolist()), ids, strict=True))
        names = as_names(units if isinstance(units, str) else list(units))
        if missing := [name for name in names if name not in known and names != ["all"]]:
            raise InputError(
                f"No unit {missing[0]!r} fired. Those that did begin {', '.join(list(known)[:8])}."
            )
        return ids if names == ["all"] else np.array([known[name] for name in names])


def _are_names(ids: NDArray[Any]) -> bool:
    return ids.dtype.kind not in "iuf"


def unit_ids(units: Any) -> NDArray[Any]:
    ids = np.asarray(list(units) if isinstance(units, set) else units)
    return np.flatnonzero(ids) if ids.dtype == bool else ids
