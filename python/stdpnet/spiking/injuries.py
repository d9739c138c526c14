"""Injury, which freezes synapses at a fraction of their weight."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from stdpnet import _core
from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.fields import AnyCase, Seed, Share, check_keys, normalise_keys
from stdpnet.spiking.core import freeze
from stdpnet.spiking.model import PLASTIC, Model
from stdpnet.spiking.own_synapses import HEAVIEST
from stdpnet.spiking.selection import Region

if TYPE_CHECKING:
    from stdpnet.spiking.network import Network

_KINDS = {
    "plastic": ("ee",),
    "fixed": ("ei", "ie", "ii"),
    "excitatory": ("ee", "ei"),
    "inhibitory": ("ie", "ii"),
    "all": ("ee", "ei", "ie", "ii"),
}
"""By the types of the source and the target."""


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


class _Intact(NamedTuple):
    """Living synapses that have not been injured."""

    keys: NDArray[np.int64]
    """pre * units + post"""
    weight: NDArray[np.float32]
    delay: NDArray[np.uint8]


@dataclass(frozen=True)
class Injury:
    """Multiplies each synapse's present weight by `kept`. A pruned synapse stays at 0."""

    keys: NDArray[np.int64]
    """pre * units + post"""
    kept: NDArray[np.float64]

    @classmethod
    def checked(cls, units: int, pre: ArrayLike, post: ArrayLike, kept: ArrayLike = 0.5) -> Self:
        try:
            pairs = np.array([np.ravel(pre), np.ravel(post)])
            factors = np.broadcast_to(np.asarray(kept, float), pairs.shape[1:])
        except (ValueError, TypeError) as error:
            raise InputError(
                "pre and post must be equally long, and kept one number or as many."
            ) from error
        if pairs.dtype == bool or not np.isin(pairs, np.arange(units)).all():
            raise InputError(f"pre and post must name units by their ids, 0 to {units - 1}.")
        if not ((factors >= 0) & (factors < np.inf)).all():
            raise InputError("kept is the fraction of its weight that a synapse keeps: 0 or more.")
        sources, targets = pairs.astype(np.int64)
        keys = sources * units + targets
        if len(np.unique(keys)) < len(keys):
            raise InputError("pre and post name a synapse twice.")
        return cls(keys, factors)

    def apply(self, network: Network) -> None:
        units, earlier = network.unit_count, network.injured
        pre, post = np.divmod(self.keys, units)
        groups = _groups_of(_kinds_among(pre, post, network.model), network.model)
        intact = _intact(network, groups)
        keys = np.concatenate([earlier.pre * units + earlier.post, intact.keys])
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        weight = np.concatenate([earlier.weight, intact.weight])[order]
        since = np.concatenate([earlier.since, np.full(len(intact.keys), network.step)])[order]
        delay = None
        if network.model.delays.vary:
            before = [] if earlier.delay is None else [earlier.delay]
            delay = np.concatenate([*before, intact.delay])[order]
        is_injured = order < len(earlier)

        alive = network.alive
        hit = np.isin(self.keys, keys, assume_unique=True) & alive[pre] & alive[post]
        places = keys.searchsorted(self.keys[hit])
        scaled = weight[places] * self.kept[hit]
        if abs(scaled).max(initial=0) > HEAVIEST:
            raise InputError(f"An injured synapse can weigh {HEAVIEST:,.0f} mV at most.")
        weight[places] = scaled
        is_injured[places] = True
        injured = Injured(*np.divmod(keys, units), weight, since, delay).where(is_injured)
        impose(injured, network, groups)
        network.injuries = (*network.injuries, (network.step, len(self.keys), int(hit.sum())))


class RandomInjury(Region):
    """An injury to a share of the synapses onto a region that are intact at its time."""

    share: Share
    synapses: Annotated[
        Literal["plastic", "fixed", "excitatory", "inhibitory", "all", "ee", "ei", "ie", "ii"],
        AnyCase,
    ] = "plastic"
    kept: float = Field(0.5, ge=0, le=1)
    seed: Seed | None = None
    """Chooses the synapses; by default the run's own."""

    def apply(self, network: Network) -> None:
        model, units = network.model, network.unit_count
        kinds = _KINDS.get(self.synapses, (self.synapses,))
        keys = np.sort(_intact(network, _groups_of(kinds, model)).keys, kind="stable")
        pre, post = np.divmod(keys, units)
        is_wanted = np.isin(_KINDS["all"], kinds)[_kind_numbers(pre, post, model)]
        keys = keys[is_wanted & self.mask(model.config.size, units)[post]]
        seed = model.config.seed if self.seed is None else self.seed
        draws = _core.uniforms(seed, _core.Purpose.injury, network.step, len(keys))
        chosen = keys[np.argsort(draws, kind="stable")[: round(self.share * len(keys))]]
        Injury(chosen, np.full(len(chosen), self.kept)).apply(network)


def scheduled_injury(given: Any, model: Model) -> Injury | RandomInjury:
    """From the value of `injure` in a schedule."""
    values = normalise_keys(given) if isinstance(given, Mapping) else {}
    check_keys(values, ("pre", "post", *RandomInjury.model_fields))
    if "share" in values and not values.keys() & {"pre", "post"}:
        injury = RandomInjury.checked(values)
        injury.check_fits(model.config.size)
        return injury
    if values.keys() - {"kept"} == {"pre", "post"}:
        return Injury.checked(len(model.inhibitory), **values)
    raise InputError(
        "injure needs either a share, or pre and post, as in injure = {share = 0.1, kept = 0.5}."
    )


def impose(injured: Injured, network: Network, groups: Collection[str] | None = None) -> None:
    """`groups` are those that may still hold some of them."""
    if not len(injured):
        return
    model, alive = network.model, network.alive
    living = injured.where(alive[injured.pre] & alive[injured.post])
    kinds = _kinds_among(injured.pre, injured.post, model)
    synapses = _core.Synapses(
        offsets=living.pre.searchsorted(np.arange(network.unit_count + 1)),
        targets=living.post,
        weights=living.weight,
        delays=living.delay,
    )
    holders = _groups_of(kinds, model) if groups is None else groups
    freeze(network.core, model, synapses, holders, only_plastic=kinds == ["ee"])
    network.injured = injured


def _kind_numbers(pre: NDArray[Any], post: NDArray[Any], model: Model) -> NDArray[np.uint8]:
    """Their places among all four kinds."""
    types = model.inhibitory.view(np.uint8)
    return np.asarray(2 * types[pre] + types[post])


def _kinds_among(pre: NDArray[Any], post: NDArray[Any], model: Model) -> list[str]:
    counts = np.bincount(_kind_numbers(pre, post, model), minlength=4)
    return [kind for kind, count in zip(_KINDS["all"], counts, strict=True) if count]


def _groups_of(kinds: Collection[str], model: Model) -> list[str]:
    return sorted({model.group_of(kind) for kind in kinds}) or [PLASTIC]


def _intact(network: Network, groups: list[str]) -> _Intact:
    model, units, alive = network.model, network.unit_count, network.alive
    parts = []
    for group in groups:
        rows = network.core.synapses(group, 0, units)
        pre, post = np.repeat(np.arange(units), np.diff(rows.offsets)), rows.targets
        weight, delay = rows.weights, rows.delays
        if not len(weight):
            weight = model.values.psps.ravel()[_kind_numbers(pre, post, model)]
            weight *= rows.activations if len(rows.activations) else 1
        if not len(delay):
            delay = model.delays.least[model.inhibitory[pre].view(np.uint8)]
        lives = alive[post]  # The core keeps the fixed synapses onto the dead.
        parts.append(((pre * units + post)[lives], weight[lives], delay[lives]))
    return _Intact(*map(np.concatenate, zip(*parts, strict=True)))
