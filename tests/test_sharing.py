"""Runs among threads, forked processes, parallel commands and unusual file systems."""

import errno
import fcntl
import multiprocessing
import os
import resource
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import BUSY, assert_same_run, busy, cli
from stdpnet import InputError
from stdpnet.run import pace

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("out", [None, "run.h5"])
def test_a_second_thread_may_look_while_one_advances(out, eager_threads, monkeypatch):
    monkeypatch.setattr(pace, "_STRETCH_SECONDS", 0.002)
    with stdpnet.Simulation(**BUSY, out=out) as simulation, ThreadPoolExecutor() as pool:
        advances, seen = [pool.submit(simulation.advance, "3s") for _ in range(2)], set()
        while not all(advance.done() for advance in advances):
            assert len(simulation.potentials) == 400 and simulation.surviving_fraction <= 1
            summary = simulation.run.summary()
            assert summary["spikes"] == summary["recorded_spikes"]
            with simulation.branch() as branch:
                assert len(branch.run.spikes()) == branch.run.spike_counts().sum()
            seen.add(simulation.time)
        assert [advance.result().time for advance in advances] == [6000] * 2 and len(seen) > 3
        assert_same_run(simulation.run, busy(duration="6s"))


def test_a_thread_may_advance_while_it_holds_the_run():
    with stdpnet.Simulation(**BUSY) as simulation, ThreadPoolExecutor() as pool:
        with simulation.run.held():
            other = pool.submit(simulation.advance, "1s")
            assert simulation.advance("500ms").advance("500ms").time == 1000
        assert_same_run(other.result(timeout=60).run, busy())


def test_branches_advance_in_threads_of_their_own(eager_threads):
    with stdpnet.Simulation(**BUSY | {"stim": "random"}, stim_period="200ms") as trunk:
        branches = [trunk.advance("0ms").branch() for _ in range(3)]
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda branch: branch.advance("2s").run, branches))
        for run in runs:
            assert_same_run(run, trunk.advance(f"{2000 - trunk.time}ms").run)


def use_inherited(simulation, verdicts):
    for use in lambda: simulation.advance("1s"), lambda: simulation.run.spikes(), simulation.branch:
        with pytest.raises(InputError, match="process that made it"):
            use()
    simulation.close()
    verdicts.put(busy(duration="10ms").duration)


def test_a_forked_child_is_refused_and_harms_nothing():
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        verdicts = FORK.SimpleQueue()
        child = FORK.Process(target=use_inherited, args=(simulation.advance("1s"), verdicts))
        child.start()
        child.join()
        assert child.exitcode == 0 and verdicts.get() == 10
        with pytest.raises(InputError, match="in use"):
            stdpnet.resume("run.h5", duration="3s")
        assert stdpnet.load("run.h5").duration == 0
        simulation.advance("1s")
    assert_same_run(stdpnet.load("run.h5"), busy())


def test_a_forked_child_keeps_no_lock():
    with stdpnet.Simulation(**BUSY, out="run.h5").advance("100ms"):
        pool = FORK.Pool(1)
    with pool:
        assert stdpnet.resume("run.h5", duration="200ms").duration == 200


def run_with(psp):
    return busy(duration="300ms", psp_excitatory=psp)


def test_parallel_runs_choose_different_names():
    psps = np.linspace(0.5, 1, 8).tolist()
    with FORK.Pool(4) as pool:
        runs = pool.map(run_with, psps, 1)
    assert [run.config.psp_excitatory for run in runs] == psps
    assert sorted(Path().absolute().iterdir()) == sorted(run.path for run in runs)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks(code, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert_same_run(stdpnet.resume(busy(duration="1s").path, duration="2s"), busy())


def test_another_programs_file_is_read_while_it_is_locked():
    run = busy(duration="100ms")
    with run.export("sonata", "spikes.h5").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert len(stdpnet.read_spikes("spikes.h5")) == len(run.spikes())


def test_no_run_replaces_its_own_inputs():
    Path("my.toml").write_text('[[schedule]]\nat = "1ms"\nstim = "pulses.csv"')
    Path("pulses.csv").write_text("time_ms,unit\n50,12\n")
    trunk = busy(duration="10ms", out="trunk.h5").path
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with stdpnet.Simulation(**BUSY, out="live.h5") as live:
        for attempt in [
            lambda: busy(config="my.toml", out="my.toml", force=True),
            lambda: busy(config="my.toml", out="pulses.csv", force=True),
            lambda: stdpnet.Simulation(
                **BUSY | {"stim": "pulses.csv"}, out="pulses.csv", force=True
            ),
            lambda: stdpnet.resume(
                trunk, duration="1s", stim="pulses.csv", out="pulses.csv", force=True
            ),
            lambda: live.branch(stim="pulses.csv", out="pulses.csv", force=True),
            lambda: live.branch(out="live.h5", force=True),
        ]:
            with pytest.raises(InputError, match="file of its own"):
                attempt()
    Path("live.h5").unlink()
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def disk(monkeypatch):
    """The scratch folder as a disk whose size the test sets."""
    usage, size = shutil.disk_usage("."), [0]

    def disk_usage(_):
        return usage._replace(free=size[0] - sum(path.stat().st_size for path in Path().iterdir()))

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    return size


def test_a_run_stops_resumably_before_its_disk_fills(disk):
    saturated = {"psp_inhibitory": 0, "plasticity": False, "duration": "60s"}
    disk[0] = 8_000_000
    with pytest.raises(OSError, match=r"Stopped at .* needs \d+\.\d MB more.*resume run.h5"):
        busy(**saturated, out="run.h5")
    assert 0.5 * disk[0] < Path("run.h5").stat().st_size < disk[0]
    with h5py.File("run.h5") as file:
        assert 0 < file.attrs["steps"] < 60_000

    disk[0] = 10**9
    assert_same_run(stdpnet.resume("run.h5"), busy(**saturated))


def test_a_simulation_that_is_short_of_disk_stays_open(disk):
    disk[0] = 3_000_000
    with stdpnet.Simulation(**BUSY, psp_inhibitory=0, plasticity=False, out="run.h5") as simulation:
        for _ in range(2):
            with pytest.raises(OSError, match="Stopped at"):
                simulation.advance("60s")
        disk[0], reached = 10**9, simulation.time
        assert simulation.advance("1s").time == reached + 1000


def test_a_branch_on_a_full_disk_blames_the_disk():

    trunk = busy(duration="5s", out="trunk.h5")
    limit = (trunk.path.stat().st_size // 2,) * 2
    result = cli(
        *["resume", "trunk.h5", "--duration=6s", "--out=branch.h5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert result.returncode == 1 and "damaged" not in result.stderr
    assert "branch.h5: File too large" in result.stderr
    assert list(Path().iterdir()) == [Path("trunk.h5")]
