"""Parameters that change during a run, at once or as a ramp."""

from pathlib import Path

import numpy as np
import pytest

import stdpnet
import test_exactness
import test_plasticity
from helpers import assert_same_records, records
from models import SMALL, small
from reference_checks import assert_follows_reference, assert_same_world
from stdpnet import InputError
from stdpnet.spiking.config import Parameters

# Each setting comes before those that follow it.
OF_ANY_RULE = {
    "death_above": 35,
    "death_probability": 0.05,
    "regrowth_rate": 9,
    "v_rest": -72,
    "threshold": -43,
    "tau_mem": "19ms",
    "refractory": "6ms",
    "tau_syn": "22ms",
    "background_rate": 35,
    "background_inputs": 70,
    "background_psp": 0.7,
    "v_rest_excitatory": -80,
    "v_rest_inhibitory": -66,
    "threshold_excitatory": -46,
    "threshold_inhibitory": -38,
    "tau_mem_excitatory": "9ms",
    "tau_mem_inhibitory": "30ms",
    "refractory_excitatory": "0ms",
    "refractory_inhibitory": "11ms",
    "tau_plus": "8ms",
    "tau_minus": "31ms",
    "homeostasis_rate": 0.03,
    "target_rate": 21,
}
OF_LEVELS = {
    "psp_excitatory": 1.1,
    "psp_inhibitory": -2,
    "trace_max": 2.6,
    "psp_ee": 0.6,
    "psp_ie": -3.3,
    "a_plus": 1.7,
    "a_minus": 2.2,
    "tau_act": "700ms",
    "band_width": 4,
}
OF_WEIGHTS = {
    "learning_rate": 0.07,
    "depression_ratio": 1.4,
    "weight_max": 1.9,
    "prune_below": 0.3,
    "regrowth_weight": 1.2,
    "a2_plus": 0.4,
    "a3_plus": 0.6,
    "a2_minus": 0.8,
    "a3_minus": 0.3,
    "tau_x": "40ms",
    "tau_y": "60ms",
    "inhibitory_learning_rate": 0.02,
    "inhibitory_weight_max": 2.5,
    "tau_inhibitory": "9ms",
}
LAST = {"psp_ei": 1.6, "psp_ii": -1}
WITHOUT_RAMP = {"death_window": "35ms", "death_until": "700ms"}
RAMP = {"ramp": "230ms"}
MODELS = {
    "levels": ({"band_width": 7, "homeostasis": "threshold"}, OF_LEVELS),
    "triplet": (
        {"rule": "triplet", "inhibitory_rule": "vogels", "homeostasis": "scaling"},
        OF_WEIGHTS,
    ),
}
QUIET = {"wiring": ([0], [1]), "inhibitory": [0, 0], "background_rate": 0, "seed": 1}


def changing_everything(model, ramp):
    """The settings, and an entry for every 13th step."""
    settings, own = MODELS[model]
    changes = OF_ANY_RULE | own | LAST
    entries = [{name: value} | ramp for name, value in changes.items()] + [WITHOUT_RAMP]
    settings = SMALL | settings | {"background_rate": 25, "death_above": 70, "snapshots": "333ms"}
    return settings, {13 * number: entry for number, entry in enumerate(entries)}


def as_schedule(entries):
    return [entry | {"at": f"{step}ms"} for step, entry in entries.items()]


def test_the_tables_here_hold_every_parameter():
    tested = OF_ANY_RULE | OF_LEVELS | OF_WEIGHTS | LAST | WITHOUT_RAMP
    assert tested.keys() == {*Parameters.model_fields, "refractory"}


@pytest.mark.parametrize(
    ("model", "delay", "ramp"),
    [
        ("levels", "2ms", RAMP),
        ("levels", "3ms:20ms", {}),
        ("triplet", "2ms", {}),
        ("triplet", "3ms:20ms", RAMP),
    ],
)
def test_every_parameter_follows_the_reference(model, delay, ramp):
    settings, entries = changing_everything(model, ramp)
    run, expected = test_exactness.run_both(
        **settings, delay=delay, schedule=as_schedule(entries), duration="780ms"
    )
    (test_exactness if model == "levels" else test_plasticity).assert_agree(run, expected, 780)
    assert_same_world(run, expected.world)
    assert len(run.deaths()) and len(run.births()) and len(run.prunings())


@pytest.mark.parametrize(("model", "ramp"), [("levels", RAMP), ("triplet", {})])
def test_a_schedule_a_change_a_branch_and_a_resumed_copy_agree(model, ramp):
    settings, entries = changing_everything(model, ramp)
    settings |= {"delay": "3ms:20ms", "record_prunings": True}
    expected = records(
        stdpnet.simulate(**settings, schedule=as_schedule(entries), duration="600ms")
    )

    steps = list(entries)
    simulation = stdpnet.Simulation(**settings)
    for step in steps[:-6]:
        simulation.advance(f"{step - simulation.time}ms")
        change = simulation.branch if step % 2 else simulation.change
        simulation = change(**entries[step])
    with simulation.advance("13ms").branch("last.h5"):
        path = Path("last.h5")
    for step, stop in zip(steps[-6:], [*steps[-5:], 600], strict=True):
        path = stdpnet.resume(path, out=f"{step}.h5", duration=f"{stop}ms", **entries[step]).path
    assert_same_records(stdpnet.load(path), expected)


def test_parameters_of_each_unit_change_and_ramp():
    generator = np.random.default_rng(1)
    schedule = [
        {"at": "30ms", "ramp": "90ms", "threshold": generator.uniform(-55, -35, 100)},
        {"at": "50ms", "refractory": generator.integers(0, 9, 100), "tau_mem": "9ms"},
        {"at": "70ms", "ramp": "50ms", "v_rest": generator.uniform(-80, -65, 100)},
        {"at": "100ms", "ramp": "40ms", "threshold": -42, "refractory": "3ms"},
    ]
    own = {"tau_mem": generator.uniform(5, 30, 100), "probe_units": range(100)}
    run = stdpnet.simulate(**small("levels", **own, schedule=schedule, duration="110ms"))
    assert_follows_reference(stdpnet.resume(run.path, duration="200ms"))


def test_a_ramp_has_stairs_and_a_later_entry_ends_it():
    schedule = [
        {"at": "1s", "ramp": "2s", "background_psp": 2.84},
        {"at": "1s", "ramp": "100s", "background_inputs": 0},
        {"at": "2s", "ramp": "1s", "background_psp": 0.84},
    ]
    run = stdpnet.simulate(**QUIET, schedule=schedule, duration="4s")
    times = 1000, 1019, 1020, 1249, 1250, 2000, 2500, 3000, 4000
    found = [run.config_at(f"{time}ms") for time in times]
    np.testing.assert_allclose(
        [each.background_psp for each in found],
        [0.84, 0.84, 0.86, 1.08, 1.08, 1.84, 1.34, 0.84, 0.84],
    )
    np.testing.assert_allclose(
        [each.background_inputs for each in found], [100] * 4 + [99.75, 99, 98.5, 98, 97]
    )


def test_what_a_change_does_to_the_present_state():
    with stdpnet.Simulation(**QUIET, refractory="20ms") as simulation:
        simulation.set_thresholds(-30, [1]).set_potentials(0, [0]).advance("2ms")
        assert simulation.potentials[1] == pytest.approx(-78 + 2 * 0.84)
        simulation.change(psp_ee=2)
        assert simulation.potentials[1] == pytest.approx(-78 + 2 * 2)

        simulation.change(v_rest=-60, threshold=-45, refractory="0ms")
        np.testing.assert_allclose(simulation.potentials, [-78, -74])
        np.testing.assert_allclose(simulation.thresholds, [-45, -35])
        simulation.set_potentials(900, [0]).advance("30ms")
        assert simulation.latest_spikes.times.tolist() == [21]


@pytest.mark.parametrize(
    ("settings", "changes", "message"),
    [
        ({}, {"size": 20}, "size cannot change"),
        ({}, {"delay": "5ms"}, "delay cannot change"),
        ({}, {"treshold": -30}, "Did you mean 'threshold'"),
        ({}, {"threshold": -90}, "must be above v_rest"),
        ({}, {"v_rest": -30, "ramp": "1s"}, "must be above v_rest"),
        ({}, {"threshold": [-40, -41]}, "has 2 values"),
        ({}, {"threshold": None}, "Bad threshold"),
        ({}, {"background_rate": "fast"}, "Bad background_rate"),
        ({}, {"background_rate": np.nan}, "Bad background_rate"),
        ({}, {"tau_mem": 10}, "not a time"),
        ({}, {"psp_inhibitory": 2}, "Bad psp_inhibitory"),
        ({}, {"learning_rate": 0.1}, "no effect"),
        ({}, {"ramp": "1s"}, "needs a parameter"),
        ({}, {"ramp": 5, "threshold": -30}, "not a time"),
        ({}, {"ramp": "1s", "death_above": 100}, "a number at both ends"),
        ({}, {"ramp": "1s", "death_window": "9ms"}, "only change at once"),
        ({"tau_plus": "9ms", "tau_minus": "9ms"}, {"tau_syn": "5ms"}, "values of their own"),
        ({"rule": "additive"}, {"psp_excitatory": 1}, "psp_ee cannot change"),
        ({"rule": "additive"}, {"tau_plus": "1ms"}, "must be from 2ms"),
        ({"rule": "additive"}, {"regrowth_rate": 1, "regrowth_weight": 9}, "above weight_max"),
        ({"inhibitory_rule": "vogels"}, {"psp_ie": -1}, "psp_ie cannot change"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(settings, changes, message):
    with stdpnet.Simulation(**SMALL | settings).advance("30ms") as simulation:
        twin = simulation.branch()
        with pytest.raises(InputError, match=message):
            simulation.change(kill={"share": 0.5}, **changes)
        assert simulation.run.config == twin.run.config
        np.testing.assert_array_equal(
            *(each.advance("9ms").potentials for each in (simulation, twin))
        )
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(**SMALL | settings, schedule=[changes | {"at": "1s"}])
    assert not list(Path().iterdir())
