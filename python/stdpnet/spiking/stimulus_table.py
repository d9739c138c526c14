"""A user's own stimulus."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.times import LONGEST_MS, containing_steps

_AMPLITUDE_NAMES = ("amplitude", "amplitudes", "amp", "mv")


class StimulusTable:
    """At each of `times` (in ms), the matching unit gets its amplitude (in mV).

    The table plays once, or every `stim_period`. Without amplitudes, `stim_amplitude` is used.
    """

    def __init__(
        self, times: ArrayLike, units: ArrayLike, amplitudes: ArrayLike | None = None
    ) -> None:
        given = {
            "times": times,
            "units": units,
            "amplitudes": 0 if amplitudes is None else amplitudes,
        }
        try:
            times, units, millivolts = np.broadcast_arrays(
                *(np.asarray(column, np.float64).ravel() for column in given.values())
            )
        except (ValueError, TypeError) as error:
            raise InputError(
                "A stimulus needs times (in ms), units and amplitudes as numbers, in arrays of "
                "one length."
            ) from error
        _require(times, (times >= 0) & (times <= LONGEST_MS), "times must be 0 ms or later")
        whole = (units >= 0) & (units < 2**31) & (units == np.floor(units))
        _require(units, whole, "units must be whole numbers from 0")
        _require(millivolts, np.abs(millivolts) <= 1e4, "amplitudes must be within ±10,000 mV")

        steps = containing_steps(times)
        order = np.argsort(steps, kind="stable")
        self.steps = steps[order]
        self.units = units[order].astype(np.uint32)
        self.amplitudes = None if amplitudes is None else millivolts[order].astype(np.float32)

    def __repr__(self) -> str:
        return f"StimulusTable({len(self.steps):,} events)"


def _require(values: NDArray[Any], valid: NDArray[np.bool_], rule: str) -> None:
    if not valid.all():
        raise InputError(f"A stimulus's {rule}, not {values[np.argmin(valid)]:g}.")


def read_stimulus(path: Path, time_unit: str | None) -> StimulusTable:
    """Reads the columns time, unit and, optionally, amplitude: by heading, or in that order."""
    from stdpnet.spikes.table import TIME_NAMES, UNIT_NAMES, read_table

    table = read_table(path)
    width = table.width
    time, unit, amplitude = 0, 1, 2 if width > 2 else None
    if table.header:
        found = table.find(TIME_NAMES), table.find(UNIT_NAMES)
        amplitude = table.find(_AMPLITUDE_NAMES)
        if found[0] is None or found[1] is None or (amplitude is None and width > 2):
            raise InputError(
                f"{path} has the columns {', '.join(table.header)}. "
                "A stimulus needs them named time_ms (or time_s), unit and amplitude."
            )
        time, unit = found[0], found[1]
    elif width > 3:
        raise InputError(f"{path} has {width} columns. Add a header: time_ms, unit and amplitude.")
    remedy = "Name the column time_ms or time_s, or pass --set stim_time_unit=ms."
    return StimulusTable(
        table.times_ms(time, time_unit, remedy),
        table.numbers(unit),
        None if amplitude is None else table.numbers(amplitude),
    )
