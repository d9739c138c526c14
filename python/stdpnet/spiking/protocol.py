"""Everything that defines a run: its settings, and the arrays that a user brought."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError, choose
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike, read_toml
from stdpnet.runfile.layout import Rows
from stdpnet.runfile.writer import RunWriter
from stdpnet.spiking import custom_wiring
from stdpnet.spiking.config import STIMULI, Conditions, Config, resolve
from stdpnet.spiking.grid import place_inhibitory
from stdpnet.spiking.stimuli import Events, Stimulus, joined, make_stimulus
from stdpnet.spiking.stimulus_table import StimulusTable, read_stimulus
from stdpnet.times import format_ms


@dataclass(frozen=True, eq=False)
class Protocol:
    config: Config
    tables: Mapping[str, StimulusTable]
    """The user's stimuli, by the names that `stim` settings give them."""
    given_types: NDArray[np.bool_] | None = None
    given_wiring: Rows | None = None

    @property
    def unit_count(self) -> int:
        return self.config.size**2 if self.given_types is None else len(self.given_types)

    @cached_property
    def inhibitory(self) -> NDArray[np.bool_]:
        return place_inhibitory(self.config) if self.given_types is None else self.given_types

    @cached_property
    def phases(self) -> dict[int, tuple[Conditions, Stimulus]]:
        """What holds from each step on."""
        network = self.config.seed, self.inhibitory, self.config.size
        return {
            start: (conditions, make_stimulus(conditions, self.tables, *network))
            for start, conditions in self.config.phases().items()
        }

    def is_input(self, before: int) -> NDArray[np.bool_]:
        """The input units of the stimuli that began before a step, or at step 0."""
        mask = np.zeros(self.unit_count, bool)
        for start, (_, stimulus) in self.phases.items():
            mask[stimulus.input_units] |= start < max(before, 1)
        return mask

    def events(self, start: int, stop: int) -> Events:
        ends = [*list(self.phases)[1:], stop]
        return joined(
            stimulus.events(max(start, begin), min(stop, end))
            for (begin, (_, stimulus)), end in zip(self.phases.items(), ends, strict=True)
            if max(start, begin) < min(stop, end)
        )

    def check(self) -> None:
        """Checks the settings that depend on the network."""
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
        self.is_input(0)

    def lasting(self, steps: int) -> "Protocol":
        config = self.config.model_copy(update={"duration": steps})
        return replace(self, config=config, given_types=self.inhibitory)

    def changed_at(self, step: int, changes: Mapping[str, Any]) -> "Protocol":
        """Once the network is built, a new seed can only mean new noise."""
        if not changes:
            return self
        tables = dict(self.tables)
        entry = _name_stimulus(normalise_keys(changes), tables, self.config.stim_time_unit)
        if "seed" in entry:
            entry["noise_seed"] = entry.pop("seed")
        config = self.config.changed(
            schedule=[*self.config.schedule, entry | {"at": format_ms(step)}]
        )
        changed = replace(self, config=config, tables=tables, given_types=self.inhibitory)
        changed.check()
        return changed

    def store(self, writer: RunWriter) -> None:
        writer.file.attrs["config"] = self.config.model_dump_json()
        if "units/inhibitory" not in writer.file:
            writer.put("units/inhibitory", self.inhibitory)
        for number, (name, table) in enumerate(self.tables.items()):
            group = f"stimuli/{number}"
            if group not in writer.file:
                writer.file.create_group(group).attrs["name"] = name
                writer.put(f"{group}/steps", table.steps)
                writer.put(f"{group}/units", table.units)
                if table.amplitudes is not None:
                    writer.put(f"{group}/amplitudes", table.amplitudes)


def stored_config(file: h5py.File) -> Config:
    return Config.checked(json.loads(file.attrs["config"]))


def stored_protocol(file: h5py.File) -> Protocol:
    groups = [file[f"stimuli/{number}"] for number in range(len(file.get("stimuli", ())))]
    tables = {
        group.attrs["name"]: StimulusTable(group["steps"], group["units"], group.get("amplitudes"))
        for group in groups
    }
    return Protocol(stored_config(file), tables, file["units/inhibitory"][:])


def read_settings(path: PathLike) -> dict[str, Any]:
    return anchor_stimulus_files(normalise_keys(read_toml(path)), Path(path).parent)


def anchor_stimulus_files(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Makes the stimulus files that a TOML file names relative to its own folder."""
    anchored = dict(settings)
    stim, schedule = settings.get("stim"), settings.get("schedule")
    if isinstance(stim, str) and not _built_in(stim) and (folder / stim).is_file():
        anchored["stim"] = str((folder / stim).absolute())
    if _is_schedule(schedule):
        anchored["schedule"] = [anchor_stimulus_files(entry, folder) for entry in schedule or ()]
    return anchored


def make_protocol(given: Mapping[str, Any]) -> Protocol:
    """From settings, which may also hold `config` (a TOML file), `wiring` and `inhibitory`."""
    settings = normalise_keys(given)
    if file := settings.pop("config", None):
        settings = read_settings(file) | settings
    wiring = settings.pop("wiring", None)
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
        settings["schedule"] = [
            _name_stimulus(normalise_keys(entry), tables, time_unit) for entry in schedule
        ]

    protocol = Protocol(resolve(settings), tables, types)
    cells = protocol.config.size**2
    if protocol.unit_count > cells or (wiring is None and protocol.unit_count < cells):
        raise InputError(
            f"inhibitory holds {protocol.unit_count} units, but a grid of size "
            f"{protocol.config.size} has {cells} cells."
        )
    if wiring is None:
        return protocol
    return replace(protocol, given_wiring=custom_wiring.to_rows(wiring, protocol.unit_count))


def _is_schedule(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(entry, Mapping) for entry in value)


def _built_in(stim: str) -> str | None:
    names = {name.lower(): name for name in STIMULI} | {"mixed": "AB|BA"}
    return names.get(stim.strip().lower())


def _name_stimulus(
    settings: dict[str, Any], tables: dict[str, StimulusTable], time_unit: str | None
) -> dict[str, Any]:
    """Replaces `stim` by a name. A user's stimulus is added to `tables` under that name."""
    if "stim" not in settings:
        return settings
    stim = "none" if settings["stim"] is None else settings["stim"]
    if isinstance(stim, str) and (name := _built_in(stim)):
        return settings | {"stim": name}
    if isinstance(stim, StimulusTable):
        name, table = "table", stim
    elif isinstance(stim, tuple | list) and len(stim) in (2, 3):
        name, table = "table", StimulusTable(*stim)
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
