"""A unit of work, and its stored outcome."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import checksums
from stdpnet.errors import InputError
from stdpnet.files import new_file, parsing, reading, set_aside
from stdpnet.jobs.lock import exclusively

OUTCOMES = "outcomes"
_NOTES = ("rows", "finished", "product_digest")


@dataclass
class Outcome:
    path: Path
    rows: list[dict[str, Any]] = field(default_factory=list)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    state: dict[str, NDArray[Any]] = field(default_factory=dict)
    """What an unfinished job needs to go on."""
    finished: bool = False
    product_digest: str | None = None
    """Of the file that the job made, if it kept one."""

    def save(self) -> None:
        """A finished outcome that is just one row is stored as plain JSON."""
        notes = {name: getattr(self, name) for name in _NOTES}
        if self.finished and len(self.rows) == 1 and not self.arrays:
            path = self.path.with_suffix(".json")
            content = json.dumps({"checksum": checksums.BLANK} | notes).encode()
        else:
            path = self.path
            stored: dict[str, Any] = {f"arrays:{name}": a for name, a in self.arrays.items()}
            stored |= {f"state:{name}": array for name, array in self.state.items()}
            np.savez(archive := io.BytesIO(), **stored, notes=json.dumps(notes))
            content = archive.getvalue() + checksums.BLANK.encode()
        with new_file(path, force=True) as scratch:
            scratch.write_bytes(checksums.filled(content))

    @classmethod
    def read(cls, path: Path) -> Outcome:
        """One that is missing or damaged reads as empty, so that its job is done again."""
        for file in filter(Path.exists, (path.with_suffix(".json"), path)):
            with reading(file):
                content = file.read_bytes()
            try:
                with parsing(file, "a job's outcome"):
                    checksums.verify(content)
                    parse = _parse_archive if file == path else _parse_json
                    return cls(path, **parse(content))
            except InputError as error:
                set_aside(file, error)
        return cls(path)


def _parse_json(content: bytes) -> dict[str, Any]:
    notes: dict[str, Any] = json.loads(content)
    if "rows" not in notes:  # Version 0.2.0 stored the bare row.
        return {"rows": [notes], "finished": True}
    return {name: notes.get(name) for name in _NOTES}


def _parse_archive(content: bytes) -> dict[str, Any]:
    with np.lib.npyio.NpzFile(io.BytesIO(content)) as archive:
        if archive.zip and archive.zip.testzip():  # Those of version 0.2.0 have no other checksum.
            raise ValueError("it is damaged")
        parts: dict[str, Any] = json.loads(str(archive["notes"]))
        for entry in archive:
            part, _, name = entry.partition(":")
            if name:
                parts.setdefault(part, {})[name] = archive[entry]
    return parts


type Work = Callable[[Outcome, int | None], None]
"""Completes an outcome on so many threads, or on as many as help. It may save it on the way."""
type Ending = Outcome | BaseException


@dataclass(frozen=True)
class Job:
    name: str
    """A label for people, and then the job's key."""
    work: Work
    memory: float
    """The most bytes that it needs."""
    effort: float = 0
    """How long it takes, in any unit. The longest start first, so that no core ends alone."""
    still_holds: Callable[[Outcome], bool] | None = None
    """Whether a finished outcome can be reported, if that depends on a file that the job made."""

    def outcome(self, folder: Path) -> Outcome:
        outcome = Outcome.read(folder / OUTCOMES / f"{self.name}.npz")
        if outcome.finished and self.still_holds and not self.still_holds(outcome):
            return replace(outcome, rows=[], finished=False)
        return outcome

    def finish(self, folder: Path, threads: int | None) -> Outcome:
        """If another worker or command is at this job, waits for it and goes on from there."""
        with exclusively(folder / OUTCOMES / f".{self.name}.lock"):
            outcome = self.outcome(folder)
            if not outcome.finished:
                self.work(outcome, threads)
                outcome.state = {}
                outcome.finished = True
                outcome.save()
        return outcome
