"""Builds the core's network from a model, and moves its synapses in and out in pieces."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet._core import Population
from stdpnet.errors import InputError
from stdpnet.machine import instruction_set
from stdpnet.spiking import stores
from stdpnet.spiking.afferents import Afferent
from stdpnet.spiking.config import Config
from stdpnet.spiking.delays import delay_rule, delays_by_rule, ranges_by_rule
from stdpnet.spiking.grid import connectivity
from stdpnet.spiking.model import FIXED, INHIBITORY, INJURED, PLASTIC, Model
from stdpnet.spiking.parameters import LEAST_THRESHOLD, UnitParameters
from stdpnet.spiking.stores import inhibitory_store, plastic_store
from stdpnet.times import LONGEST_MS

_SYNAPSES_A_PIECE = 1 << 20
_E = Population.excitatory
_I = Population.inhibitory


def unwired_network(model: Model, threads: int, blocks: int | None = None) -> _core.Network:
    """With the model's projections and probes, but no synapses yet."""
    config = model.config
    network = _core.Network(
        units=_unit_model(model),
        inhibitory=model.inhibitory,
        threads=threads,
        blocks=blocks or threads,
        instruction_set=instruction_set(),
    )
    _set_projections(network, model)
    for afferent in model.afferents:
        _set_afferent(network, model, afferent)
    pre, post = np.array(config.probe_synapses, np.uint32).reshape(-1, 2).T
    network.set_probes(
        interval=config.probe_interval, units=config.probe_units, sources=pre, targets=post
    )
    return network


def retune(network: _core.Network, old: Model, new: Model) -> None:
    """Gives the network the new parameters."""
    network.set_unit_model(_unit_model(new))
    _move_rest_and_threshold(network, old.units, new.units)
    for group in new.learning_groups:
        if group == INHIBITORY:
            parameters, store = stores.inhibitory_parameters, inhibitory_store
        else:
            parameters, store = stores.plastic_parameters, plastic_store
        if parameters(new) != parameters(old):  # A new rule makes every synapse catch up.
            network.set_rule(group, store(new))


def _move_rest_and_threshold(
    network: _core.Network, old: UnitParameters, new: UnitParameters
) -> None:
    """The core measures from rest. V stays, and so does what else has moved a threshold."""
    if (old.v_rest != new.v_rest).any():
        network.shift_potentials(old.v_rest - new.v_rest)
    before, after = ((units.threshold - units.v_rest).astype(np.float32) for units in (old, new))
    if len(moved := np.flatnonzero(before != after)):
        thresholds = after[moved] + (network.thresholds()[moved] - before[moved])
        network.set_thresholds(moved, np.maximum(thresholds, LEAST_THRESHOLD))


def _unit_model(model: Model) -> _core.UnitModel:
    config, values, units = model.config, model.values, model.units
    return _core.UnitModel(
        table=_core.UnitTable(
            threshold=units.threshold - units.v_rest,
            tau_mem=units.tau_mem,
            refractory=units.refractory,
        ),
        psps=_core.Psps(ee=values.psp_ee, ei=values.psp_ei, ie=values.psp_ie, ii=values.psp_ii),
        background=_core.BackgroundParameters(
            probability=config.background_rate / 1000,
            psp=config.background_inputs * config.background_psp,
        ),
        homeostasis=_core.Homeostasis(
            regulated=getattr(_core.Regulated, config.homeostasis),
            target=config.target_rate / 1000,
            rate=config.homeostasis_rate,
        ),
        death=_death(config),
    )


def _death(config: Config) -> _core.Death:
    if config.death_above is None:
        return _core.Death()
    return _core.Death(
        above=config.death_above,
        window=config.death_window,
        probability=config.death_probability,
        until=LONGEST_MS if config.death_until is None else config.death_until,
    )


def growth_rule(config: Config) -> _core.GrowthRule:
    kernel = connectivity(config).excitatory.on_torus(config.size)
    return _core.GrowthRule(side=config.size, kernel=kernel, delays=delay_rule(config))


def _set_projections(network: _core.Network, model: Model) -> None:
    fixed = _core.weighted_store() if model.fixed_have_weights else _core.fixed_store()
    inhibition_learns = INHIBITORY in model.own_learning_groups
    # The fixed synapses transmit first, which gives the plastic rows time to reach the cache.
    network.set_group(
        FIXED,
        [
            _projection(model, _I, _I if inhibition_learns else Population.all, fixed),
            _projection(model, _E, _I, fixed),
        ],
    )
    network.set_group(PLASTIC, [_projection(model, _E, _E, plastic_store(model))])
    if inhibition_learns:
        network.set_group(INHIBITORY, [_projection(model, _I, _E, inhibitory_store(model))])


def _set_afferent(network: _core.Network, model: Model, afferent: Afferent) -> None:
    least, greatest = afferent.settings.delay
    origin = network.listen_to(afferent.position, afferent.inhibitory)
    projection = partial(
        _core.Projection, source=_E, least_delay=least, greatest_delay=greatest, origin=origin
    )
    if afferent.fixed_onto:
        store = _core.fixed_store() if afferent.settings.psp is None else _core.weighted_store()
        target = getattr(Population, afferent.fixed_onto)
        network.set_group(afferent.fixed_group, [projection(target=target, store=store)])
    if afferent.settings.plastic:
        network.set_group(
            afferent.plastic_group, [projection(target=_E, store=plastic_store(model))]
        )


def _projection(
    model: Model, source: Population, target: Population, store: _core.StoreKind
) -> _core.Projection:
    least, greatest = model.delays.excitatory if source == _E else model.delays.inhibitory
    return _core.Projection(
        source=source, target=target, store=store, least_delay=least, greatest_delay=greatest
    )


def freeze(
    network: _core.Network,
    model: Model,
    synapses: _core.Synapses,
    holders: Iterable[str],
    only_plastic: bool,
) -> None:
    """Makes these the injured synapses, and takes them out of the groups that hold them."""
    for group in holders:
        network.disconnect(group, synapses)
    ends = [(_E, _E)] if only_plastic else [(_E, Population.all), (_I, Population.all)]
    network.set_group(INJURED, [_projection(model, *pair, _core.weighted_store()) for pair in ends])
    network.connect([INJURED], synapses)


def drawn_wiring(
    config: Config, inhibitory: NDArray[np.bool_], threads: int
) -> Iterator[_core.Synapses]:
    rule = connectivity(config)
    wiring = _core.Wiring(
        side=config.size,
        inhibitory=inhibitory,
        excitatory_kernel=rule.excitatory.on_torus(config.size),
        inhibitory_kernel=rule.inhibitory.on_torus(config.size),
        seed=config.seed,
    )

    def draw_with_delays(first: int, last: int) -> _core.Synapses:
        rows = wiring.draw(first, last, threads=threads)
        pre = np.arange(first, last, dtype=np.uint32).repeat(np.diff(rows.offsets))
        delays = delays_by_rule(config, inhibitory, pre, rows.targets)
        return _core.Synapses(offsets=rows.offsets, targets=rows.targets, delays=delays)

    if ranges_by_rule(config).are_one:
        return in_pieces(partial(wiring.draw, threads=threads), config.size**2)
    return in_pieces(draw_with_delays, config.size**2)


def in_pieces(
    rows_of: Callable[[int, int], _core.Synapses], units: int
) -> Iterator[_core.Synapses]:
    """Covers all sources, learning from each piece how many sources the next should take."""
    first = 0
    sources = 256
    while first < units:
        last = min(first + sources, units)
        yield (rows := rows_of(first, last))
        first = last
        fitting = sources * _SYNAPSES_A_PIECE // (len(rows.targets) + 1)
        sources = max(1, min(4 * sources, fitting))


def check_probed_synapses(network: _core.Network, model: Model) -> None:
    for pre, post in model.config.probe_synapses:
        rows = (network.synapses(group, pre, pre + 1) for group in model.own_learning_groups)
        targets = np.concatenate([row.targets for row in rows])
        if post not in targets:
            raise InputError(
                f"In probe_synapses, {pre}:{post} is not a plastic synapse. Unit {pre} has "
                + (f"them onto {targets[:5].tolist()} among others." if len(targets) else "none.")
            )
