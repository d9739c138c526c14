"""The units tables and trials of NWB files. Reading needs only h5py."""

import uuid
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import __version__
from stdpnet.errors import InputError, import_extra
from stdpnet.spikes.hdf5 import create_hdf5
from stdpnet.spikes.labels import some
from stdpnet.spikes.options import Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.stretches import Stretches
from stdpnet.spikes.trains import SpikeTrains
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


def write_nwb(
    windows: Iterable[SpikeTrains],
    covered: SpikeTrains,
    path: Path,
    living_until: ArrayLike = np.inf,
) -> None:
    """Writes whole columns: row by row is far slower.

    The observation of each of the covered units ends at `living_until`, in ms.
    """
    pynwb = import_extra("pynwb", "nwb")
    table = import_extra("hdmf.common", "nwb")
    pieces = []
    ids = np.asarray(covered.observed_units)
    totals = np.zeros(ids.max(initial=0) + 1, np.int64)
    for window in windows:
        counts = np.bincount(window.units, minlength=len(totals))
        totals += counts
        order = np.argsort(window.units.astype(np.min_scalar_type(len(counts))), kind="stable")
        pieces.append((window.times[order] / 1000, counts))
    if not totals.sum():
        raise InputError("There are no spikes to write.")

    seconds = np.empty(totals.sum())
    free = totals.cumsum() - totals
    while pieces:
        times, counts = pieces.pop(0)
        shifts = np.repeat(free - counts.cumsum() + counts, counts)
        seconds[shifts + np.arange(len(times))] = times
        free += counts

    def ragged(name: str, description: str, values: NDArray[Any], counts: NDArray[Any]) -> Any:
        data = table.VectorData(name=name, description=description, data=values)
        ends = counts.cumsum(dtype=np.uint64)
        return [data, table.VectorIndex(name=f"{name}_index", data=ends, target=data)]

    periods = np.tile(covered.windows, (len(ids), 1, 1))
    periods[..., 1] = np.minimum(periods[..., 1], np.reshape(living_until, (-1, 1)))
    is_lived = periods[..., 0] < periods[..., 1]
    observed, windows_each = periods[is_lived] / 1000, is_lived.sum(axis=1)
    columns = ragged("spike_times", "Spike times in seconds.", seconds, totals[ids])
    columns += ragged("obs_intervals", "When spikes were recorded.", observed, windows_each)
    session = pynwb.NWBFile(
        session_description=f"Simulated by stdpnet {__version__}.",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.now(UTC),
        units=pynwb.misc.Units(name="units", id=ids, columns=columns, resolution=0.001),
    )
    with create_hdf5(path) as file, pynwb.NWBHDF5IO(file=file, mode="w") as writer:
        writer.write(session)
