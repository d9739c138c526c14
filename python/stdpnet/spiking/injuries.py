"""Injury, which freezes plastic synapses at a fraction of their weight."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from stdpnet import _core
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.fields import Seed, Settings, Share, check_keys, normalise_keys
from stdpnet.spiking.core import freeze
from stdpnet.spiking.model import PLASTIC
from stdpnet.spiking.own_synapses import HEAVIEST

if TYPE_CHECKING:
    from stdpnet.spiking.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Injured(Columns):
    """Sorted by pre, then post."""

    pre: NDArray[np.int64]
    post: NDArray[np.int64]
    weight: NDArray[np.float32]
    """In mV."""
    since: NDArray[np.int64]
    """When each was first injured, in ms."""
    delay: NDArray[np.uint8] | None = None
    """In ms, if they differ."""


NONE_INJURED = Injured(*(np.empty(0, kind) for kind in "qqfq"))


@dataclass(frozen=True)
class Injury:
    """Multiplies each synapse's present weight by `kept`. A pruned synapse stays at 0."""

    keys: NDArray[np.int64]
    """pre * units + post"""
    kept: NDArray[np.float64]

    @classmethod
    def checked(
        cls, inhibitory: NDArray[np.bool_], pre: ArrayLike, post: ArrayLike, kept: ArrayLike = 0.5
    ) -> Self:
        try:
            pairs = np.array([np.ravel(pre), np.ravel(post)])
            factors = np.broadcast_to(np.asarray(kept, float), pairs.shape[1:])
        except (ValueError, TypeError) as error:
            raise InputError(
                "pre and post must be equally long, and kept one number or as many."
            ) from error
        if pairs.dtype == bool or not np.isin(pairs, np.flatnonzero(~inhibitory)).all():
            raise InputError(
                "Only plastic synapses can be injured: name excitatory units by their ids."
            )
        if not ((factors >= 0) & (factors < np.inf)).all():
            raise InputError("kept is the fraction of its weight that a synapse keeps: 0 or more.")
        sources, targets = pairs.astype(np.int64)
        keys = sources * len(inhibitory) + targets
        if len(np.unique(keys)) < len(keys):
            raise InputError("pre and post name a synapse twice.")
        return cls(keys, factors)

    def apply(self, network: "Network") -> None:
        units, earlier = network.unit_count, network.injured
        living, plastic = _living_synapses(network)
        model = network.model
        weights = plastic.weights
        if not model.config.is_continuous:
            weights = plastic.activations * np.float32(model.values.psp_ee)
        keys = np.concatenate([earlier.pre * units + earlier.post, living])
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        weight = np.concatenate([earlier.weight, weights])[order]
        since = np.concatenate([earlier.since, np.full(len(living), network.step)])[order]
        delay = None
        if "delay" in model.columns(PLASTIC):
            before = [] if earlier.delay is None else [earlier.delay]
            delay = np.concatenate([*before, plastic.delays])[order]
        is_injured = order < len(earlier)

        found = np.isin(self.keys, keys, assume_unique=True)
        places = keys.searchsorted(self.keys[found])
        scaled = weight[places] * self.kept[found]
        if scaled.max(initial=0) > HEAVIEST:
            raise InputError(f"An injured synapse can weigh {HEAVIEST:,.0f} mV at most.")
        weight[places] = scaled
        is_injured[places] = True
        impose(Injured(*np.divmod(keys, units), weight, since, delay).where(is_injured), network)


class RandomInjury(Settings):
    """An injury to a share of the plastic synapses that are alive at its time."""

    share: Share
    kept: float = Field(0.5, ge=0, le=1)
    seed: Seed | None = None
    """Chooses the synapses; by default the run's own."""

    def apply(self, network: "Network") -> None:
        living, _ = _living_synapses(network)
        seed = network.protocol.config.seed if self.seed is None else self.seed
        draws = _core.uniforms(seed, _core.Purpose.injury, network.step, len(living))
        chosen = living[np.argsort(draws, kind="stable")[: round(self.share * len(living))]]
        Injury(chosen, np.full(len(chosen), self.kept)).apply(network)


def scheduled_injury(given: Any, inhibitory: NDArray[np.bool_]) -> Injury | RandomInjury:
    """From the value of `injure` in a schedule."""
    values = normalise_keys(given) if isinstance(given, Mapping) else {}
    check_keys(values, ("share", "seed", "pre", "post", "kept"))
    if values.keys() - {"kept", "seed"} == {"share"}:
        return RandomInjury.checked(values)
    if values.keys() - {"kept"} == {"pre", "post"}:
        return Injury.checked(inhibitory, **values)
    raise InputError(
        "injure needs either a share, or pre and post, as in injure = {share = 0.1, kept = 0.5}."
    )


def impose(injured: Injured, network: "Network") -> None:
    if len(injured):
        offsets = injured.pre.searchsorted(np.arange(network.unit_count + 1))
        synapses = _core.Synapses(
            offsets=offsets, targets=injured.post, weights=injured.weight, delays=injured.delay
        )
        freeze(network.core, network.model, synapses)
        network.injured = injured


def _living_synapses(network: "Network") -> tuple[NDArray[np.int64], _core.Synapses]:
    """The plastic ones, after their keys."""
    units = network.unit_count
    plastic = network.core.synapses(PLASTIC, 0, units)
    sources = np.repeat(np.arange(units), np.diff(plastic.offsets))
    return sources * units + plastic.targets, plastic
