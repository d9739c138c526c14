"""The kinds of value that settings hold, and plain messages for bad ones."""

import datetime
import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pydantic
from pydantic import BeforeValidator, Field, PlainSerializer

from stdpnet.errors import InputError, unknown
from stdpnet.times import format_ms, to_ms, to_steps

LEAST_DELAY = 2
LONGEST_DELAY = 64


def _as_list(value: Any) -> Any:
    """Lists may be typed as "10s,20s", or be arrays."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(value, np.ndarray):
        return (np.flatnonzero(value) if value.dtype == bool else value).tolist()
    return [value] if isinstance(value, int | float | Mapping) else value


def _as_pair(value: Any) -> Any:
    return value.split(":") if isinstance(value, str) else value


def _as_delays(value: Any) -> tuple[int, int]:
    ends = _as_pair(value)
    if not isinstance(ends, list | tuple) or len(ends) not in (1, 2):
        raise InputError("It must be a time, as in 5ms, or a range, as in 2ms:20ms.")
    least, greatest = to_steps(ends[0]), to_steps(ends[-1])
    if not LEAST_DELAY <= min(least, greatest) <= max(least, greatest) <= LONGEST_DELAY:
        raise InputError(f"A delay must be from {LEAST_DELAY}ms to {LONGEST_DELAY}ms.")
    if least > greatest:
        raise InputError(f"A range starts with its least value, as in {greatest}ms:{least}ms.")
    return least, greatest


def _format_delays(ends: tuple[int, int]) -> str:
    return ":".join(map(format_ms, sorted(set(ends))))


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _none_if_off(value: Any) -> Any:
    """TOML has no way to write None."""
    return None if value is False or lower_case(value) in ("off", "none") else value


Listed = BeforeValidator(_as_list)
OrOff = BeforeValidator(_none_if_off)
Paired = BeforeValidator(_as_pair)
AnyCase = BeforeValidator(lower_case)

Steps = Annotated[int, BeforeValidator(to_steps), PlainSerializer(format_ms)]
Milliseconds = Annotated[
    float, BeforeValidator(lambda time: float(to_ms(time))), PlainSerializer(format_ms)
]
Delays = Annotated[tuple[int, int], BeforeValidator(_as_delays), PlainSerializer(_format_delays)]
Millivolts = Annotated[float, Field(ge=-1e4, le=1e4)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
UnitId = Annotated[int, Field(ge=0)]
_Coordinate = Annotated[float, Field(ge=0)]
Position = Annotated[tuple[_Coordinate, _Coordinate], Paired]
"""A row and a column."""


def normalise_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).strip().lower().replace("-", "_"): value for key, value in settings.items()}


def check_keys(values: Mapping[str, Any], known: Collection[str]) -> None:
    for key in values:
        if key not in known:
            raise unknown("setting", key, known)


def parse_assignments(assignments: Iterable[str], known: Collection[str]) -> dict[str, Any]:
    """Reads key=value pairs. A value is TOML if it can be, and otherwise text."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment} has no value. Write it as key=value.")
        settings[key] = _as_value(text)
    settings = normalise_keys(settings)
    check_keys(settings, known)
    return settings


def _as_value(text: str) -> Any:
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
        return text.strip()
    # From Python 3.15 on, TOML takes a pair such as 10:20 for a time of day.
    return text.strip() if isinstance(value, datetime.time) else value


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )
    shorthands: ClassVar[tuple[str, ...]] = ()
    """Names that users may give too, and that are turned into settings before any check."""

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        check_keys(values, cls.model_fields)
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ").replace("Input should", "It must")
            if first["loc"]:
                cause = f"Bad {first['loc'][0]} {first['input']!r}: {cause}"
            raise InputError(cause.rstrip(".?") + ("?" if cause.endswith("?") else ".")) from None

    def as_written(self) -> dict[str, Any]:
        """The settings as a user would give them, with units on the times."""
        return self.model_dump(mode="json")

    def changed(self, **changes: Any) -> Self:
        return self.checked(self.as_written() | changes)
