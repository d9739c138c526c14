"""Closed loops: reading a simulation and steering it between two advances."""

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_records, assert_same_spikes
from models import SMALL, small
from reference_checks import assert_follows_reference
from stdpnet import InputError
from stdpnet.runfile import latest

QUIET = {"wiring": ([0], [1]), "inhibitory": [0, 0, 0], "background_rate": 0, "seed": 1}


@pytest.mark.parametrize(("rule", "delays"), [("threshold", "no delay"), ("everything", "drawn")])
def test_a_closed_loop_follows_the_reference(rule, delays):
    def loop(advance, area):
        for number in range(60):
            fired = np.unique(advance())
            area.stimulate((fired + 1) % 100, 25, after=f"{number % 9}ms")
            area.set_potentials(-30.5 - fired % 20, (fired + 7) % 100)
            area.set_thresholds(-50.0 + number % 20, fired[:2])

    def steer_reference(world):
        loop(
            lambda: world.advance("5ms").area().S[world.t - 5 : world.t].nonzero()[1], world.area()
        )

    schedule = [{"at": "99ms", "kill": {"share": 0.2}}, {"at": "140ms", "threshold": -37}]
    given = small(rule, delays, schedule=schedule, probe_units=range(100), snapshots="200ms")
    with stdpnet.Simulation(**given) as simulation:
        loop(lambda: simulation.advance("5ms").latest_spikes.units, simulation)
        assert_follows_reference(simulation.run, steer_reference)
        assert simulation.run.steered_from == 5


def test_a_unit_that_is_set_to_its_threshold_fires_whatever_input_is_arriving():
    given = small("everything", "drawn", background_rate=60, refractory="0ms")
    with stdpnet.Simulation(**given).advance("250ms") as simulation:
        for _ in range(30):
            simulation.advance("2ms").set_potentials(simulation.thresholds)
            assert len(simulation.advance("1ms").latest_spikes) == 100


def test_pulses_add_up_and_wait_through_checkpoints_and_branches():
    with stdpnet.Simulation(**QUIET, out="run.h5") as simulation:
        simulation.advance("3ms").stimulate([2], after="20ms").stimulate([0, 0], 20, after="9ms")
        simulation.stimulate([1, 2], [1, -5]).advance("2ms")
        branch = simulation.branch().advance("35ms").run
    assert (branch.spikes().times.tolist(), branch.spikes().units.tolist()) == ([13, 24], [0, 2])
    assert branch.stimulus().steps.tolist() == [3, 3, 12, 12, 23]
    assert branch.stimulus("4ms", "23ms").amplitudes.tolist() == [20, 20]
    stdpnet.resume("run.h5", duration="12ms")
    assert_same_records(stdpnet.resume("run.h5", duration="40ms", out="copy.h5"), branch)
    assert_same_records(stdpnet.resume("run.h5", duration="40ms"), branch)


def test_steering_before_the_first_step_is_saved():
    with stdpnet.Simulation(**QUIET, out="run.h5") as simulation:
        simulation.set_potentials([-50, -50, -20]).set_thresholds(-60, [0])
    run = stdpnet.resume("run.h5", duration="1ms")
    assert run.spikes().units.tolist() == [0, 2] and run.thresholds().tolist() == [-60, -40, -40]
    assert run.steered_from == 0 and run.thresholds("0s").tolist() == [-40] * 3


def test_the_dead_cannot_be_steered():
    with stdpnet.Simulation(**QUIET).kill([0]) as simulation:
        simulation.set_potentials(simulation.potentials + 70).stimulate([0]).set_thresholds(-77)
        fired = simulation.advance("2ms").latest_spikes
        assert fired.units.tolist() == fired.observed_units.tolist() == [1, 2]


def test_the_latest_spikes_need_no_recording_unless_they_are_many(monkeypatch):
    expected = stdpnet.simulate(**SMALL, duration="400ms")
    with stdpnet.Simulation(**SMALL, record_windows=[("300ms", "400ms")]) as simulation:
        assert not len(simulation.latest_spikes)
        fired = simulation.advance("40ms").advance("260ms").latest_spikes
        assert (fired.start, fired.stop) == (40, 300)
        assert_same_spikes(fired, expected.spikes("40ms", "300ms"))
        monkeypatch.setattr(latest, "_MOST_HELD", 50)
        assert_same_spikes(simulation.advance("100ms").latest_spikes, expected.spikes("300ms"))
        with pytest.raises(InputError, match="Not all spikes"):
            assert simulation.advance("100ms").latest_spikes


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("set_potentials", ([-50, -50],), "one for each of the 3 units"),
        ("set_potentials", ("high",), "one number in mV"),
        ("set_potentials", (np.nan, [1]), "must be from"),
        ("set_potentials", (-50, [3]), "units 0 to 2"),
        ("set_thresholds", ([-50, -50, -80],), "above v_rest"),
        ("set_thresholds", (np.inf,), "must be from"),
        ("stimulate", ([0.5],), "units 0 to 2"),
        ("stimulate", ([0], [1, 2]), "one for each of the 1 units"),
        ("stimulate", ([0], 60, 5), "not a time"),
        ("stimulate", ([0], 60, "-5ms"), "not a time"),
    ],
)
def test_bad_steering_is_refused_and_changes_nothing(method, arguments, message):
    with stdpnet.Simulation(**QUIET) as simulation:
        with pytest.raises(InputError, match=message):
            getattr(simulation, method)(*arguments)
        assert simulation.advance("9ms").run.steered_from is None
        assert set(simulation.potentials) == {-78} and set(simulation.thresholds) == {-40}
