"""What a run's settings make happen in its course."""

from collections.abc import Mapping
from typing import Any

from stdpnet.spiking.config import Config
from stdpnet.spiking.course import CHANGEABLE


def changed_parameters(entry: Mapping[str, Any]) -> list[str]:
    """Those that an entry of a schedule names."""
    return [name for name in entry if name in CHANGEABLE]


def is_scheduled(config: Config, name: str) -> bool:
    return any(name in entry for entry in config.schedule)


def turnover_at_start(config: Config) -> list[str]:
    """The settings by which units die or synapses grow from the first step on."""
    is_on = {"death_above": config.death_above is not None, "regrowth_rate": config.regrowth_rate}
    return [name for name in is_on if is_on[name]]


def is_ever_on(config: Config, name: str) -> bool:
    """Of `death_above`, `regrowth_rate` or `kill`."""
    return name in turnover_at_start(config) or is_scheduled(config, name)
