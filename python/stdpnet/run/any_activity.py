"""Activity from whatever holds spikes: a run, a recording, or the file of either."""

import os
from collections.abc import Sequence
from typing import Any

from stdpnet.activity import Activity, measure_activity
from stdpnet.errors import InputError
from stdpnet.run.reading import READING_OPTIONS, as_run, listed, read_spikes
from stdpnet.run.run import Run
from stdpnet.spikes.trains import SpikeTrains


def activity_of(
    source: Any,
    start: str | None = None,
    stop: str | None = None,
    units: Any = None,
    **options: Any,
) -> Activity:
    """`options` are the settings of the measures and, for files, `area` and the reading options."""
    if isinstance(source, Activity):
        if start or stop or units is not None:
            raise InputError("This activity is measured already. Give the spikes to choose among.")
        return source
    if names_files(source):
        reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
        area = options.pop("area", None)
        source = as_run(listed(source), area, **reading) or read_spikes(source, **reading)
    if isinstance(source, Run):
        return source.activity(start, stop, units, **options)
    trains = SpikeTrains.of(source).between(start, stop)
    chosen = trains if units is None else trains.select(trains.known_units(units))
    return measure_activity(chosen, **options)


def names_files(source: Any) -> bool:
    first = source[0] if isinstance(source, Sequence) and source else source
    return isinstance(first, str | os.PathLike)
