"""Tables with a row or a column of times for each unit."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.labels import is_whole, plain_ids, some
from stdpnet.spikes.options import COLUMN_PER_UNIT, ROW_PER_UNIT, Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.scale import TimeScale
from stdpnet.spikes.tables.headings import Role, role_of, stated_unit
from stdpnet.spikes.tables.table import Table
from stdpnet.times import unit_spelled

type Lists = tuple[NDArray[Any], NDArray[np.float64]]
"""The ids, and a row of times for each, filled up with NaN or zeros."""


def read_unit_lists(table: Table, layout: str, options: Options) -> Part:
    ids, lists = _lists(table, layout, options)
    headings = ids.tolist() if layout == COLUMN_PER_UNIT else table.header[-lists.shape[1] :]
    # A unit counts only if every heading states one, as "cell_h" is not in hours.
    units = {stated_unit(str(heading)) for heading in headings}
    if len(units) > 1 and all(unit_spelled(unit or "") for unit in units):
        raise InputError(f"The columns of {table.source} differ in their time unit. Convert them.")
    present = ~np.isnan(lists)
    if (present[:, 1:] & ~present[:, :-1]).any():
        options.notes.append(f"Empty cells among a unit's times in {table.source} were skipped.")
    rows, places = np.nonzero(present)
    stated = units.pop() if len(units) == 1 else None
    return Part(options.scale.to_ms(lists[rows, places], table.source, stated), ids[rows])


def evident_layout(table: Table) -> str | None:
    """The only layout with rising lists, if they differ in length, as rows of spikes cannot."""
    counts = {}
    for layout in [COLUMN_PER_UNIT] if table.header else [COLUMN_PER_UNIT, ROW_PER_UNIT]:
        with suppress(InputError):
            lists = _lists(table, layout, Options(TimeScale(), {}))[1]
            counts[layout] = np.isfinite(lists).sum(axis=1)
    if len(counts) != 1:
        return None
    layout, lengths = counts.popitem()
    return layout if np.ptp(lengths) > 0 and np.median(lengths) > 2 else None


def _lists(table: Table, layout: str, options: Options) -> Lists:
    if layout == COLUMN_PER_UNIT and table.separator == " " and not table.filled(-1).all():
        raise InputError(
            f"{table.source} has short rows between spaces, so it is not clear which unit a time "
            "belongs to. Separate its columns with tabs or commas, or fill them up with NaN."
        )
    if layout == COLUMN_PER_UNIT and table.header:
        ids, lists = _under_headings(table, options)
    else:
        ids, lists = _without_headings(table, layout, options)
    if len(set(ids)) < len(ids):
        raise InputError(
            f"{table.source} lists a unit twice. Give each an id or a heading of its own or, for "
            "trials, save a row for each spike with its trial."
        )
    is_padding = np.logical_and.accumulate(lists[:, ::-1] == 0, axis=1)[:, ::-1]
    if is_padding.any():
        options.notes.append(f"Zeros at the end of a unit's times in {table.source} are padding.")
        lists[is_padding] = np.nan
    for unit, times in zip(ids, lists, strict=True):
        if (np.diff(times[~np.isnan(times)]) <= 0).any():
            raise InputError(
                f"{table.source}: the numbers of unit {unit} are not rising spike times. Check "
                "--layout and, if each list begins with an id, pass --columns unit,time."
            )
    return ids, lists


def _under_headings(table: Table, options: Options) -> Lists:
    names = [table.heading(n) for n in range(table.width)]
    if options.roles() is not None or "" in names[1:]:
        raise InputError(f"{table.source} needs a heading for each unit, and no --columns.")
    # pandas and R number the rows in a first column without a heading.
    used = [n for n, name in enumerate(names) if name and role_of(name) is not Role.OTHER]
    if unused := [name or "column 1" for n, name in enumerate(names) if n not in used]:
        options.notes.append(f"Not used from {table.source}: {some(unused)}.")
    return np.array(names)[used], _numbers(table, used)


def _without_headings(table: Table, layout: str, options: Options) -> Lists:
    roles = options.roles()
    if roles not in (None, [Role.TIME], [Role.UNIT, Role.TIME]):
        raise InputError(
            f"With --layout {layout}, --columns is time or unit,time. For anything else, such as "
            "trials, save a row for each spike."
        )
    has_names = table.is_text(0) and any(cell[:1].isalpha() for cell in table.columns[0])
    if layout == ROW_PER_UNIT and has_names and roles != [Role.TIME]:
        return table.ids(0), _numbers(table, list(range(1, table.width))).T
    lists = _numbers(table, list(range(table.width)))
    if layout == ROW_PER_UNIT:
        lists = lists.T
    if roles == [Role.UNIT, Role.TIME]:
        return plain_ids(lists[:, 0]), lists[:, 1:]
    if roles is None and (is_whole(lists[:, 0]).all() or is_whole(lists[0]).all()):
        raise InputError(
            f"{table.source} begins with whole numbers. If each list begins with its unit's id, "
            "pass --columns unit,time. If all are times, pass --columns time."
        )
    if layout == ROW_PER_UNIT and table.lines is not None:  # An empty line is a silent unit.
        return table.lines - table.lines[0], lists
    return np.arange(len(lists)), lists


def _numbers(table: Table, columns: list[int]) -> NDArray[np.float64]:
    numbers = [table.numbers(column, padded=True) for column in columns]
    return np.reshape(numbers, (len(columns), len(table.columns[0])))
