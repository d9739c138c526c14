"""What a schedule can do to a network at one moment, besides changing its conditions."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from stdpnet.spiking.injuries import scheduled_injury
from stdpnet.spiking.killing import scheduled_killing
from stdpnet.spiking.model import Model

if TYPE_CHECKING:
    from stdpnet.spiking.network import Network


class Intervention(Protocol):
    def apply(self, network: Network) -> None:
        """Acts between two steps. An InputError must leave the network as it was."""


KINDS: dict[str, Callable[[Any, Model], Intervention]] = {
    "injure": scheduled_injury,
    "kill": scheduled_killing,
}
"""By key in a schedule's entry, in the order in which they act. Each checks the entry's value."""
