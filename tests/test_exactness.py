"""The core against the plain equations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import stdpnet
from helpers import BUSY
from reference_checks import assert_same_steps

TINY = {"preset": "circuits", "size": 10, "scaling": "none", "seed": 1, "duration": "3s"}
PAIR = {"wiring": ([0, 1], [1, 0]), "inhibitory": [0, 0], "background_rate": 0, "seed": 1}
SCENARIOS = {
    "circuits": TINY | {"stim": "bars", "scaling": "constant_degree"},
    "spontaneous": TINY | {"preset": "spontaneous", "duration": "8s"},
    "spontaneous burst": TINY | {"preset": "spontaneous", "scaling": "talk", "duration": "1s"},
    "saturated": TINY | {"psp_excitatory": 5, "psp_inhibitory": -0.5, "duration": "1s"},
    "firing at every step": TINY
    | {"background_rate": 950, "refractory_excitatory": "0ms", "duration": "600ms"},
    "simultaneous spikes": PAIR
    | {"stim": ([0, 0, 3, 3, 9], [0, 1, 0, 1, 1]), "stim_period": "20ms", "duration": "2s"},
    "long silence": PAIR
    | {"stim": ([5, 9, 9000, 9004, 9008], [0, 1, 1, 0, 1]), "tau_syn": "400ms", "duration": "10s"},
    "decay alone": PAIR | {"preset": "spontaneous", "duration": "8s"},
    "fast decay": TINY | {"bands": "absolute", "tau_act": "150ms", "duration": "600ms"},
    "held at the floor": TINY | {"bands": "absolute", "tau_act": "900ms", "pruning": False},
    "switches": TINY
    | {
        "band_width": 5,
        "stim": "random",
        "schedule": [
            {"at": "333ms", "plasticity": False},
            {"at": "601ms", "plasticity": True, "pruning": False},
            {"at": "1750ms", "pruning": True, "stim": "bars"},
        ],
    },
}


def hubs(*lengths):
    """Each of the first units reaches that many others."""
    pre = np.repeat(np.arange(len(lengths)), lengths)
    post = np.concatenate([len(lengths) + np.arange(length) for length in lengths])
    return {"wiring": (pre, post), "inhibitory": np.zeros(post.max() + 1)}


def run_both(threads=None, **given):
    """The core's run, with every unit and plastic synapse probed, and the reference's."""
    wired = stdpnet.simulate(**given | {"duration": "0s"})
    plastic, units = wired.synapses(), np.arange(len(wired.units))
    probed = {"probe_units": units, "probe_synapses": np.stack([plastic.pre, plastic.post], 1)}
    run = stdpnet.simulate(**given, **probed, threads=threads, record_prunings=True)
    return run, reference.simulate(run)


def assert_agree(run, expected, steps):
    assert_same_steps(run, expected, steps)
    probes = run.probes(stop=f"{steps}ms")
    A, L, tied = (np.array(expected.by_step[name])[:steps] for name in ("A", "L", "tied"))
    assert ((probes.activation == A) | tied).all()
    assert ((abs(probes.value - L) < 1e-3) | (A == 0) | tied).all()
    assert (probes.activation != A).sum() <= 1e-6 * A.size


def test_rows_longer_than_the_kernels_batch(instruction_set):
    busy = {"background_rate": 80, "band_width": 4, "seed": 1, "duration": "600ms"}
    run, expected = run_both(threads=1, **hubs(511, 1, 512, 513, 3, 1100), **busy)
    assert_agree(run, expected, run.duration)
    assert len(set(run.synapses().activation)) == 3 and len(run.prunings())


@pytest.mark.parametrize("name", SCENARIOS)
def test_spike_for_spike_and_level_for_level(name):
    run, expected = run_both(**SCENARIOS[name])
    assert_agree(run, expected, run.duration)

    last, start, end = expected.plastic.activation, run.synapses("0s"), run.synapses()
    np.testing.assert_array_equal(end.activation, last[last > 0])
    np.testing.assert_array_equal(end.post, start.post[last > 0])
    A = run.probes().activation
    gone, log = last == 0, run.prunings()
    pruned = zip((A > 0).sum(axis=0)[gone], start.pre[gone], start.post[gone], strict=True)
    assert list(zip(log.times, log.pre, log.post, strict=True)) == sorted(pruned)


def test_scenarios_reach_the_cases_they_are_named_for():
    def run(name):
        return stdpnet.simulate(**SCENARIOS[name], record_prunings=True)

    assert run("saturated").history.excitatory_rate[-1] > 300
    assert run("firing at every step").history.excitatory_rate[-1] > 900
    assert (np.diff(run("simultaneous spikes").spikes().times) == 0).sum() == 200
    assert np.diff(run("long silence").spikes().times).max() > 8000
    # From 50 down to 40, and then from 30 down to 20, with a time constant of 11 s.
    expected = np.ceil(11_000 * np.log(50 / 40)) + np.ceil(11_000 * np.log(30 / 20))
    assert run("decay alone").prunings().times.tolist() == [expected] * 2
    levels = run("held at the floor").history.levels[-1]
    assert levels[0] == 0 and levels[1] > 0.9 * levels.sum()


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**32),
    threads=st.integers(1, 4),
    bands=st.sampled_from(["relative", "absolute"]),
    band_width=st.floats(3, 20),
    psp_excitatory=st.floats(0.3, 4),
    background_rate=st.floats(5, 200),
    tau_syn=st.integers(1, 300).map("{}ms".format),
    tau_act=st.integers(100, 20_000).map("{}ms".format),
    refractory_excitatory=st.sampled_from(["0ms", "1ms", "7ms"]),
    pruning=st.booleans(),
)
def test_any_parameters_agree_until_rounding_could_decide(**drawn):
    generator = np.random.default_rng(drawn["seed"])
    wiring = np.triu(generator.random((12, 12)) < 0.6, 1) | np.tril(
        generator.random((12, 12)) < 0.4, -1
    )
    run, expected = run_both(**drawn, wiring=wiring, inhibitory=np.arange(12) > 9, duration="777ms")
    assert_agree(run, expected, expected.world.first_tie)


@pytest.mark.parametrize("preset", ["circuits", "spontaneous"])
def test_replaying_a_long_run_in_float64_gives_the_same_levels(preset):
    run = stdpnet.simulate(
        **BUSY | {"size": 10, "band_width": 20, "preset": preset}, duration="40s"
    )
    expected = reference.replay(run)
    ours = run.synapses().to_sparse()[expected.pre, expected.post]
    assert 0 < (ours == 0).mean() < 1
    assert (ours == expected.activation).mean() >= 0.995
