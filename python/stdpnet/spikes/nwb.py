"""Reads the units tables and trials of NWB files. That needs only h5py."""

from dataclasses import replace

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.labels import some
from stdpnet.spikes.options import Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.stretches import Stretches
from stdpnet.times import scale_to_ms


def read_nwb(file: h5py.File, options: Options) -> list[Part]:
    """A part for each units table, wherever it lies. NWB's times are in seconds."""
    names: list[str] = []
    file.visit(names.append)
    tables = [name.removesuffix("/spike_times") for name in names if name.endswith("/spike_times")]
    tables = [name for name in tables if "id" in file[name]]
    if not tables:
        raise InputError(f"{file.filename} has no units table with spike times. Sort it first.")
    trials = _trials(file, options)
    if others := sorted(set(file.get("intervals", ())) - {"trials"}):
        options.notes.append(f"Not used from {file.filename}: the intervals {some(others)}.")
    parts = []
    for name in options.chosen_parts(tables, file.filename):
        part = _read_units(file[name], options)
        parts.append(replace(part, name=name if len(tables) > 1 else "", windows=trials))
    return parts


def _read_units(units: h5py.Group, options: Options) -> Part:
    source = units.file.filename
    ids = units["id"][:]
    if len(np.unique(ids)) < len(ids):
        raise InputError(f"{source} gives several units one id, so they cannot be told apart.")
    counts = _counts(units, "spike_times")
    times = options.scale.to_ms(units["spike_times"][:], source, "s")
    part = Part(times, np.repeat(ids, counts), observed=_observed(units, options))
    if "quality" not in units or not h5py.check_string_dtype(units["quality"].dtype):
        return part
    is_noise = np.repeat([label.lower() == b"noise" for label in units["quality"][:]], counts)
    return options.without_noise(part, is_noise, f"the quality column of {source} labels noise")


def _counts(units: h5py.Group, column: str) -> NDArray[np.int64]:
    """How many of the column's rows each unit has. The index says where they end."""
    if f"{column}_index" in units:
        counts = np.diff(units[f"{column}_index"][:].astype(np.int64), prepend=0)
    else:
        counts = np.ones(len(units["id"]), np.int64)
    if len(counts) != len(units["id"]) or (counts < 0).any() or counts.sum() != len(units[column]):
        raise InputError(f"{units.file.filename}: the index of its {column} is damaged.")
    return np.asarray(counts)


def _observed(units: h5py.Group, options: Options) -> NDArray[np.float64] | None:
    if "obs_intervals" not in units or not len(units["obs_intervals"]):
        return None
    periods = scale_to_ms(units["obs_intervals"][:], "s").reshape(-1, 2)
    of_each_unit = np.split(periods, _counts(units, "obs_intervals").cumsum()[:-1])
    if len({own.tobytes() for own in of_each_unit}) > 1:
        options.notes.append(
            "The units differ in their obs_intervals, so the recording is cut wherever the "
            "observation of any unit begins or ends."
        )
    periods = periods[_are_sound(periods, "obs_intervals", options)]
    return periods if len(periods) else None


def _trials(file: h5py.File, options: Options) -> Stretches | None:
    table = file.get("intervals/trials")
    if table is None or not len(table["id"]):
        return None
    periods = scale_to_ms(np.column_stack([table["start_time"], table["stop_time"]]), "s")
    trials = Stretches.on_one_clock(periods[:, 0], periods[:, 1], table["id"][:])
    trials = trials.where(_are_sound(periods, "trials", options))
    if trials.overlap():
        options.notes.append("Some trials overlap. Time in two belongs to the one that began last.")
    return trials if len(trials) else None


def _are_sound(periods: NDArray[np.float64], kind: str, options: Options) -> NDArray[np.bool_]:
    sound = np.isfinite(periods).all(axis=1) & (periods[:, 0] < periods[:, 1])
    if not sound.all():
        options.notes.append(f"Left out {(~sound).sum():,} {kind} with no stop after their start.")
    return np.asarray(sound)
