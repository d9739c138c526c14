"""Settings and entries of a schedule as users write them, and the stimulus files that they name."""

import os
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from stdpnet.errors import InputError, choose
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike, read_toml
from stdpnet.spiking.config import STIMULI, Config
from stdpnet.spiking.stimulus_table import StimulusTable, read_stimulus

type Entry = dict[str, Any]
type Tables = MutableMapping[str, StimulusTable]


def new_entry(changes: Mapping[str, Any], at: str, tables: Tables, config: Config) -> Entry:
    """For the schedule of a network that is already built, where a seed can only mean noise."""
    entry = as_entry(changes, tables, config.stim_time_unit)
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
    stim, schedule, areas = map(settings.get, ("stim", "schedule", "areas"))
    if isinstance(stim, str) and not _built_in(stim) and (folder / stim).is_file():
        anchored["stim"] = str((folder / stim).absolute())
    if _is_schedule(schedule):
        anchored["schedule"] = [anchor_stimulus_files(entry, folder) for entry in schedule or ()]
    if isinstance(areas, Mapping) and _is_schedule(list(areas.values())):
        anchored["areas"] = {name: anchor_stimulus_files(areas[name], folder) for name in areas}
    return anchored


def as_schedule(given: Any) -> list[Mapping[str, Any]]:
    entries = [given] if isinstance(given, Mapping) else given
    if not _is_schedule(entries):
        raise InputError(
            'schedule must be a list of entries such as {"at": "250s", "plasticity": False}. '
            "In a file, each starts with [[schedule]]."
        )
    return list(entries)


def _is_schedule(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(entry, Mapping) for entry in value)


def _built_in(stim: str) -> str | None:
    names = {name.lower(): name for name in STIMULI} | {"mixed": "AB|BA"}
    return names.get(stim.strip().lower())


def as_entry(given: Mapping[str, Any], tables: Tables, time_unit: str | None) -> Entry:
    """In plain values, which a run's file can hold."""
    entry = name_stimulus(normalise_keys(given), tables, time_unit)
    return dict(to_jsonable_python(entry, fallback=_as_plain_value))


def _as_plain_value(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    is_sequence = isinstance(value, range) or hasattr(value, "__array__")  # As pandas's are.
    return np.asarray(value).tolist() if is_sequence else str(value)


def name_stimulus(settings: Entry, tables: Tables, time_unit: str | None) -> Entry:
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
