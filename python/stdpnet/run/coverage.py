"""Which of a run's spikes were recorded. The rest must never pass for silence."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.labels import some
from stdpnet.spikes.stretches import Stretches
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run

type Window = tuple[int, int]


def recorded_windows(run: Run) -> list[Window]:
    return joined_windows(run.config.record_windows, run.duration)


def joined_windows(planned: tuple[Window, ...] | None, end: int) -> list[Window]:
    """In order, and with those that touch joined."""
    windows: list[Window] = []
    for start, stop in sorted([(0, end)] if planned is None else planned):
        if windows and start <= windows[-1][1]:
            start, earlier_stop = windows.pop()
            stop = max(stop, earlier_stop)
        if start < end:
            windows.append((start, min(stop, end)))
    return windows


def coverage(
    run: Run, start: str | None = None, stop: str | None = None, units: Any = None
) -> SpikeTrains:
    """What `spikes` would cover, without the spikes. All that is named must have been recorded."""
    windows, time_notes = _windows(run, start, stop)
    chosen, unit_notes = _units(run, units, windows[0][0])
    stretches = None
    if len(windows) > 1:
        starts, stops = np.transpose(windows)
        stretches = Stretches.on_one_clock(starts, stops, range(len(windows)))
    return SpikeTrains(
        times=np.empty(0),
        units=np.empty(0, np.int32),
        start=windows[0][0],
        stop=windows[-1][1],
        stretches=stretches,
        notes=(*time_notes, *unit_notes),
        observed_units=np.flatnonzero(chosen),
    )


def _windows(run: Run, start: str | None, stop: str | None) -> tuple[list[Window], list[str]]:
    first, last = run.window(start, stop)
    recorded = recorded_windows(run)
    if first == last or recorded == [(0, run.duration)]:
        return [(first, last)], []
    spans = some([f"from {format_ms(a)} to {format_ms(b)}" for a, b in recorded]) or "at no time"
    fact = f"{run.name} recorded spikes only {spans}."
    if recorded and start is None and stop is None:
        return recorded, [fact]
    # An end that is left open reaches as far as the recording does.
    begin = recorded[0][0] if recorded and start is None else first
    end = recorded[-1][1] if recorded and stop is None else last
    if not any(a <= begin < end <= b for a, b in recorded):
        raise InputError(
            f"Not all spikes from {format_ms(first)} to {format_ms(last)} were recorded. {fact}"
        )
    return [(begin, end)], [] if (begin, end) == (first, last) else [fact]


def _units(run: Run, units: Any, start: int) -> tuple[NDArray[np.bool_], list[str]]:
    """Units that are dead from the start on are left out, unless they are named by id."""
    alive = run.units.alive
    if not alive.all():
        dead = run.deaths()
        alive[dead.units[dead.times > start]] = True
    recorded = run.recorded_units
    fact = f"{run.name} recorded the spikes of only {recorded.sum():,} of {len(recorded):,} units."
    if units is None or (isinstance(units, str) and units.strip().lower() == "all"):
        return recorded & alive, [] if recorded.all() else [fact]
    chosen = run.unit_mask(units, alive=alive)
    if (missing := chosen & ~recorded).any():
        raise InputError(
            f"The spikes of unit {missing.argmax()} were not recorded. {fact} "
            "Choose among its record_units."
        )
    return chosen, []
