"""The units table of NWB files. Reading needs only h5py."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np

from stdpnet import __version__
from stdpnet.errors import InputError, import_extra
from stdpnet.spikes.trains import SpikeTrains


def read_nwb(units: h5py.Group) -> SpikeTrains:
    """NWB's times are in seconds, and each index is where a unit's spikes end."""
    counts, ids = np.diff(units["spike_times_index"][:].astype(np.int64), prepend=0), units["id"][:]
    if counts.shape != ids.shape or (counts < 0).any():
        raise InputError(f"{units.file.filename}: the index of its spike times is damaged.")
    if len(np.unique(ids)) < len(ids):
        raise InputError(
            f"{units.file.filename} gives several units one id, so they cannot be told apart."
        )
    return SpikeTrains.from_arrays(units["spike_times"][:], np.repeat(ids, counts), "s")


def write_nwb(windows: Iterable[SpikeTrains], path: Path) -> None:
    """Writes consecutive windows of a run, by whole columns: row by row is far slower."""
    pynwb = import_extra("pynwb", "nwb")
    table = import_extra("hdmf.common", "nwb")
    pieces, edges, totals = [], [], np.zeros(0, np.int64)
    for window in windows:
        counts = np.bincount(window.units, minlength=len(totals))
        totals = np.pad(totals, (0, len(counts) - len(totals))) + counts
        order = np.argsort(window.units.astype(np.min_scalar_type(len(counts))), kind="stable")
        pieces.append((window.times[order] / 1000, counts))
        edges += [window.start / 1000, window.stop / 1000]
    if not totals.sum():
        raise InputError("There are no spikes to write.")

    seconds, free = np.empty(totals.sum()), totals.cumsum() - totals
    while pieces:
        times, counts = pieces.pop(0)
        seconds[
            np.repeat(free[: len(counts)] - counts.cumsum() + counts, counts)
            + np.arange(len(times))
        ] = times
        free[: len(counts)] += counts

    ids, columns = np.flatnonzero(totals), []
    for name, description, values, ends in (
        ("spike_times", "Spike times in seconds.", seconds, totals[ids].cumsum()),
        (
            "obs_intervals",
            "The exported window.",
            np.tile([edges[0], edges[-1]], (len(ids), 1)),
            np.arange(1, len(ids) + 1),
        ),
    ):
        data = table.VectorData(name=name, description=description, data=values)
        columns += [
            data,
            table.VectorIndex(name=f"{name}_index", data=ends.astype(np.uint64), target=data),
        ]
    session = pynwb.NWBFile(
        session_description=f"Simulated by stdpnet {__version__}.",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.now(UTC),
        units=pynwb.misc.Units(name="units", id=ids, columns=columns, resolution=0.001),
    )
    with h5py.File(path, "w") as file, pynwb.NWBHDF5IO(file=file, mode="w") as writer:
        writer.write(session)
