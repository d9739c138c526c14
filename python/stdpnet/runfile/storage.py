"""An HDF5 file of named arrays. Nothing written shows in it until `commit`."""

import os
import tempfile
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import h5py

from stdpnet.files import publish, reading, writing
from stdpnet.runfile.access import Reader, Writer, draft_of
from stdpnet.runfile.journal import JournaledFile
from stdpnet.runfile.sections import Section, reporting_damage


class Storage(Section):
    def __init__(self, path: Path, journal: JournaledFile, mode: str) -> None:
        self.freed: set[tuple[int, int]] = set()
        """The ranges of bytes that what was removed since the last commit took."""
        self._journal = journal
        self._draft: Path | None = None
        self._force = False
        with ExitStack() as closing:
            closing.callback(journal.close)
            if mode == "w":
                # The superblock of HDF5 1.8 has no "open for writing" flag that a kill would leave
                # set. The datasets are those of 1.10, whose chunk indexes have checksums.
                h5py.File(journal, "w", libver=("v108", "v108")).close()
                mode = "r+"
            with reporting_damage(path):
                self._file = h5py.File(journal, mode, libver=("v110", "v110"), rdcc_nbytes=0)
                closing.callback(self._file.close)
                super().__init__(path, self._file, None)
            self._close = weakref.finalize(self, closing.pop_all().close)

    @classmethod
    def open(cls, path: Path, writable: bool = False, insist: bool = True) -> Self:
        """`insist` is as for a `Reader`."""
        with (writing if writable else reading)(path):
            journal = Writer(path) if writable else Reader(path, insist)
        return cls(path.absolute(), journal, "r+" if writable else "r")

    @classmethod
    def create(cls, path: Path, force: bool) -> Self:
        """Starts a draft, which takes the file's name at the first commit."""
        draft = draft_of(path)
        with writing(path):
            journal = Writer(draft, create=True)
        storage = cls(path, journal, "w")
        storage._draft = draft
        storage._force = force
        return storage

    @classmethod
    def scratch(cls) -> Self:
        """A file without a name, which goes when nothing refers to it."""
        with tempfile.NamedTemporaryFile(prefix="stdpnet-") as file:
            return cls(Path(file.name), JournaledFile(os.dup(file.fileno()), writable=True), "w")

    @property
    def commit_id(self) -> object:
        assert isinstance(self._journal, Reader)
        return self._journal.commit_id

    @property
    def file(self) -> Self:
        return self

    def section(self, name: str, create: bool = False) -> Section:
        with reporting_damage(self.path):
            group = self._group.require_group(name) if create else self._group[name]
            return Section(self.path, group, self)

    def commit(self) -> None:
        self._file.flush()
        self.raise_any_failure()
        self._journal.commit(sorted(self.freed))
        self.freed.clear()
        if self._draft:
            publish(self._draft, self.path, self._force)
            self._draft = None

    def raise_any_failure(self) -> None:
        if failure := self._journal.failure:
            raise OSError(failure.errno, failure.strerror, str(self.path))

    def raise_if_overtaken(self) -> None:
        if isinstance(self._journal, Reader):
            self._journal.raise_if_overtaken()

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
        self.raise_if_overtaken()
