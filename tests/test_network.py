"""Unit placement, wiring, scaling and background, against their definitions."""

import numpy as np
import pytest
from scipy import stats

import stdpnet
from stdpnet import _core
from stdpnet.spiking import grid
from stdpnet.spiking.config import resolve
from stdpnet.spiking.parameters import in_force


def test_sobol_points_are_scipys():
    expected = stats.qmc.Sobol(2, scramble=False).random_base2(10)
    np.testing.assert_array_equal(grid.sobol_points(10) / 2**32, expected)


@pytest.mark.parametrize("size", [10, 30, 100])
def test_a_fifth_of_the_units_are_inhibitory_and_evenly_spread(size):
    inhibitory = grid.place_inhibitory(resolve({"size": size, "seed": 3}))
    assert inhibitory.sum() == size**2 // 5
    per_patch = inhibitory.reshape(size // 10, 10, size // 10, 10).sum(axis=(1, 3))
    assert per_patch.std() < 2.5  # Random placement would give 4.


@pytest.mark.parametrize("scaling", ["talk", "none", "constant_degree"])
def test_each_offset_is_connected_with_its_probability(scaling):
    size = 40
    run = stdpnet.simulate(size=size, scaling=scaling, duration="0s", seed=1)
    pre, post = (run.synapses().to_sparse() + run.fixed_synapses().to_sparse()).nonzero()
    offsets = (post // size - pre // size) % size * size + (post - pre) % size
    ring = np.minimum(np.arange(size), size - np.arange(size)) ** 2
    r2 = (ring[:, None] + ring).ravel()
    phi = 0.02 * (1e4 / size**2) ** {"talk": 1 / 3, "none": 0, "constant_degree": 1}[scaling]
    rules = {
        False: 0.6 * np.exp(-2 * np.pi * r2 / 10**2) + phi,
        True: 0.2 * np.exp(-2 * np.pi * r2 / 75**2),
    }

    for inhibitory, p in rules.items():
        sources = run.units.inhibitory == inhibitory
        counts = np.bincount(offsets[sources[pre]], minlength=size**2)
        assert counts[0] == 0
        z = ((counts - sources.sum() * p) / np.sqrt(sources.sum() * p * (1 - p)))[1:]
        assert abs(z.mean()) < 0.1 and 0.9 < z.std() < 1.1 and abs(z).max() < 5


def test_certain_and_impossible_connections():
    run = stdpnet.simulate(size=10, phi_excitatory=1, alpha_inhibitory=0, duration="0s")
    assert len(run.synapses()) == 80 * 79
    assert len(run.fixed_synapses()) == 80 * 20


def test_size_100_has_the_stated_synapses_and_only_excitatory_pairs_are_plastic():
    run = stdpnet.simulate(duration="0s", seed=1)
    plastic, fixed, inhibitory = run.synapses(), run.fixed_synapses(), run.units.inhibitory
    assert len(plastic) == pytest.approx(1.47e6, rel=0.005)
    assert len(fixed) == pytest.approx(1.45e6, rel=0.005)
    assert not (inhibitory[plastic.pre] | inhibitory[plastic.post]).any()
    assert (inhibitory[fixed.pre] | inhibitory[fixed.post]).all()
    assert set(plastic.activation) == {2}


def test_scalings_of_the_potentials():
    def scaled(scaling, size):
        return in_force(resolve({"size": size, "scaling": scaling}))

    assert scaled("talk", 50).psp_ee == pytest.approx(0.84 * (1 + (4 ** (1 / 3) - 1) / 2))
    assert (scaled("none", 50).psp_ee, scaled("talk", 50).psp_ie) == (0.84, -2.8)

    def inhibition(size):
        kernel = grid.connectivity(resolve({"size": size})).inhibitory
        values = scaled("constant_degree", size)
        assert values.psp_ii == values.psp_ie
        return values.psp_ie * (kernel.on_torus(size).sum() - 0.2)

    assert inhibition(30) == pytest.approx(inhibition(100))


@pytest.mark.parametrize("probability", [0.001, 0.01, 0.6])
def test_background_events_are_independent_across_units_and_steps(probability):
    steps, units = 2000, 2500
    events = np.zeros((steps, units), bool)
    events[tuple(_core.background_events(5, probability, units, steps).T)] = True
    variance = probability * (1 - probability)
    assert abs(events.mean() - probability) < 4 * np.sqrt(variance / events.size)
    assert events.sum(axis=0).var() == pytest.approx(steps * variance, rel=0.15)
    assert events.sum(axis=1).var() == pytest.approx(units * variance, rel=0.15)


def test_background_at_its_limits():
    assert len(_core.background_events(1, 0, 1500, 10)) == 0
    assert len(_core.background_events(1, 1, 1500, 10)) == 15_000


def test_a_large_grid_fires_like_size_100_with_no_options():
    usual, large = (
        stdpnet.simulate(size=size, stim="bars", duration="100ms", seed=1, threads=1)
        for size in (100, 150)
    )
    assert large.config.scaling == "constant_degree"
    assert len(large.synapses("0s")) == pytest.approx(2.25 * len(usual.synapses("0s")), rel=0.02)
    assert large.spike_counts().mean() == pytest.approx(usual.spike_counts().mean(), rel=0.25)
    talk = stdpnet.simulate(stim="bars", duration="100ms", seed=1, threads=1, scaling="talk")
    np.testing.assert_array_equal(talk.spikes().units, usual.spikes().units)


def test_a_stored_run_resumes_with_its_own_scaling():
    settings = {"size": 20, "stim": "bars", "scaling": "talk", "seed": 1}
    resumed = stdpnet.resume(stdpnet.simulate(**settings, duration="1s").path, duration="2s")
    unbroken = stdpnet.simulate(**settings, duration="2s")
    np.testing.assert_array_equal(resumed.spikes().units, unbroken.spikes().units)
