"""Turns the settings of each plasticity rule into the core's store for it."""

import numpy as np

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.spiking.config import Config
from stdpnet.spiking.model import Model
from stdpnet.spiking.parameters import FIRST_ACTIVATION, InForce, in_force
from stdpnet.spiking.rules import OF_TRIPLETS
from stdpnet.times import format_ms

_LEAST_GREATEST_WEIGHT = 1e-6  # mV


def plastic_store(model: Model) -> _core.StoreKind:
    config, values = model.config, model.values
    if not config.is_continuous:
        return _core.level_store(_level_rule(model))
    weights = _core.WeightRange(
        first=FIRST_ACTIVATION * values.psp_ee,
        regrown=values.regrowth_weight,
        greatest=values.weight_max,
        counted_up_to=(model.first or model).values.weight_max,
        pruned_below=config.prune_below * values.weight_max,
        strong_from=config.strong_above * values.weight_max,
    )
    rule = _triplet_rule(model) if config.rule == "triplet" else _pair_rule(model)
    return _core.continuous_store(rule, weights)


def inhibitory_store(model: Model) -> _core.StoreKind:
    config, greatest = model.config, model.values.inhibitory_weight_max
    rule = _core.VogelsRule(
        tau_plus=config.tau_inhibitory,
        tau_minus=config.tau_inhibitory,
        learning_rate=config.inhibitory_learning_rate,
        alpha=2 * config.target_rate / 1000 * config.tau_inhibitory,
        weight_max=greatest,
    )
    weights = _core.WeightRange(
        first=model.values.psp_ie,
        regrown=0,
        greatest=greatest,
        counted_up_to=greatest,
        pruned_below=0,
        strong_from=float("inf"),  # Like all inhibitory synapses, they count as A = 1.
    )
    return _core.continuous_store(rule, weights)


def plastic_parameters(model: Model) -> list[float]:
    """All that `plastic_store` depends on and a run can change."""
    config, values = model.config, model.values
    of_any_rule = [values.tau_plus, values.tau_minus]
    if not config.is_continuous:
        return [*of_any_rule, values.a_plus, values.a_minus, config.tau_act, config.band_width]
    of_weights = [values.weight_max, values.regrowth_weight, config.prune_below]
    of_pairs = [config.learning_rate, config.depression_ratio]
    return of_any_rule + of_weights + of_pairs + [getattr(config, name) for name in OF_TRIPLETS]


def inhibitory_parameters(model: Model) -> list[float]:
    """The same for `inhibitory_store`."""
    config = model.config
    rates = [config.inhibitory_learning_rate, config.target_rate]
    return [*rates, config.tau_inhibitory, model.values.inhibitory_weight_max]


def check_rules(config: Config, has_own_weights: bool) -> None:
    """Refuses a continuous rule that its store cannot run, or whose synapses start out of range."""
    values = in_force(config)
    if config.is_continuous:
        _check_time_constant("tau_plus", values.tau_plus)
        _check_time_constant("tau_minus", values.tau_minus)
        if values.weight_max < _LEAST_GREATEST_WEIGHT:
            raise InputError(
                f"With psp_ee = {values.psp_ee:g}, rule={config.rule} needs a weight_max."
            )
        if not has_own_weights:
            _check_first_weight(config, values)
    if config.inhibitory_rule != "none":
        _check_time_constant("tau_inhibitory", config.tau_inhibitory)
        if values.inhibitory_weight_max < _LEAST_GREATEST_WEIGHT:
            raise InputError(
                f"With psp_ie = {values.psp_ie:g}, inhibitory_rule needs an inhibitory_weight_max."
            )
        if not has_own_weights and -values.psp_ie > values.inhibitory_weight_max:
            raise InputError(
                f"Inhibitory synapses start at psp_ie = {values.psp_ie:g} mV, which is stronger "
                f"than inhibitory_weight_max ({values.inhibitory_weight_max:g} mV)."
            )


def _check_time_constant(name: str, tau: float) -> None:
    if not _core.SHORTEST_TAU <= tau <= _core.LONGEST_TAU:
        raise InputError(
            f"{name} is {format_ms(tau)}, but with continuous weights it must be from "
            f"{format_ms(_core.SHORTEST_TAU)} to {format_ms(_core.LONGEST_TAU)}."
        )


def _check_first_weight(config: Config, values: InForce) -> None:
    first = FIRST_ACTIVATION * values.psp_ee
    starts = f"Plastic synapses start at 2 × psp_ee = {first:g} mV"
    if np.float32(first) > np.float32(values.weight_max):
        raise InputError(f"{starts}, which is above weight_max ({values.weight_max:g} mV).")
    least = config.prune_below * values.weight_max
    if config.plasticity and config.pruning and first < least:
        raise InputError(
            f"{starts}, and would all be pruned at once, since prune_below × weight_max is "
            f"{least:g} mV. Lower one of those."
        )


def _level_rule(model: Model) -> _core.LevelRule:
    config, values = model.config, model.values
    return _core.LevelRule(
        tau_plus=values.tau_plus,
        tau_minus=values.tau_minus,
        a_plus=values.a_plus,
        a_minus=values.a_minus,
        tau_act=config.tau_act,
        band_width=config.band_width,
        band_spacing=config.band_width if config.bands == "absolute" else 0,
    )


def _pair_rule(model: Model) -> _core.AdditiveRule | _core.MultiplicativeRule:
    config, values = model.config, model.values
    kind = _core.AdditiveRule if config.rule == "additive" else _core.MultiplicativeRule
    return kind(
        tau_plus=values.tau_plus,
        tau_minus=values.tau_minus,
        learning_rate=config.learning_rate,
        alpha=config.depression_ratio,
        weight_max=values.weight_max,
    )


def _triplet_rule(model: Model) -> _core.TripletRule:
    config, values = model.config, model.values
    potentiation = config.learning_rate
    depression = config.learning_rate * config.depression_ratio
    return _core.TripletRule(
        tau_plus=values.tau_plus,
        tau_minus=values.tau_minus,
        tau_x=config.tau_x,
        tau_y=config.tau_y,
        a2_plus=potentiation * config.a2_plus,
        a3_plus=potentiation * config.a3_plus,
        a2_minus=depression * config.a2_minus,
        a3_minus=depression * config.a3_minus,
        weight_max=values.weight_max,
    )
