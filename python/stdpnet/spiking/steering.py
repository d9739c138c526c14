"""Setting a network's potentials, thresholds and pulses by hand, between two steps."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.spiking.network import Network
from stdpnet.spiking.parameters import UNIT_LIMITS, check_thresholds
from stdpnet.spiking.selection import checked_ids
from stdpnet.spiking.stimuli import Events, merged

_GREATEST = UNIT_LIMITS["threshold"][1]


def set_potentials(network: Network, values: ArrayLike, units: Any) -> None:
    """The dead are passed over, so their values may be NaN."""
    ids, potentials = _by_unit(network, "potentials", values, units)
    network.core.set_potentials(ids, potentials - network.model.units.v_rest[ids])
    network.note_steering()


def set_thresholds(network: Network, values: ArrayLike, units: Any) -> None:
    ids, thresholds = _by_unit(network, "thresholds", values, units)
    v_rest = network.model.units.v_rest[ids]
    check_thresholds(thresholds, v_rest)
    network.core.set_thresholds(ids, thresholds - v_rest)
    network.note_steering()


def stimulate(network: Network, units: Any, amplitudes: ArrayLike | None, after: int) -> None:
    if amplitudes is None:
        amplitudes = network.phase.conditions.stim_amplitude
    ids, values = _by_unit(network, "amplitude", amplitudes, units)
    steps = np.full(len(ids), network.step + after)
    pulses = Events(steps, ids.astype(np.uint32), values.astype(np.float32))
    network.pending_pulses = merged(network.pending_pulses, pulses)
    network.note_steering()


def _by_unit(
    network: Network, name: str, given: ArrayLike, units: Any
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The living ones among the units, and a value for each."""
    count = network.unit_count
    ids = np.arange(count) if units is None else checked_ids(units, count)
    try:
        values = np.broadcast_to(np.asarray(given, np.float64), ids.shape)
    except ValueError, TypeError:
        raise InputError(
            f"{name} must be one number in mV, or one for each of the {len(ids):,} units."
        ) from None
    lives = network.alive[ids]
    ids, values = ids[lives], values[lives]
    if not (abs(values) <= _GREATEST).all():
        raise InputError(f"{name} must be from {-_GREATEST:,.0f} to {_GREATEST:,.0f} mV.")
    return ids, values
