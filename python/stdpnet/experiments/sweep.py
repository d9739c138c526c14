"""Runs many cases, each in its own file, and gathers their outcomes into one table."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stdpnet.errors import InputError
from stdpnet.experiments.folder import OUTCOMES, announced, claim, save_table
from stdpnet.experiments.plan import Case, read_plan
from stdpnet.experiments.pools import Endings, run_locally, run_on_dask
from stdpnet.files import PathLike, new_file
from stdpnet.machine import allowed_cores, memory_limit
from stdpnet.run.progress import is_watched
from stdpnet.run.results import Run
from stdpnet.run.whole import resume, simulate
from stdpnet.spiking import resources
from stdpnet.spiking.protocol import Protocol, make_protocol

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    description: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    keep_runs: bool | None = None,
    force: bool = False,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """Runs what is missing from the folder `out`, and returns the table that it saves there.

    `description` is a TOML file or the same as a dict: see docs/sweeps.md. `scheduler` is a Dask
    address or Client; without one, `workers` local processes are used.
    """
    plan, folder = read_plan(description), Path(out).absolute()
    keep = plan.keep_runs if keep_runs is None else keep_runs
    claim(folder, force, workers)

    runs = [_identify(case, folder, keep) for case in plan.cases]
    unique = {run.name: run for run in runs if isinstance(run, _Run)}
    endings: dict[str, Any] = {name: run.outcome() for name, run in unique.items()}
    # The largest go first, so that no core is left with a long run at the end.
    missing = sorted(
        (run for run in unique.values() if not endings[run.name]), key=lambda run: -run.work
    )
    shown = is_watched() if progress is None else progress
    started, names = _execute(missing, workers, scheduler), [run.name for run in missing]
    try:
        with closing(announced(started, names, len(unique), folder, shown)) as ended:
            for name, ending in ended:
                endings[name] = ending
    finally:
        rows = (
            _row(case, endings[run.name] if isinstance(run, _Run) else run, run if keep else None)
            for case, run in zip(plan.cases, runs, strict=True)
        )
        table = _save_table(rows, folder)
    return table


@dataclass(frozen=True)
class _Run:
    """A case that can run. Its name follows from all its settings, so none can be mistaken."""

    name: str
    settings: dict[str, Any]
    folder: Path
    keep: bool
    memory: float
    work: float

    @property
    def file(self) -> Path:
        return self.folder / f"{self.name}{'' if self.keep else '.scratch'}.h5"

    @property
    def outcome_file(self) -> Path:
        return self.folder / OUTCOMES / f"{self.name}.json"

    def outcome(self) -> Any:
        try:
            saved = json.loads(self.outcome_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return saved if self.file.exists() or not self.keep else None

    def finish(self, threads: int | None) -> dict[str, Any]:
        if self.file.exists():
            run = resume(self.file, threads=threads, progress=False)
        else:
            settings = self.settings if self.keep else self.settings | {"record_units": ()}
            run = simulate(out=self.file, threads=threads, progress=False, **settings)
        outcome = measure(run)
        with new_file(self.outcome_file, force=True) as scratch:
            scratch.write_text(json.dumps(outcome))
        if not self.keep:
            self.file.unlink()
        return outcome


def measure(run: Run) -> dict[str, Any]:
    """A run's columns in the table."""
    summary, findings = run.summary(), run.analyze(history=False)
    columns = {name: summary[name] for name in ("spikes", "excitatory_rate", "inhibitory_rate")}
    return columns | findings.columns() | {"warnings": " ".join(summary["warnings"])}


def _identify(case: Case, folder: Path, keep: bool) -> _Run | InputError:
    try:
        protocol = make_protocol(case.settings)
    except InputError as error:
        return error
    needs, config = resources.estimate(protocol, threads=1), protocol.config
    name = f"size{config.size}-seed{config.seed}-{_fingerprint(protocol)}"
    work = (needs.plastic + needs.fixed) * config.duration
    return _Run(name, case.settings, folder, keep, needs.memory, work)


def _fingerprint(protocol: Protocol) -> str:
    # Leaving out defaults keeps the names when a later version adds a setting.
    digest = hashlib.sha256(protocol.config.model_dump_json(exclude_defaults=True).encode())
    arrays = [protocol.given_types, *(protocol.given_wiring or ())]
    for table in protocol.tables.values():
        arrays += [table.steps, table.units, table.amplitudes]
    for array in arrays:
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()[:12]


def _execute(runs: list[_Run], workers: int | None, scheduler: Any) -> Endings:
    if not runs:
        return
    if scheduler is not None:
        yield from run_on_dask([partial(run.finish, 1) for run in runs], scheduler)
        return
    cores, limit = allowed_cores(), memory_limit()
    largest = max((run.memory for run in runs if run.memory <= limit), default=limit)
    workers = min(workers or min(cores, int(limit // largest)), len(runs))
    threads = None if workers == 1 else 1
    yield from run_locally([partial(run.finish, threads) for run in runs], workers)


def _row(case: Case, ending: Any, run: object) -> dict[str, Any]:
    row = {key: _cell(value) for key, value in case.shown.items()}
    if isinstance(ending, BaseException):
        return row | {"status": "failed", "error": str(ending) or repr(ending)}
    if ending is None:
        return row | {"status": "unfinished"}
    return row | {
        "status": "done",
        **ending,
        "file": run.file.name if isinstance(run, _Run) else None,
    }


def _cell(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else value


def _save_table(rows: Iterator[dict[str, Any]], folder: Path) -> "pd.DataFrame":
    import pandas as pd

    listed = list(rows)
    settings = dict.fromkeys(
        key for row in listed for key in list(row)[: list(row).index("status")]
    )
    table = pd.DataFrame(listed)
    table = table[[*settings, *(column for column in table if column not in settings)]]
    save_table(table, folder)
    return table
