"""Named arrays and attributes, under one group of an HDF5 file."""

import math
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from stdpnet.runfile import compression
from stdpnet.runfile.locks import FileInUse
from stdpnet.runfile.schema import PIECE, DamagedRun, is_compressed

if TYPE_CHECKING:
    from stdpnet.runfile.storage import Storage

_LARGEST_CHUNK = 1 << 18


class Section:
    """A whole file, or the part of it that holds one area."""

    def __init__(self, path: Path, group: h5py.Group, file: Storage | None) -> None:
        self.path = path
        self.stand_ins: dict[str, Any] = {}
        """Arrays that a migration supplies in place of the file's own."""
        self._group = group
        self._own_attributes = group.attrs
        self._within = file

    @property
    def file(self) -> Storage:
        assert self._within
        return self._within

    def __contains__(self, name: str) -> bool:
        group, _, attribute = name.partition("@")
        with reporting_damage(self.path):
            if attribute:
                return attribute in self._attributes(group)
            return name in self.stand_ins or name in self._group

    def __getitem__(self, name: str) -> Any:
        if name in self.stand_ins:
            return self.stand_ins[name]
        group, _, attribute = name.partition("@")
        with reporting_damage(self.path):
            if attribute:
                return self._attributes(group)[attribute]
            return StoredArray(self.file, self._group[name])

    def require(self, condition: Any, fault: str) -> None:
        if not condition:
            raise DamagedRun.of(self.path, fault)

    def arrays_under(self, name: str) -> list[str]:
        """The names of all arrays at or below a name."""
        if name not in self:
            return []
        with reporting_damage(self.path):
            item = self._group[name]
            if isinstance(item, h5py.Dataset):
                return [name]
            members = list(item)
        return [array for member in members for array in self.arrays_under(f"{name}/{member}")]

    def start(
        self, name: str, dtype: DTypeLike, row: tuple[int, ...], expected: float
    ) -> StoredArray:
        """An empty array to append to, with chunks that suit the expected number of rows."""
        row_bytes = np.dtype(dtype).itemsize * math.prod(row)
        rows = max(1, min(int(expected), _LARGEST_CHUNK // row_bytes))
        filters = compression.FILTERS if is_compressed(name, dtype) else {"fletcher32": True}
        dataset = self._group.create_dataset(
            name, (0, *row), dtype, maxshape=(None, *row), chunks=(rows, *row), **filters
        )
        return StoredArray(self.file, dataset)

    def put(self, name: str, values: Any) -> None:
        """Writes an attribute or a whole array, in place of any of that name."""
        group, _, attribute = name.partition("@")
        if attribute:
            self._group.require_group(group or ".").attrs[attribute] = values
        else:
            self._remove(name)
            self.start(name, values.dtype, values.shape[1:], len(values)).append(values)

    def link(self, name: str, to: str) -> None:
        self._group[name] = self._group[to]

    def copy_from(self, source: Section, without: Collection[str]) -> None:
        """All but the named members and attributes, in pieces and with today's checksums."""
        first_names: dict[h5py.Dataset, str] = {}

        def copy(name: str, item: h5py.Group | h5py.Dataset) -> None:
            if item in first_names:
                self.link(name, first_names[item])
            elif isinstance(item, h5py.Group):
                self._group.require_group(name or ".")
            elif item.chunks:
                first_names[item] = name
                self._copy_array(name, source[name], item.chunks[0])
            else:  # A user has added it.
                self._group.copy(item, name)
            with reporting_damage(source.path):
                kept = (key for key in item.attrs if f"{name}@{key}" not in without)
                attributes = {key: item.attrs[key] for key in kept}
                members = {
                    path: item[key]
                    for key in (item if isinstance(item, h5py.Group) else ())
                    if (path := f"{name}/{key}".removeprefix("/")) not in without
                }
            self._group[name or "."].attrs.update(attributes)
            for path, member in members.items():
                copy(path, member)

        copy("", source._group)
        for name in source.stand_ins.keys() - set(without):
            self.put(name, source.stand_ins[name])

    def _copy_array(self, name: str, array: StoredArray, chunk_rows: int) -> None:
        row = array.shape[1:]
        copied = self.start(name, array.dtype, row, chunk_rows)
        rows = max(1, PIECE // math.prod(row))
        for first in range(0, len(array), rows):
            copied.append(array[first : first + rows])

    def adopt_drafts(self, prefix: str, names: list[str]) -> None:
        """Takes the prefix off. The space of what had those names is free after a commit."""
        for name in names:
            if prefix + name in self:
                self._remove(name)
                self._group.move(prefix + name, name)
        for emptied in [name for name in self._group if name.startswith(prefix)]:
            del self._group[emptied]

    def _attributes(self, group: str) -> h5py.AttributeManager:
        return self._group[group].attrs if group else self._own_attributes

    def _remove(self, name: str) -> None:
        def note(chunk: Any) -> None:
            self.file.freed.add((chunk.byte_offset, chunk.byte_offset + chunk.size))

        arrays = self.arrays_under(name)
        with reporting_damage(self.path):
            for array in arrays:
                self._group[array].id.chunk_iter(note)
            if name in self._group:
                del self._group[name]


class StoredArray:
    def __init__(self, storage: Storage, dataset: h5py.Dataset) -> None:
        self.dtype: np.dtype[Any] = dataset.dtype
        self._storage = storage
        self._dataset = dataset
        self._moving = threading.Lock()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._dataset.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        with self._moving, reporting_damage(self._storage.path):
            return np.asarray(self._dataset[rows])

    def append(self, rows: NDArray[Any]) -> None:
        end = len(self)
        with reporting_damage(self._storage.path):  # The last chunk is read to be extended.
            self._dataset.resize(end + len(rows), axis=0)
            if self._is_compressed:
                compression.write_compressed(self._dataset, end, rows)
            else:
                self._dataset[end:] = rows
        self._storage.raise_any_failure()

    @cached_property
    def _is_compressed(self) -> bool:
        return compression.has_its_filters(self._dataset)

    def move_to(self, storage: Storage) -> None:
        """From now on, reads a copy in another file."""
        with self._moving:
            storage._group.copy(self._dataset, self._dataset.name)
            storage.raise_any_failure()
            self._storage = storage
            self._dataset = storage._group[self._dataset.name]


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Only for calls to h5py, which reports a bad file through many kinds of exception."""
    try:
        yield
    except FileInUse:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        if "signature not found" in str(error):
            raise DamagedRun(f"{path} is not a stdpnet run: it is not an HDF5 file.") from error
        raise DamagedRun.of(path, error) from error
