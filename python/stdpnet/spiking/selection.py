"""Choosing units by their ids, or by where they lie."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from stdpnet.errors import InputError
from stdpnet.fields import Position, Settings
from stdpnet.spikes.trains import unit_ids
from stdpnet.spiking.grid import distances_from


def checked_ids(units: Any, count: int, owner: str = "The network") -> NDArray[np.int64]:
    """From one id, several, or a mask."""
    try:
        given = np.asarray(list(units) if isinstance(units, set) else units)
    except ValueError:
        given = np.asarray(None)
    if given.dtype == bool and given.shape != (count,):
        raise InputError(f"A mask needs one entry for each of the {count:,} units.")
    ids = np.ravel(unit_ids(given))
    known = f"{owner} has the units 0 to {count - 1}."
    if ids.dtype.kind not in "iuf" or (ids != np.floor(ids)).any():
        raise InputError(f"Name units by a list of ids, or by a mask. {known}")
    if not ((ids >= 0) & (ids < count)).all():
        raise InputError(known)
    return ids.astype(np.int64)


class Region(Settings):
    """A disc on the torus or, by default, all of it."""

    centre: Position | None = None
    radius: Annotated[float, Field(ge=0)] | None = None
    """In cells."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.centre is None) != (self.radius is None):
            raise ValueError("A region needs both a centre, as row and column, and a radius")
        return self

    def check_fits(self, size: int) -> None:
        if self.centre:
            check_position("centre", self.centre, size)

    def mask(self, size: int, count: int) -> NDArray[np.bool_]:
        if self.centre is None or self.radius is None:
            return np.ones(count, bool)
        return distances_from(self.centre, size)[:count] <= self.radius


def check_position(name: str, position: tuple[float, float], size: int) -> None:
    if max(position) >= size:
        raise InputError(
            f"In {name}, {position[0]:g}:{position[1]:g} is off the grid. "
            f"Rows and columns run from 0 to {size - 1}."
        )
