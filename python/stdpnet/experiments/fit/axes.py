"""The settings that a fit varies. A position from 0 to 1 along an axis stands for a value."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

from stdpnet.errors import InputError, unknown
from stdpnet.fields import normalise_keys
from stdpnet.spiking.afferents import ProjectionSettings
from stdpnet.spiking.config import Config
from stdpnet.times import format_ms, to_ms

OPTIONS = ("range", "log", "step", "choices")
_FIELDS = ProjectionSettings.model_fields | Config.model_fields
_SIZE_STEP = 10
_FEWEST_VALUES = 200


@dataclass(frozen=True)
class Range:
    """Times are held in ms."""

    low: float
    high: float
    is_time: bool
    log: bool
    step: float | None

    def value_at(self, position: float) -> float | str:
        """Rounded to what a person would write."""
        if self.log:
            exact = self.low * math.pow(self.high / self.low, position)
        else:
            exact = self.low + position * (self.high - self.low)
        if self.step:
            last = math.floor((self.high - self.low) / self.step + 1e-9)
            number = self.low + self.step * min(round((exact - self.low) / self.step), last)
        else:
            span = exact * math.log(self.high / self.low) if self.log else self.high - self.low
            number = round(exact, -math.floor(math.log10(span / _FEWEST_VALUES)))
        return self._written(min(max(number, self.low), self.high))

    def position_of(self, value: Any) -> float:
        number = self.number(value)
        if self.log:
            return math.log(number / self.low) / math.log(self.high / self.low)
        return (number - self.low) / (self.high - self.low)

    def number(self, value: Any) -> float:
        return float(to_ms(value) if self.is_time else value)

    def as_written(self) -> dict[str, Any]:
        step = {"step": self._written(self.step)} if self.step else {}
        return {"range": list(map(self._written, (self.low, self.high))), "log": self.log} | step

    def __str__(self) -> str:
        ends = f"{self._written(self.low)} to {self._written(self.high)}"
        return ends + ", on a log scale" * self.log

    def _written(self, number: float) -> float | str:
        number = float(f"{number:.12g}")  # Steps of 0.1 do not add up exactly.
        if self.is_time:
            return format_ms(number)
        return int(number) if number.is_integer() else number


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    def value_at(self, position: float) -> Any:
        return self.values[self.index_at(position)]

    def index_at(self, position: float) -> int:
        return min(int(position * len(self.values)), len(self.values) - 1)

    def position_of(self, value: Any) -> float:
        return (list(map(as_text, self.values)).index(as_text(value)) + 0.5) / len(self.values)

    def as_written(self) -> dict[str, Any]:
        return {"choices": list(self.values)}

    def __str__(self) -> str:
        return " or ".join(map(as_text, self.values))


type Axis = Range | Choices
type Axes = Mapping[str, Axis]


def values_at(axes: Axes, positions: Sequence[float]) -> dict[str, Any]:
    pairs = zip(axes.items(), positions, strict=True)
    return {name: axis.value_at(float(position)) for (name, axis), position in pairs}


def positions_of(axes: Axes, values: Mapping[str, Any]) -> list[float]:
    return [axis.position_of(values[name]) for name, axis in axes.items()]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def in_words(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {as_text(value)}" for name, value in values.items())


def read_axis(name: str, given: Any) -> Axis:
    """Two numbers or two times are a range, and any other list holds choices."""
    try:
        if isinstance(given, list):
            is_range = len(given) == 2 and all(map(_is_amount, given))
            given = {"range" if is_range else "choices": given}
        if not isinstance(given, Mapping):
            raise InputError("Give a range such as [2, 15]. One value goes in [settings].")
        options = normalise_keys(given)
        for option in options:
            if option not in OPTIONS:
                raise unknown("option", option, OPTIONS)
        return _choices(options) if "choices" in options else _range(name, options)
    except InputError as error:
        raise InputError(f"In [vary], {name}: {error}") from None


def _choices(options: dict[str, Any]) -> Choices:
    if extra := options.keys() - {"choices"}:
        raise InputError(f"choices cannot have a {min(extra)}.")
    listed = options["choices"]
    distinct = {as_text(value): value for value in listed} if isinstance(listed, list) else {}
    if len(distinct) < 2:
        raise InputError("It needs two or more values. One value goes in [settings].")
    return Choices(tuple(distinct.values()))


def _range(name: str, options: dict[str, Any]) -> Range:
    ends, log = options.get("range"), options.get("log", False)
    if not isinstance(ends, list) or len(ends) != 2:
        raise InputError('A range has two ends, as in [2, 15] or ["5s", "60s"].')
    is_time = any(isinstance(end, str) for end in ends)
    low, high = (_amount(end, is_time) for end in ends)
    if low >= high:
        raise InputError("A range starts with its lower end, and the other must be higher.")
    if not isinstance(log, bool):
        raise InputError("log must be true or false.")
    if log and low <= 0:
        raise InputError("A log scale needs a range above 0.")
    if "step" not in options:
        return Range(low, high, is_time, log, _usual_step(name, is_time))
    if not 0 < (step := _amount(options["step"], is_time)) <= high - low:
        raise InputError("step must be above 0, and no wider than the range.")
    return Range(low, high, is_time, log, step)


def _usual_step(name: str, is_time: bool) -> int | None:
    """Times that are not time constants, such as a schedule's, are whole ms."""
    setting = name.rpartition(".")[2]
    if setting == "size":
        return _SIZE_STEP
    if setting not in _FIELDS:
        return 1 if is_time else None
    return None if _takes_fractions(_FIELDS[setting].annotation) else 1


def _takes_fractions(annotation: Any) -> bool:
    return annotation is float or any(map(_takes_fractions, get_args(annotation)))


def _amount(value: Any, is_time: bool) -> float:
    if is_time:
        return float(to_ms(value))
    if not is_number(value) or not math.isfinite(value):
        raise InputError(f"{value!r} is not a finite number.")
    return float(value)


def _is_amount(value: Any) -> bool:
    """A number or a time."""
    with suppress(InputError):
        return is_number(value) or to_ms(value) >= 0
    return False


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
