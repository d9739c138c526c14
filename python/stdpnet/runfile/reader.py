"""Reads a run's records from its contents, whether those are in a file or in memory."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import schema
from stdpnet.runfile.checks import check_ids, check_offsets, check_targets
from stdpnet.runfile.records import History, Presentations, Probes, Prunings, WeightHistory
from stdpnet.runfile.schema import Contents
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.config import Config
from stdpnet.spiking.injuries import NONE_INJURED, Injured
from stdpnet.spiking.parameters import TOP_ACTIVATION, in_force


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


def rows(contents: Contents, group: str) -> Iterator[Rows]:
    offsets = contents[f"{group}/offsets"][:]
    further = (name for name in schema.COLUMNS if f"{group}/{name}" in contents)
    columns = {name: contents[f"{group}/{name}"] for name in ("post", *further)}
    check_offsets(contents, offsets, len(columns["post"]))
    for first, last in _ranges(offsets):
        within = slice(offsets[first], offsets[last])
        cut = {name: column[within] for name, column in columns.items()}
        piece = Rows(offsets[first : last + 1] - offsets[first], **cut)
        check_ids(contents, piece.post, len(offsets) - 1)
        check_targets(contents, piece.offsets, piece.post)
        yield piece


def fixed_rows(contents: Contents) -> Iterator[Rows]:
    return rows(contents, schema.FIXED)


def spike_counts(contents: Contents, step: int | None) -> NDArray[np.int64]:
    return np.asarray(contents[schema.spike_counts(plastic_group(contents, step))][:])


def thresholds(contents: Contents, step: int | None) -> NDArray[np.float32]:
    return np.asarray(contents[schema.thresholds(plastic_group(contents, step))][:])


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


def history(contents: Contents, config: Config) -> History:
    levels = contents[schema.HISTORY_LEVELS][:]
    spikes = contents[schema.HISTORY_SPIKES][:]
    inhibitory = contents[schema.INHIBITORY][:]
    times = np.arange(len(levels)) * config.history_interval
    if schema.END in contents:
        # The last row is the present, which an intervention may have changed since its sample.
        earlier = times < steps(contents)
        living = contents[schema.END_LEVELS]
        counts = spike_counts(contents, None)
        times = np.append(times[earlier], steps(contents))
        levels = np.vstack([levels[earlier], [levels[0].sum() - sum(living), *living]])
        spikes = np.vstack([spikes[earlier], [counts[~inhibitory].sum(), counts[inhibitory].sum()]])
    units = np.maximum([(~inhibitory).sum(), inhibitory.sum()], 1)
    rates = 1000 * np.diff(spikes, axis=0) / np.diff(times)[:, None] / units
    return History(times, levels, *np.vstack([[np.nan, np.nan], rates]).T)


def weight_history(contents: Contents, config: Config) -> WeightHistory:
    past = history(contents, config)
    edges = np.linspace(0, in_force(config).weight_max, _core.WEIGHT_BINS + 1)
    if not config.is_continuous:
        counts = np.zeros((len(past), _core.WEIGHT_BINS), np.int64)
        bins = np.array([1, 2, TOP_ACTIVATION]) * _core.WEIGHT_BINS // TOP_ACTIVATION
        counts[:, np.minimum(bins, _core.WEIGHT_BINS - 1)] = past.levels[:, 1:]
    elif schema.END in contents:
        earlier = contents[schema.HISTORY_WEIGHTS][: len(past) - 1]
        counts = np.vstack([earlier, contents[schema.END_WEIGHTS]])
    else:
        counts = contents[schema.HISTORY_WEIGHTS][:]
    return WeightHistory(past.times, counts, edges)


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


def prunings(contents: Contents) -> Prunings:
    names = filter(contents.__contains__, (schema.PRUNINGS, schema.END_PRUNINGS))
    table = np.concatenate([contents[name][:] for name in names]).T
    return Prunings(*table[:, np.lexsort(table[::-1])])


def injured(contents: Contents) -> Injured:
    if schema.INJURED not in contents:
        return NONE_INJURED
    *needed, delay = (f"{schema.INJURED}/{column.name}" for column in fields(Injured))
    return Injured(*(contents[name][:] for name in needed + [delay] * (delay in contents)))


def _ranges(offsets: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """Splits the rows into runs that hold about a piece of entries each."""
    first = 0
    while first < len(offsets) - 1:
        last = int(offsets.searchsorted(int(offsets[first]) + schema.PIECE, "right")) - 1
        last = min(max(last, first + 1), len(offsets) - 1)
        yield first, last
        first = last
