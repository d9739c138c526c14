"""Optional: frozen networks and the continuous rules against NEST, run under $NEST_PYTHON."""

import numpy as np
import pytest

import nest_port
import nest_process
import stdpnet
from models import DELAYS
from reference import V_ROUNDING
from stdpnet.spiking.model import INHIBITORY, PLASTIC

pytestmark = pytest.mark.skipif(not nest_process.PYTHON, reason=nest_process.MISSING)

FROZEN = {"plasticity": False, "stim": "bars", "seed": 1}
SPARSE = FROZEN | {"size": 30, "scaling": "none", "duration": "1500ms"}
# No input reaches the threshold alone, so spikes depend on the leak and on the synapses.
WEAK = SPARSE | {"background_rate": 100, "background_inputs": 20, "stim_amplitude": 25}
SATURATED = FROZEN | {"size": 20, "duration": "300ms"}
BY_TYPE = {
    "psp_ee": 0.61,
    "psp_ei": 1.13,
    "psp_ie": -2.3,
    "psp_ii": -0.9,
    "v_rest_inhibitory": -70,
    "threshold_excitatory": -43,
    "tau_mem_excitatory": "21ms",
    "tau_mem_inhibitory": "9ms",
    "refractory_excitatory": "5ms",
    "refractory_inhibitory": "3ms",
}
NETWORKS = {
    "strong inputs": SPARSE,
    "weak inputs": WEAK,
    # Input arrives at a spike, in the refractory time and just after it.
    "saturated": SATURATED,
    "saturated, never refractory": SATURATED | {"refractory": "0ms"},
    "one delay": WEAK | DELAYS["one delay"],
    "drawn delays": WEAK | DELAYS["drawn"],
    "delays by distance": WEAK | {"conduction_speed": 1.5},
    "values by type": WEAK | BY_TYPE | DELAYS["drawn"],
}

PAIRS, STEPS = 8, 4000
# Weights too small to fire a unit, which therefore fires at its pulses alone.
GREATEST = 2.0
TAU_MINUS, ETA, TARGET_RATE = 34, 0.02, 25
PULSED = {
    "seed": 1,
    "duration": f"{STEPS}ms",
    "background_rate": 0,
    "refractory": "0ms",
    "psp_excitatory": 0.5,
    "psp_inhibitory": -1,
    "prune_below": 0,
    "tau_plus": "17ms",
    "tau_minus": f"{TAU_MINUS}ms",
    "weight_max": GREATEST,
}
TRIPLET_AMPLITUDES = {"a2_plus": 0.4, "a3_plus": 0.5, "a2_minus": 0.7, "a3_minus": 0.2}
RULES = {
    "additive": {"rule": "additive", "learning_rate": 0.1, "depression_ratio": 0.55},
    "multiplicative": {"rule": "multiplicative", "learning_rate": 0.8, "depression_ratio": 0.9},
    "triplet": {"rule": "triplet", "learning_rate": 0.05, "depression_ratio": 0.8}
    | TRIPLET_AMPLITUDES,
    "vogels": {
        "rule": "additive",
        "inhibitory_rule": "vogels",
        "inhibitory_learning_rate": ETA,
        "inhibitory_weight_max": GREATEST,
        "tau_inhibitory": f"{TAU_MINUS}ms",
        "target_rate": TARGET_RATE,
    },
}
# As a share of the greatest weight.
WEIGHT_ROUNDING = 2e-6


@pytest.mark.parametrize("name", NETWORKS)
def test_spike_for_spike_until_rounding_decides_one(name):
    settings = NETWORKS[name]
    run = stdpnet.simulate(**settings, probe_units=np.arange(settings["size"] ** 2), threads=1)
    steps, units = nest_port.unmatched(run.spikes(), nest_port.simulate(settings).spikes)

    first_difference = steps[0] if len(steps) else run.duration
    assert (run.spikes().times < first_difference).sum() > 5000
    if len(steps):
        # NEST's float64 may fall on the other side of the threshold, and the runs then part.
        at_first = units[steps == first_difference]
        potentials = run.probes().potential[first_difference, at_first]
        thresholds = run.unit_parameters.threshold[at_first]
        np.testing.assert_allclose(potentials, thresholds, rtol=0, atol=V_ROUNDING)


def given_trains(delay):
    """Whether each source fires in each step, and each target. Later targets fire faster."""
    generator = np.random.default_rng(1)
    sources = generator.random((STEPS, PAIRS)) < 0.02
    targets = generator.random((STEPS, PAIRS)) < np.linspace(0.005, 0.04, PAIRS)
    # Some targets tend to fire before the synapse sees the source's spike, some with it or after.
    for pair, lag in enumerate([-4, -1, 0, 0, -2, 1, 2, 5]):
        echoes = np.roll(sources[:, pair], delay - 2 + lag)
        targets[:, pair] |= echoes & (generator.random(STEPS) < 0.4)
    trains = np.hstack([sources, targets])
    # No pulse can fire a unit in the first step, and the last spikes need time to arrive.
    trains[0] = trains[-delay:] = False
    return trains


def weights_on_given_trains(rule, delay):
    """For each pair, ours and NEST's after each of the source's spikes, as shares of the most."""
    trains = given_trains(delay)
    pulse_steps, pulse_units = np.nonzero(trains[1:])
    sources, targets = np.arange(2 * PAIRS).reshape(2, PAIRS)
    settings = PULSED | RULES[rule]
    settings |= {
        "wiring": (sources, targets),
        "inhibitory": [rule == "vogels"] * PAIRS + [False] * PAIRS,
        "delay": f"{delay}ms",
        "stim": stdpnet.StimulusTable(pulse_steps, pulse_units, np.full(len(pulse_units), 100.0)),
    }
    run = stdpnet.simulate(**settings, probe_synapses=np.c_[sources, targets], threads=1)
    np.testing.assert_array_equal((run.spikes().times, run.spikes().units), np.nonzero(trains))

    group, greatest = (INHIBITORY, -GREATEST) if rule == "vogels" else (PLASTIC, GREATEST)
    shares = run.probes().value / greatest
    assert (shares.min(), shares.max()) == (0, 1), "Weights are to reach both bounds."

    in_nest = nest_port.simulate(settings, record_weights=True)
    steps, their_targets, theirs = in_nest.recorded_weights[group]
    assert trains[steps, their_targets].sum() > 50, "Some spikes are to be simultaneous."
    by_pair = []
    for source, target in zip(sources, targets, strict=True):
        seen = np.flatnonzero(trains[:, source]) + delay - 2
        np.testing.assert_array_equal(steps[their_targets == target], seen)
        by_pair.append((shares[seen + 1, source], theirs[their_targets == target] / greatest))
    return by_pair


@pytest.mark.parametrize("delay", [2, 13])
@pytest.mark.parametrize("rule", ["additive", "multiplicative", "triplet"])
def test_weights_agree_up_to_both_bounds(rule, delay):
    ours, theirs = np.hstack(weights_on_given_trains(rule, delay))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=WEIGHT_ROUNDING)


@pytest.mark.parametrize("delay", [2, 13])
def test_inhibitory_weights_agree_until_they_near_the_greatest(delay):
    by_pair = weights_on_given_trains("vogels", delay)
    # NEST clips before it subtracts this, so it can fall short by as much from then on.
    depression = ETA * 2 * TARGET_RATE / 1000 * TAU_MINUS
    stayed_low = np.hstack([np.maximum.accumulate(ours) < 1 - depression for ours, _ in by_pair])
    ours, theirs = np.hstack(by_pair)

    assert stayed_low.sum() > 200
    assert ours[stayed_low].min() == 0
    np.testing.assert_allclose(ours[stayed_low], theirs[stayed_low], rtol=0, atol=WEIGHT_ROUNDING)
    assert (ours - theirs).min() > -WEIGHT_ROUNDING
    assert (ours - theirs).max() == pytest.approx(depression, abs=WEIGHT_ROUNDING)
