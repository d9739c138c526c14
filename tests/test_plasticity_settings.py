"""How the model's variations are given, and refused."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import stdpnet
from helpers import BUSY, assert_same_run, busy, cli
from models import SMALL
from stdpnet.errors import InputError
from stdpnet.spiking.config import resolve

PRE, POST = np.array([2, 0, 1, 0]), np.array([0, 2, 0, 1])
THREE = {"wiring": (PRE, POST), "inhibitory": [0, 0, 1], "seed": 1, "duration": "0s"}


def wired(**settings):
    run = stdpnet.simulate(**settings | {"duration": "0s"})
    return run.synapses().merged(run.fixed_synapses())


def test_spelling_out_the_defaults_changes_nothing():
    spelled = {"psp_ee": 0.84, "psp_ei": 0.84, "psp_ie": -2.8, "psp_ii": -2.8, "delay": "2ms:2ms"}
    spelled |= {"tau_plus": "14ms", "tau_minus": "14ms", "a_plus": 2, "a_minus": 2}
    spelled |= {"threshold": [-40] * 400, "tau_mem": ["15ms"] * 400, "v_rest_inhibitory": -78}
    assert_same_run(busy(), busy(**spelled, weights=lambda pre, post: np.nan))


def test_the_summary_has_the_values_in_force():
    given = {"size": 50, "scaling": "talk", "psp_ee": 1, "psp_ii": -1, "threshold_inhibitory": -45}
    run = stdpnet.simulate(**given, rule="additive", tau_mem=np.linspace(5, 9, 2500), duration="0s")
    values = run.summary()["in_force"]
    P = 1 + (4 ** (1 / 3) - 1) / 2
    assert (values["psp_ee"], values["weight_max"]) == pytest.approx((P, 4 * P))
    assert (values["psp_ei"], values["psp_ie"], values["psp_ii"]) == (0.84, -2.8, -1)
    assert (values["threshold_excitatory"], values["threshold_inhibitory"]) == (-40, -45)
    assert values["tau_mem_excitatory"] == pytest.approx([5, 9], abs=0.02)
    assert "a_plus" not in values and f"psp_ee {P:.3g}" in repr(run)
    np.testing.assert_allclose(run.synapses().weight, 2 * P, rtol=1e-6)


def test_weights_in_mv_under_the_level_rule():
    run = busy(psp_ei=1.5, psp_ii=-1, scaling="none")
    types, fixed = run.units.inhibitory, run.fixed_synapses()
    np.testing.assert_allclose(run.synapses().weight, 0.84 * run.synapses().activation, rtol=1e-6)
    expected = np.where(types[fixed.pre], np.where(types[fixed.post], -1, -2.8), 1.5)
    np.testing.assert_allclose(fixed.weight, expected, rtol=1e-6)
    assert set(fixed.delay) == {2}


def test_a_range_of_delays_is_drawn_evenly_for_excitatory_sources():
    plain, delayed = wired(**BUSY), wired(**BUSY, delay="3ms:20ms")
    np.testing.assert_array_equal(plain.post, delayed.post)
    from_inhibitory = delayed.weight < 0
    assert set(delayed.delay[from_inhibitory]) == {3}
    values, counts = np.unique(delayed.delay[~from_inhibitory], return_counts=True)
    assert values.tolist() == list(range(3, 21)) and stats.chisquare(counts).pvalue > 1e-3
    assert set(wired(**BUSY, delay="64ms").delay) == {64}


@pytest.mark.parametrize(("delay", "cap"), [("4ms", 64), ("4ms:9ms", 9)])
def test_delays_by_distance_go_round_the_torus(delay, cap):
    synapses = wired(**BUSY, delay=delay, conduction_speed=0.7)
    apart = abs(np.array(np.divmod(synapses.pre, 20)) - np.divmod(synapses.post, 20))
    distance = np.hypot(*np.minimum(apart, 20 - apart))
    np.testing.assert_array_equal(synapses.delay, np.minimum(4 + np.rint(distance / 0.7), cap))


def test_every_form_of_a_users_weights_and_delays_means_the_same():
    weights, delays = np.array([-1.5, 0.25, 3, 0]), np.array([9, 2, 64, 5])

    def matrix(values):
        return sparse.coo_array((values, (PRE, POST)), (3, 3))

    graph = nx.DiGraph()
    for pre, post, weight, delay in zip(PRE, POST, weights, delays, strict=True):
        graph.add_edge(pre, post, strength=weight, lag=delay)
    for form in (
        {"weights": weights, "delays": delays.tolist()},
        {"weights": matrix(weights), "delays": matrix(delays).toarray()},
        {"weights": lambda pre, post: matrix(weights).toarray()[pre, post], "delays": delays},
        {"wiring": graph, "weights": "strength", "delays": "lag"},
    ):
        synapses = wired(**THREE | form, rule="additive")
        assert synapses.weight.tolist() == [0, 0.25, 3, -1.5]
        assert synapses.delay.tolist() == [5, 2, 64, 9]


def test_nan_leaves_a_synapse_as_the_settings_have_it():
    nan = np.nan
    synapses = wired(**THREE, weights=[nan, nan, 3.36, nan], delays=[7, nan, nan, nan], delay="3ms")
    np.testing.assert_allclose(synapses.weight, [1.68, 0.84, 3.36, -2.8], rtol=1e-6)
    assert synapses.delay.tolist() == [3, 3, 3, 7] and synapses.activation[2] == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "hebb"}, "additive"),
        ({"homeostasis": "scaling"}, "needs continuous weights"),
        ({"learning_rate": 0.02}, "no effect.*rule=additive"),
        ({"rule": "additive", "a_plus": 3}, "no effect.*rule=levels"),
        ({"rule": "additive", "tau_y": "50ms"}, "rule=triplet"),
        ({"target_rate": 5}, "homeostasis=threshold.*inhibitory_rule=vogels"),
        ({"rule": "additive", "learning_rate": -1}, "learning_rate"),
        ({"rule": "additive", "prune_below": 1}, "prune_below"),
        ({"rule": "additive", "weight_max": 1}, "above weight_max"),
        ({"rule": "additive", "weight_max": 50}, "all be pruned"),
        ({"rule": "additive", "psp_ee": 0}, "needs a weight_max"),
        ({"inhibitory_rule": "vogels", "psp_ie": 0}, "needs an inhibitory_weight_max"),
        ({"inhibitory_rule": "vogels", "inhibitory_weight_max": 1}, "stronger than"),
        ({"homeostasis": "threshold", "target_rate": 0}, "target_rate"),
        ({"psp_ie": 1}, "psp_ie"),
        ({"psp_ee": -1}, "psp_ee"),
        ({"tau_plus": "0ms"}, "tau_plus"),
        ({"rule": "triplet", "tau_syn": "1ms"}, "tau_plus is 1ms.*from 2ms to 100s"),
        ({"inhibitory_rule": "vogels", "tau_inhibitory": "1h"}, "from 2ms to 100s"),
        ({"delay": "1ms"}, "from 2ms to 64ms"),
        ({"delay": "2ms:65ms"}, "from 2ms to 64ms"),
        ({"delay": "9ms:3ms"}, "3ms:9ms"),
        ({"delay": "2.5ms"}, "whole number"),
        ({"delay": 5}, "as in 5ms"),
        ({"delay": "2ms:3ms:4ms"}, "as in 2ms:20ms"),
        ({"conduction_speed": 0.05}, "farthest units"),
        ({"threshold_inhibitory": -80}, "above v_rest"),
        ({"v_rest": [-78] * 99 + [-39]}, r"above v_rest \(-39"),
        ({"threshold": [-40] * 99}, "99 values.*100 units"),
        ({"threshold": [-40] * 99 + [np.nan]}, "flat array of numbers"),
        ({"threshold": [-40] * 100, "threshold_inhibitory": -45}, "no effect"),
        ({"tau_mem": np.zeros(100)}, "from 0.1"),
        ({"refractory": np.full(100, 1.5)}, "whole numbers"),
        ({"weights": np.ones(7)}, "must be a function"),
        ({"weights": lambda pre, post: [1, 2]}, "one number for each"),
        ({"schedule": [{"at": "1s", "rule": "additive"}]}, "cannot change"),
        (THREE | {"weights": [1, 1, 1.68, 1.68]}, "from 2 to 0.*inhibitory"),
        (THREE | {"weights": [-1, -1, 1.68, 1.68]}, "from 0 to 2.*excitatory"),
        (THREE | {"weights": [-1, 1, 1.68, 1]}, "from 0 to 1.*only 0.84, 1.68 and 3.36"),
        (THREE | {"weights": [-1, 1, 9, 1], "rule": "triplet"}, "weight_max is 3.36"),
        (THREE | {"weights": [-1, np.inf, 1.68, 1.68]}, "at most"),
        (THREE | {"weights": [-1, 1, 1.68]}, "each of 4 synapses"),
        (THREE | {"delays": [2, 2, 2.5, 2]}, "from 1 to 0.*whole number"),
        (THREE | {"delays": [2, 2, 2, 300]}, "from 2 to 64"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(settings, message):
    given = settings if "wiring" in settings else SMALL | settings
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(**given, out="run.h5")
    assert not list(Path().iterdir())


def test_a_control_may_keep_its_mechanisms_settings_and_a_preset_its_rules():
    assert resolve({"homeostasis": "none", "target_rate": 5}).target_rate == 5
    config = resolve({"preset": "spontaneous", "rule": "Additive", "delay": ["2ms", "20 ms"]})
    assert resolve(config.as_written()) == config and config.as_written()["delay"] == "2ms:20ms"


def test_the_command_line_takes_ranges_shorthands_and_lists_by_unit():
    given = ["delay=2ms:9ms", "refractory=3ms", f"threshold={[-41] * 100}", "rule=Triplet"]
    options = [f"--set={each}" for each in given]
    assert cli("simulate", "--size=10", "--duration=0s", "--out=run.h5", *options).returncode == 0
    run = stdpnet.load("run.h5")
    assert (run.config.rule, run.synapses().delay.max()) == ("triplet", 9)
    assert set(run.unit_parameters.refractory) == {3} and set(run.thresholds()) == {-41}
