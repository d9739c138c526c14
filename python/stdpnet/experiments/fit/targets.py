"""The ranges that outcomes should fall in, and how far an outcome is from its range."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stdpnet.errors import InputError, unknown
from stdpnet.experiments.fit.axes import is_number

OBJECTIVE = "objective"
"""The column that holds what a user's function returned."""
_UNDEFINED = 1000
"""The offset of an outcome that has no value, such as the ICU of a network with no SI units."""

type Columns = Mapping[str, Mapping[str, list[str]]]
"""By condition, then by area. The only one of either has the name ""."""


def label(*parts: str) -> str:
    """As in bars.V2.si_units."""
    return ".".join(filter(None, parts))


@dataclass(frozen=True)
class Target:
    """Both ends belong to the range, and either may be infinite."""

    condition: str
    area: str
    column: str
    low: float
    high: float

    @property
    def name(self) -> str:
        return label(self.condition, self.area, self.column)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def offset(self, value: float) -> float:
        """0 well within the range, 1 at either end, and more beyond.

        Each end has a scale of its own, so that [20, 10000] asks much the same as [20, inf].
        """
        if math.isnan(value):
            return _UNDEFINED
        offsets = [0.0]
        for end, excess in (self.low, self.low - value), (self.high, value - self.high):
            margin = min((self.high - self.low) / 2, abs(end) / 4)
            if excess > 0:
                offsets.append(1 + excess / (margin or self.scale / 4))
            elif margin and math.isfinite(end):
                offsets.append(1 + excess / margin)
        return max(offsets)

    @property
    def scale(self) -> float:
        """The size of the outcomes that it is about."""
        return min(
            (abs(end) for end in (self.low, self.high) if 0 < abs(end) < math.inf), default=1
        )

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.low:g}"
        if math.isinf(self.high):
            return f"{self.low:g} or more"
        return (
            f"{self.high:g} or less" if math.isinf(self.low) else f"{self.low:g} to {self.high:g}"
        )


def read_targets(given: Mapping[str, Any], columns: Columns, has_objective: bool) -> list[Target]:
    """A name that leaves out the condition or the area stands for every one of them."""
    places: dict[str, list[tuple[str, str, str]]] = {}
    for condition, areas in columns.items():
        for area, names in areas.items():
            for column in names:
                prefixes = {"", condition, area, label(condition, area)}
                for prefix in prefixes:
                    places.setdefault(label(prefix, column), []).append((condition, area, column))
    if has_objective:
        places[OBJECTIVE] = [("", "", OBJECTIVE)]
    spellings = {name.lower(): name for name in places}

    targets: dict[str, Target] = {}
    for name, ends in given.items():
        if not (known := spellings.get(name.strip().lower())):
            raise unknown("target", name, sorted(places))
        for place in places[known]:
            target = Target(*place, *_ends(name, ends))
            if targets.setdefault(target.name, target) is not target:
                raise InputError(f"In [targets], {target.name} has two ranges. Keep one of them.")
    return list(targets.values())


def _ends(name: str, ends: Any) -> tuple[float, float]:
    if not isinstance(ends, list) or len(ends) != 2 or not all(map(is_number, ends)):
        raise InputError(
            f"In [targets], {name} needs a range of two numbers, such as [4.5, 5.5] or [20, inf]."
        )
    low, high = map(float, ends)
    if not low <= high or (math.isinf(low) and math.isinf(high)):
        raise InputError(
            f"In [targets], the range of {name} must start with its lower end, and one end must "
            "be finite."
        )
    return low, high
