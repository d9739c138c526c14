"""SONATA spike files."""

from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

from stdpnet.spikes.trains import SpikeTrains

POPULATION = "stdpnet"
_SORTING = {"none": 0, "by_id": 1, "by_time": 2}


def mark_as_sonata(file: h5py.File) -> None:
    file.attrs["magic"] = np.uint32(0x0A7A)
    file.attrs["version"] = np.array([0, 1], np.uint32)


def read_sonata(spikes: h5py.Group) -> SpikeTrains:
    """With several populations, ids become names such as "cortex:12"."""
    if "gids" in spikes:  # The layout from before populations.
        return _read_population(spikes, "gids")
    parts = {name: _read_population(group, "node_ids") for name, group in spikes.items()}
    if len(parts) == 1:
        return next(iter(parts.values()))
    times = np.concatenate([[], *(part.times for part in parts.values())])
    names = [np.strings.add(f"{name}:", part.units.astype(str)) for name, part in parts.items()]
    return SpikeTrains.from_arrays(times, np.concatenate([np.empty(0, str), *names]), "ms")


def _read_population(group: h5py.Group, ids: str) -> SpikeTrains:
    """`sorting` is not trusted, so its form does not matter. SONATA's default unit is ms."""
    unit = np.ravel(group["timestamps"].attrs.get("units", "ms")).astype(str)[0]
    return SpikeTrains.from_arrays(group["timestamps"][:], group[ids][:], unit)


def write_sonata(windows: Iterable[SpikeTrains], path: Path) -> None:
    """Writes consecutive windows. Nothing is compressed: libsonata's wheel has no gzip."""
    with h5py.File(path, "w") as file:
        mark_as_sonata(file)
        group = file.create_group(f"spikes/{POPULATION}")
        group.attrs.create("sorting", _SORTING["by_time"], dtype=h5py.enum_dtype(_SORTING, "u1"))
        times, units = (
            group.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(1 << 14,))
            for name, dtype in (("timestamps", "f8"), ("node_ids", "u8"))
        )
        times.attrs["units"] = "ms"
        for window in windows:
            for dataset, values in ((times, window.times), (units, window.units)):
                end = len(dataset)
                dataset.resize((end + len(values),))
                dataset[end:] = values.astype(dataset.dtype, copy=False)
