"""Runs a fit in its folder, and writes what it found."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from stdpnet.errors import InputError
from stdpnet.experiments.fit.axes import as_text, is_number
from stdpnet.experiments.fit.columns import ALWAYS_SHOWN
from stdpnet.experiments.fit.description import Description, Objective, read_description
from stdpnet.experiments.fit.job import STOPPED
from stdpnet.experiments.fit.results import BEST, Fit, best_file
from stdpnet.experiments.fit.scoring import Scored
from stdpnet.experiments.fit.stages import Stages
from stdpnet.experiments.fit.targets import OBJECTIVE
from stdpnet.experiments.folder import TABLE, claim, save_table
from stdpnet.experiments.study import REPORT, RESULTS
from stdpnet.files import PathLike, check_writable, new_file, paths_in, reading
from stdpnet.jobs.job import OUTCOMES
from stdpnet.jobs.keys import make_key
from stdpnet.jobs.runner import Runner
from stdpnet.run.progress import is_watched

_OWNER = f"{OUTCOMES}/.fit"
"""It holds the key of the folder's fit, and then the names of its conditions."""


def fit(
    description: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    objective: Objective | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    force: bool = False,
    progress: bool | None = None,
    **budget: Any,
) -> Fit:
    """Varies settings until outcomes fall in their target ranges. Repeat the call to resume it.

    `description` is a TOML file or the same as a dict: see docs/fit.md. `budget` overrides what
    stands at its top, such as `trials` or `seed`. `objective` takes a run, or a dict of runs by
    condition, and returns a number. That is minimised, unless "objective" has a target range.
    """
    asked = read_description(description, objective, budget)
    runner = Runner(workers, scheduler, progress=False)
    folder = Path(out).absolute()
    _claim(folder, asked, force, inputs=[description, [file for file, _ in asked.files]])

    stages = Stages(asked, runner, shown=is_watched() if progress is None else progress)
    try:
        stages.run(folder)
    except BaseException:
        if stages.runs and not (folder / RESULTS).exists():
            save_table(_table(asked, stages.runs), folder)
        raise
    winner = stages.runs[-1]
    notes = _as_written(asked) | {
        "fitted": winner.values,
        "trial": winner.trial,
        "best": {name: asked.settings(winner.values, name) for name in asked.conditions},
        "importance": stages.search.shares(),
    }
    found = Fit(_table(asked, stages.runs), {}, notes, folder)
    save_table(found.table, folder)
    _save_best(found, folder)
    found.save(folder / RESULTS)
    return found


def _as_written(description: Description) -> dict[str, Any]:
    return {
        "settings": description.fixed,
        "conditions": description.conditions,
        "vary": {name: axis.as_written() for name, axis in description.axes.items()},
        "ranges": [asdict(target) for target in description.targets],
        "minimises": description.minimises,
        "budget": description.budget.as_written(),
    }


def _claim(folder: Path, description: Description, force: bool, inputs: object) -> None:
    """What another fit left is removed at once, so that an interruption cannot leave a mixture."""
    digests = [digest for _, digest in description.files]
    key = make_key(json.dumps([_as_written(description), digests, description.objective_key]))
    claim(folder, "fit", _products(list(description.conditions)), force, inputs)
    with reading(folder / _OWNER):
        earlier_key, *earlier_conditions = (folder / _OWNER).read_text().split() or [key]
    if earlier_key != key:
        if not force:
            raise InputError(
                f"{folder} holds a fit with other settings, targets, inputs or budget. Choose "
                "another folder, or replace its results with --force, which reuses the stored runs "
                "that still apply."
            )
        stale = [folder / name for name in _products(earlier_conditions) if Path(name).name == name]
        for file in stale:
            check_writable(file, force, paths_in(inputs))
        for file in stale:
            file.unlink(missing_ok=True)
    with new_file(folder / _OWNER, force=True) as scratch:
        scratch.write_text(" ".join([key, *description.conditions]))


def _products(conditions: Sequence[str]) -> list[str]:
    return [TABLE, RESULTS, REPORT, BEST, *map(best_file, conditions)]


def _table(description: Description, runs: Sequence[Scored]) -> pd.DataFrame:
    """A row for each trial and seed."""
    targets = description.targets
    aimed_at = [target.name for target in targets] + [OBJECTIVE] * description.minimises
    rows = []
    for run in runs:
        row: dict[str, Any] = {"stage": run.stage, "trial": run.trial, "seed": run.seed}
        row |= {name: v if is_number(v) else as_text(v) for name, v in run.values.items()}
        stops = [name for name in run.outcomes if _column(name) == STOPPED]
        row["status"] = "failed" if run.error else STOPPED if stops else "done"
        row |= {name: run.outcome(name) for name in aimed_at}
        if targets:
            row |= {"in_range": run.meets(targets), "distance": run.distance(targets)}
        row |= {name: run.outcome(name) for name in run.outcomes if _column(name) in ALWAYS_SHOWN}
        rows.append(row)
    words = {
        "stopped": [_gathered(run, STOPPED) for run in runs],
        "warnings": [_gathered(run, "warnings") for run in runs],
        "error": [run.error or "" for run in runs],
    }
    return pd.DataFrame(rows).assign(**words)


def _column(name: str) -> str:
    return name.rpartition(".")[2]


def _gathered(run: Scored, column: str) -> str:
    """The text of every condition and area."""
    return "; ".join(
        f"{name.rpartition('.')[0]}: {text}".removeprefix(": ")
        for name, text in run.outcomes.items()
        if _column(name) == column and text
    )


def _save_best(found: Fit, folder: Path) -> None:
    first = next(iter(found.notes["best"]))
    for name, condition in ({BEST: first} | {best_file(c): c for c in found.notes["best"]}).items():
        comments = [f"Fitted by stdpnet: {', '.join(found.fitted)}.", found.headline]
        comments += [f"This is the condition {condition}."] * bool(condition)
        header = "".join(f"# {' '.join(comment.split())}\n" for comment in comments)
        with new_file(folder / name, force=True) as scratch:
            settings = tomli_w.dumps(found.settings(condition))
            scratch.write_text(f"{header}\n{settings}", encoding="utf-8")
