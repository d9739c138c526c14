"""Holds everything that a run has recorded against the reference."""

from itertools import pairwise

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import reference

WEIGHT_ROUNDING = 3e-4


def assert_follows_reference(run, script=None):
    """`script` drives the reference as it did the simulation. Returns the reference."""
    world = reference.World(run)
    script(world) if script else world.advance(f"{run.duration}ms")
    assert_same_world(run, world)
    return world


def assert_same_world(run, world):
    for name, area in world.areas.items():
        own = run.area(name) if name else run
        assert_same_steps(own, area, run.duration)
        states = area.samples | {None: area.state()}
        for step in *(step for step in area.samples if step in (0, *area.p.snapshots)), None:
            at = None if step is None else f"{step}ms"
            assert_same_state(own, states[step], at)
            for source, expected in states[step].afferent.items():
                assert_same_synapses(run.projection(source, name, at), expected)
        for step, state in area.samples.items():
            if step < run.duration:
                assert_array_equal(own.alive_at(f"{step}ms"), state.alive)
        assert_same_turnover(own, area)

        sampled = [states[step] for step in range(0, run.duration, area.p.history_interval)]
        sampled.append(states[None])
        assert_same_history(own.history, area, sampled)
        for settings in run.projections if name else ():
            if settings.target == name and settings.plastic:
                tables = [state.afferent_plastic[settings.source] for state in sampled]
                levels = run.projection_history(settings.source, name).levels
                assert_same_levels(levels, tables, len(tables[0].pre), area)


def assert_same_steps(run, area, steps):
    """Up to that step: the spikes, and whatever is probed at each step."""
    stop, p = f"{steps}ms", area.p
    spikes = run.spikes(stop=stop)
    assert_array_equal([spikes.times, spikes.units], np.nonzero(area.S[:steps]))
    if steps and p.probe_units:
        expected = np.array(area.by_step["V"])[:steps, p.probe_units]
        assert_allclose(run.probes(stop=stop).potential, expected, rtol=1e-5, atol=1e-3)
    if steps and (p.record_field or p.electrodes):
        assert_allclose(run.field(stop=stop).potential, area.field()[:steps], rtol=1e-5, atol=1e-4)


def assert_same_state(run, state, at):
    assert_array_equal(run.alive_at(at), state.alive)
    assert_array_equal(run.spike_counts(at), state.spike_counts)
    assert_allclose(run.thresholds(at), state.threshold, rtol=1e-5, atol=1e-4)
    assert_same_synapses(run.synapses(at), state.plastic)
    assert_same_synapses(run.fixed_synapses(at), state.fixed)


def assert_same_synapses(synapses, expected):
    for name in "pre", "post", "delay":
        assert_array_equal(getattr(synapses, name), getattr(expected, name))
    assert_allclose(synapses.weight, expected.weight, rtol=1e-5, atol=WEIGHT_ROUNDING)
    # A continuous weight may sit on the edge of a class.
    assert (synapses.activation != expected.activation).sum() <= 1 + len(synapses) / 1000


def assert_same_turnover(run, area):
    deaths = run.deaths()
    expected = sorted((step, unit) for unit, step in enumerate(area.died_at) if step >= 0)
    assert rows(deaths.times, deaths.units) == expected
    assert rows(*run.injuries().arrays().values()) == area.injuries
    if area.p.record_prunings:
        assert rows(*run.prunings().arrays().values()) == sorted(area.plastic.prunings)

    expected = []
    for born, pre, post, *loss in sorted(area.plastic.lives):
        lost, cause = loss or (run.duration, None)
        expected.append((born, pre, post, lost - born, cause is None, cause == "pruned"))
    assert rows(*run.lifetimes().arrays().values()) == expected

    injured, expected = run.injured_synapses(), []
    for each in area.own:
        columns = each.pre, each.post, each.injured_since, each.injured_weight
        expected += rows(*(column[each.is_injured] for column in columns))
    pre, post, since, weight = np.reshape(sorted(expected), (-1, 4)).T
    assert_array_equal([injured.pre, injured.post, injured.since], [pre, post, since])
    assert_allclose(injured.weight, weight, rtol=1e-4, atol=WEIGHT_ROUNDING)


def assert_same_history(history, area, states):
    born = np.array([state.born for state in states])
    assert_array_equal(history.born, born)
    tables = [state.plastic for state in states]
    assert_same_levels(history.levels, tables, area.plastic.wired_count + born, area)
    lived = ~np.isnan(area.by_step["V"])
    for kind, chosen in ("excitatory", ~area.inhibitory), ("inhibitory", area.inhibitory):
        alive = [state.alive[chosen].sum() for state in states]
        assert_array_equal(getattr(history, f"{kind}_alive"), alive)
        rates = [
            1000 * area.S[start:stop, chosen].sum() / max(lived[start:stop, chosen].sum(), 1)
            for start, stop in pairwise(history.times)
        ]
        assert_allclose(getattr(history, f"{kind}_rate"), [np.nan, *rates])


def assert_same_levels(levels, tables, ever, area):
    expected = np.array([[(table.activation == A).sum() for A in (1, 2, 4)] for table in tables])
    assert_array_equal(levels[:, 0], ever - expected.sum(axis=1))
    assert_allclose(levels[:, 1:], expected, atol=0 if area.p.rule == "levels" else 2)


def rows(*columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))
