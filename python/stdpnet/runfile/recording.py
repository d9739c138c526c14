"""A run's growing arrays. Their latest rows stay in memory, and branches share their past."""

import copy
import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, Self
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stdpnet import _core
from stdpnet.runfile import schema
from stdpnet.runfile.sections import Section, StoredArray
from stdpnet.runfile.storage import Storage

_HELD_BYTES = 1 << 22
_BYTES_TO_HOLD_AN_ARRAY = 200


def in_the_core(column: str) -> str:
    return "targets" if column == "post" else f"{column}s"


class Series:
    """An array in parts: first those in files, of which the last may be its own, then the rest."""

    def __init__(self, dtype: DTypeLike, row: tuple[int, ...], expected: float) -> None:
        self.dtype = np.dtype(dtype)
        self.own: StoredArray | None = None
        self._row = row
        self.expected = expected
        self._parts: list[schema.Array] = []
        self._bounds = [0]
        self._parts_in_files = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._row

    def __len__(self) -> int:
        return self._bounds[-1]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(len(self))
        pieces = [np.empty((0, *self._row), self.dtype)]
        for index in range(bisect_right(self._bounds, start) - 1, len(self._parts)):
            begin, end = self._bounds[index : index + 2]
            if begin >= stop:
                break
            pieces.append(self._parts[index][max(start - begin, 0) : min(stop, end) - begin])
        return np.concatenate(pieces)

    def append(self, rows: Any) -> None:
        self._parts.append(rows)
        self._bounds.append(len(self) + len(rows))

    def adopt(self, stored: StoredArray) -> None:
        """Makes a file's array the one that held rows go to."""
        self.own = stored
        self._parts.insert(self._parts_in_files, stored)
        self._bounds.insert(
            self._parts_in_files + 1, self._bounds[self._parts_in_files] + len(stored)
        )
        self._parts_in_files += 1

    def write(self, storage: Section, name: str) -> None:
        held: list[Any] = self._parts[self._parts_in_files :]
        if self.own is None:
            self.adopt(storage.start(name, self.dtype, self._row, self.expected))
        if held and self.own is not None:
            self.own.append(np.concatenate(held) if len(held) > 1 else held[0])
            del self._parts[self._parts_in_files :]
            del self._bounds[self._parts_in_files : -1]

    def branch(self) -> Self:
        twin = copy.copy(self)
        twin.own = None
        twin._parts = self._parts.copy()
        twin._bounds = self._bounds.copy()
        return twin


class Recording:
    """Without a storage, it makes a temporary one once it holds too much for memory."""

    def __init__(self, storage: Section | None = None) -> None:
        self.series: dict[str, Series] = {}
        self.byte_count = 0
        """What the rows appended to it take on disk."""
        self.held_bytes = 0
        self._storage = storage
        self._unwritten: dict[str, Series] = {}
        self._branches: WeakSet[Recording] = WeakSet()
        """The open descendants of the recording that began the family. They all share this set."""

    @classmethod
    def continuing(cls, storage: Section) -> Self:
        recording = cls(storage)
        for group in schema.RECORDED:
            for name in storage.arrays_under(group):
                stored = storage[name]
                stored[-1:]  # Finds damage now in what appending will touch.
                recording.start(name, stored.dtype, len(stored), stored.shape[1:])
                recording.series[name].adopt(stored)
        return recording

    def copy_into(self, storage: Section) -> Recording:
        copied = Recording(storage)
        for name, series in self.series.items():
            row = series.shape[1:]
            copied.start(name, series.dtype, max(len(series), series.expected), row)
            rows = max(1, schema.PIECE // math.prod(row))
            for first in range(0, len(series), rows):
                copied.append(name, series[first : first + rows])
        return copied

    def branch(self) -> Recording:
        """Shares the past, and copies none of it."""
        twin = Recording()
        twin.series = {name: series.branch() for name, series in self.series.items()}
        twin._unwritten = {name: twin.series[name] for name in self._unwritten}
        twin.held_bytes = self.held_bytes
        twin._branches = self._branches
        self._branches.add(twin)
        return twin

    def start(
        self, name: str, dtype: DTypeLike, expected: float, row: tuple[int, ...] = ()
    ) -> None:
        self.series[name] = self._unwritten[name] = Series(dtype, row, expected)

    def append(self, name: str, rows: ArrayLike) -> None:
        series = self._unwritten[name] = self.series[name]
        if (array := np.array(rows, series.dtype)).size:
            series.append(array)
            self.byte_count += schema.bytes_on_disk(name, array)
            self.held_bytes += array.nbytes + _BYTES_TO_HOLD_AN_ARRAY
        if self.held_bytes > _HELD_BYTES:
            self.write()

    def extend(self, name: str, rows: NDArray[Any], expected: float) -> None:
        """Appends to an array that only some runs have, and starts it if need be."""
        if name not in self.series:
            self.start(name, rows.dtype, expected, rows.shape[1:])
        self.append(name, rows)

    def put(self, name: str, values: NDArray[Any]) -> None:
        self.start(name, values.dtype, len(values), values.shape[1:])
        self.append(name, values)

    def put_rows(
        self,
        group: str,
        pieces: Iterable[_core.Synapses],
        units: int,
        expected: float,
        columns: Iterable[str] = (),
    ) -> None:
        """About `expected` synapses with their further `columns`, a piece at a time."""
        kinds = {"post": schema.unit_dtype(units), **schema.COLUMNS}
        for column in (columns := ["post", *columns]):
            self.start(f"{group}/{column}", kinds[column], expected)
        offsets = [np.zeros(1, np.int64)]
        for piece in pieces:
            offsets.append(piece.offsets[1:] + offsets[-1][-1])
            for column in columns:
                self.append(f"{group}/{column}", getattr(piece, in_the_core(column)))
        self.put(f"{group}/offsets", np.concatenate(offsets))

    def write(self) -> None:
        self._storage = self._storage or Storage.scratch()
        for name, series in self._unwritten.items():
            series.write(self._storage, name)
        self._unwritten.clear()
        self.held_bytes = 0

    def release(self, file_closes: bool) -> None:
        """If its file is about to close, the branches that live on get a copy of it."""
        self._branches.discard(self)
        if file_closes and self._branches:
            spare = Storage.scratch()
            for series in self.series.values():
                if series.own is not None:
                    series.own.move_to(spare)
        self.series = {}
        self._unwritten = {}
        self._storage = None
