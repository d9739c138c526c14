"""Spikes that come a piece at a time, so that no measure needs them all in memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.activity.frames import shared_frame
from stdpnet.errors import InputError
from stdpnet.machine import thread_count
from stdpnet.spikes.labels import as_names, some
from stdpnet.spikes.trains import SpikeTrains, unit_ids

_PIECE = 1 << 20
_LARGEST_TABLE = 1 << 24


class Piece(NamedTuple):
    """All the spikes before `stop` that no earlier piece held."""

    times: NDArray[np.float64]
    units: NDArray[np.uint32]
    """Numbered from 0."""
    stop: float


class Tally(Protocol):
    def add(self, piece: Piece) -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class SpikeStream:
    covered: SpikeTrains
    """Its windows, notes and `observed_units` describe all the pieces."""
    pieces: Callable[[], Iterable[SpikeTrains]]
    """Each call starts anew, and gives successive windows."""
    frame: float = 0
    """The period of the grid that the times lie on, in ms, or 0."""
    has_trials: bool = False

    @staticmethod
    def of(spikes: Any) -> SpikeStream:
        """From a stream, a run, or whatever `SpikeTrains.of` takes."""
        if isinstance(spikes, SpikeStream):
            return spikes
        if hasattr(spikes, "spike_stream"):
            return SpikeStream.of(spikes.spike_stream())
        trains = SpikeTrains.of(spikes)
        if trains.observed_units is None:
            fired = [np.unique(piece.units) for piece in _in_pieces(trains)]
            trains = replace(trains, observed_units=np.unique(np.concatenate(fired)))
        pieces = partial(_in_pieces, trains)
        return SpikeStream(trains, pieces, shared_frame(trains), trains.stretches is not None)

    def __repr__(self) -> str:
        return f"SpikeStream({len(self.ids):,} units, {self.duration / 1000:g} s)"

    @cached_property
    def ids(self) -> NDArray[Any]:
        """Sorted. Inside the measures, a unit goes by its place among them."""
        assert self.covered.observed_units is not None
        return np.unique(self.covered.observed_units)

    @property
    def duration(self) -> float:
        """In ms, without the gaps."""
        return float(np.diff(self.covered.windows).sum())

    def numbers_of(self, units: Any) -> NDArray[np.intp]:
        """The places among `ids` of one unit, a list of them, or text such as "3,5,8"."""
        known = {str(unit): number for number, unit in enumerate(self.ids.tolist())}
        is_text = isinstance(units, str) and units not in known
        names = as_names(units) if is_text else list(map(str, np.ravel(unit_ids(units)).tolist()))
        if missing := [name for name in names if name not in known]:
            covered = some(known) or "none"
            raise InputError(f"These spikes do not cover a unit {missing[0]!r}, only {covered}.")
        return np.array([known[name] for name in names], np.intp)

    def feed(self, *tallies: Tally) -> None:
        """One pass over the spikes. Threads tally one piece while the next is read."""
        numbered = _numbering(self.ids)
        pieces = (Piece(each.times, numbered(each.units), each.stop) for each in self.pieces())
        end = Piece(np.empty(0), np.empty(0, np.uint32), np.inf)
        with ThreadPoolExecutor(thread_count(None, len(tallies))) as pool:
            under_way: list[Future[None]] = []
            for piece in chain(pieces, [end]):
                _finish(under_way)
                under_way = [pool.submit(tally.add, piece) for tally in tallies]
            _finish(under_way)


class OfSome:
    """Passes on the spikes of the chosen units, which are numbered anew from 0."""

    def __init__(self, stream: SpikeStream, chosen: NDArray[np.intp], *tallies: Tally) -> None:
        self._is_chosen = np.isin(np.arange(len(stream.ids)), chosen)
        self._numbers = (self._is_chosen.cumsum() - 1).astype(np.uint32)
        self._tallies = tallies

    def add(self, piece: Piece) -> None:
        kept = _core.find_chosen(piece.units, self._is_chosen)
        few = Piece(piece.times[kept], self._numbers[piece.units[kept]], piece.stop)
        for tally in self._tallies:
            tally.add(few)


def _finish(jobs: list[Future[None]]) -> None:
    for job in jobs:
        job.result()


def _in_pieces(trains: SpikeTrains) -> Iterator[SpikeTrains]:
    start, first = trains.start, 0
    for stop in [*trains.times[_PIECE::_PIECE].tolist(), np.inf]:
        last = int(trains.times.searchsorted(stop))
        yield SpikeTrains(trains.times[first:last], trains.units[first:last], start, stop)
        start, first = stop, last


def _numbering(ids: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[np.uint32]]:
    if not (len(ids) and ids.dtype.kind in "iu" and ids[0] >= 0 and ids[-1] < _LARGEST_TABLE):
        return lambda units: ids.searchsorted(units).astype(np.uint32)
    if ids[-1] == len(ids) - 1:
        return lambda units: units.astype(np.int32, copy=False).view(np.uint32)
    table = np.zeros(int(ids[-1]) + 1, np.uint32)
    table[ids] = np.arange(len(ids))
    return table.take
