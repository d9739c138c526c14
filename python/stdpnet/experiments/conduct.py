"""Runs a study's jobs, and gathers their outcomes into its results."""

import json
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from stdpnet.errors import InputError
from stdpnet.experiments.folder import TABLE, claim, save_table
from stdpnet.experiments.study import REPORT, RESULTS, Study
from stdpnet.files import PathLike
from stdpnet.jobs.job import OUTCOMES, Job, Work
from stdpnet.jobs.keys import make_key
from stdpnet.jobs.runner import Runner

type Jobs = dict[str, tuple[dict[str, Any], Work]]
"""By label: all the settings and the digests of the inputs that a job depends on, and its work."""
AUTOMATIC = Path("<automatic>")
"""As `out`: a folder here, named after the settings, so that the same command resumes."""
_JOB_BYTES = 1.5e9


def conduct[Kind: Study](
    kind: type[Kind],
    planned: Jobs,
    notes: dict[str, Any],
    out: PathLike | None,
    force: bool,
    runner: Runner,
    inputs: object,
) -> Kind:
    """Whatever has been finished is saved, even after a failure or an interruption."""
    if out is None and runner.scheduler is not None:
        raise InputError("Name a folder that the cluster's workers can reach, with out.")
    if out is AUTOMATIC:
        out = f"{kind.kind}-{_key([identity for identity, _ in planned.values()])[:8]}"
    jobs = {
        label: Job(f"{label}-{_key(identity)}", work, _JOB_BYTES)
        for label, (identity, work) in planned.items()
    }
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as place:
        folder = Path(place).absolute()
        claim(folder, kind.kind, [TABLE, RESULTS, REPORT], force, inputs)
        present = {path.name.split(".")[0] for path in folder.glob(f"{OUTCOMES}/[!.]*")}
        if present - {job.name for job in jobs.values()} and not force:
            raise InputError(
                f"{folder} holds the results of other settings, inputs or model versions. Choose "
                "another folder, or replace its table and report with --force."
            )
        try:
            runner.run(jobs.values(), folder, isolated=False)
        finally:
            rows = []
            arrays: dict[str, Any] = {}
            for label, job in jobs.items():
                outcome = job.outcome(folder)
                rows += outcome.rows
                arrays |= {f"{label}/{name}": array for name, array in outcome.arrays.items()}
            study = kind(pd.DataFrame(rows), arrays, notes, None if out is None else folder)
            if len(study.table):
                save_table(study.table, folder)
                study.save(folder / RESULTS)
    for label, job in jobs.items():
        if isinstance(error := runner.endings[job.name], OSError):  # Such as a full disk.
            raise error
        if isinstance(error, BaseException):
            kept = f" What was finished is in {folder}." if out and len(study.table) else ""
            raise InputError(f"{label} failed: {str(error) or repr(error)}{kept}") from error
    return study


def _key(identity: Any) -> str:
    return make_key(json.dumps(identity, sort_keys=True))
