"""Writes a run file. Nothing written shows in the file until `commit`."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import __version__
from stdpnet.files import check_writable, reading, writing
from stdpnet.runfile import layout
from stdpnet.runfile.journal import JournaledFile

_LARGEST_CHUNK = 1 << 18
_HELD_BYTES = 1 << 22


class RunWriter:
    def __init__(self, path: Path, store: JournaledFile, mode: str) -> None:
        self.path = path
        self._store = store
        self._draft: Path | None = None
        self._force = False
        self._held: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._held_bytes = 0
        self._freed: set[tuple[int, int]] = set()
        try:
            # Version 1.8 checksums its metadata, and has no "open for writing" flag to be left set.
            self.file = h5py.File(store, mode, libver=("v108", "v108"), rdcc_nbytes=0)
        except BaseException:
            store.close()
            raise

    @classmethod
    def create(cls, path: Path, force: bool, copy_of: Path | None = None) -> "RunWriter":
        """Starts a draft that takes the file's name at the first commit."""
        check_writable(path, force)
        if path.exists():
            with writing(path):
                JournaledFile(path, writable=True).close()  # Refuses to replace a run in progress.
        draft = path.with_name(path.name + ".partial")
        with writing(path):
            store = JournaledFile(draft, writable=True, create=True)
        try:
            if copy_of:
                with copy_of.open("rb") as original:
                    shutil.copyfileobj(original, store, 1 << 22)
                store.commit()
                store.close()
                writer = cls.reopen(draft)
            else:
                writer = cls(path, store, "w")
                writer.file.attrs.update(format=layout.FORMAT, format_version=layout.VERSION)
        except BaseException:
            draft.unlink()
            raise
        writer.path, writer._draft, writer._force = path, draft, force
        return writer

    @classmethod
    def reopen(cls, path: Path) -> "RunWriter":
        with reading(path):
            store = JournaledFile(path, writable=True)
        with layout.reporting_damage(path):
            writer = cls(path, store, "r+")
        try:
            with layout.reporting_damage(path):
                writer.file.visititems(_read_last_row)
            writer.commit()  # Cuts off whatever a killed writer left past the end.
        except BaseException:
            writer.close()
            raise
        return writer

    def put(self, name: str, values: ArrayLike) -> None:
        """Writes a whole dataset, in place of any of that name."""
        array = np.asarray(values)
        self.remove(name)
        self.start(name, array.dtype, len(array), array.shape[1:])
        self._extend(name, array)

    def start(self, name: str, dtype: Any, expected: float, row: tuple[int, ...] = ()) -> None:
        """Creates an empty dataset to append to, with chunks that suit the expected row count."""
        row_bytes = np.dtype(dtype).itemsize * math.prod(row)
        rows = max(1, min(int(expected), _LARGEST_CHUNK // row_bytes))
        self.file.create_dataset(
            name, (0, *row), dtype, maxshape=(None, *row), chunks=(rows, *row), fletcher32=True
        )

    def append(self, name: str, rows: ArrayLike) -> None:
        array = np.asarray(rows)
        if array.size:
            self._held[name].append(array)
            self._held_bytes += array.nbytes + 200  # Python's own cost of holding an array.
            if self._held_bytes > _HELD_BYTES:
                self._write_held()

    def put_rows(
        self, group: str, pieces: Iterable[layout.Rows], units: int, expected: float
    ) -> None:
        """Writes about `expected` synapses, without holding more than a piece of them."""
        offsets = [np.zeros(1, np.int64)]
        for piece in pieces:
            columns = piece._replace(post=piece.post.astype(unit_dtype(units)))._asdict()
            offsets.append(columns.pop("offsets")[1:] + offsets[-1][-1])
            for column, values in columns.items():
                if values is not None:
                    if len(offsets) == 2:
                        self.start(f"{group}/{column}", values.dtype, expected)
                    self.append(f"{group}/{column}", values)
        self.put(f"{group}/offsets", np.concatenate(offsets))

    def remove(self, *names: str) -> None:
        """Deletes datasets and groups that share no data with anything that stays."""

        def note_chunks(_: str, item: h5py.HLObject) -> None:
            if isinstance(item, h5py.Dataset):
                item.id.chunk_iter(
                    lambda chunk: self._freed.add(
                        (chunk.byte_offset, chunk.byte_offset + chunk.size)
                    )
                )

        for name in (name for name in names if name in self.file):
            self._write_held()
            item = self.file[name]
            if isinstance(item, h5py.Group):
                item.visititems(note_chunks)
            del item, self.file[name]

    def replace(self, drafts: dict[str, str]) -> None:
        """Gives each draft group its final name. The old groups' space is free after a commit."""
        self.remove(*drafts.values())
        self._write_held()
        for draft, name in drafts.items():
            self.file.move(draft, name)

    def commit(self) -> None:
        self._write_held()
        self.file.attrs["stdpnet_version"] = __version__
        self.file.flush()
        self._store.commit(sorted(self._freed))
        self._freed.clear()
        if self._draft:
            check_writable(self.path, self._force)
            self._draft.replace(self.path)
            self._draft = None

    def close(self) -> None:
        """Leaves the file as it was at the last commit."""
        if self._draft:
            self._draft.unlink(missing_ok=True)
            self._draft = None
        self.file.close()
        self._store.close()

    def _write_held(self) -> None:
        held, self._held, self._held_bytes = self._held, defaultdict(list), 0
        for name, arrays in held.items():
            self._extend(name, np.concatenate(arrays) if len(arrays) > 1 else arrays[0])

    def _extend(self, name: str, rows: NDArray[Any]) -> None:
        dataset = self.file[name]
        end = len(dataset)
        dataset.resize(end + len(rows), axis=0)
        dataset[end:] = rows.astype(dataset.dtype, copy=False)
        if self._store.failure:
            raise self._store.failure


def _read_last_row(_: str, item: h5py.HLObject) -> None:
    """Verifies the checksums of everything that appending will touch."""
    if isinstance(item, h5py.Dataset):
        item[-1:]


def unit_dtype(units: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if units <= 1 << 16 else np.uint32
