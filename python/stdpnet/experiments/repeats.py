"""Runs a study's repeats through the sweep's pools, each from where it last stopped."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.ann.workspace import USEFUL_THREADS
from stdpnet.errors import InputError
from stdpnet.experiments.folder import OUTCOMES, announced, claim, save_table
from stdpnet.experiments.pools import Endings, run_locally, run_on_dask
from stdpnet.experiments.study import REPORT, RESULTS, Study
from stdpnet.files import PathLike, new_file
from stdpnet.machine import allowed_cores, memory_limit
from stdpnet.run.progress import is_watched

Arrays = dict[str, NDArray[Any]]
Kind = TypeVar("Kind", bound=Study)
AUTOMATIC = Path("<automatic>")
"""As `out`: a folder here, named after the settings, so that the same command resumes."""
_DAMAGE = OSError, ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile
_WORKER_BYTES = 1_500_000_000


@dataclass
class Outcome:
    rows: list[dict[str, Any]] = field(default_factory=list)
    arrays: Arrays = field(default_factory=dict)
    state: Arrays = field(default_factory=dict)
    """What an unfinished repeat needs to go on."""
    finished: bool = False

    def save(self, path: Path) -> None:
        notes = json.dumps({"rows": self.rows, "finished": self.finished})
        stored: dict[str, Any] = {f"arrays:{name}": array for name, array in self.arrays.items()}
        stored |= {
            f"state:{name}": array for name, array in self.state.items() if not self.finished
        }
        with new_file(path, force=True) as scratch:
            np.savez(scratch, notes=notes, **stored)

    @classmethod
    def read(cls, path: Path) -> "Outcome":
        """What is missing or damaged is simply worked out again."""
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                outcome = cls(**json.loads(str(stored["notes"])))
                for key in stored.keys() - {"notes"}:
                    part, _, name = key.partition(":")
                    (outcome.arrays if part == "arrays" else outcome.state)[name] = stored[key]
        except _DAMAGE:
            return cls()
        return outcome


@dataclass(frozen=True)
class Repeat:
    label: str
    identity: Mapping[str, Any]
    """Everything that its results depend on."""
    work: Callable[[Outcome, int], Iterator[None]]
    """Adds to the outcome, on so many threads, and yields wherever it can be resumed."""

    @property
    def name(self) -> str:
        return f"{self.label}-{fingerprint(self.identity)}"

    def finish(self, path: Path, threads: int) -> None:
        outcome = Outcome.read(path)
        for _ in self.work(outcome, threads):
            outcome.save(path)
        outcome.finished = True
        outcome.save(path)


def fingerprint(identity: Any) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Execution:
    """Where and how a study runs. Nothing here changes its results."""

    out: PathLike | None
    workers: int | None
    scheduler: Any
    force: bool
    progress: bool | None

    def run(self, kind: type[Kind], repeats: Sequence[Repeat], notes: dict[str, Any]) -> Kind:
        """Whatever has been finished is saved, even after a failure or an interruption."""
        if self.out is None and self.scheduler is not None:
            raise InputError("Name a folder that the cluster's workers can reach, with out.")
        with tempfile.TemporaryDirectory() if self.out is None else nullcontext(self.out) as place:
            folder = Path(place).absolute()
            if self.out is AUTOMATIC:
                folder = Path(
                    f"{kind.kind}-{fingerprint([r.identity for r in repeats])[:8]}"
                ).absolute()
            claim(folder, self.force, self.workers, RESULTS, REPORT)
            paths = {r.name: folder / OUTCOMES / f"{r.name}.npz" for r in repeats}
            others = set(folder.glob(f"{OUTCOMES}/[!.]*")) - set(paths.values())
            if others and not self.force:
                raise InputError(
                    f"{folder} holds the results of other settings. Choose another folder, or "
                    "replace its table and report with --force."
                )
            missing = [r for r in repeats if not Outcome.read(paths[r.name]).finished]
            shown = is_watched() if self.progress is None else self.progress
            endings = self._start([partial(r.finish, paths[r.name]) for r in missing])
            failures = {}
            try:
                with closing(
                    announced(endings, [r.label for r in missing], len(repeats), folder, shown)
                ) as ended:
                    failures = {label: error for label, error in ended if error}
            finally:
                outcomes = {r.label: Outcome.read(paths[r.name]) for r in repeats}
                table = pd.DataFrame([row for outcome in outcomes.values() for row in outcome.rows])
                arrays = {
                    f"{label}/{k}": a for label, o in outcomes.items() for k, a in o.arrays.items()
                }
                study = kind(table, arrays, notes, None if self.out is None else folder)
                if len(table):
                    save_table(table, folder)
                    study.save(folder / RESULTS)
        for label, error in failures.items():
            kept = f" What was finished is in {folder}." if self.out and len(table) else ""
            raise InputError(f"{label} failed: {error or repr(error)}{kept}") from error
        return study

    def _start(self, jobs: list[Callable[[int], None]]) -> Endings:
        cores = allowed_cores()
        workers = min(
            self.workers or min(cores, max(1, memory_limit() // _WORKER_BYTES)), len(jobs)
        )
        if self.scheduler is not None and jobs:
            yield from run_on_dask([partial(job, 1) for job in jobs], self.scheduler)
        elif workers > 1:
            yield from run_locally([partial(job, 1) for job in jobs], workers)
        else:
            for number, job in enumerate(jobs):
                try:
                    job(min(cores, USEFUL_THREADS))
                except InputError as error:
                    yield number, error
                else:
                    yield number, None
