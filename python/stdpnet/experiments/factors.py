"""What a sweep varied, worked out from the settings in its table."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.times import to_ms

AREA = "area"
DEFAULT = "default"
"""The value of a setting in a case that does not give it."""
_LONGEST_LABEL = 50


@dataclass(frozen=True, eq=False)
class Factor:
    """One setting, or several that vary together, as those of [[cases]] do."""

    settings: tuple[str, ...]
    values: list[str]
    """In rising order if they are numbers or times, and otherwise in the table's."""
    codes: NDArray[np.intp]
    """For each row of the table, the place of its value."""
    numbers: NDArray[np.float64] | None = None
    unit: str = ""
    """Of the `numbers`, if they are times."""

    @property
    def name(self) -> str:
        return self.settings[0] if len(self.settings) == 1 else "case"

    @property
    def first_rows(self) -> NDArray[np.intp]:
        """For each value, the first row that has it."""
        return np.unique(self.codes, return_index=True)[1]

    @cached_property
    def shown(self) -> list[str]:
        """The values, short enough for a label, and still distinct."""
        if self.numbers is not None and not self.unit:
            rounded = [text if len(text) <= 8 else f"{float(text):.4g}" for text in self.values]
            return rounded if len(set(rounded)) == len(self) else self.values
        longest = _LONGEST_LABEL * len(self.settings)
        return [
            text if len(text) <= longest else f"#{place} {text[: longest - 8]}…"
            for place, text in enumerate(self.values, 1)
        ]

    def __len__(self) -> int:
        return len(self.values)

    def named(self, code: int) -> str:
        """A value with the name of its setting."""
        value = self.shown[code]
        return f"{self.name} {value}" if len(self.settings) == 1 else value


def as_text(value: Any) -> str:
    """The same for a cell in memory and for one that has been through a CSV file."""
    if pd.isna(value):
        return DEFAULT
    if isinstance(value, float):
        return f"{value:.15g}"
    text = str(value)
    return text.lower() if text in ("True", "False") else text


def as_number(text: str) -> tuple[float, str] | None:
    """With the unit "ms" for a time, and "" otherwise."""
    try:
        return (float(text), "") if math.isfinite(float(text)) else None
    except ValueError:
        try:
            return float(to_ms(text)), "ms"
        except InputError:
            return None


def factor_of(table: pd.DataFrame, settings: Sequence[str]) -> Factor:
    """With no settings, it has one value, which is empty."""
    if len(settings) != 1:
        return combined([factor_of(table, [name]) for name in settings], len(table))
    codes, found = pd.factorize(table[settings[0]].astype(object).map(as_text))
    values = list(found)
    read = list(filter(None, map(as_number, values)))
    if len(set(read)) < len(values) or len({unit for _, unit in read}) != 1:
        return Factor(tuple(settings), values, codes)
    numbers, unit = np.array([number for number, _ in read]), read[0][1]
    if unit and numbers.max() >= 1000:
        numbers, unit = numbers / 1000, "s"
    order = numbers.argsort()
    in_order = [values[place] for place in order]
    return Factor(tuple(settings), in_order, order.argsort()[codes], numbers[order], unit)


def combined(factors: Sequence[Factor], rows: int) -> Factor:
    """Its values are the combinations that occur."""
    if len(factors) == 1:
        return factors[0]
    if not factors:
        return Factor((), [""], np.zeros(rows, np.intp))
    codes, found = pd.MultiIndex.from_arrays([each.codes for each in factors]).factorize()
    values = [
        ", ".join(
            factor.named(code)
            for factor, code in zip(factors, combination, strict=True)
            if factor.values[code] != DEFAULT
        )
        or "defaults"
        for combination in found
    ]
    return Factor(tuple(name for each in factors for name in each.settings), values, codes)


def factors_of(table: pd.DataFrame, varied: Iterable[str]) -> list[Factor]:
    """A factor for each setting that is crossed with the rest, after one for the others."""
    single = [factor_of(table, [name]) for name in varied]
    codes = pd.DataFrame({each.name: each.codes for each in single}).drop_duplicates()

    def combinations(factors: Iterable[Factor]) -> int:
        return max(len(codes[[each.name for each in factors]].drop_duplicates()), 1)

    def is_crossed(factor: Factor) -> bool:
        rest = [each for each in single if each is not factor]
        return not rest or len(factor) * combinations(rest) == len(codes)

    tied = [each for each in single if not is_crossed(each)]
    is_a_grid_with_holes = 2 * combinations(tied) > math.prod(map(len, tied))
    if is_a_grid_with_holes:
        return single
    return [combined(tied, len(table)), *(each for each in single if each not in tied)]
