"""Reads a run's records from its contents, whether those are in a file or in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import schema
from stdpnet.runfile.checks import check_ids, check_offsets, check_rows, check_targets
from stdpnet.runfile.records import Births, Presentations, Probes, Prunings
from stdpnet.runfile.schema import Contents
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.config import Config
from stdpnet.spiking.injuries import NONE_INJURED, Injured
from stdpnet.spiking.stimuli import NO_EVENTS, Events


class Rows(NamedTuple):
    """The synapses of consecutive sources, as compressed sparse rows. Offsets start at 0."""

    offsets: NDArray[Any]
    post: NDArray[Any]
    activation: NDArray[Any] | None = None
    value: NDArray[Any] | None = None
    weight: NDArray[Any] | None = None
    delay: NDArray[Any] | None = None

    def for_core(self) -> _core.Synapses:
        return _core.Synapses(
            offsets=self.offsets,
            targets=self.post,
            activations=self.activation,
            values=self.value,
            weights=self.weight,
            delays=self.delay,
        )


def steps(contents: Contents) -> int:
    stored = contents[schema.STEPS]
    contents.require(isinstance(stored, int | np.integer) and stored >= 0, "it has no length")
    return int(stored)


def snapshot_steps(contents: Contents, config: Config) -> list[int]:
    """Without the end, unless a snapshot was due then."""
    end = steps(contents)
    return sorted({0, *(step for step in config.snapshots if step <= end)})


def plastic_group(contents: Contents, step: int | None) -> str:
    """That of a snapshot, or by default that of the end."""
    if step is None and schema.END in contents:
        return schema.END
    return schema.snapshot(step or 0)


def rows(contents: Contents, group: str, sources: int) -> Iterator[Rows]:
    units = len(contents[schema.INHIBITORY])
    check_rows(contents, group, sources)
    offsets = contents[f"{group}/offsets"][:]
    further = (name for name in schema.COLUMNS if f"{group}/{name}" in contents)
    columns = {name: contents[f"{group}/{name}"] for name in ("post", *further)}
    check_offsets(contents, offsets, len(columns["post"]))
    for first, last in _ranges(offsets):
        within = slice(offsets[first], offsets[last])
        cut = {name: column[within] for name, column in columns.items()}
        piece = Rows(offsets[first : last + 1] - offsets[first], **cut)
        check_ids(contents, piece.post, units)
        check_targets(contents, piece.offsets, piece.post)
        yield piece


def spike_counts(contents: Contents, step: int | None) -> NDArray[np.int64]:
    return np.asarray(contents[schema.spike_counts(plastic_group(contents, step))][:])


def thresholds(contents: Contents, step: int | None) -> NDArray[np.float32] | None:
    """None if they follow from the settings."""
    name = schema.thresholds(plastic_group(contents, step))
    return np.asarray(contents[name][:]) if name in contents else None


def alive(contents: Contents, step: int | None) -> NDArray[np.bool_]:
    """As a sample at that step has them, or by default at the end."""
    times = died_at(contents)
    if step is None:
        return np.asarray(times == _core.ALIVE)
    return np.asarray((times == _core.ALIVE) | (first_seen_dead(contents) > step))


def first_seen_dead(contents: Contents) -> NDArray[np.int64]:
    """A sample comes after the deaths by the rule at its step, but before the interventions."""
    return died_at(contents) + was_killed(contents)


def was_killed(contents: Contents) -> NDArray[np.bool_]:
    if schema.WAS_KILLED in contents:
        return np.asarray(contents[schema.WAS_KILLED][:])
    return np.zeros(len(contents[schema.INHIBITORY]), bool)


def died_at(contents: Contents) -> NDArray[np.int64]:
    if schema.DIED_AT in contents:
        return np.asarray(contents[schema.DIED_AT][:])
    return np.full(len(contents[schema.INHIBITORY]), _core.ALIVE)


def steered_from(contents: Contents) -> int | None:
    return int(contents[schema.STEERED_FROM]) if schema.STEERED_FROM in contents else None


def pulses(contents: Contents, group: str = schema.PULSES) -> Events:
    if f"{group}/steps" not in contents:
        return NO_EVENTS
    events = Events(*(contents[f"{group}/{column}"][:] for column in Events._fields))
    contents.require((events.steps[1:] >= events.steps[:-1]).all(), "its pulses are out of order")
    return events


def recorded_spike_count(contents: Contents) -> int:
    return len(contents[schema.SPIKE_UNITS])


def spikes(
    contents: Contents, start: int, stop: int, chosen: NDArray[np.bool_]
) -> Iterator[SpikeTrains]:
    """Of the units in the mask, in windows whose spikes take little memory."""
    for block in range(start, stop, schema.PIECE):
        all_offsets = contents[schema.SPIKE_OFFSETS][block : min(block + schema.PIECE, stop) + 1]
        for first, last in _ranges(all_offsets):
            offsets = all_offsets[first : last + 1]
            units = contents[schema.SPIKE_UNITS][offsets[0] : offsets[-1]]
            check_offsets(contents, offsets, len(units))
            check_ids(contents, units, len(chosen))
            offsets = offsets - offsets[0]
            if not chosen.all():
                kept = np.flatnonzero(chosen[units])
                units = units[kept]
                offsets = kept.searchsorted(offsets)
            times = np.arange(block + first, block + last, dtype=np.float64).repeat(
                np.diff(offsets)
            )
            yield SpikeTrains(times, units.astype(np.int32), block + first, block + last)


def presentations(contents: Contents) -> Presentations:
    labels = np.strings.decode(contents[schema.LABELS][:], errors="ignore")
    return Presentations(contents[schema.ONSETS][:], contents[schema.DURATIONS][:], labels)


def probes(contents: Contents, interval: int, start: int, stop: int) -> Probes:
    first, last = (-(-step // interval) for step in (start, stop))
    columns: list[Any] = [
        contents[name][first:last] if name in contents else np.empty((last - first, 0))
        for name in (schema.PROBED_POTENTIAL, schema.PROBED_VALUE, schema.PROBED_ACTIVATION)
    ]
    return Probes(np.arange(first, last) * interval, *columns)


def field(contents: Contents, start: int, stop: int) -> NDArray[np.float32]:
    potentials = contents[schema.FIELD][start:stop]
    contents.require(len(potentials) == stop - start, "its field is shorter than the run")
    return np.asarray(potentials)


def prunings(contents: Contents) -> Prunings:
    names = filter(contents.__contains__, (schema.PRUNINGS, schema.END_PRUNINGS))
    table = np.concatenate([np.empty((0, 3), np.int64), *(contents[name][:] for name in names)]).T
    return Prunings(*table[:, np.lexsort(table[::-1])])


def born_count(contents: Contents | Mapping[str, Any]) -> int:
    if schema.BIRTH_COUNTS not in contents:
        return 0
    return int(contents[schema.BIRTH_COUNTS][:][:, 1].sum())


def births(contents: Contents) -> Births:
    if schema.BIRTH_COUNTS not in contents:
        return Births(*np.empty((3, 0), np.int64))
    times, counts = contents[schema.BIRTH_COUNTS][:].T
    pairs = contents[schema.BIRTH_PAIRS][:]
    fit = (counts >= 0).all() and counts.sum(dtype=float) == len(pairs)
    contents.require(fit, "its births do not fit their counts")
    times = times.repeat(counts)
    check_ids(contents, pairs, len(contents[schema.INHIBITORY]))
    pre, post = pairs.T.astype(np.int64)
    order = np.lexsort([post, pre, times])  # The core has them by delay.
    return Births(times[order], pre[order], post[order])


def injury_table(contents: Contents) -> NDArray[np.int64]:
    if schema.INJURIES not in contents:
        return np.empty((0, 3), np.int64)
    return np.asarray(contents[schema.INJURIES][:])


def injured(contents: Contents) -> Injured:
    if schema.INJURED not in contents:
        return NONE_INJURED
    *needed, delay = (f"{schema.INJURED}/{column.name}" for column in fields(Injured))
    found = Injured(*(contents[name][:] for name in needed + [delay] * (delay in contents)))
    for ids in found.pre, found.post:
        check_ids(contents, ids, len(contents[schema.INHIBITORY]))
    return found


def _ranges(offsets: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """Splits the rows into runs that hold about a piece of entries each."""
    first = 0
    while first < len(offsets) - 1:
        last = int(offsets.searchsorted(int(offsets[first]) + schema.PIECE, "right")) - 1
        last = min(max(last, first + 1), len(offsets) - 1)
        yield first, last
        first = last
