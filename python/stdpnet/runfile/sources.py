"""Where a run is read from: its file, or the memory of a simulation that is still open."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.graph import Units
from stdpnet.errors import InputError
from stdpnet.files import reading
from stdpnet.runfile import header, reader, schema
from stdpnet.runfile.checkpoint import stores_thresholds
from stdpnet.runfile.checks import check_shapes
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.recording import in_the_core
from stdpnet.runfile.schema import Contents
from stdpnet.runfile.sections import Section
from stdpnet.spiking.areas import ONLY_AREA
from stdpnet.spiking.config import Config
from stdpnet.spiking.core import in_pieces
from stdpnet.spiking.model import PLASTIC, Model
from stdpnet.spiking.protocol import Protocol

T = TypeVar("T")


class FileSource:
    """One area of a run file. Each read opens the file, and leaves it closed."""

    def __init__(self, path: Path, area: str = ONLY_AREA) -> None:
        self.path = path
        self._area = area
        self._read_at: object = None
        self._protocol: Protocol | None = None
        self._open_in: dict[tuple[int, int], Section] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return FileSource, (self.path, self._area)

    @contextmanager
    def open(self) -> Iterator[Section]:
        """Reads within a read share its open file."""
        thread = os.getpid(), threading.get_ident()
        if thread in self._open_in:
            yield self._open_in[thread]
            return
        with header.open_run(self.path) as storage:
            self._open_in[thread] = header.section_of(storage, self._area)
            try:
                yield self._open_in[thread]
            finally:
                del self._open_in[thread]

    def protocol(self) -> Protocol:
        self._refresh()
        if self._protocol is None:
            with self.open() as section:
                self._protocol = header.read_protocol(section)
        return self._protocol

    def config(self) -> Config:
        self._refresh()
        return self._config

    def model(self) -> Model:
        return self.protocol().model

    def latest_model(self) -> Model:
        with self.open() as section:
            return self.protocol().model_at(reader.steps(section))

    def units(self) -> Units:
        self._refresh()
        return self._units

    def stream(self, read: Callable[[Contents], Iterator[T]]) -> Iterator[T]:
        with header.open_run(self.path) as storage:  # Its own, as it may outlast any other read.
            yield from read(header.section_of(storage, self._area))

    def learning_rows(self, group: str, step: int | None) -> Iterator[reader.Rows]:
        return self.stream(partial(_snapshot_rows, self.model(), group, step))

    def _refresh(self) -> None:
        """Users index `units` in loops, so it is read again only once the file has changed."""
        with reading(self.path):
            status = self.path.stat()
        if self._read_at == (now := (status.st_ino, status.st_size, status.st_mtime_ns)):
            return
        with self.open() as section:
            self._config = header.read_config(section)
            check_shapes(section, self._config, reader.snapshot_steps(section, self._config))
            self._units = _units(section, self._config.size)
        self._protocol = None
        self._read_at = now


class LiveSource:
    """Offers the names of a file, but takes the present from the network itself."""

    def __init__(self, recorder: Recorder, turn: Callable[[], AbstractContextManager[Any]]) -> None:
        """`turn` keeps other threads from the network, and refuses if the recorder is closed."""
        self.recorder = recorder
        self._network = network = recorder.network
        self._turn = turn
        self._units: tuple[object, Units] | None = None
        core = network.core
        self._present: dict[str, Callable[[], Any]] = {
            schema.STEPS: lambda: network.step,
            schema.STEERED_FROM: lambda: network.steered_from,
            schema.INHIBITORY: lambda: network.inhibitory,
            schema.IS_INPUT: lambda: network.is_input,
            schema.DIED_AT: lambda: read_only(network.died_at),
            schema.WAS_KILLED: lambda: network.was_killed,
            schema.INJURIES: lambda: np.array(network.injuries, np.int64).reshape(-1, 3),
            schema.END_WEIGHTS: lambda: core.tally(PLASTIC).living_by_weight,
            schema.END_PRUNINGS: lambda: core.tally(PLASTIC).prunings,
            schema.spike_counts(schema.END): core.spike_counts,
            schema.thresholds(schema.END): network.thresholds,
        }
        for group in network.model.learning_groups:
            self._present[schema.end_levels(group)] = partial(_living_by_level, core, group)

    def __contains__(self, name: str) -> bool:
        if name == schema.END:
            return self._network.has_begun
        if name == schema.STEERED_FROM:
            return self._network.steered_from is not None
        if name == schema.thresholds(schema.END):
            return stores_thresholds(self._network)
        group, _, column = name.rpartition("/")
        if group == schema.INJURED:
            return column in self._network.injured.arrays()
        return name == schema.INJURED or name in self._present or name in self._series

    def __getitem__(self, name: str) -> Any:
        group, _, column = name.rpartition("/")
        if group == schema.INJURED:
            return read_only(getattr(self._network.injured, column))
        return self._present[name]() if name in self._present else self._series[name]

    def require(self, condition: Any, fault: str) -> None:
        if not condition:
            raise schema.DamagedRun.of("The simulation's file", fault)

    @contextmanager
    def open(self) -> Iterator[Contents]:
        with self._turn():
            yield self

    def protocol(self) -> Protocol:
        with self._turn():
            return self._network.protocol

    def config(self) -> Config:
        return self.protocol().config

    def model(self) -> Model:
        return self._network.model.first or self._network.model

    def latest_model(self) -> Model:
        return self._network.model

    def units(self) -> Units:
        with self._turn():
            network = self._network
            as_of = network.phase, network.phase.start < network.step, network.alive.sum()
            if self._units is None or self._units[0] != as_of:
                self._units = as_of, _units(self, network.model.config.size)
            return self._units[1]

    def stream(self, read: Callable[[Contents], Iterator[T]]) -> Iterator[T]:
        """The simulation is free to go on between two pieces."""
        pieces = read(self)
        while True:
            with self._turn():
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece

    def learning_rows(self, group: str, step: int | None) -> Iterator[reader.Rows]:
        if step is None:
            return self.stream(partial(self._present_rows, group))
        return self.stream(partial(_snapshot_rows, self.model(), group, step))

    def _present_rows(self, group: str, _: Contents) -> Iterator[reader.Rows]:
        network = self._network
        revision = network.revision
        sources = network.model.source_count(group)
        for piece in in_pieces(partial(network.core.synapses, group), sources):
            if network.revision != revision:
                raise InputError("The simulation went on while its synapses were being read.")
            names = ["post", *network.model.columns(group)]
            yield reader.Rows(piece.offsets, **{n: getattr(piece, in_the_core(n)) for n in names})

    @property
    def _series(self) -> dict[str, Any]:
        return self.recorder.recording.series


def _living_by_level(core: _core.Network, group: str) -> list[int]:
    return core.tally(group).living_by_level


def _snapshot_rows(
    model: Model, group: str, step: int | None, contents: Contents
) -> Iterator[reader.Rows]:
    name = schema.rows(reader.plastic_group(contents, step), group)
    return reader.rows(contents, name, model.source_count(group))


def _units(contents: Contents, size: int) -> Units:
    inhibitory = contents[schema.INHIBITORY][:]
    rows, columns = np.divmod(np.arange(len(inhibitory)), size)
    is_input = read_only(contents[schema.IS_INPUT][:])
    units = Units(read_only(inhibitory), is_input, read_only(rows), read_only(columns), size)
    return units.with_living(reader.alive(contents, None))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
