"""Dotted names, such as areas.V2.size or schedule.1.kill.share, for values within settings."""

from collections.abc import Mapping
from typing import Any

from stdpnet.errors import InputError, choose
from stdpnet.fields import normalise_keys


def head(name: str) -> str:
    """The setting that a name lies within."""
    return name.partition(".")[0]


def normalised(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As `normalise_keys`, but what follows a dot keeps its case, as it may name an area."""
    named = {}
    for name, value in settings.items():
        first, dot, rest = str(name).partition(".")
        named[_plain(first) + dot + rest.strip()] = value
    return named


def dotted(name: str, value: Any) -> dict[str, Any]:
    """The values within nested tables, each under its dotted name."""
    if not isinstance(value, Mapping) or not value:
        return {name: value}
    parts = (dotted(f"{name}.{key}", inner) for key, inner in value.items())
    return {key: inner for part in parts for key, inner in part.items()}


def laid_over(settings: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """A plain name replaces its setting, and a dotted one only that value within it."""
    whole = dict(settings) | {name: value for name, value in named.items() if "." not in name}
    areas = whole.get("areas")
    for name, value in named.items():
        first, *path = name.split(".")
        if not path:
            continue
        if first == "areas" and isinstance(areas, Mapping):  # A slip must not add an area.
            path[0] = choose("area", path[0], areas)
        whole[first] = _replaced(whole.get(first), path, value, name)
    return whole


def _replaced(within: Any, path: list[str], value: Any, name: str) -> Any:
    """A copy, with the value at the end of the path."""
    if not path:
        return value
    key, *rest = path
    if isinstance(within, list | tuple) and within:
        if len(within) == 1 and not key.isdecimal():
            key, rest = "1", path
        if key not in map(str, range(1, len(within) + 1)):
            raise InputError(
                f"{name} must name one of {len(within)} entries by its number, from 1 on, as in "
                "schedule.2.at."
            )
        entries = list(within)
        entries[int(key) - 1] = _replaced(entries[int(key) - 1], rest, value, name)
        return entries
    table = dict(within) if isinstance(within, Mapping) else {}
    key = next((known for known in table if _plain(known) == _plain(key)), key)
    return table | {key: _replaced(table.get(key), rest, value, name)}


def _plain(key: str) -> str:
    return next(iter(normalise_keys({key: None})))
