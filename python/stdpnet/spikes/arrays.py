"""NumPy files: Phy and Kilosort folders, and two-column arrays."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.text import TIME_REMEDY, Hints
from stdpnet.spikes.trains import SpikeTrains

_SAMPLE_RATE = re.compile(r"^sample_rate\s*=\s*(\d+\.?\d*(?:[eE]\+?\d)?)\s*(?:#.*)?$", re.MULTILINE)


def read_phy(folder: Path, sample_rate: float | None) -> SpikeTrains:
    """params.py is searched as text for the sample rate, and never run."""
    clusters = [
        path
        for name in ("clusters", "templates")
        if (path := folder / f"spike_{name}.npy").exists()
    ]
    if not clusters or not (folder / "spike_times.npy").exists():
        raise InputError(
            f"{folder} is not a Phy folder, with spike_times.npy and spike_clusters.npy. "
            "For other formats, name the files."
        )
    if sample_rate is None and (params := folder / "params.py").exists():
        stated = _SAMPLE_RATE.findall(params.read_text(encoding="utf-8-sig", errors="replace"))
        sample_rate = float(stated[-1]) if stated else None
    if not sample_rate:
        raise InputError(
            f"{folder} has no params.py that gives the sample rate. Pass --sample-rate."
        )
    samples = _load(folder / "spike_times.npy").astype(np.float64)
    return SpikeTrains.from_arrays(samples * 1000 / sample_rate, _load(clusters[0]), "ms")


def read_array(path: Path, hints: Hints) -> SpikeTrains:
    table = _load(path)
    if not hints.columns:
        raise InputError(
            f"{path} does not name its columns. Pass --columns unit,time or time,unit."
        )
    if table.ndim != 2 or table.shape[1] != len(hints.columns):
        raise InputError(
            f"{path} has the shape {table.shape}, not a row of {len(hints.columns)} a spike."
        )
    times, units = (table[:, hints.columns.index(name)] for name in ("time", "unit"))
    if hints.sample_rate:
        return SpikeTrains.from_arrays(times * 1000.0 / hints.sample_rate, units, "ms")
    if not hints.time_unit:
        raise InputError(f"{path} does not say the unit of its times. {TIME_REMEDY}")
    return SpikeTrains.from_arrays(times, units, hints.time_unit)


def _load(path: Path) -> NDArray[Any]:
    try:
        array = np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a whole NumPy array of numbers.") from error
    if array.dtype.kind not in "iuf":
        raise InputError(f"{path} holds {array.dtype}, not numbers.")
    return array
