"""A fit's description, checked before anything runs."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from stdpnet.errors import InputError, unknown
from stdpnet.experiments.fit.axes import OPTIONS, Axes, Choices, read_axis, values_at
from stdpnet.experiments.fit.columns import columns_of
from stdpnet.experiments.fit.fingerprint import fingerprint
from stdpnet.experiments.fit.targets import OBJECTIVE, Target, read_targets
from stdpnet.fields import Settings, check_keys, normalise_keys
from stdpnet.files import PathLike, read_toml, reading
from stdpnet.jobs.keys import input_changed
from stdpnet.run.nesting import dotted, head, laid_over, normalised
from stdpnet.spiking.areas import Plan, make_plan
from stdpnet.spiking.config import Config
from stdpnet.spiking.entries import anchor_stimulus_files

type Objective = Callable[[Any], float | None]
type Files = tuple[tuple[Path, str], ...]
"""The stimulus files, each with the digest that it had at the start."""
ONLY_CONDITION = ""
MOST_SEEDS = 100_000
"""In each stage."""
_TABLES = ("settings", "vary", "conditions", "targets")
_SETTINGS = (*Config.model_fields, *Config.shorthands, "areas", "projections")
_CONDITION = re.compile(r"[A-Za-z0-9_-]{1,32}")
_PROBES = 200


class Budget(Settings):
    """What stands at the top of the file. docs/fit.md explains each."""

    seed: int = Field(1, ge=0, lt=2**31)
    trials: int = Field(48, ge=1, le=MOST_SEEDS)
    batch: int = Field(8, ge=1)
    leaders: int = Field(4, ge=1)
    rescoring_seeds: int = Field(5, ge=1, le=MOST_SEEDS)
    test_seeds: int = Field(10, ge=2, le=MOST_SEEDS)
    stop_early: bool | None = None


@dataclass(frozen=True)
class Description:
    budget: Budget
    fixed: dict[str, Any]
    axes: Axes
    conditions: dict[str, dict[str, Any]]
    objective: Objective | None
    objective_key: str | None
    folder: Path
    """Where the files that the settings name are looked for."""
    targets: tuple[Target, ...] = ()
    files: Files = ()

    @property
    def minimises(self) -> bool:
        """An objective that has a target is an outcome like any other."""
        return bool(self.objective) and all(target.name != OBJECTIVE for target in self.targets)

    def settings(self, values: Mapping[str, Any], condition: str) -> dict[str, Any]:
        """For `simulate`, but for the seed."""
        named = self.fixed | self.conditions[condition] | dict(values)
        return anchor_stimulus_files(laid_over({}, named), self.folder)

    def plan(self, values: Mapping[str, Any], condition: str, seed: int) -> Plan:
        plan = make_plan(self.settings(values, condition) | {"seed": seed})
        plan.check()
        if not plan.duration:
            raise InputError("A fit needs runs with a duration above 0s.")
        return plan


def read_description(
    given: PathLike | Mapping[str, Any], objective: Objective | None, budget: Mapping[str, Any]
) -> Description:
    """`budget` overrides what the description says."""
    folder = Path()
    if not isinstance(given, Mapping):
        folder, given = Path(given).parent, read_toml(given)
    parts = normalise_keys({name: _plain(name, part) for name, part in {**given, **budget}.items()})
    for part in parts:
        if part in _SETTINGS and part != "seed":
            raise InputError(f"In a fit, {part} belongs under [settings] or [vary].")
        if part not in (*_TABLES, *Budget.model_fields):
            raise unknown("part of a fit", part, [*_TABLES, *Budget.model_fields])
    fixed, vary, conditions, targets = (_table(parts.pop(name, {}), name) for name in _TABLES)

    axes = {name: read_axis(name, each) for name, each in _flat(_settings(vary, "vary")).items()}
    if not axes:
        raise InputError("A fit needs a setting under [vary], as in background_rate = [2, 15].")
    if not targets and objective is None:
        raise InputError("A fit needs an outcome under [targets], as in si_units = [20, inf].")
    if objective is not None and not callable(objective):
        raise InputError("objective must be a function that takes a run and returns a number.")
    fixed = _settings(fixed, "settings")
    description = Description(
        budget=Budget.checked(parts),
        fixed=fixed,
        axes=axes,
        conditions=_conditions(conditions, fixed, axes),
        objective=objective,
        objective_key=objective and fingerprint(objective),
        folder=folder,
    )
    plans = {name: _accepted_plans(description, name) for name in description.conditions}
    columns = {name: columns_of(accepted[0]) for name, accepted in plans.items()}
    areas = {area.lower() for by_area in columns.values() for area in by_area}
    if shared := areas & {name.lower() for name in conditions}:
        raise InputError(f"{min(shared)} names both a condition and an area. Rename one of them.")
    files = {file for each in plans.values() for plan in each for file in plan.input_files if file}
    return replace(
        description,
        targets=tuple(read_targets(_flat(targets), columns, objective is not None)),
        files=tuple((file, _digest(file)) for file in sorted(files)),
    )


def require_same_files(files: Files) -> None:
    for file, digest in files:
        if _digest(file) != digest:
            raise input_changed(str(file))


def _digest(file: Path) -> str:
    with reading(file), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _plain(name: str, value: Any) -> Any:
    """As TOML would give it. The winner has to be written as TOML."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(key, inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(name, inner) for inner in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, str | int | float):
        raise InputError(
            f"{name} holds a {type(value).__name__}, which best.toml could not hold. A fit takes "
            "numbers, text, lists and tables, and a stimulus of your own as a file."
        )
    return value


def _table(table: Any, name: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table, which in a file starts with [{name}].")
    return table


def _settings(table: Any, name: str) -> dict[str, Any]:
    settings = normalised(_table(table, name))
    if misplaced := settings.keys() & Budget.model_fields:
        raise InputError(f"Give {min(misplaced)} at the top of the fit, above the first [table].")
    check_keys(dict.fromkeys(map(head, settings)), _SETTINGS)
    return settings


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads areas.V2.size as nested tables. Those that describe a range stay whole."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        is_nested = isinstance(value, dict) and value and not value.keys() & OPTIONS
        flat |= _flat(value, f"{prefix}{name}.") if is_nested else {prefix + name: value}
    return flat


def _conditions(
    given: dict[str, Any], fixed: dict[str, Any], axes: Axes
) -> dict[str, dict[str, Any]]:
    if len({name.lower() for name in given}) < len(given):
        raise InputError("The names of two conditions differ only in their letters' case.")
    conditions: dict[str, dict[str, Any]] = {}
    for name, table in given.items():
        if not _CONDITION.fullmatch(name):
            raise InputError(
                f"{name!r} cannot name a condition. Use up to 32 letters, digits, _ and -."
            )
        own = conditions[name] = {}
        for key, value in _settings(table, f"conditions.{name}").items():
            # A table changes only the values that it names within what [settings] has.
            own |= dotted(key, value) if key in fixed else {key: value}
        if varied := own.keys() & axes.keys():
            raise InputError(f"{min(varied)} is in both [vary] and [conditions]. Keep one of them.")
    return conditions or {ONLY_CONDITION: {}}


def _accepted_plans(description: Description, condition: str) -> list[Plan]:
    """Enough to show that each choice can run. What is refused everywhere must be a slip."""
    axes = description.axes
    choices = {name: axis for name, axis in axes.items() if isinstance(axis, Choices)}
    most = max((len(axis.values) for axis in choices.values()), default=1)
    drawn = np.random.default_rng(0).random((_PROBES + 20 * most, len(axes)))
    untried = {(name, index) for name, axis in choices.items() for index in range(len(axis.values))}
    plans: list[Plan] = []
    refusals: dict[tuple[str, int] | None, InputError] = {}
    for positions in [0.0] * len(axes), [1.0] * len(axes), *drawn.tolist():
        by_name = dict(zip(axes, positions, strict=True))
        chosen = {(name, axis.index_at(by_name[name])) for name, axis in choices.items()}
        if plans and not chosen & untried:
            continue
        try:
            plans.append(description.plan(values_at(axes, positions), condition, seed=0))
            untried -= chosen
        except InputError as error:
            for culprit in (None, *chosen):
                refusals.setdefault(culprit, error)
    if untried or not plans:
        place = f"In the condition {condition}: " * bool(condition)
        raise InputError(f"{place}{refusals[min(untried) if plans else None]}")
    return plans
