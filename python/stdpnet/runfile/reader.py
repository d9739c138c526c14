"""Opens a run file, and reads the parts of it that are more than one dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.files import reading
from stdpnet.runfile import layout
from stdpnet.runfile.checks import check_offsets, check_rows, check_synapses
from stdpnet.runfile.journal import JournaledFile
from stdpnet.spikes.trains import SpikeTrains


@contextmanager
def open_run(path: Path) -> Iterator[h5py.File]:
    with open_hdf5(path) as file:
        layout.check_format(file, path)
        yield file


def holds_run(path: Path) -> bool:
    """Whether an HDF5 file is a run, as against another program's file."""
    with open_hdf5(path) as file:
        return layout.is_run(file)


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    with reading(path):
        store = JournaledFile(path, writable=False)
    with store, layout.reporting_damage(path), h5py.File(store, "r") as file:
        yield file


def read_spikes(file: h5py.File, start: int, stop: int, chosen: NDArray[Any] | None) -> SpikeTrains:
    """The spikes of steps start ... stop - 1, of all units or those in the mask `chosen`."""
    offsets = file["spikes/offsets"][start : stop + 1]
    units = file["spikes/units"][offsets[0] : offsets[-1]]
    check_rows(offsets, units, len(file["units/inhibitory"]))
    offsets -= offsets[0]
    if chosen is not None:
        kept = np.flatnonzero(chosen[units])
        units, offsets = units[kept], kept.searchsorted(offsets)
    times = np.repeat(np.arange(start, stop, dtype=np.float64), np.diff(offsets))
    return SpikeTrains(times, units.astype(np.int32), start, stop)


def spike_windows(file: h5py.File, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cuts a window into ones whose spikes take little memory."""
    for first in range(start, stop, layout.PIECE):
        offsets = file["spikes/offsets"][first : min(first + layout.PIECE, stop) + 1]
        for begin, end in layout.source_ranges(offsets):
            yield first + begin, first + end


def read_rows(group: h5py.Group) -> Iterator[layout.Rows]:
    offsets = group["offsets"][:]
    check_offsets(offsets, len(group["post"]))
    columns = [group[name] for name in layout.Rows._fields[1:] if name in group]
    for first, last in layout.source_ranges(offsets):
        synapses = slice(offsets[first], offsets[last])
        piece = layout.Rows(
            offsets[first : last + 1] - offsets[first], *(column[synapses] for column in columns)
        )
        check_synapses(piece, len(offsets) - 1)
        yield piece
