"""Moves the network's synapses and state between the core and the run file."""

from collections.abc import Callable, Iterator

import h5py
import numpy as np

from stdpnet import _core
from stdpnet.runfile import layout
from stdpnet.runfile.layout import Rows
from stdpnet.runfile.reader import read_rows
from stdpnet.runfile.writer import RunWriter
from stdpnet.spiking.network import in_pieces

_ROW_ARRAYS = ("offsets", "post", "activation")

Watched = Callable[[Iterator[Rows]], Iterator[Rows]]


def save_fixed(network: _core.Network, writer: RunWriter, units: int, watched: Watched) -> None:
    pieces = in_pieces(lambda first, last: Rows(*network.fixed_rows(first, last)), units)
    writer.put_rows(layout.FIXED, watched(pieces), units, expected=100 * units)


def save_snapshot(
    network: _core.Network, writer: RunWriter, group: str, units: int, watched: Watched = iter
) -> None:
    pieces = in_pieces(
        lambda first, last: Rows(*network.plastic_rows(first, last, False)[:3]), units
    )
    writer.put_rows(group, watched(pieces), units, sum(network.level_counts()))
    writer.put(f"{group}/spike_counts", network.spike_counts())


def save_checkpoint(network: _core.Network, writer: RunWriter, units: int, logged: bool) -> None:
    """Replaces the checkpoint, and the snapshot of the run's end."""
    state, draft, end_draft = network.save(), "draft_checkpoint", "draft_end"
    pieces = in_pieces(lambda first, last: Rows(*network.plastic_rows(first, last, True)), units)
    levels = network.level_counts()
    writer.put_rows(f"{draft}/synapses", pieces, units, sum(levels))
    for name, value in state.items():
        if not isinstance(value, np.ndarray):
            writer.file[draft].attrs[name] = value
        elif value.size:
            writer.put(f"{draft}/{name}", value)

    if state["step"] == state["epoch_start"]:
        # Every row is up to date, so the two can share their data.
        for name in _ROW_ARRAYS:
            writer.file[f"{end_draft}/{name}"] = writer.file[f"{draft}/synapses/{name}"]
        writer.file[f"{end_draft}/spike_counts"] = writer.file[f"{draft}/spike_counts"]
    else:
        save_snapshot(network, writer, end_draft, units)
    writer.file[end_draft].attrs["levels"] = levels
    if logged:
        writer.put(f"{end_draft}/prunings", network.pending_prunings())
    writer.replace({draft: layout.CHECKPOINT, end_draft: layout.END})


def restore(network: _core.Network, file: h5py.File, watched: Watched) -> None:
    """Wires an empty network as the file last saved it."""
    for rows in watched(read_rows(file[layout.FIXED])):
        network.add_fixed(rows.offsets, rows.post)
    saved = file[layout.CHECKPOINT] if file.attrs["steps"] else None
    plastic = saved["synapses"] if saved else file[f"{layout.SNAPSHOTS}/0"]
    for offsets, post, activation, value in watched(read_rows(plastic)):
        network.add_plastic(
            offsets, post, () if activation is None else activation, () if value is None else value
        )
    if saved:
        arrays = {name: item[:] for name, item in saved.items() if isinstance(item, h5py.Dataset)}
        network.restore(arrays | dict(saved.attrs))
    if not network.step == file.attrs["steps"] == len(file["spikes/offsets"]) - 1:
        raise ValueError("its checkpoint and its spikes end at different times")
    network.advance(0, (), (), ())  # Fails here, not later, if rows are missing.
