"""New plastic synapses: how many grow, where, and how long they live."""

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_records
from models import SMALL, small
from reference import distance
from reference_checks import assert_follows_reference, rows
from stdpnet import InputError

SILENT = {"background_rate": 0, "scaling": "none", "seed": 1}


def pairs_of(synapses):
    return set(rows(synapses.pre, synapses.post))


@pytest.mark.parametrize(
    ("rule", "delays"),
    [("levels", "no delay"), ("threshold", "drawn"), ("scaling", "by distance")],
)
def test_regrowth_follows_the_reference(rule, delays):
    given = small(rule, delays, regrowth_rate=13, background_rate=35, record_prunings=True)
    run = stdpnet.simulate(**given, probe_units=range(100), duration="1010ms")
    assert_follows_reference(run)
    regrown_again = len(run.births()) - len(pairs_of(run.births()))
    assert run.lifetimes().was_pruned.sum() > 20 and regrown_again > 0


@pytest.mark.parametrize("rule", ["levels", "multiplicative"])
def test_births_prunings_and_lifetimes_are_those_that_each_step_shows(rule):
    schedule = [
        {"at": "500ms", "kill": {"share": 0.1}},
        {"at": "640ms", "injure": {"share": 0.2}},
    ]
    given = small(rule, regrowth_rate=20, background_rate=45, alpha_excitatory=0.2)
    with stdpnet.Simulation(**given, schedule=schedule) as simulation:
        run, present = simulation.run, [pairs_of(simulation.run.synapses())]
        for _ in range(760):
            present.append(pairs_of(simulation.advance("1ms").run.synapses()))
        lives, pruned = run.lifetimes(), set(rows(*run.prunings().arrays().values()))
        born = set(rows(*run.births().arrays().values()))

    # A synapse may be replaced in the step of its pruning, or lose a unit in that of its birth.
    for step in range(1, 761):
        gone = {(pre, post) for time, pre, post in pruned if time == step}
        new = {(pre, post) for time, pre, post in born if time == step}
        assert gone <= present[step - 1] and not new & present[step - 1] - gone
        expected = present[step - 1] - gone | new
        assert present[step] < expected if step in (500, 640) else present[step] == expected

    for birth, pre, post, lifetime, is_living, was_pruned in rows(*lives.arrays().values()):
        end = birth
        while end <= 760 and (pre, post) in present[end]:
            end += 1
            if (end, pre, post) in born:
                break
        assert (lifetime, is_living) == (min(end, 760) - birth, end > 760)
        assert was_pruned == (end > birth and (end, pre, post) in pruned)
    assert min(lives.is_living.sum(), lives.was_pruned.sum()) > 10
    assert (~lives.is_living & ~lives.was_pruned).sum() > 10


def test_the_rate_is_met_at_each_250_ms_of_plasticity():
    schedule = [
        {"at": "900ms", "plasticity": False},
        {"at": "1300ms", "plasticity": True, "regrowth_rate": 8},
    ]
    run = stdpnet.simulate(**SILENT, size=40, regrowth_rate=1, schedule=schedule, duration="1500ms")
    births, sources = run.births(), 1280
    times, counts = np.unique(births.times, return_counts=True)
    assert times.tolist() == [250, 500, 750, 1500]
    assert (abs(counts[:3] - sources / 4) < 3 * np.sqrt(sources * 3 / 16)).all()
    last = np.bincount(births.pre[births.times == 1500], minlength=1600)
    np.testing.assert_array_equal(last, 2 * ~run.units.inhibitory)
    # Each draws for itself, and anew each time.
    assert abs(len(set(births.pre[births.times < 900])) / sources - (1 - 0.75**3)) < 0.04
    assert run.history.born.tolist() == [0, counts[:3].sum(), counts.sum()]


def test_targets_are_drawn_by_the_wirings_kernel():
    unwired = {
        "size": 60,
        "wiring": ([], []),
        "inhibitory": np.zeros(3600),
        "phi_excitatory": 0.005,
    }
    run = stdpnet.simulate(**SILENT, **unwired, regrowth_rate=8, duration="250ms")
    births, edges = run.births(), [0.5, 1.5, 2.5, 4, 6, 9, 15, 25, 50]
    found = distance(np.divmod(births.pre, 60), np.divmod(births.post, 60), 60)
    r = distance((0, 0), np.divmod(np.arange(1, 3600), 60), 60)
    p = 0.6 * np.exp(-2 * np.pi * r**2 / 10**2) + 0.005
    expected = 7200 * np.histogram(r, edges, weights=p)[0] / p.sum()
    assert (abs(np.histogram(found, edges)[0] - expected) < 3.5 * np.sqrt(expected)).all()
    assert set(run.synapses().activation) == {1}


@pytest.mark.parametrize("delays", ["no delay", "drawn"])
def test_at_the_highest_rate_every_free_pair_fills_and_no_other(delays):
    schedule = {"at": "0s", "kill": {"share": 0.2}, "injure": {"share": 0.3}}
    flat = {"alpha_excitatory": 0, "phi_excitatory": 0.3, "background_rate": 0, "stim": "none"}
    given = small("levels", delays, **flat, regrowth_rate=1000, schedule=schedule)
    run = stdpnet.simulate(**given, duration="1s", threads=3)
    can_grow = np.flatnonzero(run.units.alive & ~run.units.inhibitory).tolist()
    possible = {(pre, post) for pre in can_grow for post in can_grow if pre != post}
    assert pairs_of(run.synapses()) == possible - pairs_of(run.injured_synapses())
    assert len(run.synapses()) == len(pairs_of(run.synapses())) and run.births().times[-1] < 1000


def test_a_unit_stops_at_ten_thousand_synapses():
    hub = np.zeros(9990, int), np.arange(1, 9991)
    flat = {"size": 150, "alpha_excitatory": 0, "inhibitory": np.zeros(22_500)}
    run = stdpnet.simulate(**SILENT, **flat, wiring=hub, regrowth_rate=28, duration="500ms")
    assert run.synapses().out_degree[:2].tolist() == [10_000, 14]


@pytest.mark.parametrize(
    "settings",
    [
        {"alpha_excitatory": 0, "phi_excitatory": 0},
        {"inhibitory_share": 1},
        {"wiring": ([0], [1]), "inhibitory": [0, 1]},
    ],
)
def test_nothing_grows_where_nothing_can(settings):
    run = stdpnet.simulate(**SILENT, size=10, **settings, regrowth_rate=100, duration="500ms")
    assert not len(run.births()) and not len(run.lifetimes()) and not len(run.synapses())


@pytest.mark.parametrize("rule", ["levels", "additive"])
def test_a_users_own_wiring_weights_and_delays_regrow(rule):
    generator = np.random.default_rng(1)
    pre, post = generator.permutation(np.argwhere(~np.eye(37, dtype=bool)))[:300].T
    own = {"wiring": (pre, post), "inhibitory": np.zeros(37), "stim": "none", "delay": "4ms:9ms"}
    own |= {"weights": 0.84 * generator.choice([1, 2, 4], 300), "delays": 2 + np.arange(300) % 11}
    given = small(rule, **own, regrowth_rate=10, background_rate=40, probe_units=range(37))
    run = stdpnet.simulate(**given, duration="260ms")
    assert_follows_reference(stdpnet.resume(run.path, duration="760ms", threads=2))
    with pytest.raises(InputError, match="Set delay=2ms:12ms"):
        stdpnet.simulate(**given | {"delay": "20ms"})


def test_without_a_record_of_turnover_the_run_is_the_same():
    given = small("levels", regrowth_rate=9, background_rate=30, duration="600ms")
    whole, brief = stdpnet.simulate(**given), stdpnet.simulate(**given, record_turnover=False)
    assert brief.history.to_frame().equals(whole.history.to_frame())
    for read in brief.births, brief.lifetimes, brief.prunings:
        with pytest.raises(InputError, match="Set record_"):
            read()


def test_regrowth_may_begin_in_a_branch():
    given = small("levels", "drawn", background_rate=35)
    trunk = stdpnet.simulate(**given, duration="310ms")
    branch = stdpnet.resume(trunk.path, out="branch.h5", duration="800ms", regrowth_rate=12)
    schedule = {"at": "310ms", "regrowth_rate": 12}
    assert_same_records(branch, stdpnet.simulate(**given, schedule=schedule, duration="800ms"))
    assert_follows_reference(branch)
    assert branch.lifetimes().was_pruned.any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"regrowth_rate": -1}, "Bad regrowth_rate"),
        ({"regrowth_rate": 1, "regrowth_weight": 1}, "set rule="),
        ({"rule": "additive", "regrowth_weight": 1}, "set regrowth_rate"),
        ({"rule": "additive", "regrowth_rate": 1, "regrowth_weight": 4}, "above weight_max"),
        ({"death_probability": 0.5}, "set death_above"),
        ({"death_above": 100, "death_window": 50}, "not a time"),
    ],
)
def test_bad_settings_of_turnover_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        stdpnet.Simulation(**SMALL | settings)
