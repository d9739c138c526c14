"""Where the field potential is recorded, and how much each unit adds to it there."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.spiking.config import Config
from stdpnet.spiking.grid import distances_from
from stdpnet.spiking.selection import check_position

WHOLE_AREA = "area"
_REACHES_SENSED = 3
_MOST_SENSED = 200_000_000


class Electrodes(NamedTuple):
    sensed: _core.Synapses
    """A row of units for each channel, whose weights are at most 1."""
    totals: NDArray[np.float64]
    """Of each channel's weights."""


def channel_names(config: Config) -> list[str]:
    points = [f"{row:g}:{column:g}" for row, column in config.electrodes]
    return [WHOLE_AREA] * config.record_field + points


def check_electrodes(config: Config, units: int) -> None:
    for position in config.electrodes:
        check_position("electrodes", position, config.size)
    each = min(np.pi * (_REACHES_SENSED * config.electrode_reach) ** 2, units)
    if each * len(config.electrodes) > _MOST_SENSED:
        raise InputError(
            f"The electrodes may sense {_MOST_SENSED:,} units in all, and these would sense about "
            f"{each * len(config.electrodes):,.0f}. Use fewer, or a smaller electrode_reach."
        )


def place_electrodes(config: Config, units: int) -> Electrodes:
    rows: list[tuple[NDArray[Any], NDArray[Any]]] = []
    if config.record_field:
        rows.append((np.arange(units), np.ones(units, np.float32)))
    for position in config.electrodes:
        reaches = distances_from(position, config.size)[:units] / config.electrode_reach
        near = np.flatnonzero(reaches <= _REACHES_SENSED)
        if not len(near):
            raise InputError(f"The electrode at {position[0]:g}:{position[1]:g} reaches no unit.")
        rows.append((near, np.exp(-(reaches[near] ** 2) / 2).astype(np.float32)))
    ids, weights = zip(*rows, strict=True)
    sensed = _core.Synapses(
        offsets=np.cumsum([0, *map(len, ids)]),
        targets=np.concatenate(ids),
        weights=np.concatenate(weights),
    )
    return Electrodes(sensed, np.array([row.sum(dtype=np.float64) for row in weights]))
