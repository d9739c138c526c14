"""Everything that defines a run: its settings, and the arrays that a user brought."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_jsonable_python

from stdpnet import _core
from stdpnet.errors import InputError, choose
from stdpnet.fields import check_keys, normalise_keys
from stdpnet.files import PathLike, read_toml
from stdpnet.spiking import custom_wiring, interventions, own_synapses
from stdpnet.spiking.config import STIMULI, Conditions, Config, resolve
from stdpnet.spiking.core import drawn_wiring
from stdpnet.spiking.delays import DelayRanges, delays_by_rule, ranges_by_rule, ranges_of
from stdpnet.spiking.grid import place_inhibitory
from stdpnet.spiking.model import Model
from stdpnet.spiking.parameters import check_thresholds, take_unit_arrays, unit_parameters
from stdpnet.spiking.stimuli import Events, Stimulus, joined, make_stimulus
from stdpnet.spiking.stimulus_table import StimulusTable, read_stimulus
from stdpnet.spiking.stores import check_rules
from stdpnet.times import format_ms, to_steps

Entry = dict[str, Any]
Tables = MutableMapping[str, StimulusTable]


@dataclass(frozen=True, eq=False)
class Phase:
    """What the schedule's entries for one step bring about, from that step on."""

    start: int
    entries: list[Entry]
    conditions: Conditions
    stimulus: Stimulus
    interventions: list[interventions.Intervention]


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

    @property
    def input_files(self) -> list[Path | None]:
        return [self.config_file, *(table.file for table in self.tables.values())]

    @property
    def unit_count(self) -> int:
        return self.config.size**2 if self.given_types is None else len(self.given_types)

    @cached_property
    def inhibitory(self) -> NDArray[np.bool_]:
        return place_inhibitory(self.config) if self.given_types is None else self.given_types

    @cached_property
    def model(self) -> Model:
        units = unit_parameters(self.config, self.inhibitory, self.given_units)
        delays = self.given_delays or ranges_by_rule(self.config)
        return Model(self.config, self.inhibitory, units, delays, self.fixed_have_weights)

    @cached_property
    def phases(self) -> list[Phase]:
        return self.phases_from(self.config.first_conditions(), self.config.timeline(), self.tables)

    def phases_from(
        self, conditions: Conditions, timeline: Iterable[Entry], tables: Tables
    ) -> list[Phase]:
        phases = []
        for start, group in groupby(timeline, lambda entry: to_steps(entry["at"])):
            entries = list(group)
            due = []
            for entry in entries:
                conditions = conditions.after(entry)
                check_keys(entry, ["at", *Conditions.model_fields, *interventions.KINDS])
                for key, make in interventions.KINDS.items():
                    due += [make(entry[key], self.inhibitory)] if key in entry else []
            stimulus = make_stimulus(
                conditions, tables, self.config.seed, self.inhibitory, self.config.size
            )
            phases.append(Phase(start, entries, conditions, stimulus, due))
        return phases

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
            "record_units": config.record_units or (),
            "probe_units": config.probe_units,
            "probe_synapses": [unit for pair in config.probe_synapses for unit in pair],
        }
        for setting, units in named.items():
            if max(units, default=0) >= self.unit_count:
                raise InputError(
                    f"{setting} names unit {max(units)}, but the network's units are "
                    f"0 to {self.unit_count - 1}."
                )
        for phase in self.phases:
            check_playable(phase)

    def lasting(self, steps: int) -> "Protocol":
        return replace(self, config=self.config.model_copy(update={"duration": steps}))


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


def new_entry(changes: Mapping[str, Any], at: str, tables: Tables, config: Config) -> Entry:
    """For the schedule of a network that is already built, where a seed can only mean noise."""
    entry = _as_entry(changes, tables, config.stim_time_unit)
    if "at" in entry:
        raise InputError("A change applies from now on, and takes no at. Use a schedule for that.")
    if "seed" in entry:
        entry["noise_seed"] = entry.pop("seed")
    return entry | {"at": at}


def read_settings(path: PathLike) -> dict[str, Any]:
    return anchor_stimulus_files(normalise_keys(read_toml(path)), Path(path).parent)


def anchor_stimulus_files(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Makes the stimulus files that a TOML file names relative to its own folder."""
    anchored = dict(settings)
    stim = settings.get("stim")
    schedule = settings.get("schedule")
    if isinstance(stim, str) and not _built_in(stim) and (folder / stim).is_file():
        anchored["stim"] = str((folder / stim).absolute())
    if _is_schedule(schedule):
        anchored["schedule"] = [anchor_stimulus_files(entry, folder) for entry in schedule or ()]
    return anchored


def make_protocol(given: Mapping[str, Any]) -> Protocol:
    """From settings, which may also hold `config` (a TOML file) and the user's own arrays."""
    settings = normalise_keys(given)
    if file := settings.pop("config", None):
        settings = read_settings(file) | settings
    wiring, weights, delays = (settings.pop(key, None) for key in ("wiring", "weights", "delays"))
    given_units = take_unit_arrays(settings)
    types = custom_wiring.unit_types(wiring, settings.pop("inhibitory", None))
    if wiring is not None:
        settings.setdefault("scaling", "none")
    if count := custom_wiring.stated_unit_count(wiring) if types is None else len(types):
        settings.setdefault("size", 10 * math.ceil(math.sqrt(count) / 10))

    tables: dict[str, StimulusTable] = {}
    time_unit = settings.get("stim_time_unit")
    settings = _name_stimulus(settings, tables, time_unit)
    schedule = settings.get("schedule", ())
    schedule = [schedule] if isinstance(schedule, Mapping) else schedule
    if _is_schedule(schedule):
        settings["schedule"] = [_as_entry(entry, tables, time_unit) for entry in schedule]

    protocol = Protocol(
        resolve(settings), tables, types, config_file=file and Path(file), given_units=given_units
    )
    _check_units(protocol, fills_grid=wiring is None)
    check_rules(protocol.config, has_own_weights=weights is not None)
    if wiring is None and weights is None and delays is None:
        return protocol
    return _with_own_synapses(protocol, wiring, weights, delays)


def _check_units(protocol: Protocol, fills_grid: bool) -> None:
    config, count = protocol.config, protocol.unit_count
    cells = config.size**2
    if count > cells or (fills_grid and count < cells):
        raise InputError(
            f"inhibitory holds {count} units, but a grid of size {config.size} has {cells} cells."
        )
    for name, values in protocol.given_units.items():
        if len(values) != count:
            raise InputError(f"{name} has {len(values):,} values, but there are {count:,} units.")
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


def _is_schedule(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(entry, Mapping) for entry in value)


def _built_in(stim: str) -> str | None:
    names = {name.lower(): name for name in STIMULI} | {"mixed": "AB|BA"}
    return names.get(stim.strip().lower())


def _as_entry(given: Mapping[str, Any], tables: Tables, time_unit: str | None) -> Entry:
    """In plain values, which a run's file can hold."""
    entry = _name_stimulus(normalise_keys(given), tables, time_unit)
    return dict(to_jsonable_python(entry, fallback=_as_plain_value))


def _as_plain_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _name_stimulus(settings: Entry, tables: Tables, time_unit: str | None) -> Entry:
    """Replaces `stim` by a name. A user's stimulus is added to `tables` under that name."""
    if "stim" not in settings:
        return settings
    stim = "none" if settings["stim"] is None else settings["stim"]
    if isinstance(stim, str) and (name := _built_in(stim)):
        return settings | {"stim": name}
    if isinstance(stim, StimulusTable):
        name = "table"
        table = stim
    elif isinstance(stim, tuple | list) and len(stim) in (2, 3):
        name = "table"
        table = StimulusTable(*stim)
    elif isinstance(stim, str | os.PathLike) and os.path.exists(stim):  # noqa: PTH110
        name = Path(stim).name
        table = read_stimulus(Path(stim), settings.get("stim_time_unit", time_unit))
    else:
        name = choose("stimulus, and no such file:", stim, (*STIMULI, "mixed"))
        return settings | {"stim": name}
    while name in tables or _built_in(name):
        name = f"{name}-{len(tables) + 1}"
    tables[name] = table
    return settings | {"stim": name}
