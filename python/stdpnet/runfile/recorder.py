"""Records what happens to one network, and writes it to its section of a run file."""

from bisect import bisect_right
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import checkpoint, early, reader, schema
from stdpnet.runfile.header import write_protocol
from stdpnet.runfile.latest import LatestSpikes
from stdpnet.runfile.recording import Recording
from stdpnet.runfile.sections import Section
from stdpnet.spiking.core import in_pieces
from stdpnet.spiking.electrodes import channel_names, place_electrodes
from stdpnet.spiking.model import INHIBITORY, PLASTIC, Model
from stdpnet.spiking.network import Network, Stretch

_LABEL = np.dtype("S64")


class Recorder:
    def __init__(self, network: Network, recording: Recording, section: Section | None) -> None:
        """`recording` holds the network's past, and writes to `section`."""
        self.network = network
        self.recording = recording
        self.is_open = True
        self.latest = LatestSpikes(network.step)
        self._section = section
        self._config = config = network.protocol.config
        self._born = reader.born_count(recording.series)
        self._at_start = {
            group: len(recording.series[f"{schema.rows(schema.snapshot(0), group)}/post"])
            for group in _groups_with_history(network.model)
        }
        self._chosen = None
        if config.record_units is not None:
            self._chosen = network.protocol.recorded_units
        if channel_names(config):
            sensed, self._field_totals = place_electrodes(config, network.unit_count)
            network.core.set_electrodes(sensed)
        edges = [edge for window in config.record_windows or () for edge in window]
        self._stops = sorted([*config.snapshots, *edges])
        self._written_protocol: object = None
        self._written_revision = network.revision if section and schema.STEPS in section else None

    @classmethod
    def begin(cls, network: Network, section: Section | None, watched: checkpoint.Watched) -> Self:
        """For a network that has just been wired. Its first phase has yet to begin."""
        recording = Recording(section)
        model, units = network.model, network.unit_count
        _start_series(recording, model)
        for group in model.fixed_groups:
            rows = watched(
                in_pieces(partial(network.core.synapses, group), model.source_count(group))
            )
            name = schema.fixed_rows(model, group)
            recording.put_rows(name, rows, units, 100 * units, model.columns(group))
        checkpoint.put_snapshot(network, recording, schema.snapshot(0), watched)
        recorder = cls(network, recording, section)
        recorder._sample()
        return recorder

    @property
    def plastic_at_start(self) -> int:
        return self._at_start[PLASTIC]

    def next_stop(self) -> int:
        """The first later step at which something is sampled, or a record window has an edge."""
        step, interval = self.network.step, self._config.history_interval
        planned = self._stops[bisect_right(self._stops, step) :][:1]
        return min([step - step % interval + interval, *planned, *early.next_steps(step)])

    def record(self, stretch: Stretch) -> None:
        """Takes in the stretch that has brought the network to its present step."""
        start, taken, pulses = stretch
        offsets, units = taken.spike_offsets, taken.spike_units
        self.latest.add(offsets, units)
        self._record_spikes(start, offsets, units)
        self._record_presentations(start)
        self._record_probes(taken)
        self._record_prunings(taken.prunings)
        self._record_births(taken.births)
        if len(pulses.steps):
            for column, values in pulses._asdict().items():
                self.recording.extend(f"{schema.PULSES}/{column}", values, expected=10_000)
        self._sample()

    def write(self) -> bool:
        """Puts everything so far in its section, with a checkpoint. Says if any of it was new."""
        network, section = self.network, self._section
        protocol = network.protocol
        changed = self._written_revision != network.revision
        if section is None or not (changed or self._written_protocol is not protocol):
            return False
        self._record_prunings(network.core.take_prunings())
        self.recording.write()
        if self._written_protocol is not protocol:
            write_protocol(section, protocol)
        section.put(schema.IS_INPUT, network.is_input)
        section.put(schema.STEPS, network.step)
        if changed and network.has_begun:
            checkpoint.save(network, section)
        self._written_protocol = protocol
        self._written_revision = network.revision
        return True

    def close(self) -> None:
        self.is_open = False
        self.recording.release(file_closes=self._section is not None)

    def _record_spikes(self, start: int, offsets: NDArray[Any], units: NDArray[Any]) -> None:
        windows = self._config.record_windows
        if windows is not None and not any(begin <= start < end for begin, end in windows):
            offsets = np.zeros_like(offsets)
            units = units[:0]
        elif self._chosen is not None:
            kept = np.flatnonzero(self._chosen[units])
            offsets = kept.searchsorted(offsets)
            units = units[kept]
        earlier = len(self.recording.series[schema.SPIKE_UNITS])
        self.recording.append(schema.SPIKE_OFFSETS, offsets[1:] + earlier)
        self.recording.append(schema.SPIKE_UNITS, units)

    def _record_presentations(self, start: int) -> None:
        append, stimulus = self.recording.append, self.network.phase.stimulus
        for index in stimulus.onsets(start, self.network.step):
            append(schema.ONSETS, [index * stimulus.period])
            append(schema.DURATIONS, [stimulus.duration])
            append(schema.LABELS, [stimulus.label(index).encode()])

    def _record_probes(self, taken: _core.Stretch) -> None:
        config, append = self._config, self.recording.append
        if probes := len(config.probe_units):
            v_rest = self.network.model.units.v_rest[list(config.probe_units)].astype(np.float32)
            append(schema.PROBED_POTENTIAL, taken.potentials.reshape(-1, probes) + v_rest)
        if probes := len(config.probe_synapses):
            append(schema.PROBED_VALUE, taken.values.reshape(-1, probes))
            append(schema.PROBED_ACTIVATION, taken.activations.reshape(-1, probes))
        if schema.FIELD in self.recording.series:
            totals = self._field_totals
            append(schema.FIELD, taken.field.reshape(-1, len(totals)) / totals)

    def _record_prunings(self, prunings: NDArray[np.int64]) -> None:
        if self.network.logs_prunings:
            self.recording.extend(schema.PRUNINGS, prunings, expected=10 * self.network.unit_count)

    def _record_births(self, births: NDArray[np.int64]) -> None:
        extend, units = self.recording.extend, self.network.unit_count
        if len(births):
            self._born += len(births)
            counts = np.column_stack(np.unique(births[:, 0], return_counts=True))
            extend(schema.BIRTH_COUNTS, counts, expected=1000)
            if self._config.record_turnover:
                pairs = births[:, 1:].astype(schema.unit_dtype(units))
                extend(schema.BIRTH_PAIRS, pairs, expected=10 * units)

    def _sample(self) -> None:
        """Takes whatever is due at the network's present step."""
        network = self.network
        if network.step % self._config.history_interval == 0:
            for name, row in (self._spike_sample() | self._synapse_samples()).items():
                self.recording.append(name, [row])
        if early.is_due(network.step, early.SPIKE_STEPS, self._config):
            self._add_early(self._spike_sample())
        if early.is_due(network.step, early.SYNAPSE_STEPS, self._config):
            self._add_early(self._synapse_samples())
        if network.step and network.step in self._config.snapshots:
            checkpoint.put_snapshot(network, self.recording, schema.snapshot(network.step))

    def _add_early(self, samples: dict[str, list[int]]) -> None:
        for name, row in samples.items():
            rows = np.array([[self.network.step, *row]], np.int64)
            self.recording.extend(schema.early(name), rows, expected=len(early.SPIKE_STEPS))

    def _spike_sample(self) -> dict[str, list[int]]:
        counts = self.network.core.spike_counts()
        inhibitory = int(counts @ self.network.inhibitory)
        return {schema.HISTORY_SPIKES: [int(counts.sum()) - inhibitory, inhibitory]}

    def _synapse_samples(self) -> dict[str, list[int]]:
        network, samples = self.network, {}
        for group, at_start in self._at_start.items():
            tally = network.core.tally(group)
            living = tally.living_by_level
            ever = at_start + self._born * (group == PLASTIC)
            samples[schema.history_levels(network.model, group)] = [ever - sum(living), *living]
            if group == PLASTIC and self._config.is_continuous:
                samples[schema.HISTORY_WEIGHTS] = list(tally.living_by_weight)
        return samples


def _groups_with_history(model: Model) -> list[str]:
    return [group for group in model.learning_groups if group != INHIBITORY]


def _start_series(recording: Recording, model: Model) -> None:
    config = model.config
    units = len(model.inhibitory)
    steps = max(config.duration, 1000)
    recording.start(schema.SPIKE_UNITS, schema.unit_dtype(units), units * steps / 100)
    recording.start(schema.SPIKE_OFFSETS, np.int64, steps + 1)
    recording.append(schema.SPIKE_OFFSETS, [0])
    for group in _groups_with_history(model):
        recording.start(schema.history_levels(model, group), np.int64, 256, (4,))
    recording.start(schema.HISTORY_SPIKES, np.int64, 256, (2,))
    if config.is_continuous:
        recording.start(schema.HISTORY_WEIGHTS, np.int64, 256, (_core.WEIGHT_BINS,))
    recording.start(schema.ONSETS, np.int64, 128)
    recording.start(schema.DURATIONS, np.int64, 128)
    recording.start(schema.LABELS, _LABEL, 128)
    samples = steps / config.probe_interval
    if probes := len(config.probe_units):
        recording.start(schema.PROBED_POTENTIAL, np.float32, samples, (probes,))
    if probes := len(config.probe_synapses):
        recording.start(schema.PROBED_VALUE, np.float32, samples, (probes,))
        recording.start(schema.PROBED_ACTIVATION, np.uint8, samples, (probes,))
    if channels := len(channel_names(config)):
        recording.start(schema.FIELD, np.float32, steps, (channels,))
    if config.record_prunings:
        recording.start(schema.PRUNINGS, np.int64, 10 * units, (3,))
