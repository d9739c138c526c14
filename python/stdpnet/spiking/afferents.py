"""Projections into an area from the excitatory units of another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from stdpnet import _core
from stdpnet.fields import AnyCase, Delays, Settings, Share
from stdpnet.spiking.config import Amount
from stdpnet.spiking.grid import Kernel


class ProjectionSettings(Settings):
    """docs/areas.md explains each."""

    source: str
    target: str
    plastic: bool = False
    onto: Annotated[Literal["all", "excitatory", "inhibitory"], AnyCase] = "all"
    share: Share = 1
    alpha: Share = 0.3
    sigma: float = Field(10, ge=1e-3, le=1e6)
    phi: Share = 0
    delay: Delays = (5, 5)
    psp: Amount | None = None

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.alpha, self.sigma, self.phi)

    def __str__(self) -> str:
        return f"projection from {self.source} to {self.target}"


@dataclass(frozen=True, eq=False)
class Afferent:
    """A projection, with all that its target needs to know of its source."""

    settings: ProjectionSettings
    seed: int
    position: int
    """Of the source among the areas."""
    size: int
    inhibitory: NDArray[np.bool_]

    @property
    def fixed_group(self) -> str:
        return f"fixed_from_{self.settings.source}"

    @property
    def plastic_group(self) -> str:
        return f"plastic_from_{self.settings.source}"

    @property
    def fixed_onto(self) -> str | None:
        """The type of target that its fixed synapses have, if it has any."""
        if not self.settings.plastic:
            return self.settings.onto
        return None if self.settings.onto == "excitatory" else "inhibitory"

    @property
    def groups(self) -> list[str]:
        has = {self.fixed_group: self.fixed_onto, self.plastic_group: self.settings.plastic}
        return [group for group, is_there in has.items() if is_there]

    def expected_synapses(self, target_size: int) -> float:
        """At most, whatever their targets' types."""
        settings = self.settings
        reached = settings.kernel.out_degree(target_size) + min(1, settings.alpha + settings.phi)
        return float(settings.share * np.count_nonzero(~self.inhibitory) * reached)

    def wiring(self, size: int, inhibitory: NDArray[np.bool_]) -> Iterator[_core.Synapses]:
        """Onto a grid with these units, in pieces. The two grids are laid over each other."""
        settings = self.settings
        wiring = _core.AreaWiring(side=size, kernel=settings.kernel.on_torus(size), seed=self.seed)
        least, greatest = settings.delay
        delays = _core.DelayRule(least=least, greatest=greatest, seed=self.seed)
        is_target = np.zeros(size**2, bool)
        is_target[: len(inhibitory)] = settings.onto == "all"
        is_target[: len(inhibitory)] |= inhibitory == (settings.onto == "inhibitory")
        centres = self._centres(size)
        at_once = max(1, int(len(centres) * 1e6 / (self.expected_synapses(size) + 1)))
        for first in range(0, len(centres), at_once):
            rows = wiring.draw(first, centres[first : first + at_once])
            kept = np.flatnonzero(is_target[rows.targets])
            offsets, post = kept.searchsorted(rows.offsets), rows.targets[kept]
            pre = np.arange(first, first + len(offsets) - 1).repeat(np.diff(offsets))
            weights = None
            if settings.psp is not None:  # A plastic synapse starts at A = 2.
                weights = settings.psp * (1 + (settings.plastic & ~inhibitory[post]))
            yield _core.Synapses(
                offsets=offsets, targets=post, weights=weights, delays=delays.between(pre, post)
            )

    def _centres(self, size: int) -> NDArray[np.int64]:
        """The cell of the target's grid under each source, or -1 if that has no synapses."""
        excitatory = np.flatnonzero(~self.inhibitory)
        draws = _core.uniforms(self.seed, _core.Purpose.projecting, 0, len(excitatory))
        count = round(self.settings.share * len(excitatory))
        sources = excitatory[np.argsort(draws, kind="stable")[:count]]
        row, column = (
            (2 * part + 1) * size // (2 * self.size) for part in divmod(sources, self.size)
        )
        centres = np.full(len(self.inhibitory), -1)
        centres[sources] = row * size + column
        return centres
