"""Every rule, with and without delays, against the plain equations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import stdpnet
from models import DELAYS, RULES, SMALL, small
from reference_checks import assert_same_steps
from test_exactness import hubs, run_both

SWITCHES = [
    {"at": "333ms", "plasticity": False},
    {"at": "601ms", "plasticity": True, "pruning": False},
    {"at": "777ms", "pruning": True},
]


def assert_agree(run, expected, steps):
    assert_same_steps(run, expected, steps)
    probes = run.probes(stop=f"{steps}ms")
    A, L, tied = (np.array(expected.by_step[name])[:steps] for name in ("A", "L", "tied"))
    assert (((probes.activation > 0) == (A > 0)) | tied).all()
    assert ((abs(probes.value - L) < 2e-4) | (A == 0) | tied).all()
    assert (probes.activation != A).sum() <= 1e-3 * A.size  # A weight may sit on a class's edge.


@pytest.mark.parametrize("delays", DELAYS)
@pytest.mark.parametrize("rule", RULES)
def test_spike_for_spike_and_weight_for_weight(rule, delays):
    run, expected = run_both(**small(rule, delays, duration="1100ms", background_rate=25))
    assert_agree(run, expected, run.duration)
    np.testing.assert_allclose(
        run.fixed_synapses().weight, expected.state().fixed.weight, atol=2e-4
    )
    np.testing.assert_allclose(run.thresholds(), expected.threshold, atol=1e-4)

    start, end, log = run.synapses("0s"), run.synapses(), run.prunings()
    living = expected.plastic.activation > 0
    assert 0 < living.mean() < 1 and len(set(end.activation)) > 1
    np.testing.assert_array_equal(end.post, start.post[living])
    np.testing.assert_array_equal(end.delay, start.delay[living])
    lifetimes = np.count_nonzero(expected.by_step["A"], axis=0)
    pruned = zip(lifetimes[~living], start.pre[~living], start.post[~living], strict=True)
    assert list(zip(log.times, log.pre, log.post, strict=True)) == sorted(pruned)


@pytest.mark.parametrize("rule", ["levels", "scaling", "everything"])
def test_switching_plasticity_and_pruning_with_spikes_in_flight(rule):
    given = small(rule, "drawn", duration="1100ms", background_rate=25, schedule=SWITCHES)
    run, expected = run_both(**given)
    assert_agree(run, expected, run.duration)
    np.testing.assert_allclose(run.thresholds(), expected.threshold, atol=1e-4)


@pytest.mark.parametrize("delay", ["2ms", "2ms:3ms"])
@pytest.mark.parametrize("rule", ["levels", "multiplicative", "triplet"])
def test_rows_longer_than_a_batch_or_a_branch(rule, delay, instruction_set):
    given = hubs(511, 1, 513, 1100) | RULES[rule] | {"background_rate": 80, "delay": delay}
    run, expected = run_both(threads=1, **given, seed=1, duration="560ms")
    assert_agree(run, expected, run.duration)
    assert len(run.prunings()) > 100


@pytest.mark.parametrize("tau", ["2ms", "100s"])
@pytest.mark.parametrize("rule", ["additive", "multiplicative", "triplet"])
def test_the_shortest_and_the_longest_time_constants(rule, tau):
    given = SMALL | {
        "rule": rule,
        "tau_syn": tau,
        "inhibitory_rule": "vogels",
        "tau_inhibitory": tau,
    }
    run, expected = run_both(**given, background_rate=60, target_rate=0.01, duration="520ms")
    assert_agree(run, expected, run.duration)
    np.testing.assert_allclose(
        run.fixed_synapses().weight, expected.state().fixed.weight, atol=2e-4
    )
    assert abs(run.synapses().weight - run.synapses("0s").weight[0]).max() > 0.05


@pytest.mark.parametrize("rule", ["additive", "multiplicative", "triplet"])
def test_a_silent_source_catches_up_on_a_target_that_fires_at_every_step(rule, instruction_set):
    steps = np.r_[0, 100, 499, np.arange(520)]
    pulses = steps, np.r_[0, 0, 0, np.ones(520, int)]
    given = {"wiring": ([0], [1]), "inhibitory": [0, 0], "background_rate": 0, "stim": pulses}
    slow = {"rule": rule, "learning_rate": 1e-5, "tau_plus": "200ms", "refractory": "0ms"}
    run, expected = run_both(**given, **slow, seed=1, duration="600ms")
    assert run.spike_counts().tolist() == [3, 520]
    np.testing.assert_allclose(run.probes().value, expected.by_step["L"], rtol=2e-5)
    assert run.synapses().weight[0] > 1.002 * 1.68


@pytest.mark.parametrize("rule", ["levels", "additive", "everything"])
def test_an_injury_catches_the_spikes_that_its_synapses_have_yet_to_see(rule):
    given = small(rule, "drawn", background_rate=25)
    with stdpnet.Simulation(**given) as simulation:
        plastic = simulation.run.synapses()
        injury = plastic.pre[::3], plastic.post[::3], 3
        simulation.advance("61ms").injure(*injury)
        potentials = [simulation.advance("1ms").potentials for _ in range(239)]
        world = reference.World(simulation.run).advance("61ms")
    world.area().injure(*injury)
    expected = [world.advance("1ms").area().potentials for _ in range(239)]
    np.testing.assert_allclose(potentials, expected, atol=1e-3)


@pytest.mark.parametrize("rule", ["levels", "additive", "everything"])
def test_a_users_own_units_weights_and_delays(rule):
    generator = np.random.default_rng(1)
    types = np.arange(40) % 5 == 0
    pre, post = generator.permutation(np.argwhere(~np.eye(40, dtype=bool)))[:700].T
    P = 1.1 if rule == "everything" else 0.84
    weights = P * generator.choice([1, 2, 4], 700)
    weights *= generator.random(700) ** (types[pre] | types[post] | (rule != "levels"))
    own = {
        "wiring": (pre, post),
        "inhibitory": types,
        "weights": np.where(types[pre], -weights, weights),
        "delays": generator.integers(2, 65, 700),
        "threshold": generator.uniform(-55, -35, 40),
        "v_rest": generator.uniform(-80, -65, 40),
        "tau_mem": generator.uniform(5, 30, 40),
        "refractory": generator.integers(0, 9, 40),
    }
    general = {key: value for key, value in RULES[rule].items() if "itatory" not in key}
    general = {key: value for key, value in general.items() if not key.endswith("_inhibitory")}
    run, expected = run_both(**general, **own, background_rate=40, seed=1, duration="800ms")
    assert_agree(run, expected, run.duration)

    stored = run.synapses("0s").merged(run.fixed_synapses("0s"))
    order = np.lexsort((post, pre))
    np.testing.assert_allclose(stored.weight, own["weights"][order], rtol=1e-6)
    np.testing.assert_array_equal(stored.delay, own["delays"][order])
    for name, values in run.unit_parameters.arrays().items():
        np.testing.assert_array_equal(values, own[name])


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    threads=st.integers(1, 4),
    rule=st.sampled_from(["additive", "multiplicative", "triplet"]),
    inhibitory_rule=st.sampled_from(["none", "vogels"]),
    homeostasis=st.sampled_from(["none", "threshold", "scaling"]),
    learning_rate=st.floats(0.001, 1),
    depression_ratio=st.floats(0, 3),
    psp_ee=st.floats(0.3, 4),
    background_rate=st.floats(5, 200),
    tau_plus=st.integers(2, 300).map("{}ms".format),
    tau_minus=st.integers(2, 300).map("{}ms".format),
    refractory=st.sampled_from(["0ms", "1ms", "7ms"]),
    delay=st.lists(st.integers(2, 64), min_size=2, max_size=2).map(
        lambda ends: "{}ms:{}ms".format(*sorted(ends))
    ),
    pruning=st.booleans(),
)
def test_any_parameters_agree_until_rounding_could_decide(**drawn):
    generator = np.random.default_rng(drawn["seed"])
    wiring = (generator.random((12, 12)) < 0.5) & ~np.eye(12, dtype=bool)
    run, expected = run_both(**drawn, wiring=wiring, inhibitory=np.arange(12) > 9, duration="777ms")
    assert_agree(run, expected, expected.world.first_tie)


@pytest.mark.parametrize("rule", ["additive", "multiplicative", "triplet"])
def test_rounding_does_not_pile_up_over_a_long_run(rule):
    given = SMALL | {
        "rule": rule,
        "learning_rate": 0.002,
        "pruning": False,
        "alpha_excitatory": 0.05,
    }
    run = stdpnet.simulate(**given, duration="20s")
    expected = reference.replay(run)
    assert np.ptp(expected.weight) > 0.1
    np.testing.assert_allclose(run.synapses().weight, expected.weight, atol=2e-5)
