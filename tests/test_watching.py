"""Reading a run while it is being written."""

import errno
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import BUSY, COMMAND, assert_same_run, busy, cli, contents
from stdpnet import InputError, plots
from stdpnet.runfile import access, journal

AREAS = {
    "size": 10,
    "seed": 1,
    "areas": {"A": {"stim": "bars"}, "B": {}},
    "projections": [{"source": "A", "target": "B"}],
}
HOLDS_THEN_READS = """
import sys, stdpnet
run = stdpnet.load("run.h5")
with run.held():
    print(run.duration, flush=True)
    sys.stdin.readline()
    run.verify()
    print(run.duration, len(run.spikes()), len(run.synapses()))
"""


@pytest.fixture
def small_pages(monkeypatch):
    """So that a small run reuses freed pages."""
    monkeypatch.setattr(journal, "PAGE", 4096)
    monkeypatch.setattr(os, "fsync", lambda _: None)


def checkpoints(simulation, count=1):
    for _ in range(count):
        simulation.advance("125ms")._ensemble.save()


def hidden_bytes():
    return sum(path.stat().st_size for path in Path().glob(".*"))


@contextmanager
def started(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def endless_writer():
    """It commits after every 50 ms of the run, and so spends most of its time committing."""
    settings = [f"--set={key}={value}" for key, value in BUSY.items()]
    often = "--checkpoint-every=0s", "--set=history_interval=50ms", "--threads=1"
    with started(
        *COMMAND, "simulate", *settings, *often, "--duration=10h", "--out=run.h5"
    ) as writer:
        while not Path("run.h5").exists():
            assert writer.poll() is None
            time.sleep(0.01)
        yield writer


def wait_until_past(duration, writer):
    while stdpnet.load("run.h5").duration <= duration:
        assert writer.poll() is None
        time.sleep(0.01)


def unbroken(duration):
    return busy(duration=f"{duration}ms", history_interval="50ms")


def test_every_read_beside_a_real_writer_is_of_one_whole_checkpoint():
    seen = {}
    with endless_writer() as writer:
        run = stdpnet.load("run.h5")
        while len(seen) < 9:
            with run.held():
                if len(seen) % 3 == 0:
                    wait_until_past(run.duration + 150, writer)
                run.verify()
                seen[run.duration] = contents(run)
        with pytest.raises(InputError, match="in use"):
            stdpnet.resume("run.h5")
        writer.terminate()
        assert writer.wait() == 128 + signal.SIGTERM
    assert list(Path().iterdir()) == [Path("run.h5")]
    with stdpnet.Simulation(**BUSY, history_interval="50ms") as simulation:
        for duration, arrays in seen.items():
            expected = contents(simulation.advance(f"{duration - simulation.time}ms").run)
            np.testing.assert_equal(arrays, expected)


def test_a_stopped_and_a_killed_reader_do_not_hold_up_the_writer():
    reading = sys.executable, "-c", HOLDS_THEN_READS
    with endless_writer() as writer, started(*reading) as stopped, started(*reading) as killed:
        duration = int(stopped.stdout.readline())
        killed.stdout.readline()
        stopped.send_signal(signal.SIGSTOP)
        killed.kill()
        wait_until_past(stdpnet.load("run.h5").duration + 250, writer)
        writer.kill()
        writer.wait()
        # The next writer takes over the reader that the killed one has left.
        end = stdpnet.load("run.h5").duration + 250
        resumed = stdpnet.resume("run.h5", duration=f"{end}ms", checkpoint_every="0s")
        stopped.send_signal(signal.SIGCONT)
        said = stopped.communicate("\n", timeout=60)[0]
    assert list(Path().iterdir()) == [Path("run.h5")]
    then = unbroken(duration)
    assert list(map(int, said.split())) == [duration, len(then.spikes()), len(then.synapses())]
    assert_same_run(resumed, unbroken(end))


def test_a_reader_is_whole_after_every_single_write(small_pages, monkeypatch):
    write, writes = os.pwrite, []
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        checkpoints(simulation, 3)
        run = stdpnet.load("run.h5")
        with run.held() as section:
            reader = section.file._journal
            length = Path("run.h5").stat().st_size
            unused = set(simulation._ensemble._storage._journal._unused)

            def pages_in_use():
                reader.seek(0)
                image = reader.read(length)
                return [
                    image[at : at + 4096]
                    for at in range(0, length, 4096)
                    if at // 4096 not in unused
                ]

            def write_half_first(descriptor, data, position):
                write(descriptor, data[: len(data) // 2], position)
                writes.append(pages_in_use() == expected)
                return write(descriptor, data, position)

            expected = pages_in_use()
            with monkeypatch.context() as patch:
                patch.setattr(os, "pwrite", write_half_first)
                checkpoints(simulation, 3)
            assert len(writes) > 100 and all(writes) and unused
            assert_same_run(run, busy(duration="375ms"))


def test_what_is_kept_for_a_reader_stays_small_and_then_goes(small_pages):
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        checkpoints(simulation, 3)
        size, run = Path("run.h5").stat().st_size, stdpnet.load("run.h5")
        assert hidden_bytes() < 100
        with run.held():
            checkpoints(simulation, 20)
            assert 0 < hidden_bytes() < size and run.duration == 375
        assert hidden_bytes() < 100 and run.duration == 2875
    assert list(Path().iterdir()) == [Path("run.h5")]


def test_pieces_are_of_the_moment_at_which_they_were_asked_for(small_pages):
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        checkpoints(simulation)
        run, expected = stdpnet.load("run.h5"), simulation.run.synapses()
        pieces = run.synapse_pieces()
        checkpoints(simulation, 4)
        assert run.duration == 625 and len(run.synapses()) < len(expected)
        np.testing.assert_array_equal(next(pieces).post, expected.post)


def test_all_areas_are_seen_at_one_moment(small_pages):
    with stdpnet.Simulation(**AREAS, out="run.h5") as simulation:
        checkpoints(simulation)
        run = stdpnet.load("run.h5")
        with run.held():
            checkpoints(simulation, 3)
            assert [run.area(name).duration for name in "AB"] == [125, 125]
            run.verify()
        assert run.area("B").duration == 500


@pytest.mark.parametrize(
    "output",
    [
        lambda run: run.analyze(shuffles=0),
        lambda run: plots.save(run, "raster", "raster.png"),
        lambda run: run.export("csv", "synapses.csv", what="network"),
        lambda run: run.circuit(),
    ],
    ids=["analyze", "plot", "export", "circuit"],
)
def test_a_whole_output_opens_the_file_once(output, monkeypatch):
    run, opened, open_file = busy(duration="300ms"), [], access.Reader.__init__
    monkeypatch.setattr(access.Reader, "__init__", lambda *given: opened.append(open_file(*given)))
    output(run)
    assert len(opened) == 1


def test_the_commands_read_an_open_simulation_through_a_link():
    with stdpnet.Simulation(**BUSY, duration="9s", out="run.h5") as simulation:
        checkpoints(simulation, 2)
        expected, spikes = simulation.surviving_fraction, len(simulation.run.spikes())
        simulation.advance("100ms")
        Path("elsewhere").mkdir()
        Path("elsewhere/link.h5").symlink_to(Path("run.h5").absolute())
        done = cli("analyze", "elsewhere/link.h5", "--json", "--shuffles=0")
        assert json.loads(done.stdout)["surviving_fraction"] == pytest.approx(expected)
        assert len(stdpnet.read_spikes("run.h5")) == spikes
        assert_same_run(stdpnet.resume("run.h5", duration="2s", out="branch.h5"), busy())


def test_a_reader_of_a_finished_run_keeps_no_writer_out(monkeypatch):
    monkeypatch.setattr(access, "_BRIEF_SECONDS", 0.01)
    run = busy(duration="1s", out="run.h5")
    run.path.chmod(0o640)
    with run.held():
        assert_same_run(stdpnet.resume("run.h5", duration="2s"), busy())
        assert run.path.stat().st_mode & 0o777 == 0o640
        with h5py.File("run.h5") as other_reader:
            busy(duration="10ms", out="run.h5", force=True)
            assert other_reader.attrs["steps"] == 2000
        assert_same_run(run, busy(duration="1s"))
    assert run.duration == 10 and not list(Path().glob("*.partial"))


def test_replacing_a_killed_run_clears_up_after_its_writer():
    with endless_writer():
        pass
    assert list(Path().glob(".*"))
    busy(duration="1ms", out="run.h5", force=True)
    assert not list(Path().glob(".*"))


def refuse_locks(*_):
    raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))


@pytest.mark.parametrize(
    "hindrance",
    [(fcntl, "flock", refuse_locks), (shutil, "disk_usage", lambda _: SimpleNamespace(free=5e7))],
    ids=["no locks", "nearly full"],
)
def test_a_reader_that_cannot_be_served_is_told_so(hindrance, monkeypatch):
    monkeypatch.setattr(*hindrance)
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        checkpoints(simulation)
        run = stdpnet.load("run.h5")
        assert_same_run(run, simulation.run)
        with pytest.raises(InputError, match="changed while it was being read"), run.held():
            checkpoints(simulation)
            run.synapses()
        assert_same_run(run, simulation.run)
    assert list(Path().iterdir()) == [Path("run.h5")]


def test_without_locks_a_reader_notices_a_writer_that_comes_later(monkeypatch):
    monkeypatch.setattr(fcntl, "flock", refuse_locks)
    run = busy(duration="100ms")
    with pytest.raises(InputError, match="changed while it was being read"), run.held():
        stdpnet.resume(run.path, duration="1s")
        run.synapses()


def test_a_run_that_another_program_is_editing_is_refused(monkeypatch):
    monkeypatch.setattr(access, "_BRIEF_SECONDS", 0.01)
    path = busy(duration="10ms").path
    with path.open() as file, pytest.raises(InputError, match="in use"):
        fcntl.flock(file, fcntl.LOCK_EX)
        stdpnet.load(path)
