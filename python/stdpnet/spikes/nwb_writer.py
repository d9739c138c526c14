"""Writes a simulation as an NWB file, in bounded memory."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import __version__
from stdpnet.errors import InputError, import_extra
from stdpnet.spikes.hdf5 import create_hdf5
from stdpnet.spikes.trains import SpikeTrains

_SPIKES_AT_ONCE = 1 << 21
_FIELD = "field_potential"

type Table = Mapping[str, tuple[str, NDArray[Any]]]
"""For each column, its description and its values."""


class FieldPotential(NamedTuple):
    steps: range
    channels: Table
    pieces: Iterable[NDArray[np.float32]]
    """Steps by channels, in mV."""


class Session(NamedTuple):
    network_name: str
    settings: str
    covered: SpikeTrains
    spike_pieces: Callable[[], Iterable[SpikeTrains]]
    living_until: NDArray[np.int64]
    """In ms. Like `units`, it has a row for each of the covered units."""
    units: Table
    presentations: Table
    pulses: Table
    field: FieldPotential | None


def write_nwb(session: Session, path: Path) -> None:
    """pynwb lays out the file with its long arrays empty, and they are then filled in pieces."""
    pynwb = import_extra("pynwb", "nwb")
    ids = np.asarray(session.covered.observed_units)
    counts_by_id = np.zeros(ids.max(initial=0) + 1, np.int64)
    for piece in session.spike_pieces():
        counts_by_id += np.bincount(piece.units, minlength=len(counts_by_id))
    has_spikes = counts_by_id.any()
    if not (has_spikes or session.field):
        raise InputError("There are no spikes to write.")

    contents = _described(pynwb, session)
    if has_spikes:
        contents.units = _units(pynwb, session, counts_by_id[ids])
    _add_stimulus(pynwb, contents, session)
    if session.field:
        _add_field(pynwb, contents, session.field)
    with create_hdf5(path) as file, pynwb.NWBHDF5IO(file=file, mode="w") as writer:
        writer.write(contents)
        if has_spikes:
            _fill_unit_by_unit(file["units/spike_times"], session, counts_by_id)
        if session.field:
            _fill_in_order(file[f"acquisition/{_FIELD}/data"], session.field.pieces)


def _described(pynwb: Any, session: Session) -> Any:
    network = pynwb.file.Subject(
        subject_id=session.network_name,
        description="A simulated network, with no species and no sex. It was built at time 0.",
        sex="O",
        age="PT0S",
    )
    return pynwb.NWBFile(
        session_description=f"Simulated by stdpnet {__version__}.",
        experiment_description=(
            "A simulation of integrate-and-fire units on a torus, in steps of 1 ms. Times count "
            "from its start. The session's date is that of the export. The notes hold its settings."
        ),
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.now(UTC),
        keywords=["simulation", "spiking network"],
        notes=session.settings,
        was_generated_by=[["stdpnet", __version__]],
        subject=network,
    )


def _columns(pynwb: Any, table: Table) -> list[Any]:
    """Whole columns: adding row by row is far slower."""
    return [
        pynwb.core.VectorData(
            name=name,
            description=description,
            data=values.tolist() if values.dtype.kind == "U" else values,
        )
        for name, (description, values) in table.items()
    ]


def _row_count(table: Table) -> int:
    return max(len(values) for _, values in table.values())


def _units(pynwb: Any, session: Session, spike_counts: NDArray[np.int64]) -> Any:
    def ragged(name: str, description: str, values: Any, counts: ArrayLike) -> list[Any]:
        data = pynwb.core.VectorData(name=name, description=description, data=values)
        ends = np.cumsum(counts, dtype=np.uint64)
        return [data, pynwb.core.VectorIndex(name=f"{name}_index", data=ends, target=data)]

    periods = np.tile(session.covered.windows, (len(spike_counts), 1, 1))
    periods[..., 1] = np.minimum(periods[..., 1], session.living_until[:, None])
    is_lived = periods[..., 0] < periods[..., 1]
    observed, windows_each = periods[is_lived] / 1000, is_lived.sum(axis=1)
    unfilled = pynwb.H5DataIO(shape=(int(spike_counts.sum()),), dtype=np.dtype("f8"))
    return pynwb.misc.Units(
        name="units",
        description="Simulated units, with the ids that they have in the run.",
        id=np.asarray(session.covered.observed_units),
        columns=[
            *ragged("spike_times", "Spike times in seconds.", unfilled, spike_counts),
            *ragged("obs_intervals", "When spikes were recorded.", observed, windows_each),
            *_columns(pynwb, session.units),
        ],
        resolution=0.001,
    )


def _add_stimulus(pynwb: Any, contents: Any, session: Session) -> None:
    if count := _row_count(session.presentations):
        # As `trials`, they would cut the recording into stretches when it is read back.
        presentations = pynwb.epoch.TimeIntervals(
            name="stimulus_presentations",
            description="The presentations during all of which spikes were recorded.",
            id=np.arange(count),
            columns=_columns(pynwb, session.presentations),
        )
        contents.add_time_intervals(presentations)
    if count := _row_count(session.pulses):
        pulses = pynwb.core.DynamicTable(
            name="stimulus_pulses",
            description="The pulses that belong to no repeated presentation.",
            id=np.arange(count),
            columns=_columns(pynwb, session.pulses),
        )
        contents.add_stimulus(pulses)


def _add_field(pynwb: Any, contents: Any, field: FieldPotential) -> None:
    place, channels = "simulated grid", _row_count(field.channels)
    group = contents.create_electrode_group(
        name="electrodes",
        description="Simulated electrodes.",
        location=place,
        device=contents.create_device(name="stdpnet", description="The simulator."),
    )
    required = {
        "location": ("Where the channel records.", np.full(channels, place)),
        "group": ("The channel's group.", np.full(channels, group)),
        "group_name": ("The name of that group.", np.full(channels, group.name)),
    }
    contents.electrodes = pynwb.ecephys.ElectrodesTable(
        id=np.arange(channels), columns=_columns(pynwb, {**required, **field.channels})
    )
    series = pynwb.ecephys.ElectricalSeries(
        name=_FIELD,
        description=(
            "The weighted mean of the synaptic input to the units near each electrode, stored in "
            "mV. It is a proxy for a field potential, with no model of the tissue."
        ),
        data=pynwb.H5DataIO(shape=(len(field.steps), channels), dtype=np.dtype("f4")),
        conversion=0.001,
        electrodes=contents.create_electrode_table_region(list(range(channels)), "All channels."),
        starting_time=field.steps.start / 1000,
        rate=1000.0,
    )
    contents.add_acquisition(series)


def _fill_in_order(dataset: h5py.Dataset, pieces: Iterable[NDArray[Any]]) -> None:
    filled = 0
    for piece in pieces:
        dataset[filled : filled + len(piece)] = piece
        filled += len(piece)


def _fill_unit_by_unit(dataset: h5py.Dataset, session: Session, counts: NDArray[np.int64]) -> None:
    """A bucket sort within the dataset, as the spikes come in order of time.

    Each bucket holds consecutive units, and is small enough to be sorted in memory. Until then,
    a spike is held as one whole number: its unit times the run's length, plus its step.
    """
    starts = np.append(0, counts.cumsum())
    first_units = np.flatnonzero(np.diff(starts[:-1] // _SPIKES_AT_ONCE, prepend=-1))
    bounds = np.append(first_units, len(counts))
    length = float(session.covered.stop)
    free = starts[first_units]
    for piece in session.spike_pieces():
        keys = np.sort(piece.units * length + piece.times)
        for bucket, own in enumerate(np.split(keys, keys.searchsorted(first_units[1:] * length))):
            dataset[free[bucket] : free[bucket] + len(own)] = own
            free[bucket] += len(own)
    for first, last in pairwise(bounds):
        within = slice(starts[first], starts[last])
        keys = dataset[within]
        keys.sort()
        keys -= np.repeat(np.arange(first, last) * length, counts[first:last])
        dataset[within] = keys / 1000
