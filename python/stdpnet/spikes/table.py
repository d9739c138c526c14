"""Delimited tables as people save them: any separator, titles and empty rows, a header or none."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.files import PathLike, reading
from stdpnet.times import MS_PER_UNIT, scale_to_ms

TIME_NAMES = ["time", "times", "t", "timestamp", "timestamps", "spiketime", "spiketimes"]
_UNIT_NOUNS = ("unit", "neuron", "cell", "node", "cluster", "sender", "gid", "")
UNIT_NAMES = [
    noun + end for noun in _UNIT_NOUNS for end in ("", "s", "id", "ids") if noun or "id" in end
]

_SEPARATORS = ("\t", ";", "|", ",", " ")
_LINES_INSPECTED = 500
_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,]*(e[+-]?\d+)?\s*[a-z]{0,3}", re.IGNORECASE)
_UNIT_WORDS = {"seconds": "s", "milliseconds": "ms", "msec": "ms", "mv": "mv"}
_UNIT_WORDS |= {unit: unit for unit in MS_PER_UNIT}


class NoRowsError(InputError):
    """The file holds comments or a header at most."""


@dataclass(frozen=True)
class Table:
    path: PathLike
    header: list[str] | None
    cells: pd.DataFrame
    """Columns are numbered from 0, and rows by their line in the file."""

    @property
    def width(self) -> int:
        return len(self.cells.columns)

    def named(self, column: int) -> str | None:
        return _split_unit(self.header[column])[0] if self.header else None

    def ids(self, column: int) -> NDArray[Any]:
        """Whole numbers if all cells are numbers, and otherwise names."""
        cells = self.cells[column]
        self.require(cells.notna().to_numpy(), column, "names no unit")
        if pd.api.types.is_integer_dtype(cells):
            return np.asarray(cells.to_numpy(np.uint64 if cells.max() >= 2**63 else np.int64))
        if not pd.api.types.is_numeric_dtype(cells):
            text = cells.astype(str).str.strip()
            if not text.str.fullmatch(r"[+-]?\d{1,15}([.,]\d*)*").all():
                return np.asarray(text, str)
        numbers = self.numbers(column)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) <= 2**53)
        self.require(whole, column, "is not a unit id. Are the columns the wrong way round")
        return numbers.astype(np.int64)

    def find(self, names: Collection[str]) -> int | None:
        """The column whose heading is one of the names, whatever its case, spacing or unit."""
        found = [column for column in range(self.width) if self.named(column) in names]
        if len(found) > 1:
            raise InputError(
                f"{self.path}: columns {found[0] + 1} and {found[1] + 1} could both be the "
                f"{next(iter(names))}. Rename one."
            )
        return found[0] if found else None

    def numbers(self, column: int, cells: "pd.Series[str] | None" = None) -> NDArray[np.float64]:
        values = self.cells[column] if cells is None else cells
        if not pd.api.types.is_numeric_dtype(values):
            values = self._plain_decimals(column, values.astype(str).str.strip())
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        self.require(np.isfinite(numbers), column, "is not a number")
        return numbers

    def times_ms(self, column: int, unit: str | None, remedy: str) -> NDArray[np.float64]:
        """Times whose unit is in each cell, in the heading or, failing those, given."""
        cells = self.cells[column]
        if not pd.api.types.is_numeric_dtype(cells):
            parts = cells.astype(str).str.lower().str.extract(r"^(.*?)\s*([a-z]*)\s*$")
            known = parts[1].isin(MS_PER_UNIT).to_numpy()
            if known.any():
                self.require(known, column, "has no time unit, unlike the others")
                factors = parts[1].map(MS_PER_UNIT).to_numpy(np.float64)
                return self.numbers(column, parts[0]) * factors
        stated = self.unit(column)
        if stated and unit and stated != unit:
            raise InputError(f"{self.path} says that its times are in {stated}, not in {unit}.")
        unit = stated or unit
        if not unit:
            raise InputError(f"{self.path} does not say the unit of its times. {remedy}")
        return scale_to_ms(self.numbers(column), unit)

    def unit(self, column: int) -> str | None:
        return _split_unit(self.header[column])[1] if self.header else None

    def require(self, valid: NDArray[np.bool_], column: int, otherwise: str) -> None:
        if not valid.all():
            line = self.cells.index[int(np.argmin(valid))]
            cell = self.cells[column][line]
            shown = "an empty cell" if pd.isna(cell) else repr(str(cell))
            raise InputError(f"{self.path}, line {line}, column {column + 1}: {shown} {otherwise}.")

    def _plain_decimals(self, column: int, text: "pd.Series[str]") -> "pd.Series[str]":
        commas = text.str.contains(",").to_numpy()
        could_be_thousands = text.str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").to_numpy()
        if could_be_thousands[commas].all() or text.str.contains(".", regex=False).any():
            advice = "may hold a decimal comma or a thousands separator. Write it without a comma"
            self.require(~commas, column, advice)
        return text.str.replace(",", ".").str.replace("−", "-")


def read_table(path: PathLike) -> Table:
    with reading(path):
        with Path(path).open(encoding="utf-8-sig") as file:
            lines = [line.strip("\n")[:10_000] for line in islice(file, _LINES_INSPECTED)]
        separator, rows, width = _find_separator(path, lines)
        header, first = _find_header(rows, width)
        _refuse_mixed_marks(path, rows[first:])
        try:
            cells = pd.read_csv(
                path,
                sep=r"\s+" if separator == " " else separator,
                names=range(max(len(row) for row in _split_lines(lines[first:], separator))),
                index_col=False,
                skiprows=first,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                encoding="utf-8-sig",
                low_memory=False,
                dtype_backend="numpy_nullable",  # Keeps long ids whole beside empty rows.
            )
        except pd.errors.ParserError as error:
            raise InputError(f"{path} has rows of different lengths: {error}") from error

    cells.index += first + 1
    if not pd.api.types.is_numeric_dtype(cells[0]):
        cells = cells[~cells[0].astype(str).str.match(r"#\s").to_numpy(bool, na_value=False)]
    cells = cells.dropna(how="all")
    # Spreadsheets add empty columns. One with a heading is kept, to be reported as empty.
    headings = dict(enumerate(header or []))
    kept = [n for n in cells.columns if cells[n].notna().any() or headings.get(int(n))]
    names = [headings.get(int(n), "") for n in kept] if header else None
    return Table(path, names, cells[kept].set_axis(range(len(kept)), axis="columns"))


def _split_lines(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _find_separator(path: PathLike, lines: list[str]) -> tuple[str, list[list[str]], int]:
    """The first separator that splits most lines of data, their cells, and the table's width."""
    for separator in _SEPARATORS:
        rows = _split_lines([re.sub(r"^[#%]\s*(?=\D)", "", line) for line in lines], separator)
        widths = Counter(_filled(row) for row in rows if _is_data(row))
        if widths and 2 * widths.total() >= sum(any(row) for row in rows[len(rows) // 2 :]):
            return separator, rows, widths.most_common(1)[0][0]
    content = [line for line in lines if line.strip() and line[0] not in "#%"]
    empty = len(content) <= 1 and not re.search(r"\d", "".join(content))
    raise (NoRowsError if empty else InputError)(
        f"{path} holds no table of numbers with two or more columns."
    )


def _find_header(rows: list[list[str]], width: int) -> tuple[list[str] | None, int]:
    """The headings, if there are any, and the row in which the data begins."""
    first = next(n for n, row in enumerate(rows) if _is_data(row))
    found = [n for n in range(first) if _could_head(rows[n], width)]
    if not found:
        return None, first
    header = rows[found[-1]]
    if len(found) > 1 and {cell.lower().strip("-[]()") for cell in header} <= {"", *_UNIT_WORDS}:
        header = [f"{name} {unit}" for name, unit in zip(rows[found[-2]], header, strict=False)]
    # A damaged first row is data to complain about, not a title to skip.
    return header, next(n for n in range(found[-1], len(rows)) if _numbers(rows[n]))


def _refuse_mixed_marks(path: PathLike, rows: list[list[str]]) -> None:
    cells = [cell for row in rows for cell in row]
    dotted = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", cell)]
    if dotted and any(re.fullmatch(r"-?\d+,(\d\d?|\d{4,})|-?0,\d+", cell) for cell in cells):
        raise InputError(
            f"{path} has decimal commas, so {dotted[0]} may hold a thousands separator. "
            "Write its numbers without one."
        )


def _could_head(row: list[str], width: int) -> bool:
    """pandas and R leave the heading of their index column empty."""
    return not _numbers(row) and _filled(row) + (row[:1] == [""] and _filled(row) > 1) >= width


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_data(row: list[str]) -> bool:
    """A row of mostly numbers. A title may hold a number, but it holds more words."""
    return _filled(row) >= 2 and 2 * _numbers(row) >= _filled(row)


def _numbers(row: list[str]) -> int:
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in row)


def _split_unit(heading: str) -> tuple[str, str | None]:
    """Reads "Spike time (ms)" or "time_ms" as a bare name and a unit."""
    words = re.findall(r"[a-z0-9]+", heading.lower())
    if len(words) > 1 and words[-1] in _UNIT_WORDS:
        return "".join(words[:-1]), _UNIT_WORDS[words[-1]]
    return "".join(words), None
