"""Lets readers stay at one commit of a file, however far its writer goes on.

For each commit the writer makes a hidden *moment* file, and puts its name in a *sign* file. A
reader joins that commit by taking a shared lock on the moment file. Before the writer overwrites
or frees a page, it blanks the sign, and appends the page to every moment file that is locked. A
reader looks there after each read, so whatever it may have seen torn, it finds there whole.

The writer waits for nothing. If it cannot keep the pages, it empties the moment file, and its
readers get an error.
"""

import fcntl
import io
import os
import re
import shutil
import stat
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from stdpnet.runfile import journal
from stdpnet.runfile.locks import try_lock

_HEADER = b"stdpkept"
_SPARE_DISK = 1 << 26
_SPARE_COMMITS = 4


def sign_of(path: Path, descriptor: int) -> Path:
    """It goes by the inode, which a new name or a symbolic link does not change."""
    return path.resolve().with_name(f".stdpnet-{os.fstat(descriptor).st_ino}")


def read_sign(sign: Path) -> str | None:
    """The commit that can be joined. It is blank during a commit, and None without a writer."""
    try:
        name = sign.read_text(encoding="ascii", errors="replace")
    except OSError:
        return None
    return name if re.fullmatch(r"[0-9a-f]{16}", name) else ""


def _open(path: Path, flags: int) -> io.FileIO:
    mode = "r+" if flags & os.O_RDWR else "r"
    return io.FileIO(os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600), mode)


class Moment:
    """The pages of one commit that the run's file no longer has."""

    def __init__(self, sign: Path, name: str, flags: int) -> None:
        self.name = name
        self.path = sign.with_name(f"{sign.name}-{name}")
        self.file = _open(self.path, flags)
        self.places: dict[int, int] = {}
        """Where the data of each kept page lies."""
        self._end = len(_HEADER)

    def catch_up(self) -> bool:
        """Notes the pages that were added. False if the writer has given up on this commit."""
        size, number = os.fstat(self.file.fileno()).st_size, journal.PAGE_NUMBER
        while self._end + number.size + journal.PAGE <= size:
            if len(stored := os.pread(self.file.fileno(), number.size, self._end)) < number.size:
                return False
            self._note(*number.unpack(stored))
        return size > 0

    def keep(self, page: int, data: bytes) -> None:
        record = journal.PAGE_NUMBER.pack(page) + data.ljust(journal.PAGE, b"\0")
        journal.write_all(self.file.fileno(), memoryview(record), self._end)
        self._note(page)

    def has_readers(self) -> bool:
        """Only once no more can join. Without locks there is no telling, and none are assumed."""
        return try_lock(self.file.fileno(), fcntl.LOCK_EX) is False

    def remove(self) -> None:
        with self.file, suppress(OSError):
            if self.file.writable():
                self.file.truncate(0)
            self.path.unlink()

    def _note(self, page: int) -> None:
        self.places.setdefault(page, self._end + journal.PAGE_NUMBER.size)
        self._end += journal.PAGE_NUMBER.size + journal.PAGE


class Keeper:
    """The writer's side. Nothing that goes wrong here may stop a run."""

    def __init__(self, sign: Path, descriptor: int) -> None:
        """Takes over the readers that an earlier writer has left."""
        self._sign = sign
        self._descriptor = descriptor
        self._sign_file: io.FileIO | None = None
        self._moments: dict[Moment, tuple[int, Set[int]]] = {}
        """For each, the file's length then, and the pages that held nothing."""
        with suppress(OSError):
            self._sign_file = self._create(sign)
        with suppress(OSError):
            for path in sign.parent.glob(f"{sign.name}-*"):
                with suppress(OSError):
                    moment = Moment(sign, path.name.removeprefix(f"{sign.name}-"), os.O_RDWR)
                    self._moments[moment] = os.fstat(descriptor).st_size, frozenset()
                    if not moment.catch_up():
                        self._drop(moment)
        self.keep(frozenset())

    def admit_readers(self, length: int, unused: Set[int]) -> None:
        """To the commit that has just been completed."""
        if not self._sign_file:
            return
        try:
            moment = Moment(self._sign, os.urandom(8).hex(), os.O_RDWR | os.O_CREAT | os.O_EXCL)
            self._moments[moment] = length, frozenset(unused)
            self._share(moment.file).write(_HEADER)
            self._sign_file.seek(0)
            self._sign_file.write(moment.name.encode())
        except OSError:
            self._take_down_sign()

    def keep(self, pages: Set[int]) -> None:
        """Before they change. No reader can join from now until `admit_readers`."""
        try:
            if self._sign_file:
                self._sign_file.truncate(0)
        except OSError:
            self._take_down_sign()
        for moment in list(self._moments):
            try:
                if not (moment.has_readers() and self._has_room(len(pages))):
                    self._drop(moment)
                    continue
                length, unused = self._moments[moment]
                for page in sorted(pages - unused - moment.places.keys()):
                    if (start := page * journal.PAGE) < length:
                        moment.keep(page, os.pread(self._descriptor, journal.PAGE, start))
                os.fsync(moment.file.fileno())  # A reader may be on another machine.
            except OSError:
                self._drop(moment)

    def close(self) -> None:
        """The last reader of a moment removes it, or else the next writer does."""
        self._take_down_sign()
        for moment in list(self._moments):
            with suppress(OSError):
                if not moment.has_readers():
                    self._drop(moment)
        self.disown()

    def disown(self) -> None:
        for file in filter(None, [self._sign_file, *(moment.file for moment in self._moments)]):
            file.close()
        self._sign_file = None
        self._moments.clear()

    def _create(self, path: Path) -> io.FileIO:
        path.unlink(missing_ok=True)
        return self._share(_open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL))

    def _share(self, file: io.FileIO) -> io.FileIO:
        """With whoever may read the run."""
        run = os.fstat(self._descriptor)
        with suppress(OSError):
            os.fchmod(file.fileno(), stat.S_IMODE(run.st_mode))
            os.fchown(file.fileno(), -1, run.st_gid)
        return file

    def _has_room(self, pages: int) -> bool:
        """The run comes first."""
        needed = _SPARE_DISK + _SPARE_COMMITS * pages * journal.PAGE
        return not pages or shutil.disk_usage(self._sign.parent).free > needed

    def _drop(self, moment: Moment) -> None:
        del self._moments[moment]
        moment.remove()

    def _take_down_sign(self) -> None:
        if file := self._sign_file:
            self._sign_file = None
            with file, suppress(OSError):
                self._sign.unlink()
