"""Killing chosen units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.fields import AnyCase, Seed, Share, check_keys, normalise_keys
from stdpnet.spiking.model import Model
from stdpnet.spiking.selection import Region, checked_ids

if TYPE_CHECKING:
    from stdpnet.spiking.network import Network


class Victims(Region):
    type: Annotated[Literal["all", "excitatory", "inhibitory"], AnyCase] = "all"
    share: Share = 1
    """Of the living units that the rest selects."""
    seed: Seed | None = None
    """Chooses that share; by default the run's own."""


@dataclass(frozen=True, eq=False)
class Killing:
    victims: Victims
    units: NDArray[np.int64] | None

    def apply(self, network: Network) -> None:
        victims, config = self.victims, network.model.config
        chosen = network.alive & victims.mask(config.size, network.unit_count)
        if victims.type != "all":
            chosen &= network.inhibitory == (victims.type == "inhibitory")
        ids = np.flatnonzero(chosen) if self.units is None else self.units[chosen[self.units]]
        if victims.share < 1:
            seed = config.seed if victims.seed is None else victims.seed
            draws = _core.uniforms(seed, _core.Purpose.killing, network.step, len(ids))
            ids = ids[np.argsort(draws, kind="stable")[: round(victims.share * len(ids))]]
        network.kill(ids)


def scheduled_killing(given: Any, model: Model) -> Killing:
    """From the value of `kill` in a schedule."""
    values = normalise_keys(given) if isinstance(given, Mapping) else {"units": given}
    check_keys(values, ["units", *Victims.model_fields])
    if not values.keys() - {"seed"}:
        raise InputError(
            "kill needs units, a centre and a radius, a type or a share, "
            "as in kill = {centre = [50, 50], radius = 10}."
        )
    units = None
    if "units" in values:
        units = np.unique(checked_ids(values.pop("units"), len(model.inhibitory)))
    victims = Victims.checked(values)
    victims.check_fits(model.config.size)
    return Killing(victims, units)
