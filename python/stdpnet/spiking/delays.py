"""Conduction delays, in steps from a spike to its target's V."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.fields import LONGEST_DELAY
from stdpnet.spiking.config import Config
from stdpnet.spiking.grid import ring_distances

type Range = tuple[int, int]


class DelayRanges(NamedTuple):
    """The least and the greatest delay, by the type of the source."""

    excitatory: Range
    inhibitory: Range

    @property
    def are_one(self) -> bool:
        return len({*self.excitatory, *self.inhibitory}) == 1

    @property
    def vary(self) -> bool:
        """Among the synapses from one type."""
        return any(least < greatest for least, greatest in self)

    @property
    def least(self) -> NDArray[np.uint8]:
        return np.array([least for least, _ in self], np.uint8)


def ranges_by_rule(config: Config) -> DelayRanges:
    least, greatest = config.delay
    if config.conduction_speed is None:
        return DelayRanges((least, greatest), (least, least))
    farthest = least + np.rint(
        np.hypot(config.size // 2, config.size // 2) / config.conduction_speed
    )
    if least == greatest and farthest > LONGEST_DELAY:
        raise InputError(
            f"At conduction_speed {config.conduction_speed:g}, the farthest units are "
            f"{farthest:,.0f}ms apart, and a delay can be {LONGEST_DELAY}ms at most. Raise the "
            f"speed, or cap the delays with delay={least}ms:{LONGEST_DELAY}ms."
        )
    reached = least, int(farthest if least == greatest else min(farthest, greatest))
    return DelayRanges(reached, reached)


def delay_rule(config: Config) -> _core.DelayRule:
    """For the synapses from excitatory units."""
    least, greatest = ranges_by_rule(config).excitatory
    if config.conduction_speed is None:
        return _core.DelayRule(least=least, greatest=greatest, seed=config.seed)
    apart = ring_distances(config.size)
    by_offset = least + np.rint(np.hypot(apart[:, None], apart) / config.conduction_speed)
    capped = np.minimum(by_offset, greatest).astype(np.uint8)
    return _core.DelayRule(side=config.size, by_offset=capped)


def delays_by_rule(
    config: Config, inhibitory: NDArray[np.bool_], pre: NDArray[Any], post: NDArray[Any]
) -> NDArray[np.uint8]:
    delays = delay_rule(config).between(pre, post)
    if config.conduction_speed is None:
        delays[inhibitory[pre]] = config.delay[0]
    return delays


def ranges_of(
    delays: NDArray[np.uint8], from_inhibitory: NDArray[np.bool_], default: int
) -> DelayRanges:
    """`default` is for a type that has no synapses."""

    def span(some: NDArray[np.uint8]) -> Range:
        return (int(some.min()), int(some.max())) if len(some) else (default, default)

    return DelayRanges(span(delays[~from_inhibitory]), span(delays[from_inhibitory]))
