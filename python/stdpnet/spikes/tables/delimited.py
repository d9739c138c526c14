"""Finds the table in delimited text, between any title and footer. pandas parses it."""

import csv
import io
import re
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.files import parsing
from stdpnet.spikes.tables.headings import lists_units, names_columns
from stdpnet.spikes.tables.table import Table

type Row = list[str]

_SAMPLE = 500  # Lines that are inspected at each end.
_NUMBER = re.compile(r"[+-]?[.,]?\d([\d.,]*\d|\.)?(e[+-]?\d+)?\s*(\D?s(ec\w*)?|min|h)?", re.I)
_GARBLED = re.compile(r"[-.]*\d(?!.*[a-z]{3})", re.I)  # Opens with a digit, and holds no word.
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d*,\d+([eE][+-]?\d+)?")  # Not 1,500.
_COMMENT = re.compile(r"\n[#%]+(?!\S).*")  # Not #DIV/0!, which is a damaged cell.
_TOTAL = re.compile(r"\s*(totals?|sum|count|mean|average|median|end)\b", re.I)


def parse_table(text: str, source: str, separators: str = "\t;|, ") -> Table | None:
    """None if the text holds no numbers. The separator is the one that sets most numbers apart."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("−", "-").rstrip()
    head = text.split("\n", _SAMPLE)[:_SAMPLE]
    separator = max(separators, key=lambda s: sum(len(_numbers(_split(line, s))) for line in head))
    rows = [_split(line, separator) for line in head]
    if not any(map(_numbers, rows)):
        return None
    header, top, first = _find_header(rows)
    title = next((line for line in head[:top] if re.match(r"\s*\w", line)), "")

    text = _COMMENT.sub("\n", text).split("\n", first)[-1]
    tail = text.rsplit("\n", _SAMPLE)[-_SAMPLE:]
    last_rows = [_split(line, separator) for line in tail]
    footer = tail[_find_footer(last_rows) :]
    text = text.rsplit("\n", len(footer))[0]
    cells = (cell for row in rows[first:] + last_rows for cell in row[:50])
    decimal = "," if any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."
    frame = _parse(text, source, separator, decimal, len(header))

    # Spreadsheets add empty columns. One with a heading is kept, to be reported as empty.
    kept = [n for n, filled in enumerate(frame.notna().any()) if filled or any(header[n : n + 1])]
    header = [header[n] for n in kept if n < len(header)]
    columns = [_as_array(frame[n]) for n in kept]
    lines = frame.index.to_numpy() + first + 1
    return Table(source, header, columns, lines, decimal, separator, title, "".join(footer[:1]))


def _parse(text: str, source: str, separator: str, decimal: str, headings: int) -> pd.DataFrame:
    measured = text.split("\n", 50_000)[:50_000]
    width = max(len(line.split(separator.strip(" ") or None)) for line in measured)
    with parsing(source, "a table with rows of one length"):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            names=range(max(width, headings)),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            dtype_backend="numpy_nullable",  # Keeps long ids whole beside empty rows.
        )
    if len(frame) <= text.rstrip().count("\n"):
        raise InputError(f"{source} has a quote over several lines, which would hide rows. End it.")
    return frame.dropna(how="all")


def _as_array(column: pd.Series[Any]) -> NDArray[Any]:
    if column.dtype.kind in "iuf":
        return column.to_numpy()
    codes, words = column.factorize()
    return np.array([*(str(word).strip() for word in words), ""], object).take(codes)


def _split(line: str, separator: str) -> Row:
    """The cells of a line's beginning. A comment has cells only if it could be a header."""
    if _COMMENT.match(f"\n{line[:80]}"):
        row = _split(line.lstrip("#% "), separator)
        return [] if _could_be_data(row, len(row)) else row
    if separator == " ":  # "Time (ms)" is one heading.
        line = " ".join(line[:100_000].split()).replace(" (", "(").replace(" [", "[")
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _numbers(row: Row) -> tuple[int, ...]:
    """Which of the first cells that are filled hold numbers."""
    filled = [n for n, cell in enumerate(row) if cell][:50]
    return tuple(n for n in filled if _NUMBER.fullmatch(row[n]))


def _find_header(rows: list[Row]) -> tuple[Row, int, int]:
    """The headings, if any, the row where the table begins, and the first row of data."""
    filled = [sum(map(bool, row)) for row in rows]
    numeric = [n for n, row in enumerate(rows) if _numbers(row)]
    width = median_low(filled[n] for n in numeric)
    first = next(n for n, row in enumerate(rows) if _could_be_data(row, width))
    named = [n for n in range(numeric[-1]) if names_columns(rows[n])]
    fewest = max(width - 1, min(width, 2))  # A column of row numbers has no heading.
    wide = [n for n in range(first) if fewest <= filled[n] <= len(rows[first])]
    found = named[:1] or [n for n in wide if n not in numeric and not lists_units(rows[n])]
    if not found:
        return [], first, first
    top = found[-1]
    below = [n for n in range(top + 1, len(rows)) if filled[n]]
    if lists_units(rows[below[0]]):
        units = [cell.strip("-[]()") for cell in rows[below[0]]] + [""] * len(rows[top])
        pairs = zip(rows[top], units, strict=False)
        return [f"{name} ({unit})" if unit else name for name, unit in pairs], top, below[1]
    return rows[top], top, below[0]


def _could_be_data(row: Row, width: int) -> bool:
    """A damaged row is data to complain about. A title with a number is wider than a row."""
    count = len(_numbers(row))
    is_garbled = _GARBLED.match(" ".join(row)) is not None
    return is_garbled or count > 1 or (count == 1 and sum(map(bool, row)) <= width)


def _find_footer(rows: list[Row]) -> int:
    """No row of a footer opens with a number, or has its numbers where a row of data has."""
    shapes = [() if _TOTAL.match(" ".join(row)) else _numbers(row) for row in rows]
    last = max((n for n, shape in enumerate(shapes) if 0 in shape), default=0)
    for n in range(last + 1, len(rows)):
        above = set(shapes[:n]) - {()}
        is_apart = not shapes[n] or (rows[n][0] and not any(rows[n - 1]))
        if any(rows[n]) and is_apart and above and above.isdisjoint(shapes[n:]):
            return n
    return len(rows)
