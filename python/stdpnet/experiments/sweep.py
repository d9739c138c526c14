"""Runs the spiking network under many settings, and gathers the outcomes into one table."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stdpnet.errors import InputError
from stdpnet.experiments.folder import SUMMARY, TABLE, TESTS, claim, claim_extra, save_table
from stdpnet.experiments.own_arrays import ARRAY_SETTINGS
from stdpnet.experiments.plan import read_plan
from stdpnet.experiments.spiking_job import spiking_job
from stdpnet.experiments.sweep_results import Sweep
from stdpnet.files import PathLike
from stdpnet.jobs.job import Job
from stdpnet.jobs.runner import Runner
from stdpnet.run.nesting import laid_over
from stdpnet.spiking.entries import anchor_stimulus_files


def sweep(
    description: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    keep_runs: bool | None = None,
    force: bool = False,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Runs what is missing from the folder `out`, and returns the table that it saves there.

    `description` is a TOML file or the same as a dict: see docs/sweeps.md. `scheduler` is a Dask
    address or Client; without one, `workers` local processes are used.
    """
    plan = read_plan(description)
    folder = Path(out).absolute()
    keep = plan.keep_runs if keep_runs is None else keep_runs
    runner = Runner(workers, scheduler, progress)
    anchored = [anchor_stimulus_files(laid_over({}, named), plan.folder) for named in plan.jobs]
    inputs = [description, anchored]
    claim(folder, "sweep", [TABLE], force, inputs)

    jobs: list[Job | InputError] = []
    for settings in anchored:
        try:
            jobs.append(spiking_job(settings, folder, keep))
        except InputError as error:
            jobs.append(error)
    try:
        runner.run((job for job in jobs if isinstance(job, Job)), folder)
    finally:
        table = _table(_shown(plan.jobs), [_rows(job, runner, keep) for job in jobs])
        save_table(table, folder)
        _save_statistics(Sweep(table), folder, force, inputs)
    return table


def _save_statistics(results: Sweep, folder: Path, force: bool, inputs: object) -> None:
    if claim_extra(folder / SUMMARY, force, inputs):
        save_table(results.summary(list(results.measured)), folder, SUMMARY)
    if claim_extra(folder / TESTS, force, inputs):
        save_table(results.tests(), folder, TESTS)


def _table(settings: list[dict[str, Any]], rows: list[list[dict[str, Any]]]) -> pd.DataFrame:
    """Each job's settings beside each of its rows. All that comes before `status` is a setting."""
    repeated = [cells for cells, own in zip(settings, rows, strict=True) for _ in own]
    found = pd.DataFrame(row for own in rows for row in own)
    if "area" in found:
        found.insert(0, "area", found.pop("area"))
    return pd.concat([pd.DataFrame(repeated), found], axis=1)


def _rows(job: Job | InputError, runner: Runner, keep: bool) -> list[dict[str, Any]]:
    ending = runner.endings.get(job.name) if isinstance(job, Job) else job
    if ending is None:
        return [{"status": "unfinished"}]
    if isinstance(ending, BaseException):
        return [{"status": "failed", "error": str(ending) or repr(ending)}]
    assert isinstance(job, Job)
    file = f"{job.name}.h5" if keep else None
    return [{"status": "done", **row, "file": file} for row in ending.rows]


def _shown(jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each job's settings as cells. Arrays and functions are numbered within their column."""
    numbers: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)

    def cell(key: str, value: Any) -> Any:
        if key.rpartition(".")[2] in ARRAY_SETTINGS and not (value is None or np.isscalar(value)):
            kind = "function" if callable(value) else "array"
            if (name := getattr(value, "__name__", "")).isidentifier():
                kind = name
            known = numbers[key, kind]
            return f"{kind} {known.setdefault(id(value), len(known) + 1)}"
        value = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else value

    return [{key: cell(key, value) for key, value in settings.items()} for settings in jobs]
