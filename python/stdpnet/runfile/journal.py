"""A file that changes only in atomic commits, for HDF5 to write through.

HDF5 rewrites its metadata in place, so a process killed in mid-write can leave a file that no
longer opens. Here, bytes that the last commit depends on are never overwritten directly. New data
goes straight to the disk past the committed end, where HDF5 readers ignore it; changes to older
pages wait in memory. A commit appends those pages as a checksummed journal, copies them into place
and cuts the journal off. Whoever finds a journal at the end of a file reads through it.
"""

import fcntl
import io
import os
import struct
import zlib
from collections.abc import Iterable, Iterator, Set
from typing import Any
from weakref import WeakSet

from stdpnet.runfile.locks import try_lock

PAGE = 1 << 16
_MAGIC = b"stdpjrnl"
PAGE_NUMBER = struct.Struct("<Q")
_FOOTER = struct.Struct("<QQI8s")  # File length, pages, CRC-32 of the pages, magic.
_WRITE_BACK_EVERY = 1 << 23


class JournaledFile(io.RawIOBase):
    """Closing it drops what was not committed. `access` says who may open it when."""

    _descriptor = -1

    def __init__(self, descriptor: int, *, writable: bool) -> None:
        """It takes over the descriptor. A file that is not empty needs `_load`."""
        self._descriptor = descriptor
        self._writable = writable
        self.failure: OSError | None = None
        """The first write that failed. HDF5 cannot recover from one, so it is never told."""
        self._position = 0
        self._length = self._committed = os.fstat(descriptor).st_size
        self._changed: dict[int, bytearray] = {}
        self._unused: set[int] = set()
        self._reused: set[int] = set()
        self._unsynced = 0
        _OPEN_FILES.add(self)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._length)[whence]
        return self._position

    def truncate(self, size: int | None = None) -> int:
        self._length = self._position if size is None else size
        return self._length

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        self._read_stored(view)
        if self._changed:
            for page, within, part in self._pages(view):
                if page in self._changed:
                    part[:] = self._changed[page][within]
        self._position += len(view)
        return len(view)

    def write(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        past_committed = self._position // PAGE * PAGE >= self._committed
        if not (past_committed and self._write_through(view, self._position)):
            for page, within, part in self._pages(view):
                free = page * PAGE >= self._committed or page in self._unused
                if free and self._write_through(part, page * PAGE + within.start):
                    self._reused.add(page)
                else:
                    self._page_copy(page)[within] = part
        self._position += len(view)
        self._length = max(self._length, self._position)
        return len(view)

    def commit(self, freed: Iterable[tuple[int, int]] = ()) -> None:
        """Makes all writes last. `freed` are sorted byte ranges that HDF5 has stopped using."""
        freed_pages = _pages_within(freed)
        self._unused = (self._unused - self._reused) | (freed_pages - self._changed.keys())
        self._reused.clear()
        body = b"".join(PAGE_NUMBER.pack(page) + data for page, data in self._changed.items())
        footer = _FOOTER.pack(self._length, len(self._changed), zlib.crc32(body), _MAGIC)
        # The journal lies clear of every page, so that applying it cannot overwrite it.
        start = max(self._length, os.fstat(self._descriptor).st_size) + PAGE
        os.fsync(self._descriptor)
        cut_off = range(self._length // PAGE, -(-self._committed // PAGE))
        self._before_overwriting({*self._changed, *freed_pages, *cut_off})
        write_all(self._descriptor, memoryview(body + footer), start)
        self._committed = start + len(body) + len(footer)
        self._apply_journal()
        self._after_overwriting()

    def close(self) -> None:
        if self._descriptor >= 0:
            if self._writable:
                os.ftruncate(self._descriptor, self._committed)
            try_lock(self._descriptor, fcntl.LOCK_UN)  # A child that was just forked may share it.
            os.close(self._descriptor)
            self._descriptor = -1
        super().close()

    def disown(self) -> None:
        """From now on, nothing that HDF5 does reaches the file."""
        if self._descriptor >= 0:
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.dup2(nowhere, self._descriptor, inheritable=False)
            os.close(nowhere)
            self._writable = False

    def _load(self) -> None:
        """Finds the last commit. A writer completes it if need be."""
        self._length = self._committed = os.fstat(self._descriptor).st_size
        self._changed.clear()
        self._load_journal()
        if self._writable and self._changed:
            self._apply_journal()

    def _read_stored(self, view: memoryview) -> None:
        filled = os.preadv(self._descriptor, [view], self._position)
        view[filled:] = bytes(len(view) - filled)

    def _before_overwriting(self, pages: Set[int]) -> None:
        """These are all the pages of the last commit that the next one changes or gives up."""

    def _after_overwriting(self) -> None:
        """The commit is complete."""

    def _apply_journal(self) -> None:
        os.fsync(self._descriptor)
        for page, data in self._changed.items():
            write_all(self._descriptor, memoryview(data), page * PAGE)
        os.fsync(self._descriptor)
        os.ftruncate(self._descriptor, self._length)
        self._committed = self._length
        self._changed.clear()

    def _load_journal(self) -> None:
        end = self._length - _FOOTER.size
        if end < 0 or len(footer := os.pread(self._descriptor, _FOOTER.size, end)) < _FOOTER.size:
            return
        length, pages, checksum, magic = _FOOTER.unpack(footer)
        record = PAGE_NUMBER.size + PAGE
        if magic != _MAGIC or length + pages * record > end:
            return
        body = os.pread(self._descriptor, pages * record, end - pages * record)
        if zlib.crc32(body) == checksum:
            self._length = length
            for start in range(0, len(body), record):
                (page,) = PAGE_NUMBER.unpack_from(body, start)
                self._changed[page] = bytearray(body[start + PAGE_NUMBER.size : start + record])

    def _pages(self, view: memoryview) -> Iterator[tuple[int, slice, memoryview]]:
        """Cuts the bytes at the current position into (page, place in it, bytes)."""
        done = 0
        while done < len(view):
            page, start = divmod(self._position + done, PAGE)
            part = view[done : done + PAGE - start]
            yield page, slice(start, start + len(part)), part
            done += len(part)

    def _page_copy(self, page: int) -> bytearray:
        if page not in self._changed:
            stored = os.pread(self._descriptor, PAGE, page * PAGE)
            self._changed[page] = bytearray(stored.ljust(PAGE, b"\0"))
        return self._changed[page]

    def _write_through(self, view: memoryview, position: int) -> bool:
        if self.failure:
            return False
        try:
            write_all(self._descriptor, view, position)
        except OSError as error:
            self.failure = error
            return False
        self._unsynced += len(view)
        if self._unsynced >= _WRITE_BACK_EVERY and hasattr(os, "posix_fadvise"):
            # Starts the disk writing now, so that the next commit has little to wait for.
            start = max(0, position - self._unsynced)
            os.posix_fadvise(self._descriptor, start, self._unsynced, os.POSIX_FADV_DONTNEED)
            self._unsynced = 0
        return True


def write_all(descriptor: int, view: memoryview, position: int) -> None:
    while view:
        written = os.pwrite(descriptor, view, position)
        view, position = view[written:], position + written


def _disown_all() -> None:
    for file in _OPEN_FILES:
        file.disown()


_OPEN_FILES: WeakSet[JournaledFile] = WeakSet()
os.register_at_fork(after_in_child=_disown_all)


def _pages_within(ranges: Iterable[tuple[int, int]]) -> set[int]:
    pages: set[int] = set()
    start = end = 0
    for next_start, next_end in ranges:
        if next_start != end:
            start = next_start
        pages.update(range(max(-(-start // PAGE), next_start // PAGE), next_end // PAGE))
        end = next_end
    return pages
