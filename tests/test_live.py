"""An open simulation is read from memory, and its branches share its past."""

import gc
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from helpers import BUSY, assert_same_run, busy
from stdpnet import InputError
from stdpnet.runfile import recording
from stdpnet.spiking.config import Conditions

RECORDING = {"snapshots": ["300ms"], "probe_units": [4, 9], "record_prunings": True}


@pytest.fixture(params=[1 << 22, 3000], ids=["held", "written"])
def either_side_of_the_memory_limit(request, monkeypatch):
    monkeypatch.setattr(recording, "_HELD_BYTES", request.param)


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def assert_same_records(first, second):
    assert_same_run(first, second)
    assert first.prunings().to_frame().equals(second.prunings().to_frame())
    np.testing.assert_array_equal(first.probes().potential, second.probes().potential)
    assert first.summary() | {"file": ""} == second.summary() | {"file": ""}


@pytest.mark.parametrize("out", [None, "live.h5"])
def test_a_live_run_reads_like_a_stored_one(out, either_side_of_the_memory_limit):
    with stdpnet.Simulation(**BUSY, **RECORDING, out=out) as simulation:
        for steps in 0, 1, 249, 50, 777:
            run = simulation.advance(f"{steps}ms").run
            stored = busy(**RECORDING, duration=f"{simulation.time}ms")
            assert_same_records(run, stored)
        rng = np.random.default_rng(1)
        for window in np.sort(rng.integers(1078, size=(20, 2))):
            start, stop = (f"{step}ms" for step in window)
            assert list(run.spikes(start, stop).units) == list(stored.spikes(start, stop).units)


@pytest.mark.parametrize("out", [None, "live.h5"])
def test_reading_changing_and_branching_write_nothing(out, monkeypatch):
    with stdpnet.Simulation(**BUSY, out=out) as simulation:
        writes = count_calls(monkeypatch, os, "pwrite")
        syncs = count_calls(monkeypatch, os, "fsync")
        for _ in range(5):
            run = simulation.change(stim_amplitude=50).advance("10ms").run
            assert run.spike_counts().sum() == len(run.spikes()) and len(run.synapses())
            with simulation.branch(seed=2) as branch:
                assert len(branch.advance("10ms").run.spikes()) > len(run.spikes())
        assert not writes and not syncs


def test_a_change_does_not_revisit_earlier_ones(monkeypatch):
    with stdpnet.Simulation(**BUSY) as simulation:
        visits = count_calls(monkeypatch, Conditions, "after")
        for number in range(50):
            simulation.change(stim_amplitude=40 + number).advance("3ms").run.spikes()
        assert len(visits) == 50
        assert_same_run(simulation.run, stdpnet.simulate(**simulation.run.config.as_written()))


def test_later_entries_build_on_a_change_and_a_refused_change_leaves_nothing():
    later = [{"at": "200ms", "stim": "AB"}]
    with stdpnet.Simulation(**BUSY, schedule=later).advance("100ms") as simulation:
        with pytest.raises(InputError, match="AB needs at least 10"):
            simulation.change(input_ratio=0.01)
        with pytest.raises(InputError, match="names unit 400"):
            simulation.change(stim=([500], [400]))
        simulation.change(stim_amplitude=45).advance("2s")
        expected = busy(duration="2100ms", schedule=[*later, {"at": "100ms", "stim_amplitude": 45}])
        assert_same_run(simulation.run, expected)
        assert simulation.run.config == expected.config and not simulation.run.protocol.tables
        assert set(simulation.run.stimulus("2s").amplitudes) == {45}


@pytest.mark.parametrize("out", [None, "trunk.h5"])
def test_branches_outlive_their_ancestors(out, either_side_of_the_memory_limit):
    trunk = stdpnet.Simulation(**BUSY, **RECORDING, out=out)
    with trunk, trunk.advance("400ms").branch() as child:
        trunk.change(seed=9).advance("500ms")
        grandchild = child.advance("300ms").branch()
        child.change(seed=8).advance("300ms")
    if out:
        Path(out).write_bytes(bytes(Path(out).stat().st_size))
    del trunk, child
    gc.collect()

    expected = busy(**RECORDING, duration="1s")
    assert_same_records(grandchild.advance("300ms").run, expected)
    grandchild.branch(out="saved.h5").close()
    assert_same_records(stdpnet.load("saved.h5"), expected)
    assert_same_run(stdpnet.resume("saved.h5", duration="2s"), busy(**RECORDING))


def test_a_simulation_without_a_file_holds_little_and_leaves_nothing(monkeypatch):
    monkeypatch.setattr(recording, "_HELD_BYTES", 50_000)
    monkeypatch.setattr(tempfile, "tempdir", str(Path().absolute()))
    descriptors = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with stdpnet.Simulation(**BUSY) as simulation:
        writes = count_calls(monkeypatch, os, "pwrite")
        spikes = simulation.advance("5s").run.spikes()
        assert sum(len(data) for _, data, _ in writes) > 2 * len(spikes) - 50_000 > 0
        assert not list(Path().iterdir())
    assert len(os.listdir("/dev/fd")) <= descriptors  # noqa: PTH208


def test_a_run_keeps_its_simulation_open_and_then_its_file_is_saved():
    run = stdpnet.Simulation(**BUSY, out="run.h5").advance("300ms").run
    gc.collect()
    assert len(run.spikes())
    del run
    assert_same_run(stdpnet.load("run.h5"), busy(duration="300ms"))


def test_the_end_shows_an_injury_made_at_a_snapshot():
    with stdpnet.Simulation(**BUSY, snapshots=["1s"], out="run.h5").advance("1s") as simulation:
        living = len(simulation.run.synapses())
        run = simulation.change(injure={"share": 1}).run
    assert len(run.synapses()) == run.summary()["surviving_fraction"] == 0
    assert len(run.synapses("1s")) == living


def test_synapses_are_never_pieced_together_from_two_moments():
    with stdpnet.Simulation(**BUSY) as simulation:
        pieces = simulation.run.synapse_pieces()
        next(pieces)
        simulation.advance("1ms")
        with pytest.raises(InputError, match="went on"):
            next(pieces)


def test_what_would_have_no_effect_is_refused():
    with stdpnet.Simulation(**BUSY).advance("100ms") as simulation:
        run = simulation.change(injure={"share": 0.1}).run
        copies = simulation.potentials, run.synapses().activation, run.injured_synapses().weight
        for array in *copies, run.units.inhibitory:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        for name, method in ("potentials", "set_potentials"), ("plasticity", "change"):
            with pytest.raises(AttributeError, match=f"its {method} method"):
                setattr(simulation, name, 0)
        with pytest.raises(InputError, match="takes no at"):
            simulation.change(at="5s", stim="AB")

        past = stdpnet.StimulusTable([0, 99], [1, 2])
        for attempt in [
            lambda: simulation.change(stim=past),
            lambda: simulation.branch(stim=past),
            lambda: busy(schedule=[{"at": "100ms", "stim": past}]),
            lambda: stdpnet.resume(busy().path, duration="3s", out="branch.h5", stim=past),
        ]:
            with pytest.raises(InputError, match="would never play"):
                attempt()
        simulation.change(stim=past, stim_period="100ms").advance("100ms")
        assert list(run.stimulus("100ms").steps) == [100, 199]
