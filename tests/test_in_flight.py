"""The fate of a spike between its source and its target's V.

Unit 0 fires at step 245. With a delay of 10 ms its synapse sees that at 253, and V has it at 255.
"""

import numpy as np
import pytest

import stdpnet

FIRED, SEEN, ARRIVES = 245, 253, 255
PAIR = {"background_rate": 0, "stim": ([FIRED - 1], [0]), "probe_units": [1], "seed": 1}
# Each kind of store has its own way of holding a spike in flight.
SYNAPSES = {
    "levels": ({"inhibitory": [0, 0, 0]}, 1.68),
    "continuous": ({"inhibitory": [0, 0, 0], "rule": "additive"}, 1.68),
    "fixed": ({"inhibitory": [0, 1, 1]}, 0.84),
    "weighted": ({"inhibitory": [0, 1, 1], "weights": [3, 3]}, 3),
    "vogels": ({"inhibitory": [1, 0, 0], "inhibitory_rule": "vogels"}, -2.8),
}
DELAYS = {"one delay": [10, 10], "two delays": [10, 3]}


def arrival(run):
    """What reached unit 1, which must have been at the right step."""
    V = run.probes().potential[:, 0] + 78
    assert not V[:ARRIVES].any()
    return pytest.approx(V[ARRIVES], abs=1e-4)


def arrival_after(entry, at, settings, delays):
    """Through a checkpoint at the time of the entry."""
    given = PAIR | settings | {"wiring": ([0, 0], [1, 2]), "delays": DELAYS[delays]}
    run = stdpnet.simulate(**given, schedule=entry | {"at": f"{at}ms"}, duration=f"{at}ms")
    return arrival(stdpnet.resume(run.path, duration="260ms"))


@pytest.mark.parametrize("delays", DELAYS)
@pytest.mark.parametrize("kind", SYNAPSES)
def test_a_death_or_an_injury_catches_only_a_spike_that_is_still_on_the_axon(kind, delays):
    settings, weight = SYNAPSES[kind]
    injury = {"injure": {"pre": [0], "post": [1], "kept": 0.25}}
    for entry, kept in ({"kill": [0]}, 0), (injury, 0.25):
        assert arrival_after(entry, SEEN, settings, delays) == kept * weight
        assert arrival_after(entry, SEEN + 1, settings, delays) == weight


@pytest.mark.parametrize("delays", DELAYS)
@pytest.mark.parametrize(("window", "arrives"), [(SEEN, 0), (SEEN + 1, 1.68)])
def test_so_does_a_death_by_the_rule(window, arrives, delays):
    dying = {"death_above": 0, "death_window": f"{window}ms", "death_probability": 1}
    assert arrival_after({}, FIRED, SYNAPSES["levels"][0] | dying, delays) == arrives


@pytest.mark.parametrize("delays", DELAYS)
def test_a_dead_target_takes_nothing(delays):
    given = PAIR | {"wiring": ([0, 0], [1, 2]), "inhibitory": [0] * 3, "delays": DELAYS[delays]}
    schedule = {"at": f"{ARRIVES}ms", "kill": [1]}
    run = stdpnet.simulate(**given, psp_ee=30, schedule=schedule, duration="260ms")
    assert run.spikes().units.tolist() == [0, 2] and np.isnan(run.probes().potential[-1])


@pytest.mark.parametrize("delays", DELAYS)
@pytest.mark.parametrize(("pruned", "arrives"), [(SEEN, 0), (SEEN + 1, 0.84)])
def test_a_pruned_synapse_loses_a_spike_that_it_has_not_seen(pruned, arrives, delays):
    # L sinks by decay alone, from 30 to 20, in that many steps.
    sinking = {"bands": "absolute", "tau_act": f"{(pruned - 0.5) / np.log(1.5)}ms"}
    settings = sinking | {"inhibitory": [0] * 3, "weights": [0.84] * 2}
    assert arrival_after({}, FIRED, settings, delays) == arrives


@pytest.mark.parametrize("delays", DELAYS)
def test_a_weight_counts_as_the_synapse_sees_the_spike_and_P_as_that_arrives(delays):
    continuous, levels = SYNAPSES["continuous"][0], SYNAPSES["levels"][0]
    assert arrival_after({"weight_max": 1}, SEEN, continuous, delays) == 1
    assert arrival_after({"weight_max": 1}, SEEN + 1, continuous, delays) == 1.68
    assert arrival_after({"psp_ee": 5}, ARRIVES, levels, delays) == 10


@pytest.mark.parametrize("rule", ["levels", "additive"])
@pytest.mark.parametrize("delay", ["10ms", "2ms:10ms"])
def test_a_new_synapse_sees_a_spike_that_was_fired_before_its_birth(delay, rule):
    # Two cells on their own reach each other within 200 draws, given so narrow a kernel.
    unwired = {"wiring": ([], []), "inhibitory": [0, 0], "sigma_excitatory": 2, "phi_excitatory": 0}
    slow = {"conduction_speed": 0.01} if ":" in delay else {}
    given = PAIR | unwired | slow | {"rule": rule, "delay": delay, "regrowth_rate": 4}
    run = stdpnet.simulate(**given, duration="260ms")
    assert run.births().times.tolist() == [250, 250] and arrival(run) == 0.84


@pytest.mark.parametrize("plastic", [False, True])
@pytest.mark.parametrize(("at", "kept"), [(SEEN, 0), (SEEN + 1, 1)])
def test_between_areas_too(at, kept, plastic):
    unwired = {"wiring": ([], []), "inhibitory": [0, 0], "background_rate": 0}
    source = {"stim": PAIR["stim"], "schedule": {"at": f"{at}ms", "kill": [0]}}
    projection = {"source": "A", "target": "B", "phi": 1, "delay": "10ms", "plastic": plastic}
    areas = {"A": source, "B": {"probe_units": [1]}}
    run = stdpnet.simulate(**unwired, areas=areas, projections=projection, duration=f"{at}ms")
    stdpnet.resume(run.path, duration="260ms")
    assert arrival(run.area("B")) == kept * 0.84 * (1 + plastic)
