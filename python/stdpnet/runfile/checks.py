"""Checks that a run file's datasets fit one another. Checksums cannot show that."""

from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.runfile import layout


def check_shapes(file: h5py.File) -> None:
    """Reads no data."""

    def expect(group: h5py.Group, kinds: str, shape: tuple[int, ...], *names: str) -> None:
        for dataset in (group[name] for name in names if name in group):
            if dataset.shape != shape or dataset.dtype.kind not in kinds:
                raise ValueError(f"{dataset.name} has the wrong shape or type")

    units, steps = len(file["units/inhibitory"]), file.attrs["steps"]
    expect(file["units"], "b", (units,), "inhibitory", "is_input")
    expect(file["spikes"], "i", (steps + 1,), "offsets")
    expect(file["spikes"], "u", (len(file["spikes/units"]),), "units")
    samples = max(len(file["history/levels"]), 1)
    expect(file["history"], "i", (samples, 4), "levels")
    expect(file["history"], "i", (samples, 2), "spikes")
    expect(file["presentations"], "i", (len(file["presentations/label"]),), "onset", "duration")
    named = layout.FIXED, layout.END, f"{layout.CHECKPOINT}/synapses"
    for rows in *file[layout.SNAPSHOTS].values(), *(file[name] for name in named if name in file):
        expect(rows, "i", (units + 1,), "offsets")
        expect(rows, "i", (units,), "spike_counts")
        expect(rows, "u", (len(rows["post"]),), "post", "activation")
    if injured := file.get(layout.INJURED):
        expect(injured, "i", (len(injured["pre"]),), "pre", "post", "since")
        expect(injured, "f", (len(injured["pre"]),), "weight")


def check_offsets(offsets: NDArray[Any], count: int) -> None:
    if (offsets[1:] < offsets[:-1]).any() or offsets[0] < 0 or offsets[-1] - offsets[0] != count:
        raise ValueError("its offsets do not fit its data")


def check_rows(offsets: NDArray[Any], ids: NDArray[Any], units: int) -> None:
    check_offsets(offsets, len(ids))
    if ids.max(initial=0) >= units:
        raise ValueError("it names units that it does not have")


def check_synapses(rows: layout.Rows, units: int) -> None:
    check_rows(rows.offsets, rows.post, units)
    if not np.isin(np.flatnonzero(rows.post[1:] <= rows.post[:-1]) + 1, rows.offsets).all():
        raise ValueError("a unit's targets are repeated or out of order")
