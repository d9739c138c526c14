"""Named arrays in an HDF5 file. Nothing written shows in the file until `commit`."""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from stdpnet.files import publish, reading, writing
from stdpnet.runfile import compression
from stdpnet.runfile.journal import JournaledFile
from stdpnet.runfile.schema import DamagedRun, is_compressed

_LARGEST_CHUNK = 1 << 18


class Storage:
    def __init__(self, path: Path, journal: JournaledFile, mode: str) -> None:
        self.path = path
        self.stand_ins: dict[str, Any] = {}
        """Arrays that a migration supplies in place of the file's own."""
        self._journal = journal
        self._draft: Path | None = None
        self._force = False
        self._freed: set[tuple[int, int]] = set()
        with ExitStack() as closing:
            closing.callback(journal.close)
            if mode == "w":
                # The superblock of HDF5 1.8 has no "open for writing" flag that a kill would leave
                # set. The datasets are those of 1.10, whose chunk indexes have checksums.
                h5py.File(journal, "w", libver=("v108", "v108")).close()
                mode = "r+"
            with _reporting_damage(path):
                self._file = h5py.File(journal, mode, libver=("v110", "v110"), rdcc_nbytes=0)
                closing.callback(self._file.close)
                self._root_attributes = self._file.attrs
            self._close = weakref.finalize(self, closing.pop_all().close)

    @classmethod
    def open(cls, path: Path, writable: bool = False, locked: bool = True) -> Self:
        with (writing if writable else reading)(path):
            journal = JournaledFile(path, writable=writable, locked=locked)
        path = path.absolute()
        return cls(path, journal, "r+" if writable else "r")

    @classmethod
    def create(cls, path: Path, force: bool) -> Self:
        """Starts a draft, which takes the file's name at the first commit."""
        draft = draft_of(path)
        with writing(path):
            if draft.exists() and draft.stat().st_nlink > 1:  # Killed just as it took its name.
                draft.unlink()
            journal = JournaledFile(draft, writable=True, create=True)
        storage = cls(path, journal, "w")
        storage._draft = draft
        storage._force = force
        return storage

    @classmethod
    def scratch(cls) -> Self:
        """A file without a name, which goes when nothing refers to it."""
        with tempfile.NamedTemporaryFile(prefix="stdpnet-") as file:
            return cls(Path(file.name), JournaledFile(Path(file.name), writable=True), "w")

    def __contains__(self, name: str) -> bool:
        group, _, attribute = name.partition("@")
        with _reporting_damage(self.path):
            if attribute:
                return attribute in self._attributes(group)
            return name in self.stand_ins or name in self._file

    def __getitem__(self, name: str) -> Any:
        if name in self.stand_ins:
            return self.stand_ins[name]
        group, _, attribute = name.partition("@")
        with _reporting_damage(self.path):
            if attribute:
                return self._attributes(group)[attribute]
            return StoredArray(self, self._file[name])

    def require(self, condition: Any, fault: str) -> None:
        if not condition:
            raise DamagedRun.of(self.path, fault)

    def arrays_under(self, name: str) -> list[str]:
        """The names of all arrays at or below a name."""
        if name not in self:
            return []
        with _reporting_damage(self.path):
            item = self._file[name]
            if isinstance(item, h5py.Dataset):
                return [name]
            members = list(item)
        return [array for member in members for array in self.arrays_under(f"{name}/{member}")]

    def start(
        self, name: str, dtype: DTypeLike, row: tuple[int, ...], expected: float
    ) -> "StoredArray":
        """An empty array to append to, with chunks that suit the expected number of rows."""
        row_bytes = np.dtype(dtype).itemsize * math.prod(row)
        rows = max(1, min(int(expected), _LARGEST_CHUNK // row_bytes))
        filters = compression.FILTERS if is_compressed(name, dtype) else {"fletcher32": True}
        dataset = self._file.create_dataset(
            name, (0, *row), dtype, maxshape=(None, *row), chunks=(rows, *row), **filters
        )
        return StoredArray(self, dataset)

    def put(self, name: str, values: Any) -> None:
        """Writes an attribute or a whole array, in place of any of that name."""
        group, _, attribute = name.partition("@")
        if attribute:
            self._file.require_group(group or "/").attrs[attribute] = values
        else:
            self._remove(name)
            self.start(name, values.dtype, values.shape[1:], len(values)).append(values)

    def link(self, name: str, to: str) -> None:
        self._file[name] = self._file[to]

    def adopt_drafts(self, prefix: str, names: list[str]) -> None:
        """Takes the prefix off. The space of what had those names is free after a commit."""
        for name in names:
            if prefix + name in self:
                self._remove(name)
                self._file.move(prefix + name, name)
        for emptied in [name for name in self._file if name.startswith(prefix)]:
            del self._file[emptied]

    def commit(self) -> None:
        self._file.flush()
        self.raise_any_failure()
        self._journal.commit(sorted(self._freed))
        self._freed.clear()
        if self._draft:
            publish(self._draft, self.path, self._force)
            self._draft = None

    def raise_any_failure(self) -> None:
        if failure := self._journal.failure:
            raise OSError(failure.errno, failure.strerror, str(self.path))

    def close(self) -> None:
        """Leaves the file as it was at the last commit."""
        if self._draft:
            self._draft.unlink(missing_ok=True)
            self._draft = None
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _attributes(self, group: str) -> h5py.AttributeManager:
        return self._file[group].attrs if group else self._root_attributes

    def _remove(self, name: str) -> None:
        def note(chunk: Any) -> None:
            self._freed.add((chunk.byte_offset, chunk.byte_offset + chunk.size))

        arrays = self.arrays_under(name)
        with _reporting_damage(self.path):
            for array in arrays:
                self._file[array].id.chunk_iter(note)
            if name in self._file:
                del self._file[name]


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
        with self._moving, _reporting_damage(self._storage.path):
            return np.asarray(self._dataset[rows])

    def append(self, rows: NDArray[Any]) -> None:
        end = len(self)
        with _reporting_damage(self._storage.path):  # The last chunk is read to be extended.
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
            storage._file.copy(self._dataset, self._dataset.name)
            storage.raise_any_failure()
            self._storage = storage
            self._dataset = storage._file[self._dataset.name]


def refuse_if_in_use(path: Path) -> None:
    if path.exists():
        with writing(path):
            JournaledFile(path, writable=True).close()


def draft_of(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    """Only for calls to h5py, which reports a bad file through many kinds of exception."""
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        if "signature not found" in str(error):
            raise DamagedRun(f"{path} is not a stdpnet run: it is not an HDF5 file.") from error
        raise DamagedRun.of(path, error) from error
