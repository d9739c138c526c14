"""Everything that defines a run: its settings, and the arrays that a user brought."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.fields import check_keys, normalise_keys
from stdpnet.spiking import custom_wiring, interventions, own_synapses
from stdpnet.spiking.afferents import Afferent
from stdpnet.spiking.config import Conditions, Config, as_group, is_word, resolve
from stdpnet.spiking.core import drawn_wiring
from stdpnet.spiking.course import CHANGEABLE, Course, check_regrowth, first_course
from stdpnet.spiking.delays import DelayRanges, delays_by_rule, ranges_by_rule, ranges_of
from stdpnet.spiking.electrodes import check_electrodes
from stdpnet.spiking.entries import (
    Entry,
    Tables,
    as_entry,
    as_schedule,
    name_stimulus,
    read_settings,
)
from stdpnet.spiking.grid import place_inhibitory
from stdpnet.spiking.injuries import Injury
from stdpnet.spiking.model import Model
from stdpnet.spiking.parameters import (
    check_thresholds,
    check_unit_count,
    take_unit_arrays,
    unit_parameters,
)
from stdpnet.spiking.stimuli import Events, Stimulus, joined, make_stimulus
from stdpnet.spiking.stimulus_table import StimulusTable
from stdpnet.spiking.stores import check_rules
from stdpnet.times import format_ms, to_steps

ENTRY_KEYS = ("ramp", *Conditions.model_fields, *CHANGEABLE, *interventions.KINDS)
"""What an entry of a schedule may hold, besides its time."""


@dataclass(frozen=True, eq=False)
class Phase:
    """What the schedule's entries for one step bring about, from that step on."""

    start: int
    entries: list[Entry]
    conditions: Conditions
    stimulus: Stimulus
    course: Course
    interventions: list[interventions.Intervention]
    """With the course of each entry that changes parameters."""

    @property
    def may_be_refused(self) -> bool:
        """Only the present weights show whether an injury would make them too heavy."""
        injuries = (each for each in self.interventions if isinstance(each, Injury))
        return any((injury.kept > 1).any() for injury in injuries)


@dataclass(frozen=True, eq=False)
class Protocol:
    config: Config
    tables: Tables
    """The user's stimuli, by the names that `stim` settings give them."""
    given_types: NDArray[np.bool_] | None = None
    given_wiring: custom_wiring.Rows | None = None
    config_file: Path | None = None
    given_units: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """The parameters that the user gave unit by unit."""
    # These two say how the given wiring is held, and so outlast it in a run's file.
    given_delays: DelayRanges | None = None
    fixed_have_weights: bool = False
    afferents: tuple[Afferent, ...] = ()
    """The projections from other areas."""
    recorded_inputs: tuple[int, ...] = ()
    """What `record_units=input` stands for. A stimulus that is added later does not change it."""
    records_extensions: bool = False
    """Its `record_windows` come from thinning, so they grow if the run is made longer."""

    @property
    def input_files(self) -> list[Path | None]:
        return [self.config_file, *(table.file for table in self.tables.values())]

    @property
    def unit_count(self) -> int:
        return self.config.size**2 if self.given_types is None else len(self.given_types)

    @cached_property
    def inhibitory(self) -> NDArray[np.bool_]:
        return place_inhibitory(self.config) if self.given_types is None else self.given_types

    @property
    def recorded_units(self) -> NDArray[np.bool_]:
        chosen = self.config.record_units
        ids = self.recorded_inputs if chosen == "input" else chosen
        if ids is None or isinstance(ids, str):
            ids = self.units_of(ids)
        return np.isin(np.arange(self.unit_count), ids)

    def units_of(self, group: str | None) -> tuple[int, ...]:
        """None is all units. The input units are those of every stimulus in the schedule."""
        if group is None:
            return tuple(range(self.unit_count))
        if group == "input":
            ids = np.unique(np.concatenate([phase.stimulus.input_units for phase in self.phases]))
        else:
            ids = np.flatnonzero(self.inhibitory == (group == "inhibitory"))
        return tuple(ids.astype(int).tolist())

    @cached_property
    def model(self) -> Model:
        units = unit_parameters(self.config, self.inhibitory, self.given_units)
        delays = self.given_delays or ranges_by_rule(self.config)
        return Model(
            self.config, self.inhibitory, units, delays, self.fixed_have_weights, self.afferents
        )

    @property
    def first_course(self) -> Course:
        return first_course(self.model, self.given_units)

    @cached_property
    def phases(self) -> list[Phase]:
        config = self.config
        return self.phases_from(
            config.first_conditions(), self.first_course, config.timeline(), self.tables
        )

    def phases_from(
        self, conditions: Conditions, course: Course, timeline: Iterable[Entry], tables: Tables
    ) -> list[Phase]:
        phases = []
        for start, group in groupby(timeline, lambda entry: to_steps(entry["at"])):
            entries = list(group)
            due: list[interventions.Intervention] = []
            for entry in entries:
                conditions = conditions.after(entry)
                check_keys(entry, ["at", *ENTRY_KEYS])
                if (changed := course.after(entry, start)) is not course:
                    due.append(course := changed)
                for key, make in interventions.KINDS.items():
                    due += [make(entry[key], course.first)] if key in entry else []
            stimulus = make_stimulus(
                conditions, tables, self.config.seed, self.inhibitory, self.config.size
            )
            phases.append(Phase(start, entries, conditions, stimulus, course, due))
        return phases

    def model_at(self, step: int) -> Model:
        """With the parameters of that step. Before the first, they are those of the settings."""
        if step < 0 or not self._changes_parameters:
            return self.model
        begun = bisect_right(self.phases, step, key=lambda phase: phase.start)
        return self.phases[begun - 1].course.model_at(step)

    @cached_property
    def _changes_parameters(self) -> bool:
        return any(entry.keys() & CHANGEABLE for entry in self.config.schedule)

    def wiring(self, threads: int) -> Iterator[_core.Synapses]:
        if not (given := self.given_wiring):
            return drawn_wiring(self.config, self.inhibitory, threads)
        delays = given.delays
        if delays is None and not self.model.delays.are_one:
            delays = delays_by_rule(self.config, self.inhibitory, given.pre, given.targets)
        synapses = _core.Synapses(
            offsets=given.offsets,
            targets=given.targets,
            activations=given.activations,
            weights=given.weights,
            delays=delays,
        )
        return iter([synapses])

    def events(self, start: int, stop: int) -> Events:
        ends = [*(phase.start for phase in self.phases[1:]), stop]
        return joined(
            phase.stimulus.events(max(start, phase.start), min(stop, end))
            for phase, end in zip(self.phases, ends, strict=True)
            if max(start, phase.start) < min(stop, end)
        )

    def check(self) -> None:
        """Checks a new run's settings against its network."""
        config = self.config
        named = {
            "record_units": config.record_units if isinstance(config.record_units, tuple) else (),
            "probe_units": config.probe_units,
            "probe_synapses": [unit for pair in config.probe_synapses for unit in pair],
        }
        for setting, units in named.items():
            if max(units, default=0) >= self.unit_count:
                raise InputError(
                    f"{setting} names unit {max(units)}, but the network's units are "
                    f"0 to {self.unit_count - 1}."
                )
        check_electrodes(config, self.unit_count)
        check_regrowth(self.model)
        for phase in self.phases:
            check_playable(phase)

    def lasting(self, steps: int) -> Protocol:
        config = self.config
        changes: dict[str, Any] = {"duration": steps}
        if self.records_extensions and steps > config.duration:
            changes["record_windows"] = (*(config.record_windows or ()), (config.duration, steps))
        return replace(self, config=config.model_copy(update=changes))


def check_playable(phase: Phase) -> None:
    """Refuses to switch to a table that plays once, if all its events lie in the past."""
    stimulus = phase.stimulus
    switched = any("stim" in entry for entry in phase.entries)
    if switched and stimulus.plays_once and 0 < stimulus.duration <= phase.start:
        raise InputError(
            f"{phase.conditions.stim} would never play: its times count from the run's start and "
            f"end at {format_ms(stimulus.duration)}, but it begins at {format_ms(phase.start)}. "
            "Shift its times, or repeat it with stim_period."
        )


def make_protocol(given: Mapping[str, Any]) -> Protocol:
    """From settings, which may also hold `config` (a TOML file) and the user's own arrays."""
    settings = normalise_keys(given)
    if file := settings.pop("config", None):
        settings = read_settings(file) | settings
    if settings.keys() & {"areas", "projections"}:
        raise InputError("This takes one grid, so it cannot have areas or projections.")
    wiring, weights, delays = (settings.pop(key, None) for key in ("wiring", "weights", "delays"))
    given_units = take_unit_arrays(settings)
    types = custom_wiring.unit_types(wiring, settings.pop("inhibitory", None))
    if wiring is not None:
        settings.setdefault("scaling", "none")
    if count := custom_wiring.stated_unit_count(wiring) if types is None else len(types):
        settings.setdefault("size", 10 * math.ceil(math.sqrt(count) / 10))

    tables: dict[str, StimulusTable] = {}
    time_unit = settings.get("stim_time_unit")
    settings = name_stimulus(settings, tables, time_unit)
    schedule = as_schedule(settings.get("schedule", ()))
    settings["schedule"] = [as_entry(entry, tables, time_unit) for entry in schedule]

    probed = settings.pop("probe_units") if is_word(settings.get("probe_units")) else None

    protocol = Protocol(
        resolve(settings), tables, types, config_file=file and Path(file), given_units=given_units
    )
    _check_units(protocol, fills_grid=wiring is None)
    check_rules(protocol.config, has_own_weights=weights is not None)
    protocol = _with_groups(protocol, probed)
    if wiring is None and weights is None and delays is None:
        return protocol
    return _with_own_synapses(protocol, wiring, weights, delays)


def _with_groups(protocol: Protocol, probed: str | None) -> Protocol:
    """A probed group becomes its ids, which label the columns of the probes."""
    if protocol.config.record_units == "input":
        protocol = replace(protocol, recorded_inputs=_members(protocol, "record_units", "input"))
    if probed:
        ids = _members(protocol, "probe_units", as_group(probed))
        protocol = replace(protocol, config=protocol.config.changed(probe_units=ids))
    return protocol


def _members(protocol: Protocol, setting: str, group: str | None) -> tuple[int, ...]:
    if not (ids := protocol.units_of(group)):
        remedy = "Set a stim." if group == "input" else "Choose other units."
        raise InputError(f"{setting} names the {group} units, but there are none. {remedy}")
    return ids


def _check_units(protocol: Protocol, fills_grid: bool) -> None:
    config, count = protocol.config, protocol.unit_count
    cells = config.size**2
    if count > cells or (fills_grid and count < cells):
        raise InputError(
            f"inhibitory holds {count} units, but a grid of size {config.size} has {cells} cells."
        )
    check_unit_count(protocol.given_units, count)
    if protocol.given_units:
        check_thresholds(protocol.model.units.threshold, protocol.model.units.v_rest)
    else:  # Placing the units takes long on a large grid, which may yet be refused.
        check_thresholds(config.by_type("threshold"), config.by_type("v_rest"))


def _with_own_synapses(protocol: Protocol, wiring: Any, weights: Any, delays: Any) -> Protocol:
    config, types = protocol.config, protocol.inhibitory
    if wiring is None:
        rows = custom_wiring.joined_rows(drawn_wiring(config, types, threads=1))
    else:
        rows = custom_wiring.to_rows(wiring, protocol.unit_count)
    if weights is not None:
        rows = own_synapses.with_weights(rows, weights, wiring, config, types)
    ranges = None
    if delays is not None:
        rows = own_synapses.with_delays(rows, delays, wiring, config, types)
    if rows.delays is not None:
        ranges = ranges_of(rows.delays, types[rows.pre], default=config.delay[0])
    return replace(
        protocol, given_wiring=rows, given_delays=ranges, fixed_have_weights=rows.fixed_have_weights
    )
