"""Checks that a run file's arrays fit one another. Checksums cannot show that."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import schema
from stdpnet.runfile.sections import Section
from stdpnet.spiking.config import Config
from stdpnet.spiking.electrodes import channel_names
from stdpnet.spiking.model import INHIBITORY
from stdpnet.spiking.stimuli import NO_EVENTS


def expect_shape(contents: schema.Contents, kind: str, shape: tuple[int, ...], *names: str) -> None:
    """Of those of the arrays that are there."""
    for name in filter(contents.__contains__, names):
        array = contents[name]
        fits = array.shape == shape and array.dtype.kind == kind
        contents.require(fits, f"{name} has the wrong shape or type")


def check_rows(contents: schema.Contents, rows: str, sources: int) -> None:
    expect_shape(contents, "i", (sources + 1,), f"{rows}/offsets")
    count = len(contents[f"{rows}/post"])
    for column, dtype in {"post": np.uint32, **schema.COLUMNS}.items():
        expect_shape(contents, np.dtype(dtype).kind, (count,), f"{rows}/{column}")


def check_shapes(storage: Section, config: Config, snapshots: list[int]) -> None:
    """Reads no data."""
    expect = partial(expect_shape, storage)
    units = len(storage[schema.INHIBITORY])
    samples = max(len(storage[schema.HISTORY_LEVELS]), 1)
    expect("b", (units,), schema.INHIBITORY, schema.IS_INPUT, schema.WAS_KILLED)
    expect("i", (units,), schema.DIED_AT)
    expect("i", (storage[schema.STEPS] + 1,), schema.SPIKE_OFFSETS)
    expect("u", (len(storage[schema.SPIKE_UNITS]),), schema.SPIKE_UNITS)
    expect("i", (samples, 4), schema.HISTORY_LEVELS)
    expect("i", (samples, 2), schema.HISTORY_SPIKES)
    expect("i", (samples, _core.WEIGHT_BINS), schema.HISTORY_WEIGHTS)
    expect("i", (len(storage[schema.LABELS]),), schema.ONSETS, schema.DURATIONS)
    latest = filter(storage.__contains__, (schema.END, schema.CHECKPOINT_ROWS))
    for snapshot in schema.FIXED, *map(schema.snapshot, snapshots), *latest:
        expect("i", (units,), schema.spike_counts(snapshot))
        expect("f", (units,), schema.thresholds(snapshot))
        check_rows(storage, snapshot, units)
        if (inhibitory := schema.rows(snapshot, INHIBITORY)) in storage:
            check_rows(storage, inhibitory, units)
    for name, kind, width in [
        (schema.early(schema.HISTORY_SPIKES), "i", 3),
        (schema.early(schema.HISTORY_WEIGHTS), "i", 1 + _core.WEIGHT_BINS),
        *((name, "i", 5) for name in storage.arrays_under(schema.EARLY) if name.endswith("levels")),
        (schema.BIRTH_COUNTS, "i", 2),
        (schema.BIRTH_PAIRS, "u", 2),
        (schema.INJURIES, "i", 3),
        (schema.PRUNINGS, "i", 3),
        (schema.END_PRUNINGS, "i", 3),
        (schema.FIELD, "f", len(channel_names(config))),
        (schema.PROBED_POTENTIAL, "f", len(config.probe_units)),
        (schema.PROBED_VALUE, "f", len(config.probe_synapses)),
        (schema.PROBED_ACTIVATION, "u", len(config.probe_synapses)),
    ]:
        if name in storage:
            expect(kind, (len(storage[name]), width), name)
    for pulses in filter(storage.__contains__, (schema.PULSES, schema.PENDING_PULSES)):
        for column, none in NO_EVENTS._asdict().items():
            expect(none.dtype.kind, (len(storage[f"{pulses}/steps"]),), f"{pulses}/{column}")
    if schema.AFFERENTS in storage:
        arrays = storage.arrays_under(schema.AFFERENTS)
        expect("i", (samples, 4), *(name for name in arrays if name.endswith("/levels")))
    if schema.INJURED in storage:
        injured = (len(storage[f"{schema.INJURED}/pre"]),)
        expect("i", injured, *(f"{schema.INJURED}/{name}" for name in ("pre", "post", "since")))
        expect("f", injured, f"{schema.INJURED}/weight")
        expect("u", injured, f"{schema.INJURED}/delay")


def read_everything(storage: Section) -> None:
    for name in storage.arrays_under("."):
        array = storage[name]
        for start in range(0, len(array), schema.PIECE):
            array[start : start + schema.PIECE]


def check_offsets(contents: schema.Contents, offsets: NDArray[Any], count: int) -> None:
    rising = offsets[0] >= 0 and (offsets[1:] >= offsets[:-1]).all()
    contents.require(
        rising and offsets[-1] - offsets[0] == count, "its offsets do not fit its data"
    )


def check_ids(contents: schema.Contents, ids: NDArray[Any], units: int) -> None:
    exist = ids.max(initial=0) < units and (ids.dtype.kind == "u" or ids.min(initial=0) >= 0)
    contents.require(exist, "it names units that it does not have")


def check_targets(contents: schema.Contents, offsets: NDArray[Any], post: NDArray[Any]) -> None:
    falls = np.flatnonzero(post[1:] <= post[:-1]) + 1
    in_order = (offsets[offsets.searchsorted(falls)] == falls).all()
    contents.require(in_order, "a unit's targets are repeated or out of order")
