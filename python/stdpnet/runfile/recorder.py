"""Records what happens to a network, and commits it to a run file if there is one."""

from bisect import bisect_right
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import checkpoint, schema
from stdpnet.runfile.header import write_protocol
from stdpnet.runfile.recording import Recording
from stdpnet.runfile.storage import Storage
from stdpnet.spiking.core import in_pieces
from stdpnet.spiking.model import FIXED, PLASTIC
from stdpnet.spiking.network import Network
from stdpnet.spiking.protocol import Protocol

_LABEL = np.dtype("S64")


class Recorder:
    def __init__(self, network: Network, recording: Recording, storage: Storage | None) -> None:
        """`recording` holds the network's past, and writes to `storage`."""
        self.network = network
        self.recording = recording
        self.storage = storage
        self.path = storage.path if storage else None
        self.is_open = True
        self.plastic_at_start = len(recording.series[f"{schema.snapshot(0)}/post"])
        self.plastic_at_last_sample = int(recording.series[schema.HISTORY_LEVELS][-1:][:, 1:].sum())
        self._config = config = network.protocol.config
        self._v_rest = network.model.units.v_rest[list(config.probe_units)].astype(np.float32)
        self._chosen = None
        if config.record_units is not None:
            self._chosen = np.isin(np.arange(network.unit_count), config.record_units)
        edges = [edge for window in config.record_windows or () for edge in window]
        self._stops = sorted([*config.snapshots, *edges])
        self._saved_protocol: Protocol | None = None
        self._saved_revision = network.revision if storage and schema.STEPS in storage else None

    @classmethod
    def begin(cls, network: Network, storage: Storage | None, watched: checkpoint.Watched) -> Self:
        """For a network that has just been wired."""
        recording = Recording(storage)
        units = network.unit_count
        _start_series(recording, network.protocol)
        fixed = watched(in_pieces(partial(network.core.synapses, FIXED), units))
        recording.put_rows(schema.FIXED, fixed, units, 100 * units, network.model.columns(FIXED))
        checkpoint.put_snapshot(network, recording, schema.snapshot(0), watched)
        recorder = cls(network, recording, storage)
        recorder._sample()
        network.begin_due_phase()
        return recorder

    def surviving_fraction(self, as_stored: bool = False) -> float:
        """What is `as_stored` may be 250 ms old, but spares catching up every synapse."""
        core = self.network.core
        living = (
            core.living_as_stored(PLASTIC)
            if as_stored
            else sum(core.tally(PLASTIC).living_by_level)
        )
        return living / max(self.plastic_at_start, 1)

    def advance(self, stop: int) -> None:
        """Takes one stretch toward a step. It ends early where something is sampled or changes."""
        start = self.network.step
        interval = self._config.history_interval
        next_stop = self._stops[bisect_right(self._stops, start) :][:1]
        stretch = self.network.advance(min(stop, start - start % interval + interval, *next_stop))
        self._record(start, stretch)
        self._sample()
        self.network.begin_due_phase()

    def save(self) -> None:
        """Commits everything so far, with a checkpoint to resume from."""
        network = self.network
        protocol = network.protocol
        changed = self._saved_revision != network.revision
        if self.storage is None or not (changed or self._saved_protocol is not protocol):
            return
        self.recording.write()
        if self._saved_protocol is not protocol:
            write_protocol(self.storage, protocol)
        self.storage.put(schema.IS_INPUT, network.is_input)
        self.storage.put(schema.STEPS, network.step)
        if changed and checkpoint.has_begun(network):
            checkpoint.save(network, self.storage)
        self.storage.commit()
        self._saved_protocol = protocol
        self._saved_revision = network.revision

    def close(self) -> None:
        """Leaves the file as it was last saved."""
        self.is_open = False
        try:
            self.recording.release(file_closes=self.storage is not None)
        finally:
            if self.storage:
                self.storage.close()

    def _record(self, start: int, stretch: _core.Stretch) -> None:
        config = self._config
        append = self.recording.append
        self._record_spikes(start, stretch.spike_offsets, stretch.spike_units)
        stimulus = self.network.phase.stimulus
        for index in stimulus.onsets(start, self.network.step):
            append(schema.ONSETS, [index * stimulus.period])
            append(schema.DURATIONS, [stimulus.duration])
            append(schema.LABELS, [stimulus.label(index).encode()])
        if probes := len(config.probe_units):
            append(schema.PROBED_POTENTIAL, stretch.potentials.reshape(-1, probes) + self._v_rest)
        if probes := len(config.probe_synapses):
            append(schema.PROBED_VALUE, stretch.values.reshape(-1, probes))
            append(schema.PROBED_ACTIVATION, stretch.activations.reshape(-1, probes))
        if config.record_prunings:
            append(schema.PRUNINGS, stretch.prunings)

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

    def _sample(self) -> None:
        """Takes whatever is due at the network's present step."""
        network = self.network
        if network.step % self._config.history_interval == 0:
            tally = network.core.tally(PLASTIC)
            levels = tally.living_by_level
            counts = network.core.spike_counts()
            inhibitory = counts @ network.inhibitory
            self.plastic_at_last_sample = sum(levels)
            lost = self.plastic_at_start - sum(levels)
            self.recording.append(schema.HISTORY_LEVELS, [[lost, *levels]])
            self.recording.append(schema.HISTORY_SPIKES, [[counts.sum() - inhibitory, inhibitory]])
            if self._config.is_continuous:
                self.recording.append(schema.HISTORY_WEIGHTS, [tally.living_by_weight])
        if network.step and network.step in self._config.snapshots:
            checkpoint.put_snapshot(network, self.recording, schema.snapshot(network.step))


def _start_series(recording: Recording, protocol: Protocol) -> None:
    config = protocol.config
    units = protocol.unit_count
    steps = max(config.duration, 1000)
    recording.start(schema.SPIKE_UNITS, schema.unit_dtype(units), units * steps / 100)
    recording.start(schema.SPIKE_OFFSETS, np.int64, steps + 1)
    recording.append(schema.SPIKE_OFFSETS, [0])
    recording.start(schema.HISTORY_LEVELS, np.int64, 256, (4,))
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
    if config.record_prunings:
        recording.start(schema.PRUNINGS, np.int64, 10 * units, (3,))
