"""The job of running one set of values on one seed, under every condition."""

import json
import math
import numbers
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stdpnet.errors import InputError
from stdpnet.experiments.fit.columns import needs_controls, needs_spikes
from stdpnet.experiments.fit.description import (
    ONLY_CONDITION,
    Description,
    Files,
    Objective,
    require_same_files,
)
from stdpnet.experiments.fit.stopping import run_until_stuck, unwanted_states
from stdpnet.experiments.fit.targets import OBJECTIVE, label
from stdpnet.experiments.spiking_job import in_each_area, measure, measured_windows, run_name
from stdpnet.jobs.job import Job, Outcome
from stdpnet.jobs.keys import make_key
from stdpnet.run import resources
from stdpnet.run.run import Run
from stdpnet.run.simulation import Simulation
from stdpnet.spiking.areas import Plan, make_plan
from stdpnet.times import format_ms

STOPPED, SEVERITY = "stopped", "severity"
_BYTES_OF_SPIKES_A_UNIT_AND_STEP = 0.05


class Failed(InputError):
    """The model or the objective refused these values. Others may do."""


class _Condition(NamedTuple):
    settings: dict[str, Any]
    stops_if: list[str]
    shuffles: int | None


def fit_job(description: Description, values: Mapping[str, Any], seed: int, may_stop: bool) -> Job:
    """Its outcome is one row, with names such as bars.V2.si_units. No run is kept."""
    conditions, identity, memory = {}, [], 0.0
    for name in description.conditions:
        plan = description.plan(values, name, seed)
        targets = [target for target in description.targets if target.condition == name]
        columns = [target.column for target in targets]
        settings = description.settings(values, name) | {"seed": seed}
        has_spikes = any(map(needs_spikes, columns))
        if description.objective:
            units = sum(protocol.unit_count for protocol in plan.areas.values())
            memory += units * plan.duration * _BYTES_OF_SPIKES_A_UNIT_AND_STEP
        else:
            settings = _recording_little(settings, plan, has_spikes)
        stops_if = unwanted_states(targets, plan) if may_stop else []
        shuffles = None if any(map(needs_controls, columns)) else 0
        conditions[name] = _Condition(settings, stops_if, shuffles)
        identity.append([name, run_name(plan), stops_if, shuffles, has_spikes])
        memory += sum(resources.estimate(each, threads=1).memory for each in plan.areas.values())
    key = make_key(json.dumps([identity, description.objective_key]))
    work = _Work(conditions, description.objective, description.files)
    return Job(f"fit-seed{seed}-{key}", work, memory)


def _recording_little(settings: dict[str, Any], plan: Plan, has_spikes: bool) -> dict[str, Any]:
    def recording(area: str, own: dict[str, Any]) -> dict[str, Any]:
        windows = measured_windows(plan.areas[area], plan.duration) if has_spikes else ()
        return own | {"record_windows": [list(map(format_ms, window)) for window in windows]}

    return in_each_area(settings, recording)


@dataclass(frozen=True)
class _Work:
    conditions: dict[str, _Condition]
    objective: Objective | None
    files: Files

    def __call__(self, outcome: Outcome, threads: int | None) -> None:
        row: dict[str, Any] = {}
        runs: dict[str, Run] = {}
        with ExitStack() as open_runs:
            for name, condition in self.conditions.items():
                try:
                    simulation = Simulation(threads=threads, **condition.settings)
                    open_runs.enter_context(simulation)
                    row |= _measured(simulation, name, condition)
                except InputError as error:
                    raise Failed(str(error)) from None
                finally:
                    require_same_files(self.files)
                runs[name] = simulation.run
                if not self.objective:
                    simulation.close()
            if self.objective:
                row[OBJECTIVE] = _evaluated(self.objective, runs.get(ONLY_CONDITION, runs))
        outcome.rows = [row]


def _measured(simulation: Simulation, name: str, condition: _Condition) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if stuck := run_until_stuck(simulation, make_plan(condition.settings), condition.stops_if):
        row[label(name, STOPPED)] = f"{stuck.state} at {format_ms(simulation.time)}"
        row[label(name, SEVERITY)] = stuck.severity
    for measured in measure(simulation.run, condition.shuffles):
        area = measured.pop("area", "")
        row |= {label(name, area, column): value for column, value in measured.items()}
    return row


def _evaluated(objective: Objective, runs: Run | dict[str, Run]) -> float | None:
    try:
        value: object = objective(runs)
    except MemoryError:
        raise
    except Exception as error:
        raise Failed(f"The objective raised {type(error).__name__}: {error}") from None
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if value is None:
        return None
    if not isinstance(value, numbers.Real):
        raise InputError(f"The objective must return one number, not a {type(value).__name__}.")
    return float(value) if math.isfinite(value) else None
