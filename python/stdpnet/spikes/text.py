"""Spikes as text: delimited tables, SONATA's CSV, and NEST's .dat and .gdf files."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stdpnet.errors import InputError, choose
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.times import MS_PER_UNIT

if TYPE_CHECKING:
    from stdpnet.spikes.table import Table

TIME_REMEDY = "Pass --time-unit s or --time-unit ms, or --sample-rate if they count samples."
_SONATA_HEADER = ["node_ids", "population", "timestamps"]


class Hints(NamedTuple):
    """What the user says of files that do not say it themselves."""

    columns: list[str] | None
    time_unit: str | None
    sample_rate: float | None

    @classmethod
    def checked(
        cls, columns: str | None, time_unit: str | None, sample_rate: float | None
    ) -> "Hints":
        names = None if columns is None else [name.strip().lower() for name in columns.split(",")]
        if names is not None and (names.count("time") != 1 or names.count("unit") != 1):
            raise InputError(
                "--columns must list the file's columns in order, with time and unit once each, "
                "as in unit,time or time,other,unit."
            )
        if sample_rate is not None and (time_unit or not 0 < sample_rate < math.inf):
            raise InputError("--sample-rate must be above 0, and stands in place of --time-unit.")
        return cls(names, time_unit and choose("time unit", time_unit, MS_PER_UNIT), sample_rate)


def read_text(path: Path, hints: Hints) -> SpikeTrains:
    from stdpnet.spikes.table import NoRowsError, read_table

    try:
        table = read_table(path)
    except NoRowsError:  # NEST writes such a file for a thread whose units were silent.
        return SpikeTrains.from_arrays([], [], "ms")
    is_gdf = path.suffix.lower() == ".gdf" and not table.header and table.width == 2
    is_sonata = sorted(name.lower() for name in table.header or ()) == _SONATA_HEADER
    time, unit = _columns(table, hints.columns or (["unit", "time"] if is_gdf else None))

    if hints.sample_rate and not table.unit(time):
        times = table.numbers(time) * 1000 / hints.sample_rate
    else:
        times = table.times_ms(
            time, hints.time_unit or ("ms" if is_gdf or is_sonata else None), TIME_REMEDY
        )
    ids, population = table.ids(unit), table.find(["population"])
    if population is not None and len(np.unique(names := table.ids(population).astype(str))) > 1:
        ids = np.strings.add(np.strings.add(names, ":"), ids.astype(str))
    return SpikeTrains.from_arrays(times, ids, "ms")


def _columns(table: "Table", given: list[str] | None) -> tuple[int, int]:
    from stdpnet.spikes.table import TIME_NAMES, UNIT_NAMES

    if given:
        if len(given) != table.width:
            raise InputError(
                f"{table.path} has {table.width} columns, but --columns lists {len(given)}."
            )
        time, unit = given.index("time"), given.index("unit")
        headings = [table.named(column) for column in (time, unit)]
        if headings[0] in UNIT_NAMES or headings[1] in TIME_NAMES:
            raise InputError(f"--columns contradicts the header of {table.path}. Leave it out.")
        return time, unit
    found = table.find(TIME_NAMES), table.find(UNIT_NAMES)
    if found[0] is None or found[1] is None:
        header = f"has the columns {', '.join(table.header)}" if table.header else "has no header"
        raise InputError(f"{table.path} {header}. Say which is which, as in --columns unit,time.")
    return found[0], found[1]


def write_csv(windows: Iterable[SpikeTrains], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("time_ms,unit\n")
        for window in windows:
            # Each time and each unit is turned into text once, however many spikes share it.
            starts = np.flatnonzero(np.diff(window.times, prepend=-np.inf))
            ids, which = np.unique(window.units, return_inverse=True)
            lines = np.array([f",{unit}\n" for unit in ids.tolist()], object)[which].tolist()
            stops = [*starts[1:].tolist(), len(lines)]
            for time, start, stop in zip(
                window.times[starts].tolist(), starts.tolist(), stops, strict=False
            ):
                text = repr(time).removesuffix(".0")
                file.write(text + text.join(lines[start:stop]))
