"""A run of several grids, each with its own protocol, and the projections that join them."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError, choose
from stdpnet.fields import Seed, Settings, normalise_keys
from stdpnet.spiking.afferents import Afferent, ProjectionSettings
from stdpnet.spiking.config import draw_seed
from stdpnet.spiking.entries import as_schedule, read_settings
from stdpnet.spiking.network import Network, share_deaths
from stdpnet.spiking.protocol import Protocol, make_protocol

ONLY_AREA = ""
"""The name of the grid of a run that has no areas."""
MOST_AREAS = 256
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_OF_THE_WHOLE_RUN = ("duration", "areas", "projections", "config")


class _Seeds(Settings):
    seed: Seed | None = None
    noise_seed: Seed | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that defines a run, of one grid or several."""

    areas: Mapping[str, Protocol]
    seed: int

    @classmethod
    def of(cls, protocol: Protocol) -> Plan:
        return cls({ONLY_AREA: protocol}, protocol.config.seed)

    @property
    def has_areas(self) -> bool:
        return ONLY_AREA not in self.areas

    @property
    def duration(self) -> int:
        return next(iter(self.areas.values())).config.duration

    @property
    def input_files(self) -> list[Path | None]:
        return [file for protocol in self.areas.values() for file in protocol.input_files]

    def lasting(self, steps: int) -> Plan:
        return replace(self, areas={name: p.lasting(steps) for name, p in self.areas.items()})

    def check(self) -> None:
        for name, protocol in self.areas.items():
            with naming(name):
                protocol.check()


def make_plan(given: Mapping[str, Any]) -> Plan:
    """From settings as for `make_protocol`, which may also hold `areas` and `projections`."""
    settings = normalise_keys(given)
    if file := settings.pop("config", None):
        settings = read_settings(file) | settings
    areas, projections = settings.pop("areas", None), settings.pop("projections", ())
    if areas is None:
        if projections:
            raise InputError("projections join areas, and this run has none. Set areas.")
        return Plan.of(replace(make_protocol(settings), config_file=file and Path(file)))

    seed = _Seeds.checked({"seed": settings.get("seed")}).seed
    settings["seed"] = seed = draw_seed() if seed is None else seed
    protocols = {}
    for name, own in _checked_areas(areas).items():
        with naming(name):
            protocol = make_protocol(_settings_of_area(name, settings, own))
        protocols[name] = replace(protocol, config_file=file and Path(file))
    for projection in _checked_projections(projections, protocols):
        source, target = protocols[projection.source], protocols[projection.target]
        afferent = Afferent(
            settings=projection,
            seed=derived_seed(seed, f"{projection.source}>{projection.target}"),
            position=list(protocols).index(projection.source),
            size=source.config.size,
            inhibitory=source.inhibitory,
        )
        protocols[projection.target] = replace(target, afferents=(*target.afferents, afferent))
    return Plan(protocols, seed)


def change_areas(networks: Mapping[str, Network], changes: Mapping[str, Any]) -> None:
    """Adds an entry for now to each schedule. `areas` may hold changes for single areas."""
    shared = normalise_keys(changes)
    by_area = {}
    if "areas" in shared:
        names = [name for name in networks if name != ONLY_AREA]
        for name, own in _checked_areas(shared.pop("areas")).items():
            by_area[choose_area(name, names, "The run")] = normalise_keys(own)
    planned = {}
    for name, network in networks.items():
        with naming(name):
            if entry := for_area(name, shared) | by_area.get(name, {}):
                planned[name] = network.plan_change(entry)
    for make_change in planned.values():
        make_change()
    if planned:
        share_deaths(list(networks.values()))


def derived_seed(seed: int, name: str) -> int:
    """It does not depend on what other areas there are."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:4]) >> 1


def for_area(name: str, shared: Mapping[str, Any]) -> dict[str, Any]:
    """Settings or changes that are meant for every area. Each must get other random numbers."""
    own = normalise_keys(shared)
    if name != ONLY_AREA:
        seeds = _Seeds.checked({key: own[key] for key in own.keys() & _Seeds.model_fields})
        own |= {key: derived_seed(seed, name) for key, seed in seeds if seed is not None}
    return own


@contextmanager
def naming(area: str) -> Iterator[None]:
    """Makes an error say which area it is about."""
    try:
        yield
    except InputError as error:
        if area == ONLY_AREA:
            raise
        raise type(error)(f"In area {area}: {error}") from None


def choose_area(given: object, names: list[str], owner: str) -> str:
    if not names:
        raise InputError(f"{owner} has no areas, so there is no area {given} to choose.")
    return choose("area", given, names)


def needs_an_area(names: list[str], owner: str) -> InputError:
    return InputError(
        f"{owner} has the areas {', '.join(names)}. Choose one with --area {names[0]} or, in "
        f'Python, with .area("{names[0]}").'
    )


def _checked_areas(areas: Any) -> Mapping[str, Mapping[str, Any]]:
    is_table = isinstance(areas, Mapping) and all(isinstance(a, Mapping) for a in areas.values())
    if not is_table or not 0 < len(areas) <= MOST_AREAS:
        raise InputError(
            f"areas must hold the settings of 1 to {MOST_AREAS} areas by name, as in [areas.V1] "
            'in a file or areas={"V1": {"stim": "bars"}, "V2": {}} in Python.'
        )
    for name in areas:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(
                f"{name!r} cannot name an area. A name has up to 32 letters, digits and "
                "underscores, and starts with a letter."
            )
    if len({name.lower() for name in areas}) < len(areas):
        raise InputError("The names of two areas differ only in their letters' case.")
    return dict(areas)


def _settings_of_area(
    name: str, shared: dict[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    own = normalise_keys(given)
    if misplaced := own.keys() & _OF_THE_WHOLE_RUN:
        raise InputError(
            f"{min(misplaced)} belongs to the whole run. In a file, put it above the first [table]."
        )
    for_all = [for_area(name, entry) for entry in as_schedule(shared.get("schedule", ()))]
    schedule = [*for_all, *as_schedule(own.get("schedule", ()))]
    return for_area(name, shared) | own | {"schedule": schedule}


def _checked_projections(given: Any, areas: Mapping[str, Protocol]) -> list[ProjectionSettings]:
    listed = [given] if isinstance(given, Mapping) else given
    if not isinstance(listed, list | tuple) or not all(isinstance(p, Mapping) for p in listed):
        raise InputError(
            'projections must be a list such as [{"source": "V1", "target": "V2"}]. '
            "In a file, each starts with [[projections]]."
        )
    checked: dict[tuple[str, str], ProjectionSettings] = {}
    for values in map(normalise_keys, listed):
        if not values.keys() >= {"source", "target"}:
            raise InputError("Each projection needs the areas that are its source and its target.")
        source, target = (choose("area", values[end], areas) for end in ("source", "target"))
        try:
            projection = ProjectionSettings.checked(values | {"source": source, "target": target})
        except InputError as error:
            raise InputError(f"In the projection from {source} to {target}: {error}") from None
        if (source, target) in checked:
            raise InputError(f"The {projection} is listed twice.")
        _check_projection(projection, areas[target])
        checked[source, target] = projection
    return list(checked.values())


def _check_projection(projection: ProjectionSettings, target: Protocol) -> None:
    if projection.source == projection.target:
        raise InputError(f"A {projection} would be the area's own wiring. Set that in the area.")
    if not projection.plastic:
        return
    if projection.onto == "inhibitory":
        raise InputError(f"The {projection} is plastic, so it must reach excitatory units.")
    if projection.psp is None:
        return
    if not target.config.is_continuous:
        raise InputError(
            f"The {projection} cannot have a psp: under the level rule, its plastic synapses have "
            f"{projection.target}'s psp_ee. Change alpha, or give that area a continuous rule."
        )
    if 2 * projection.psp > (greatest := target.model.values.weight_max):
        raise InputError(
            f"The {projection} would start at 2 × psp = {2 * projection.psp:g} mV, which is above "
            f"{projection.target}'s weight_max ({greatest:g} mV)."
        )
