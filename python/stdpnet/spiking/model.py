"""A network's equations and parameters, without its synapses and its protocol."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stdpnet.spiking.afferents import Afferent
from stdpnet.spiking.config import Config
from stdpnet.spiking.delays import DelayRanges, Range, ranges_by_rule
from stdpnet.spiking.parameters import InForce, UnitParameters, in_force

# The groups of an area's own synapses. Each projection into it has one or two more.
FIXED = "fixed"
PLASTIC = "plastic"
INHIBITORY = "inhibitory"
"""Those from inhibitory to excitatory units, if they learn. Otherwise they are fixed."""
INJURED = "injured"


@dataclass(frozen=True, eq=False)
class Model:
    config: Config
    inhibitory: NDArray[np.bool_]
    units: UnitParameters
    delays: DelayRanges
    fixed_have_weights: bool
    """Of their own, in place of P."""
    afferents: tuple[Afferent, ...] = ()
    first: Model | None = None
    """As the run began, if this is the model of a later time."""

    @cached_property
    def values(self) -> InForce:
        return in_force(self.config)

    @property
    def delays_of_regrowth(self) -> Range:
        return ranges_by_rule(self.config).excitatory

    @property
    def own_learning_groups(self) -> list[str]:
        return [PLASTIC] if self.config.inhibitory_rule == "none" else [PLASTIC, INHIBITORY]

    @property
    def learning_groups(self) -> list[str]:
        incoming = [each.plastic_group for each in self.afferents if each.settings.plastic]
        return self.own_learning_groups + incoming

    @property
    def fixed_groups(self) -> list[str]:
        return [FIXED, *(each.fixed_group for each in self.afferents if each.fixed_onto)]

    def group_of(self, kind: str) -> str:
        """The kinds of an area's own synapses are ee, ei, ie and ii."""
        if kind == "ie" and INHIBITORY in self.own_learning_groups:
            return INHIBITORY
        return PLASTIC if kind == "ee" else FIXED

    def afferent_of(self, group: str) -> Afferent | None:
        return next((each for each in self.afferents if group in each.groups), None)

    def source_count(self, group: str) -> int:
        return len((self.afferent_of(group) or self).inhibitory)

    def columns(self, group: str) -> list[str]:
        """What each synapse of a group has of its own, besides its ends and any L."""
        afferent = self.afferent_of(group)
        from_excitatory = afferent.settings.delay if afferent else self.delays.excitatory
        delays_vary = len(set(from_excitatory)) > 1
        if afferent and group == afferent.fixed_group:
            own = {"weight": afferent.settings.psp is not None, "delay": delays_vary}
        elif group == FIXED:
            own = {"weight": self.fixed_have_weights, "delay": not self.delays.are_one}
        elif group == INHIBITORY:
            own = {"weight": True, "delay": len(set(self.delays.inhibitory)) > 1}
        else:
            own = {"activation": True, "weight": self.config.is_continuous, "delay": delays_vary}
        return [name for name, is_own in own.items() if is_own]
