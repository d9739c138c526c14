"""The job of running the spiking network once, and measuring its end."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic_core import to_json

from stdpnet.errors import InputError
from stdpnet.experiments.own_arrays import began_as, own_arrays, without_redraws
from stdpnet.fields import normalise_keys
from stdpnet.files import reading, set_aside
from stdpnet.jobs.job import Job, Outcome
from stdpnet.jobs.keys import against_baseline, input_changed, make_key
from stdpnet.run import resources
from stdpnet.run.activity import late_window
from stdpnet.run.batch import resume, simulate
from stdpnet.run.between import summarise_projection
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.coverage import Window, joined_windows
from stdpnet.run.loading import load
from stdpnet.run.run import Run
from stdpnet.runfile.access import refuse_if_being_written
from stdpnet.runfile.locks import FileInUse
from stdpnet.runfile.schema import DamagedRun
from stdpnet.spiking.areas import ONLY_AREA, Plan, make_plan
from stdpnet.spiking.entries import as_schedule
from stdpnet.spiking.protocol import Protocol
from stdpnet.times import format_ms

PROJECTION_OUTCOMES = ("synapses", "surviving_fraction", "mean_weight")


def spiking_job(settings: dict[str, Any], folder: Path, keep: bool) -> Job:
    """Its outcome is a row for each area. Its run is written to `folder`, and stays if `keep`."""
    plan = make_plan(settings)
    name = run_name(plan)
    file = folder / (f"{name}.h5" if keep else f"{name}.scratch.h5")
    windows = {area: measured_windows(each, plan.duration) for area, each in plan.areas.items()}
    expected = {
        area: protocol
        if keep
        else replace(
            protocol, config=protocol.config.model_copy(update={"record_windows": windows[area]})
        )
        for area, protocol in plan.areas.items()
    }

    def as_run(area: str, own: dict[str, Any]) -> dict[str, Any]:
        arrays = {key: settings[key] for key in ("weights", "delays") if key in settings}
        recorded = {"record_windows": [list(map(format_ms, each)) for each in windows[area]]}
        return without_redraws(arrays | own, plan.areas[area]) | ({} if keep else recorded)

    work = _Work(in_each_area(settings, as_run), _defining(expected), file, keep)
    needs = [resources.estimate(protocol, threads=1) for protocol in plan.areas.values()]
    effort = sum(each.plastic + each.fixed for each in needs) * plan.duration
    memory = sum(each.memory for each in needs)
    return Job(name, work, memory, effort, work.still_holds if keep else None)


def measured_windows(protocol: Protocol, duration: int) -> tuple[Window, ...]:
    """The only spikes that a row needs."""
    window = late_window(joined_windows(protocol.config.record_windows, duration), duration)
    return (window,) if window else ()


def run_name(plan: Plan) -> str:
    keys = {}
    for area, protocol in plan.areas.items():
        inputs = [protocol.given_types, *own_arrays(protocol), *_stimulus_arrays(protocol)]
        settings = to_json(against_baseline("spiking", protocol.config)).decode()
        keys[area] = make_key(settings + _projections_onto(protocol), inputs)
    if plan.has_areas:
        return f"{len(keys)}areas-seed{plan.seed}-{make_key(to_json(keys).decode())}"
    return f"size{plan.areas[ONLY_AREA].config.size}-seed{plan.seed}-{keys[ONLY_AREA]}"


def _projections_onto(protocol: Protocol) -> str:
    return "".join(f"{each.settings.model_dump_json()}{each.seed}" for each in protocol.afferents)


def in_each_area(
    settings: dict[str, Any], change: Callable[[str, dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    if settings.get("areas") is None:
        return change(ONLY_AREA, settings)
    areas = {area: change(area, normalise_keys(own)) for area, own in settings["areas"].items()}
    return settings | {"areas": areas}


def _without_stimuli(settings: dict[str, Any]) -> dict[str, Any]:
    """The rest of the schedule stays, as some settings are valid only beside it."""
    entries = map(normalise_keys, as_schedule(settings.get("schedule", ())))
    schedule = [entry | {"stim": "none"} for entry in entries]
    return settings | {"stim": "none", "schedule": schedule}


def _areas_of(run: Run) -> dict[str, Run]:
    return {name: run.area(name) for name in run.areas} or {ONLY_AREA: run}


def measure(run: Run, shuffles: int | None = None) -> list[dict[str, Any]]:
    """A row for each area."""
    if not isinstance(run, CoupledRun):
        return [_measure_area(run, shuffles)]
    rows = {name: {"area": name} | _measure_area(run.area(name), shuffles) for name in run.areas}
    for projection in run.projections:
        found = summarise_projection(run, projection)
        for name in PROJECTION_OUTCOMES:
            rows[projection.target][f"from_{projection.source}_{name}"] = found[name]
    return list(rows.values())


def _measure_area(run: Run, shuffles: int | None) -> dict[str, Any]:
    summary = run.summary()
    row = {name: summary[name] for name in ("spikes", "excitatory_rate", "inhibitory_rate")}
    for kind in "excitatory", "inhibitory":
        if summary[f"dead_{kind}"] and not run.unit_mask(kind).any():
            row[f"{kind}_rate"] = None
    row |= run.analyze(shuffles=shuffles, history=False).columns()
    return row | {"warnings": " ".join(summary["warnings"])}


def stimulus_key(protocol: Protocol) -> str:
    return make_key("", _stimulus_arrays(protocol))


def _stimulus_arrays(protocol: Protocol) -> list[NDArray[Any] | None]:
    tables = protocol.tables.values()
    return [array for table in tables for array in (table.steps, table.units, table.amplitudes)]


def _defining(areas: Mapping[str, Protocol]) -> str:
    """The settings and stimuli that a run file must have for its rows to be true."""
    return " ".join(
        make_key(
            area + protocol.config.model_dump_json() + _projections_onto(protocol),
            _stimulus_arrays(protocol),
        )
        for area, protocol in areas.items()
    )


@dataclass(frozen=True)
class _Work:
    settings: dict[str, Any]
    defining: str
    file: Path
    keep: bool

    def __call__(self, outcome: Outcome, threads: int | None) -> None:
        run = self._resumed(outcome, threads) if self.file.exists() else None
        run = run or simulate(out=self.file, threads=threads, progress=False, **self.settings)
        if not self._defines(run):
            self.file.unlink()
            raise input_changed("A stimulus file")
        outcome.rows = measure(run)
        if self.keep:
            outcome.product_digest = self._digest()
        else:
            self.file.unlink()

    def still_holds(self, outcome: Outcome) -> bool:
        """A row has no digest if it is from version 0.2.0, or from a sweep that kept no runs."""
        try:
            if outcome.product_digest:
                return self._digest() == outcome.product_digest
            return self._checked().finished
        except InputError:
            return False

    def _resumed(self, outcome: Outcome, threads: int | None) -> Run | None:
        """None if the file that has the job's name cannot be its run."""
        refuse_if_being_written(self.file)
        try:
            if self._checked().finished and outcome.product_digest:
                raise InputError(f"{self.file} has changed since its row was measured.")
        except FileInUse:
            raise
        except InputError as error:
            set_aside(self.file, error)
            return None
        try:
            return resume(self.file, threads=threads, progress=False)
        except DamagedRun as error:
            set_aside(self.file, error)
            return None

    def _checked(self) -> Run:
        run = load(self.file)
        run.verify()
        if not self._defines(run):
            raise InputError(f"{self.file} no longer has the settings of its job.")
        # The job may outlast its stimulus file, which has no part in the network.
        bare = in_each_area(_without_stimuli(self.settings), lambda _, own: _without_stimuli(own))
        planned = make_plan(bare).areas
        if not all(began_as(area, planned[name]) for name, area in _areas_of(run).items()):
            raise InputError(f"{self.file} does not have the units and synapses of its job.")
        return run

    def _defines(self, run: Run) -> bool:
        areas = {name: area.protocol for name, area in _areas_of(run).items()}
        return _defining(areas) == self.defining

    def _digest(self) -> str:
        with reading(self.file), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
