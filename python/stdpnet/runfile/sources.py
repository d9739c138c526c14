"""Where a run is read from: its file, or the memory of a simulation that is still open."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.graph import Units
from stdpnet.errors import InputError
from stdpnet.files import reading
from stdpnet.runfile import header, reader, schema
from stdpnet.runfile.access import version_of
from stdpnet.runfile.checkpoint import stores_thresholds
from stdpnet.runfile.checks import check_shapes
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.recording import in_the_core
from stdpnet.runfile.schema import Contents
from stdpnet.runfile.sections import Section
from stdpnet.runfile.shared import SharedFile
from stdpnet.spiking.areas import ONLY_AREA
from stdpnet.spiking.config import Config
from stdpnet.spiking.core import in_pieces
from stdpnet.spiking.model import PLASTIC, Model
from stdpnet.spiking.protocol import Protocol


@dataclass
class _Header:
    """What is kept between reads, as users index `units` in loops."""

    commit_id: object
    config: Config
    units: Units
    protocol: Protocol | None = None


class FileSource:
    """One area of a run file. Each read opens the file, and leaves it closed."""

    def __init__(self, file: SharedFile, area: str = ONLY_AREA) -> None:
        self.area = area
        self._file = file
        self._header: _Header | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return FileSource, (self._file, self.area)

    @contextmanager
    def open(self) -> Iterator[Section]:
        """Reads within a read, of any area, see the same moment."""
        with self._file.held() as storage:
            yield header.section_of(storage, self.area)

    def protocol(self) -> Protocol:
        if protocol := self._current_header().protocol:
            return protocol
        with self.open() as section:
            current = self._current_header()
            current.protocol = header.read_protocol(section)
        return current.protocol

    def config(self) -> Config:
        return self._current_header().config

    def model(self) -> Model:
        return self.protocol().model

    def latest_model(self) -> Model:
        with self.open() as section:
            return self.protocol().model_at(reader.steps(section))

    def units(self) -> Units:
        return self._current_header().units

    def stream[T](self, read: Callable[[Contents], Iterator[T]]) -> Iterator[T]:
        """Its pieces are of the moment of this call, however late they are taken."""

        def pieces() -> Iterator[Any]:
            with self._file.borrowed() as storage:
                yield
                yield from read(header.section_of(storage, self.area))

        next(opened := pieces())
        return opened

    def learning_rows(self, group: str, step: int | None) -> Iterator[reader.Rows]:
        return self.stream(partial(_snapshot_rows, self.model(), group, step))

    def _current_header(self) -> _Header:
        known, file = self._header, self._file
        if known and not file.is_held:
            with reading(file.path):
                if known.commit_id == version_of(file.path.stat()):
                    return known
        with file.held() as storage:
            if known and known.commit_id == storage.commit_id:
                return known
            section = header.section_of(storage, self.area)
            config = header.read_config(section)
            check_shapes(section, config, reader.snapshot_steps(section, config))
            self._header = known = _Header(storage.commit_id, config, _units(section, config.size))
        return known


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

    def stream[T](self, read: Callable[[Contents], Iterator[T]]) -> Iterator[T]:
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
