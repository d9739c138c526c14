"""Tables with a row for each spike: decides what each column is, and leaves none unaccounted."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.labels import combined, is_whole, numbered, some, varies
from stdpnet.spikes.options import Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.scale import TimeScale
from stdpnet.spikes.tables import headings
from stdpnet.spikes.tables.headings import IDENTIFYING, Role, roles_by_heading
from stdpnet.spikes.tables.table import MISSING, Table
from stdpnet.times import unit_spelled

type Roles = list[Role | None]

_DIGITS = "+-0123456789.,eE "


def read_spike_rows(table: Table, options: Options, given: list[Role] | None) -> Part:
    """Without a column of ids, all spikes are of one unit, whose id is ""."""
    roles = _checked(table, given) if given else _by_heading(table)
    ids = {n: table.ids(n) for n in _having(roles, Role.SITE) + _having(roles, Role.UNIT)}
    telling = [n for n in ids if n == list(ids)[-1] or varies(ids[n])]
    if len(telling) > 1:
        options.notes.append(f"Units are told apart by {_names(table, telling)}, joined by ':'.")
    trials = [_trial_labels(table, n) for n in _having(roles, Role.TRIAL)]

    times = times_ms(table, roles.index(Role.TIME), options.scale)
    units = combined([ids[n] for n in telling]) if ids else np.full(len(times), "")
    part = Part(times, units, trials=tuple(trials))
    if table.header and not any(roles_by_heading(table.header)):
        options.notes.append(f"{some(table.header)} in {table.source} was taken as its header.")
    if given:
        return part

    for column in _having(roles, None):
        cells = table.columns[column]
        if _could_tell_apart(cells, [*ids.values(), *trials]):
            words = ["unit" if role is Role.SITE else (role or Role.OTHER).value for role in roles]
            raise InputError(
                f"{table.source}: {_names(table, [column])} could tell units or trials apart. To "
                f"ignore it, pass --columns {','.join(words)}. To use it, write unit or trial as "
                f"entry {column + 1}."
            )
    if unused := sorted(_having(roles, None) + _having(roles, Role.OTHER)):
        options.notes.append(f"Not used from {table.source}: {_names(table, unused)}.")
    return part


def times_ms(table: Table, column: int, scale: TimeScale) -> NDArray[np.float64]:
    """Times whose unit is in each cell, in the heading or, failing those, in `scale`."""
    stated = headings.stated_unit(table.heading(column))
    if not unit_spelled(str(table.columns[column][0]).lstrip(_DIGITS)):
        return scale.to_ms(table.numbers(column), table.source, stated)
    cells = table.columns[column].astype(str)
    suffixes = np.strings.lstrip(cells, _DIGITS)
    bare = np.strings.strip(np.strings.replace(cells, suffixes, ""))
    times = replace(table, columns=[*table.columns[:column], bare]).numbers(column)
    for suffix in np.unique(suffixes).tolist():
        unit = unit_spelled(suffix)
        if not unit or stated not in (None, unit):
            table.require(suffixes != suffix, column, "lacks the time unit of its column")
        times[suffixes == suffix] = scale.to_ms(times[suffixes == suffix], table.source, unit)
    return times


def _by_heading(table: Table) -> Roles:
    if table.width == 1:
        return [Role.TIME]
    if len(table.header) == table.width - 1:
        raise InputError(
            f"{table.source} has {table.width} columns, but only {len(table.header)} headings. "
            "Complete its header, or list every column with --columns."
        )
    return roles_by_heading(table.header) + [None] * (table.width - len(table.header))


def _checked(table: Table, given: list[Role]) -> Roles:
    if len(given) != table.width:
        raise InputError(
            f"{table.source} has {table.width} columns, but --columns lists {len(given)}."
        )
    if given.count(Role.TIME) > 1:
        raise InputError("--columns lists time more than once. Pass --layout column-per-unit.")
    headed = roles_by_heading(table.header) if len(table.header) == table.width else []
    for ours, theirs in zip(given, headed, strict=False):
        if Role.TIME in (ours, theirs) and (ours in IDENTIFYING or theirs in IDENTIFYING):
            raise InputError(f"--columns contradicts the header of {table.source}. Leave it out.")
    return [Role.UNIT if role is Role.SITE else role for role in given]


def _could_tell_apart(cells: NDArray[Any], labels: list[NDArray[Any]]) -> bool:
    """Not if the column counts rows, measures each spike, or follows from the unit and trial."""
    values = numbered([cells])
    distinct = values.max() + 1
    is_measured = cells.dtype.kind == "f" and not (is_whole(cells) | np.isnan(cells)).all()
    if distinct == len(cells) or (is_measured and distinct > len(cells) / 2):
        return False
    return bool(numbered([*labels, values]).max() > numbered(labels).max())


def _trial_labels(table: Table, column: int) -> NDArray[Any]:
    if not table.is_text(column):
        return table.columns[column]
    text = table.columns[column].astype(str)
    return np.where(np.isin(np.strings.lower(text), MISSING), "", text)


def _having(roles: Roles, role: Role | None) -> list[int]:
    return [column for column, found in enumerate(roles) if found is role]


def _names(table: Table, columns: list[int]) -> str:
    return some(repr(table.heading(n)) if table.heading(n) else f"column {n + 1}" for n in columns)
