"""Spike trains in the form that the search takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.patterns.events import Events
from stdpnet.patterns.grid import Grid, GridFinder
from stdpnet.patterns.settings import Search
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.times import containing_steps, format_ms

MOST_STEPS = 2_000_000_000
WIDEST_SHIFT = 56
"""How far the analytic test shifts part of a pattern beyond its jitter, in steps."""
_APART_BITS = 40

type Steps = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Binned:
    """Spikes by unit and then step, one a step at most, with units numbered from 0.

    Stretches follow one another on the steps, with more than a window of silence between them.
    """

    ids: NDArray[Any]
    offsets: Steps
    steps: Steps
    times: NDArray[np.float64]
    starts: Steps
    stops: Steps
    """Of each stretch, in steps."""
    frame: float
    """The period of the grid that the times lie on, in ms, or 0."""

    def of(self, unit: int) -> slice:
        return slice(self.offsets[unit], self.offsets[unit + 1])

    @property
    def duration(self) -> int:
        return int(self.stops[-1])

    @property
    def observed(self) -> int:
        """The steps that lie within stretches."""
        return int((self.stops - self.starts).sum())

    def stretch_of(self, steps: Steps) -> Steps:
        return self.starts.searchsorted(steps, "right") - 1

    def to_places(self, steps: Steps) -> Steps:
        """Places are steps whose stretches lie so far apart that no delay joins two."""
        return steps + (self.stretch_of(steps) << _APART_BITS) if len(self.starts) > 1 else steps

    @staticmethod
    def from_places(places: Steps) -> tuple[Steps, Steps]:
        """Their steps and their stretches. A place may lie beyond either end of its stretch."""
        stretches = (places + (1 << _APART_BITS - 1)) >> _APART_BITS
        return places - (stretches << _APART_BITS), stretches

    @cached_property
    def places(self) -> Steps:
        return self.to_places(self.steps)


class _Stepping(NamedTuple):
    step: float
    """In ms, as is `frame`."""
    steps: Steps
    frame: float
    notes: list[str]


def bin_spikes(spikes: SpikeTrains, search: Search) -> tuple[Binned, Search, list[str]]:
    """Also returns the settings with the step that was used, and what to say of it."""
    events = Events.of(spikes)
    step, steps, frame, notes = _choose_steps(events, search)
    search = search.on_step(step)
    if (events.stops - events.starts).sum() / step > MOST_STEPS:
        raise InputError(
            f"The spikes span {format_ms(spikes.stop - spikes.start)}, over {MOST_STEPS:,} steps. "
            "Check the time unit, or search a shorter stretch with --start and --stop."
        )

    firsts, ends = containing_steps(events.starts, step), containing_steps(events.stops, step)
    np.minimum.at(firsts, events.stretch, steps)
    np.maximum.at(ends, events.stretch, steps + 1)
    lengths = np.maximum(ends - firsts, 1)
    silence = search.window_steps + 3 * search.jitter_steps + WIDEST_SHIFT + 1
    stops = (lengths + silence).cumsum() - silence
    starts = stops - lengths
    if stops[-1] > MOST_STEPS:
        raise InputError(f"{len(stops):,} trials are too many for this step. Raise --step.")

    order = events.by_unit
    units = events.units[order]
    steps = (steps + (starts - firsts)[events.stretch])[order]
    new = (np.diff(steps, prepend=-1) != 0) | (np.diff(units, prepend=-1) != 0)
    offsets = units[new].searchsorted(np.arange(len(events.ids) + 1))
    binned = Binned(events.ids, offsets, steps[new], spikes.times[order[new]], starts, stops, frame)
    return binned, search, notes


def _choose_steps(events: Events, search: Search) -> _Stepping:
    """Follows the times' grid, unless the step that was given does not fit it."""
    finder = GridFinder(events)
    grid = finder.find()
    frame = grid.period if grid else 0
    notes = []
    if grid:
        frames = max(1, round(search.step / frame))
        agrees = abs(search.step / frame - frames) < 0.005
        if agrees and frame <= 1:
            return _Stepping(search.step, grid.frames // frames, frame, [])
        if agrees or not search.step_is_given:
            note = f"{_describe(grid)}, so the search used that grid."
            return _Stepping(frames * frame, grid.frames // frames, frame, [note])
        if frame > search.step / 2:
            notes.append(
                f"{_describe(grid)}. On another step, independent units can seem to form "
                "patterns. Leave out --step to search on the grid."
            )
    if grid := finder.confirm(search.step):
        return _Stepping(search.step, grid.frames, max(frame, grid.period), notes)
    return _Stepping(search.step, containing_steps(events.times, search.step), frame, notes)


def _describe(grid: Grid) -> str:
    whose = "Each unit's times lie" if grid.staggered else "The times lie"
    return f"{whose} on a grid of {grid.period:.4g} ms ({1000 / grid.period:.4g} frames a second)"
