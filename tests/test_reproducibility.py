"""One seed, one run: whatever the threads, instruction set, stretches or recording."""

import zlib

import numpy as np
import pytest

import stdpnet
from helpers import BUSY, assert_same_run, assert_same_spikes, busy

VARIANTS = [{}, {"preset": "spontaneous", "tau_act": "2s", "pruning": "interrupted"}]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("threads", [1, 2, 3, 7])
def test_threads_and_instruction_sets(variant, threads, instruction_set, monkeypatch):
    run = busy(**variant, size=30, threads=threads)
    monkeypatch.setenv("STDPNET_ISA", "baseline")
    assert_same_run(run, busy(**variant, size=30, threads=1))


def test_grids_with_more_units_than_a_page_of_16_bit_targets():
    sparse = {"size": 270, "sigma_inhibitory": 12, "phi_excitatory": 0.002, "duration": "60ms"}
    run = busy(**sparse, threads=1)
    assert run.spikes().units.max() > 2**16 and run.fixed_synapses().post.max() > 2**16
    assert_same_run(run, busy(**sparse, threads=3))


def test_stretch_lengths_and_reads():
    with stdpnet.Simulation(**BUSY, threads=2) as simulation:
        for steps in [1, 1, 2, 3, 243, 1, 249, 7, 1000, 493]:
            simulation.advance(f"{steps}ms").run.synapses()
        assert_same_run(simulation.run, busy())


def test_what_is_recorded():
    plain = busy()
    synapses = plain.synapses("0s")
    watched = busy(
        snapshots=["1ms", "777ms"],
        history_interval="33ms",
        probe_units=[0, 399],
        probe_synapses=[(synapses.pre[5], synapses.post[5])],
        record_prunings=True,
    )
    assert_same_spikes(plain.spikes(), watched.spikes())
    np.testing.assert_array_equal(plain.synapses().activation, watched.synapses().activation)


def test_a_seed_gives_one_network_and_one_noise_under_every_stimulus():
    quiet = {"psp_excitatory": 0, "psp_inhibitory": 0}
    bars, letters = busy(**quiet), busy(**quiet, stim="AB")
    np.testing.assert_array_equal(bars.synapses("0s").post, letters.synapses("0s").post)
    others = ~bars.units.is_input
    assert_same_spikes(bars.spikes(units=others), letters.spikes(units=others))
    assert not np.array_equal(bars.synapses("0s").post[:50], busy(seed=2).synapses("0s").post[:50])


def test_the_spikes_of_a_seed_do_not_change_between_versions():
    spikes = busy().spikes()
    assert zlib.crc32(spikes.times.tobytes() + spikes.units.tobytes()) == 0x2AC8F176
