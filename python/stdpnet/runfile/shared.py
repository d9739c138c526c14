"""One opening of a run file, shared by the reads that must see the same moment."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stdpnet.runfile import header
from stdpnet.runfile.storage import Storage


@dataclass
class _Opening:
    storage: Storage
    users: int = 0


class SharedFile:
    """The areas of a run have one between them. It is open only while something reads it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held_in: dict[tuple[int, int], _Opening] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedFile, (self.path,)

    @property
    def is_held(self) -> bool:
        return _thread() in self._held_in

    @contextmanager
    def held(self) -> Iterator[Storage]:
        """Within this block, all that this thread begins to read is of one moment."""
        if opening := self._held_in.get(thread := _thread()):
            yield opening.storage
            return
        with self._used() as self._held_in[thread]:
            try:
                yield self._held_in[thread].storage
            finally:
                del self._held_in[thread]

    @contextmanager
    def borrowed(self) -> Iterator[Storage]:
        """For a read that may outlast `held`, and must not tie other reads to its moment."""
        with self._used() as opening:
            yield opening.storage

    @contextmanager
    def _used(self) -> Iterator[_Opening]:
        opening = self._held_in.get(_thread()) or _Opening(header.open_run(self.path))
        opening.users += 1
        try:
            yield opening
        finally:
            opening.users -= 1
            if not opening.users:
                opening.storage.close()
            opening.storage.raise_if_overtaken()


def _thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
