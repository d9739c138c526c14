"""Neo's spike trains, segments and blocks. Reading them does not import Neo."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError, import_extra
from stdpnet.spikes.part import Part
from stdpnet.spikes.stretches import ROUNDING_MS, Stretches
from stdpnet.spikes.trials import lay_end_to_end

if TYPE_CHECKING:
    from stdpnet.spikes.trains import SpikeTrains

# Without this annotation, trials would run into each other on the way back from Neo.
_STRETCHES = "stdpnet_stretches"


def read_neo_objects(source: Any) -> Part:
    is_list = isinstance(source, Iterable) and not isinstance(source, Mapping | str)
    objects = list(source) if is_list and not _is_train(source) else [source]
    objects = [inner for outer in objects for inner in getattr(outer, "segments", [outer])]
    if objects and all(type(item).__name__ == "Segment" for item in objects):
        return _read_segments(objects)
    if objects and all(map(_is_train, objects)):
        return _read_trains(objects, _ids(objects, "unit") or range(len(objects)))
    raise InputError(
        "Spikes must be SpikeTrains, a pynapple TsGroup, a Neo Block or Segment, or a list of Neo "
        'spike trains. For arrays, call stdpnet.SpikeTrains.from_arrays(times, units, "s").'
    )


def as_trains(spikes: SpikeTrains) -> list[Any]:
    neo = import_extra("neo", "neo")
    shared: dict[str, Any] = {"units": "ms", "t_start": spikes.start, "t_stop": spikes.stop}
    if spikes.stretches is not None:
        shared[_STRETCHES] = spikes.stretches.arrays()
    order = np.argsort(spikes.units, kind="stable")
    ids, firsts = np.unique(spikes.units[order], return_index=True)
    pieces = np.split(spikes.times[order], firsts[1:])
    return [
        neo.SpikeTrain(times, name=str(unit), unit=unit, **shared)
        for unit, times in zip(ids.tolist(), pieces, strict=False)
    ]


def _is_train(candidate: Any) -> bool:
    """Analog signals also have times and a t_start."""
    return hasattr(candidate, "left_sweep")


def _read_trains(trains: list[Any], ids: Iterable[Any]) -> Part:
    trains = [train.load() if hasattr(train, "load") else train for train in trains]
    starts = [float(_in_ms(train.t_start)) for train in trains]
    stops = [float(_in_ms(train.t_stop)) for train in trains]
    part = Part.of_trains([_in_ms(train.times) for train in trains], list(ids))
    if max(np.ptp(starts), np.ptp(stops)) > ROUNDING_MS:
        part = part.noting("The trains differ in t_start or t_stop. The widest window was taken.")
    marks = [Stretches(**t.annotations[_STRETCHES]) for t in trains if _STRETCHES in t.annotations]
    if not marks:
        return replace(part, observed=np.array([[min(starts), max(stops)]]))
    if not all(map(marks[0].equals, marks)):
        raise InputError("These trains come from recordings with different trials.")
    return replace(part, windows=marks[0].clipped(min(starts), max(stops)))


def _read_segments(segments: list[Any]) -> Part:
    trains = {n: list(s.spiketrains) for n, s in enumerate(segments) if len(s.spiketrains)}
    if not trains:
        raise InputError("The Neo segments hold no spike trains.")
    parts = list(
        map(_read_trains, trains.values(), _ids_across(list(trains.values())), strict=True)
    )
    notes = [note for part in parts for note in part.notes]
    if empty := len(segments) - len(parts):
        notes.append(f"{empty:,} segments without spike trains were left out.")
    if any(len(segment.epochs) for segment in segments):
        notes.append("Neo's epochs are not taken as trials. Only segments are.")
    if len(parts) == 1:
        return parts[0].noting(*notes)
    if any(part.observed is None for part in parts):
        raise InputError("Trains that hold several trials cannot be the trials of a Block.")

    times = np.concatenate([part.times for part in parts])
    whole = Part(times, np.concatenate([part.units for part in parts]), notes=tuple(notes))
    starts, stops = np.concatenate([np.asarray(part.observed) for part in parts]).T
    windows = Stretches.on_one_clock(starts, stops, [segments[n].name or n for n in trains])
    if np.ptp(starts) <= ROUNDING_MS:
        trials = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return lay_end_to_end(whole, trials, windows.labels, starts.min(), stops)
    if windows.overlap():
        raise InputError(
            "The Neo segments overlap in part, so it is not clear whether they share a clock. Give "
            "them one t_start if their times restart, or else cut them so that they do not overlap."
        )
    return replace(whole, windows=windows)


def _ids_across(segments: list[list[Any]]) -> list[list[Any]]:
    """What identifies a unit from one segment to the next: a label, or else its position."""
    for key in ("unit", "name", "unit_id", "id"):
        ids = [_ids(trains, key) for trains in segments]
        # Names such as "unit 1, trial 4" never recur, and so identify no unit.
        recur = len(set().union(*ids)) < sum(map(len, ids))
        if all(ids) and (recur or len(segments) == 1 or key == "unit"):
            return ids
    if len(set(map(len, segments))) > 1:
        raise InputError(
            "The segments hold different numbers of trains, and nothing says which belong to one "
            "unit. Annotate each train, as in train.annotate(unit=3)."
        )
    return [list(range(len(trains))) for trains in segments]


def _ids(trains: list[Any], key: str) -> list[Any]:
    """The trains' names or annotations, or nothing unless each has one of its own."""
    ids = [train.name if key == "name" else train.annotations.get(key) for train in trains]
    return ids if all(map(np.isscalar, ids)) and len(set(ids)) == len(ids) else []


def _in_ms(quantity: Any) -> NDArray[np.float64]:
    """Rescaling the quantity itself would round again if it holds 32-bit floats."""
    return np.asarray(quantity.magnitude, np.float64) * float(quantity.units.rescale("ms"))
