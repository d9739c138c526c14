"""A sweep's description, expanded into the settings of each job."""

import math
from collections.abc import Container, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from stdpnet.errors import InputError, unknown
from stdpnet.experiments.own_arrays import ARRAY_SETTINGS
from stdpnet.fields import check_keys, normalise_keys
from stdpnet.files import PathLike, read_toml
from stdpnet.run.nesting import dotted, head, normalised
from stdpnet.spiking.config import Config

_MOST_JOBS = 100_000
_PARTS = ("seeds", "settings", "grid", "cases", "keep_runs")


class Plan(NamedTuple):
    jobs: list[dict[str, Any]]
    """Their names may be dotted, as in areas.V2.size."""
    keep_runs: bool
    folder: Path
    """Where the files that the settings name are looked for."""


def read_plan(description: PathLike | Mapping[str, Any]) -> Plan:
    """Every entry of `cases`, times every point of `grid`, times `seeds`, over `settings`."""
    folder = Path()
    if not isinstance(description, Mapping):
        folder = Path(description).parent
        description = read_toml(description)
    parts = normalise_keys(description)
    for part in parts:
        if part in (*Config.model_fields, "areas", "projections"):
            raise InputError(f"In a sweep, {part} belongs under [settings] or [grid].")
        if part not in _PARTS:
            raise unknown("part of a sweep", part, _PARTS)

    common, grid = (_settings(parts.get(part, {}), f"[{part}]") for part in ("settings", "grid"))
    listed = parts.get("cases") or [{}]
    listed = [_settings(case, "[[cases]]") for case in (listed if _is_list(listed) else [listed])]
    # TOML reads areas.V2.size as nested tables, which must not replace all the areas.
    grid = _with_dotted(grid, grid)
    listed = [_with_dotted(case, common.keys() & {"areas"}) for case in listed]
    for key, values in grid.items():
        if not _is_list(values) or not len(values):
            raise InputError(
                f"In [grid], {key} needs a list of values. One value goes in [settings]."
            )
        if any(key in case for case in listed):
            raise InputError(f"{key} is in both [grid] and [[cases]]. Keep one of them.")
    grid["seed"] = _seeds(parts.get("seeds", 1))
    if (count := len(listed) * math.prod(map(len, grid.values()))) > _MOST_JOBS:
        raise InputError(f"This sweep has {count:,} runs. Split it into ones of {_MOST_JOBS:,}.")
    if not isinstance(keep_runs := parts.get("keep_runs", True), bool):
        raise InputError("keep_runs must be true or false.")

    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return Plan([common | case | point for case in listed for point in points], keep_runs, folder)


def _settings(table: Any, name: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table of settings.")
    settings = normalised(table)
    if misplaced := settings.keys() & {"seed", *_PARTS}:
        part = min(misplaced).replace("seeds", "seed").replace("seed", "seeds")
        raise InputError(f"Give {part} at the top of the sweep, above {name}, as {part} = ...")
    known = [*Config.model_fields, *ARRAY_SETTINGS, "areas", "projections"]
    check_keys(dict.fromkeys(map(head, settings)), known)
    return settings


def _with_dotted(settings: dict[str, Any], nested: Container[str]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= dotted(name, value) if name in nested else {name: value}
    return flat


def _seeds(seeds: Any) -> Any:
    if isinstance(seeds, int) and seeds > 0:
        return range(1, seeds + 1)
    if not _is_list(seeds) or not len(seeds):
        raise InputError("seeds must be a list of seeds, or a number n for the seeds 1 to n.")
    return seeds


def _is_list(value: Any) -> bool:
    is_sparse = hasattr(value, "tocsr")
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping) and not is_sparse
