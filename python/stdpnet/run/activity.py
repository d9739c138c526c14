"""The activity of a run. `spike_stream` and `run_activity` are methods of `Run`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from stdpnet.activity import Activity, SpikeStream, measure_activity
from stdpnet.errors import InputError
from stdpnet.run.coverage import Window, recorded_windows
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run

_LATE_MS = 100_000
_ONLY_THE_END = 'This is only the end of the run. --start, or start="0s", chooses another window.'


def spike_stream(
    run: Run, start: str | None = None, stop: str | None = None, units: Any = None
) -> SpikeStream:
    """As `spikes`, for the measures of activity. A unit that dies by the end is left out."""
    with run.held():
        covered = run.coverage(start, stop, units)
        deaths = run.deaths()
    assert covered.observed_units is not None
    living = np.setdiff1d(covered.observed_units, deaths.units[deaths.times < covered.stop])
    if lost := len(covered.observed_units) - len(living):
        note = f"Units that died before the window's end are left out ({lost:,})."
        covered = replace(covered, observed_units=living, notes=(*covered.notes, note))
    return SpikeStream(covered, partial(run.spike_pieces, start, stop, living), frame=1)


def run_activity(
    run: Run, start: str | None = None, stop: str | None = None, units: Any = None, **settings: Any
) -> Activity:
    """`stdpnet.measure_activity`, by default of the run's second half, or of its last 100 s."""
    with run.held():
        if start is not None or stop is not None:
            return measure_activity(spike_stream(run, start, stop, units), **settings)
        if not (window := late_window(recorded_windows(run), run.duration)):
            raise InputError(f"{run.name} has no recorded spikes, so it has no activity.")
        found = run_activity(run, format_ms(window[0]), format_ms(window[1]), units, **settings)
        return replace(found, notes=(*found.notes, _ONLY_THE_END))


def late_summary(run: Run, step: int) -> dict[str, Any] | None:
    """Of the late window that ends at a step. None if no spikes were recorded before it."""
    window = late_window(recorded_windows(run), step)
    if not window or not run.recorded_units.any():
        return None
    return run_activity(run, *map(format_ms, window)).as_dict()


def late_window(recorded: list[Window], end: int) -> Window | None:
    """The end of the last stretch recorded before `end`: within the second half, and 100 s."""
    if not (begun := [window for window in recorded if window[0] < end]):
        return None
    begin, stop = begun[-1][0], min(begun[-1][1], end)
    return max(begin, stop // 2, stop - _LATE_MS), stop
