"""Every model gives the same bits however it is run, stopped, copied or read."""

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_run
from models import DELAYS, RULES, small
from stdpnet import _core

LARGER = {"size": 30, "scaling": "constant_degree", "snapshots": "400ms"}


def assert_same_bits(first, second):
    assert_same_run(first, second)
    for at in None, "400ms":
        np.testing.assert_array_equal(first.synapses(at).weight, second.synapses(at).weight)
        np.testing.assert_array_equal(first.synapses(at).delay, second.synapses(at).delay)
        np.testing.assert_array_equal(
            first.fixed_synapses(at).weight, second.fixed_synapses(at).weight
        )
        np.testing.assert_array_equal(first.thresholds(at), second.thresholds(at))
    np.testing.assert_array_equal(first.weight_history.counts, second.weight_history.counts)


@pytest.mark.parametrize("delays", DELAYS)
@pytest.mark.parametrize("rule", RULES)
def test_on_any_threads_and_instruction_set_and_through_checkpoints(rule, delays, monkeypatch):
    given = small(rule, delays, **LARGER)
    if delays == "by distance":
        given["conduction_speed"] = 0.35
    whole = stdpnet.simulate(**given, duration="900ms", threads=1)
    assert 0 < whole.summary()["surviving_fraction"] < 1

    stdpnet.simulate(**given, duration="0s", out="parts.h5")
    sets = _core.instruction_sets()
    for part, stop in enumerate([3, 131, 250, 257, 510, 900]):
        monkeypatch.setenv("STDPNET_ISA", sets[part % len(sets)])
        parts = stdpnet.resume("parts.h5", duration=f"{stop}ms", threads=2 + part % 3)
    assert_same_bits(whole, parts)


@pytest.mark.parametrize("rule", ["levels", "scaling", "everything"])
def test_with_injuries_switches_branches_and_reads(rule):
    schedule = [
        {"at": "111ms", "injure": {"share": 0.3, "kept": 0.7}},
        {"at": "120ms", "plasticity": False},
        {"at": "126ms", "plasticity": True},
        {"at": "133ms", "injure": {"share": 0.2, "kept": 0}},
    ]
    given = small(rule, "drawn", **LARGER, schedule=schedule)
    whole = stdpnet.simulate(**given, duration="600ms", threads=1)
    assert len(set(whole.injured_synapses().delay)) == 18

    stdpnet.simulate(**given, duration="111ms", out="parts.h5", threads=3)
    for stop in 118, 128, 135, 600:
        parts = stdpnet.resume("parts.h5", duration=f"{stop}ms", threads=2)
    assert_same_bits(whole, parts)

    with stdpnet.Simulation(**given, threads=2) as live:
        for _ in range(19):
            live.advance("7ms").run.synapses()
        branch = live.branch()
        live.change(seed=5).advance("20ms")
        assert_same_bits(whole, branch.advance("467ms").run)


@pytest.mark.parametrize("rule", ["levels", "everything"])
def test_a_users_own_arrays_are_kept_for_resuming(rule):
    def weights(pre, post):
        return np.where(types[pre], -0.1 * (post % 7), 1.1 * 2 ** (post % 3))

    types = stdpnet.simulate(**small(rule, duration="0s")).units.inhibitory
    own = {"weights": weights, "delays": lambda pre, post: 2 + (pre + post) % 30, "psp_ee": 1.1}
    given = small(rule, **own, refractory=np.arange(100) % 4, snapshots="400ms")
    stdpnet.simulate(**given, duration="0s", out="parts.h5")
    stdpnet.resume("parts.h5", duration="77ms")
    branch = stdpnet.resume("parts.h5", duration="600ms", out="branch.h5")
    assert_same_bits(stdpnet.simulate(**given, duration="600ms"), branch)
    assert branch.unit_parameters.refractory[:5].tolist() == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("delays", ["one delay", "drawn"])
@pytest.mark.parametrize("rule", RULES)
def test_tracing_a_synapse_afterward_gives_what_a_probe_did(rule, delays):
    wired = stdpnet.simulate(**small(rule, delays, duration="0s")).synapses()
    pre, post = wired.pre[::-40], wired.post[::-40]
    probed = {"probe_synapses": np.stack([pre, post], 1), "probe_interval": "10ms"}
    run = stdpnet.simulate(**small(rule, delays, duration="1s", **probed))
    traced = run.trace_synapses(pre, post)
    np.testing.assert_array_equal(traced.value, run.probes().value)
    np.testing.assert_array_equal(traced.activation, run.probes().activation)


@pytest.mark.parametrize("rule", ["levels", "additive"])
def test_the_history_of_weights_counts_those_of_the_snapshots(rule):
    given = small(rule, history_interval="200ms", snapshots="400ms")
    with stdpnet.Simulation(**given, out="run.h5") as live:
        assert live.run.weight_history.counts.sum() == len(live.run.synapses())
        while_live = live.advance("730ms").run.weight_history
    run = stdpnet.load("run.h5")
    times, counts, edges = run.weight_history
    np.testing.assert_array_equal(counts, while_live.counts)
    assert times.tolist() == [0, 200, 400, 600, 730] and edges[-1] == 4 * 0.84
    for row in 2, 4:
        synapses = run.synapses(f"{times[row]}ms")
        # A weight within rounding of an edge belongs above it.
        nudged = np.minimum(synapses.weight * (1 + 1e-6), edges[-1], dtype=float)
        np.testing.assert_array_equal(counts[row], np.histogram(nudged, edges)[0])
        by_level = [(synapses.activation == A).sum() for A in (1, 2, 4)]
        assert run.history.levels[row, 1:].tolist() == by_level
