"""Chooses the reader for a recording, and joins the files of one."""

from pathlib import Path

import h5py
import numpy as np

from stdpnet.errors import InputError
from stdpnet.files import reading
from stdpnet.spikes.arrays import read_array, read_phy
from stdpnet.spikes.nwb import read_nwb
from stdpnet.spikes.sonata import read_sonata
from stdpnet.spikes.text import Hints, read_text
from stdpnet.spikes.trains import SpikeTrains


def read_recording(
    paths: list[Path],
    columns: str | None = None,
    time_unit: str | None = None,
    sample_rate: float | None = None,
) -> SpikeTrains:
    """Several files are taken as parts of one recording, such as NEST writes for each thread."""
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Name each spike file once.")
    hints = Hints.checked(columns, time_unit, sample_rate)
    parts = [part for path in paths if len(part := _read_one(path, hints))]
    if not parts:
        raise InputError(f"There are no spikes in {', '.join(map(str, paths))}.")
    if len(parts) == 1:
        return parts[0]
    times, units = (
        np.concatenate([p.times for p in parts]),
        np.concatenate([p.units for p in parts]),
    )
    return SpikeTrains.from_arrays(times, units, "ms")


def _read_one(path: Path, hints: Hints) -> SpikeTrains:
    with reading(path):
        if path.is_dir() or path.name == "spike_times.npy":
            return read_phy(path if path.is_dir() else path.parent, hints.sample_rate)
        if path.suffix.lower() == ".npy":
            return read_array(path, hints)
        if not h5py.is_hdf5(path):
            return read_text(path, hints)
        with h5py.File(path, "r") as file:
            try:
                if "units/spike_times" in file:
                    return read_nwb(file["units"])
                if "spikes" in file:
                    return read_sonata(file["spikes"])
            except (KeyError, AttributeError, TypeError) as error:
                raise InputError(f"{path} lacks part of its spikes: {error}") from error
    raise InputError(f"{path} has neither SONATA's /spikes nor NWB's /units/spike_times.")
