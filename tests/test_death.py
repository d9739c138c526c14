"""Killing units, and the rule by which over-active ones die."""

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_records
from models import SMALL, small
from reference_checks import assert_follows_reference
from stdpnet import InputError

WATCHED = {"probe_units": range(100), "record_prunings": True, "history_interval": "100ms"}
UNWIRED = {"size": 50, "wiring": ([], []), "seed": 1}


@pytest.mark.parametrize("delays", ["no delay", "drawn"])
@pytest.mark.parametrize("rule", ["levels", "everything"])
def test_deaths_and_injuries_follow_the_reference(rule, delays):
    schedule = [
        {"at": "0s", "kill": [3, 4, 3]},
        {"at": "61ms", "injure": {"share": 0.3, "synapses": "fixed"}},
        {"at": "200ms", "kill": {"centre": [0, 9], "radius": 2}},
        {"at": "290ms", "injure": {"share": 0.5, "synapses": "all", "centre": [5, 5], "radius": 3}},
        {"at": "311ms", "kill": {"type": "inhibitory", "share": 0.3}},
    ]
    dying = {"death_above": 45, "death_probability": 0.2, "death_until": "400ms"}
    given = small(rule, delays, **WATCHED, **dying, schedule=schedule, background_rate=25)
    run = stdpnet.simulate(**given, snapshots=["200ms", "300ms"], duration="520ms")
    assert_follows_reference(run)
    assert {0, 50, 200, 311} < set(run.deaths().times) and run.deaths().times[-1] <= 400


def test_who_is_killed():
    with stdpnet.Simulation(**SMALL) as simulation:
        inhibitory = simulation.run.units.inhibitory

        def victims(*units, **chosen):
            return np.flatnonzero(~simulation.branch().kill(*units, **chosen).alive).tolist()

        assert victims(7) == victims([7, 7]) == victims({7}) == victims(np.arange(100) == 7) == [7]
        assert not simulation.branch(kill=range(100)).alive.any()
        assert victims([]) == victims(share=0) == []
        assert victims(centre=(0, 9), radius=1) == [0, 8, 9, 19, 99]
        assert victims(centre="0.5:3", radius=0.5) == [3, 13]
        assert victims(type="Inhibitory") == np.flatnonzero(inhibitory).tolist()
        assert victims(range(50), type="excitatory") == np.flatnonzero(~inhibitory[:50]).tolist()
        simulation.kill(range(40))
        assert len(victims(share=0.5)) == 40 + 30 and victims(share=0.5) == victims(share=0.5)
        assert victims(share=0.5, seed=9) != victims(share=0.5)


def test_a_share_falls_on_all_units_alike():
    with stdpnet.Simulation(**UNWIRED) as simulation:
        first, second = (
            simulation.branch().advance(t).kill(share=0.4).alive for t in ("0s", "1ms")
        )
    assert abs(first.reshape(5, -1).mean(axis=1) - 0.6).max() < 0.08
    assert abs((first & second).mean() - 0.36) < 0.03


def test_over_active_units_die_with_the_given_probability():
    # Every second unit fires 5 times in each window, and the others 4 times.
    steps, units = np.nonzero((np.arange(50)[:, None] % 10 == 0) & np.ones(2500, bool))
    pulses = steps[(steps > 0) | (units % 2 == 0)], units[(steps > 0) | (units % 2 == 0)]
    driven = UNWIRED | {"background_rate": 0, "stim": pulses, "stim_period": "50ms"}
    dying = {"death_above": 80, "death_probability": 0.3, "death_until": "150ms"}
    deaths = stdpnet.simulate(**driven, **dying, duration="250ms").deaths()
    times, counts = np.unique(deaths.times, return_counts=True)
    assert times.tolist() == [50, 100, 150] and not (deaths.units % 2).any()
    expected = 1250 * 0.3 * 0.7 ** np.arange(3)
    assert (abs(counts - expected) < 3 * np.sqrt(expected)).all()
    other_noise = stdpnet.simulate(**driven, **dying, noise_seed=2, duration="50ms").deaths()
    assert np.isin(other_noise.units, deaths.units[deaths.times == 50]).mean() < 0.4


@pytest.mark.parametrize("snapshots", [[], ["50ms"]])
def test_a_sample_comes_after_the_rule_and_before_the_schedule(snapshots):
    dying = {"death_above": 0, "death_probability": 1, "history_interval": "50ms"}
    three = {"wiring": ([0, 1], [2, 2]), "inhibitory": [0] * 3, "stim": ([5], [0])}
    schedule = {"at": "50ms", "kill": [1]}
    run = stdpnet.simulate(
        **dying, **three, background_rate=0, schedule=schedule, snapshots=snapshots, duration="50ms"
    )
    assert run.deaths().times.tolist() == [50, 50] and run.units.alive.tolist() == [0, 0, 1]
    stdpnet.resume(run.path, duration="60ms")
    assert [run.alive_at(f"{time}ms").sum() for time in (49, 50, 51)] == [3, 2, 1]
    assert run.history.excitatory_alive.tolist() == [3, 2, 1]
    assert run.history.living.tolist() == [2, 1, 0]


@pytest.mark.parametrize("change", [{"kill": {"share": 0.5}}, {"tau_act": "3s"}])
def test_no_pruning_is_lost_if_a_run_stops_right_after_a_change(change):
    given = small("levels", record_prunings=True, background_rate=40)
    with stdpnet.Simulation(**given, out="run.h5") as simulation:
        before = simulation.advance("480ms").run.prunings().to_frame()
        assert (before.times > 250).sum() > 50
        assert simulation.change(**change).run.prunings().to_frame().equals(before)
        twin = simulation.branch().advance("40ms")
    assert_same_records(stdpnet.resume("run.h5", duration="520ms"), twin.run)


@pytest.mark.parametrize("rule", ["levels", "everything"])
@pytest.mark.parametrize("kind", ["all", "excitatory", "inhibitory"])
def test_all_units_of_a_kind_may_die(kind, rule):
    given = small(rule, "drawn", **WATCHED, regrowth_rate=5, record_field=True, duration="70ms")
    run = stdpnet.simulate(**given, schedule={"at": "60ms", "kill": {"type": kind}})
    assert_follows_reference(stdpnet.resume(run.path, duration="300ms", threads=3))
    assert "have died" in repr(run) and np.isnan(run.rates()[~run.units.alive]).all()


@pytest.mark.parametrize(
    ("victims", "message"),
    [
        ({}, "kill needs units"),
        ([100], "units 0 to 99"),
        ([-1], "units 0 to 99"),
        (0.1, "units 0 to 99"),
        ("inhibitory", "units 0 to 99"),
        ([[1], [2, 3]], "units 0 to 99"),
        ([True, False], "mask needs one entry"),
        ({"center": [1, 1], "radius": 2}, "Did you mean 'centre'"),
        ({"centre": [1, 1]}, "both a centre"),
        ({"centre": [1, 10], "radius": 2}, "off the grid"),
        ({"centre": 5, "radius": 2}, "Bad centre"),
        ({"centre": [1, 1], "radius": -2}, "Bad radius"),
        ({"share": 10}, "Bad share"),
        ({"type": "input"}, "Bad type"),
    ],
)
def test_bad_victims_are_refused(victims, message):
    with stdpnet.Simulation(**SMALL) as simulation:
        with pytest.raises(InputError, match=message):
            simulation.change(kill=victims)
        assert simulation.alive.all() and not simulation.run.config.schedule


def test_an_injury_says_how_many_it_hit():
    wiring = {"wiring": ([0, 0, 1, 2, 2], [1, 2, 0, 0, 1]), "inhibitory": [0, 0, 1]}
    with stdpnet.Simulation(**wiring, scaling="none") as simulation:
        assert simulation.injure([0, 1, 2], [2, 2, 1]).last_hits == 2
        assert simulation.injure(share=1, synapses="fixed").last_hits == 1
        assert simulation.kill([0]).injure([0, 1, 2], [2, 0, 1], kept=0.1).last_hits == 1
        run = simulation.run
        assert run.injuries().named.tolist() == [3, 1, 3] and not len(run.fixed_synapses())
        assert run.injured_synapses().weight.tolist() == [pytest.approx(-2.8 * 0.5 * 0.1)]
