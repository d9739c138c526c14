"""Lays the settings of a command line over those of a file, or aims them at an area."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from stdpnet.errors import InputError
from stdpnet.fields import normalise_keys, parse_assignments
from stdpnet.run.nesting import dotted, head, laid_over
from stdpnet.spiking.config import Config
from stdpnet.spiking.entries import read_settings
from stdpnet.spiking.interventions import KINDS

_SETTINGS = (*Config.model_fields, *Config.shorthands, "areas")
_ACTIONS = ("ramp", *KINDS)
_TAKES_IDS = re.compile(r"(.*\.)?(kill|kill\.units|injure\.pre|injure\.post)", re.IGNORECASE)
_IDS = re.compile(r"\d{1,9}(\s*,\s*\d{1,9})+")


def for_new_run(assignments: Iterable[str], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `simulate`."""
    named = _parsed(assignments, [*_SETTINGS, "projections", *_ACTIONS]) | dict(flags)
    if misplaced := [name for name in named if head(name) in _ACTIONS]:
        raise InputError(
            f"{head(misplaced[0])} needs a time, so it belongs in the schedule. Write "
            f"--set schedule.at=10s --set schedule.{misplaced[0]}=..."
        )
    file = named.get("config")
    settings = laid_over(read_settings(file) if file else {}, named)
    _check_reach(named, settings.get("areas"))
    return {name: settings[name] for name in map(head, named)}


def for_resumed_run(
    assignments: Iterable[str], flags: Mapping[str, Any], area: str | None
) -> dict[str, Any]:
    """The keywords of `resume`. With an area, every change but the duration is for that one."""
    named = _parsed(assignments, [*_SETTINGS, *_ACTIONS]) | dict(flags)
    if area is None:
        return laid_over({}, named)
    whole = {name: named.pop(name) for name in list(named) if head(name) in ("duration", "areas")}
    if not named:
        raise InputError(
            f"--area {area} aims changes at that area, but there are none. All areas go on "
            "together, so leave it out."
        )
    return laid_over({}, whole | {f"areas.{area}.{name}": value for name, value in named.items()})


def _parsed(assignments: Iterable[str], known: Collection[str]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        first, dot, rest = name.partition(".")
        plain = f"{first}={text}" if equals else assignment
        [(first, value)] = parse_assignments([plain], known).items()
        name = first + dot + rest.strip()
        if _TAKES_IDS.fullmatch(name) and _IDS.fullmatch(text.strip()):
            value = list(map(int, text.split(",")))
        named |= dotted(name, value) if dot and isinstance(value, Mapping) else {name: value}
    return named


def _check_reach(named: Mapping[str, Any], areas: Any) -> None:
    """An area's own value comes before the one for all, which must not go unnoticed."""
    if not isinstance(areas, Mapping):
        return
    own = {area: normalise_keys(each) for area, each in areas.items() if isinstance(each, Mapping)}
    aimed = {name.lower().replace("-", "_") for name in named}
    for name in named:
        keeping = [area for area in own if name in own[area] and name != "schedule"]
        unasked = [area for area in keeping if f"areas.{area}.{name}".lower() not in aimed]
        if not unasked or "areas" in named or name == "duration":
            continue
        remedy = f"To change one, use --set areas.{unasked[0]}.{name}=..."
        if len(keeping) == len(own) and name != "seed":  # The projections draw on the seed too.
            raise InputError(f"{name} has no effect, as every area has its own. {remedy}")
        print(f"The {name} of {', '.join(unasked)} stays as in the file. {remedy}", file=sys.stderr)
