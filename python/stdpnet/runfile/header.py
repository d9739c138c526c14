"""What says that a file is a run, and what defines that run: its settings, units and stimuli."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from stdpnet import __version__
from stdpnet.errors import InputError
from stdpnet.runfile import migration, schema
from stdpnet.runfile.sections import Section
from stdpnet.runfile.storage import Storage
from stdpnet.spiking.afferents import Afferent, ProjectionSettings
from stdpnet.spiking.areas import ONLY_AREA, Plan
from stdpnet.spiking.config import Config
from stdpnet.spiking.delays import DelayRanges
from stdpnet.spiking.protocol import Protocol
from stdpnet.spiking.stimulus_table import StimulusTable


def holds_run(path: Path) -> bool:
    """As against another program's file, which that program may have locked."""
    try:
        with Storage.open(path, insist=False) as storage:
            return _is_run(storage)
    except schema.DamagedRun:
        return False


def _is_run(storage: Storage) -> bool:
    if schema.FORMAT_VERSION not in storage:
        return False
    if schema.HEADER in storage and schema.STEPS in storage:
        return True
    return schema.FORMAT_TEXT in storage and str(storage[schema.FORMAT_TEXT]) == schema.FORMAT


def open_run(path: Path, writable: bool = False) -> Storage:
    """A run of any format version, which then reads as one of the current version."""
    storage = Storage.open(path, writable)
    try:
        if not _is_run(storage):
            raise InputError(f"{path} is an HDF5 file, but not a stdpnet run.")
        if (version := storage[schema.FORMAT_VERSION]) > schema.VERSION:
            raise InputError(
                f"{path} has format version {version}, and this stdpnet reads up to "
                f"{schema.VERSION}. Upgrade stdpnet."
            )
        migration.bring_up_to_date(storage)
    except BaseException:
        storage.close()
        storage.raise_if_overtaken()
        raise
    return storage


def section_of(storage: Storage, area: str, create: bool = False) -> Section:
    return storage if area == ONLY_AREA else storage.section(schema.area(area), create)


def write_areas(storage: Storage, names: list[str], seed: int) -> None:
    storage.put(schema.HEADER, schema.pack_text(json.dumps({"areas": names, "seed": seed})))
    _write_format(storage)


def _write_format(storage: Section) -> None:
    storage.put(schema.FORMAT_VERSION, schema.VERSION)
    storage.put(schema.FORMAT_TEXT, schema.FORMAT)
    storage.put(schema.WRITER_TEXT, __version__)


def write_protocol(storage: Section, protocol: Protocol) -> None:
    settings = protocol.config.model_dump_json()
    header = schema.pack_header(
        settings,
        stimuli=list(protocol.tables),
        unit_parameters=list(protocol.given_units),
        own_delays=protocol.given_delays,
        fixed_have_weights=protocol.fixed_have_weights,
        recorded_inputs=protocol.recorded_inputs,
        records_extensions=protocol.records_extensions,
        afferents=[
            {"settings": each.settings.model_dump(mode="json"), "seed": each.seed}
            for each in protocol.afferents
        ],
    )
    storage.put(schema.HEADER, header)
    storage.put(schema.CONFIG_TEXT, settings)
    _write_format(storage)
    if schema.INHIBITORY not in storage:
        storage.put(schema.INHIBITORY, protocol.inhibitory)
        for name, values in protocol.given_units.items():
            storage.put(f"{schema.UNIT_PARAMETERS}/{name}", values)
    for number, (name, table) in enumerate(protocol.tables.items()):
        if (group := f"{schema.STIMULI}/{number}") not in storage:
            storage.put(f"{group}@name", name)
            storage.put(f"{group}/steps", table.steps)
            storage.put(f"{group}/units", table.units)
            if table.amplitudes is not None:
                storage.put(f"{group}/amplitudes", table.amplitudes)


def read_plan(storage: Storage) -> Plan:
    if not (listed := read_areas(storage)):
        return Plan.of(read_protocol(storage))
    names, seed = listed
    return Plan({name: read_protocol(section_of(storage, name)) for name in names}, seed)


def read_config(storage: Section) -> Config:
    return _read_header(storage)[0]


def read_protocol(storage: Section) -> Protocol:
    config, header = _read_header(storage)
    tables = {}
    for number, name in enumerate(header["stimuli"]):
        group = f"{schema.STIMULI}/{number}"
        amplitudes = storage[f"{group}/amplitudes"][:] if f"{group}/amplitudes" in storage else None
        tables[name] = StimulusTable(
            storage[f"{group}/steps"][:], storage[f"{group}/units"][:], amplitudes
        )
    delays = header.get("own_delays")
    return Protocol(
        config,
        tables,
        storage[schema.INHIBITORY][:],
        given_units={
            name: storage[f"{schema.UNIT_PARAMETERS}/{name}"][:]
            for name in header.get("unit_parameters", ())
        },
        given_delays=delays and DelayRanges(*map(tuple, delays)),
        fixed_have_weights=header.get("fixed_have_weights", False),
        recorded_inputs=tuple(header.get("recorded_inputs", ())),
        records_extensions=header.get("records_extensions", False),
        afferents=tuple(_read_afferent(storage.file, each) for each in header.get("afferents", ())),
    )


def _read_afferent(storage: Storage, stored: dict[str, Any]) -> Afferent:
    settings = ProjectionSettings.checked(stored["settings"])
    names, _ = read_areas(storage) or ([], 0)
    storage.require(settings.source in names, f"it has no area {settings.source}")
    source = section_of(storage, settings.source)
    return Afferent(
        settings=settings,
        seed=stored["seed"],
        position=names.index(settings.source),
        size=read_config(source).size,
        inhibitory=source[schema.INHIBITORY][:],
    )


def read_areas(storage: Storage) -> tuple[list[str], int] | None:
    """Their names and the run's seed, if it has areas."""
    if schema.AREAS not in storage:
        return None
    text = storage[schema.HEADER][:].tobytes()
    with suppress(ValueError):
        match json.loads(text):
            case {"areas": [str(), *_] as names, "seed": int(seed)}:
                return names, seed
    raise schema.DamagedRun.of(storage.path, "it does not name its areas")


def _read_header(storage: Section) -> tuple[Config, dict[str, Any]]:
    text = storage[schema.HEADER][:].tobytes()
    try:
        match json.loads(text):
            case {"settings": dict(settings), "stimuli": list()} as header:
                return Config.checked(settings), header
    except ValueError as error:
        raise schema.DamagedRun.of(storage.path, f"in its settings: {error}") from error
    raise schema.DamagedRun.of(storage.path, "it has no settings")
