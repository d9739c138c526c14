"""Opens a run's file for one writer, and for any number of readers beside it.

The writer holds the file's lock alone. A reader shares that lock if there is no writer, and
otherwise joins the writer's last commit, as `moments` describes.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Set
from contextlib import ExitStack, suppress
from pathlib import Path

from stdpnet.files import publish, writing
from stdpnet.runfile.journal import JournaledFile
from stdpnet.runfile.locks import FileInUse, try_lock
from stdpnet.runfile.moments import Keeper, Moment, read_sign, sign_of

_POLL_SECONDS = 0.002
_BRIEF_SECONDS = 0.5
_LONGEST_COMMIT_SECONDS = 60


class Reader(JournaledFile):
    """It sees one commit for as long as it is open."""

    def __init__(self, path: Path, insist: bool = True) -> None:
        """Unless it must `insist`, it reads a file that another program has locked as it is."""
        self._path = path
        self._moment: Moment | None = None
        self._is_unguarded = False
        self.was_overtaken = False
        """It has lost its commit. HDF5 may hide the error that says so."""
        super().__init__(os.open(path, os.O_RDONLY | os.O_NONBLOCK), writable=False)
        try:
            self._find_commit(insist)
        except BaseException:
            self.close()
            raise

    @property
    def commit_id(self) -> object:
        """Readers with equal ones see the same contents."""
        return self._moment.name if self._moment else self._version

    def raise_if_overtaken(self) -> None:
        if self.was_overtaken:
            raise FileInUse(
                f"{self._path} changed while it was being read. Its writer cannot keep a "
                "checkpoint for readers on a disk that is nearly full or has no file locks. "
                "Try again, or let the run finish."
            )

    def close(self) -> None:
        if moment := self._moment:
            self._moment = None
            with moment.file, suppress(OSError):
                if read_sign(self._sign) != moment.name and try_lock(
                    moment.file.fileno(), fcntl.LOCK_EX
                ):
                    moment.remove()
        super().close()

    def disown(self) -> None:
        if self._moment:
            self._moment.file.close()
            self._moment = None
        super().disown()

    def _find_commit(self, insist: bool) -> None:
        began = time.monotonic()
        while not (locked := try_lock(self._descriptor, fcntl.LOCK_SH)):
            self._sign = sign_of(self._path, self._descriptor)
            name = read_sign(self._sign)
            if name and self._join(name):
                return
            waited = time.monotonic() - began
            if locked is None and (name is None or waited > _BRIEF_SECONDS):
                self._is_unguarded = True
                break
            if name is None and not insist:
                break
            # A writer that is just starting or ending has no sign.
            if waited > (_LONGEST_COMMIT_SECONDS if name is not None else 4 * _BRIEF_SECONDS):
                raise FileInUse.of(self._path)
            time.sleep(_POLL_SECONDS)
        self._version = version_of(os.fstat(self._descriptor))
        self._load()

    def _join(self, name: str) -> bool:
        with ExitStack() as closing, suppress(FileNotFoundError):
            moment = Moment(self._sign, name, os.O_RDONLY)
            closing.enter_context(moment.file)
            if try_lock(moment.file.fileno(), fcntl.LOCK_SH) is not False:
                self._load()
                if read_sign(self._sign) == name:  # The next commit has not begun meanwhile.
                    self._moment = moment
                    closing.pop_all()
        return self._moment is not None

    def _read_stored(self, view: memoryview) -> None:
        super()._read_stored(view)
        if self._moment and not self._lay_kept_pages_over(view, self._moment):
            self.was_overtaken = True
        if self._is_unguarded and version_of(os.fstat(self._descriptor)) != self._version:
            self.was_overtaken = True
        self.raise_if_overtaken()

    def _lay_kept_pages_over(self, view: memoryview, moment: Moment) -> bool:
        descriptor = moment.file.fileno()
        try_lock(descriptor, fcntl.LOCK_SH)  # On NFS, this refreshes what is cached of the file.
        return moment.catch_up() and all(
            os.preadv(descriptor, [part], moment.places[page] + within.start) == len(part)
            for page, within, part in self._pages(view)
            if page in moment.places
        )


class Writer(JournaledFile):
    def __init__(self, path: Path, create: bool = False) -> None:
        """What it creates is a draft, which has no readers before its first commit."""
        self._path = path
        self._keeper: Keeper | None = None
        super().__init__(_claim_draft(path) if create else _claim(path), writable=True)
        try:
            if not create:
                self._keeper = Keeper(sign_of(path, self._descriptor), self._descriptor)
            self._load()
        except BaseException:
            self.close()
            raise
        if not create:
            self._after_overwriting()

    def close(self) -> None:
        if self._keeper:
            self._keeper.close()
        super().close()

    def disown(self) -> None:
        if self._keeper:
            self._keeper.disown()
        super().disown()

    def _before_overwriting(self, pages: Set[int]) -> None:
        if self._keeper:
            self._keeper.keep(pages)

    def _after_overwriting(self) -> None:
        if not self._keeper:
            self._keeper = Keeper(sign_of(self._path, self._descriptor), self._descriptor)
        self._keeper.admit_readers(self._committed, self._unused)


def version_of(status: os.stat_result) -> object:
    return status.st_ino, status.st_size, status.st_mtime_ns


def draft_of(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def refuse_if_being_written(path: Path) -> None:
    """Before a file is replaced or set aside. Its readers can go on."""
    if path.exists():
        with writing(path), path.open("rb+") as file:
            if (locked := try_lock(file.fileno(), fcntl.LOCK_SH)) is False:
                raise FileInUse.of(path)
            if locked:
                _clear_up_after_killed_writer(path, file.fileno())


def _clear_up_after_killed_writer(path: Path, descriptor: int) -> None:
    Keeper(sign_of(path, descriptor), descriptor).close()


def _claim(path: Path) -> int:
    """Readers that opened the file while it had no writer rely on its staying as it is."""
    with ExitStack() as closing:
        closing.callback(os.close, descriptor := os.open(path, os.O_RDWR | os.O_NONBLOCK))
        deadline = time.monotonic() + _BRIEF_SECONDS
        while try_lock(descriptor, fcntl.LOCK_EX) is False:
            if try_lock(descriptor, fcntl.LOCK_SH) is False:
                raise FileInUse.of(path)
            if time.monotonic() > deadline:
                return _replace_with_copy(path.resolve(), descriptor)
            time.sleep(_POLL_SECONDS)
        _require_name(path, descriptor)
        closing.pop_all()
    return descriptor


def _replace_with_copy(path: Path, original: int) -> int:
    """The readers keep the original, which goes when the last of them closes it."""
    draft = draft_of(path)
    with ExitStack() as undo:
        undo.callback(os.close, descriptor := _claim_draft(draft))
        undo.callback(draft.unlink, missing_ok=True)
        _require_name(path, original)
        _clear_up_after_killed_writer(path, original)
        shutil.copyfile(path, draft)
        shutil.copymode(path, draft)
        os.fsync(descriptor)
        publish(draft, path, force=True)
        undo.pop_all()
    return descriptor


def _claim_draft(draft: Path) -> int:
    if draft.exists() and draft.stat().st_nlink > 1:  # Killed just as it took its name.
        draft.unlink()
    with ExitStack() as closing:
        descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_NONBLOCK, 0o666)
        closing.callback(os.close, descriptor)
        if try_lock(descriptor, fcntl.LOCK_EX) is False:
            raise FileInUse.of(draft)
        _require_name(draft, descriptor)
        os.ftruncate(descriptor, 0)
        closing.pop_all()
    return descriptor


def _require_name(path: Path, descriptor: int) -> None:
    """Whoever held the lock a moment ago may have renamed or replaced the file."""
    if not (path.exists() and os.path.samestat(os.fstat(descriptor), path.stat())):
        raise FileInUse.of(path)
