"""A network's equations and parameters, without its synapses and its protocol."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stdpnet.spiking.config import Config
from stdpnet.spiking.delays import DelayRanges
from stdpnet.spiking.parameters import InForce, UnitParameters, in_force

# The groups of synapses.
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

    @cached_property
    def values(self) -> InForce:
        return in_force(self.config)

    @property
    def learning_groups(self) -> list[str]:
        return [PLASTIC] if self.config.inhibitory_rule == "none" else [PLASTIC, INHIBITORY]

    def columns(self, group: str) -> list[str]:
        """What each synapse of a group has of its own, besides its ends and any L."""
        from_excitatory, from_inhibitory = self.delays
        if group == FIXED:
            own = {"weight": self.fixed_have_weights, "delay": not self.delays.are_one}
        elif group == INHIBITORY:
            own = {"weight": True, "delay": len(set(from_inhibitory)) > 1}
        else:
            own = {
                "activation": True,
                "weight": self.config.is_continuous,
                "delay": len(set(from_excitatory)) > 1,
            }
        return [name for name, is_own in own.items() if is_own]
