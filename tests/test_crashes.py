"""Whatever stops a run, its file opens and resumes."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import BUSY, COMMAND, assert_same_records, assert_same_run, busy, cli, records
from models import EVENTFUL
from stdpnet import InputError
from stdpnet.runfile import journal

SETTINGS = [f"--set={key}={value}" for key, value in BUSY.items()]


def launch(*arguments):
    """Starts a command, and returns once it is about to write."""
    process = subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True)
    assert "Writing" in process.stderr.readline()
    return process


def launch_endless_run(*arguments):
    process = launch("simulate", *SETTINGS, "--duration=10h", "--out=run.h5", *arguments)
    while not Path("run.h5").exists():
        assert process.poll() is None
        time.sleep(0.002)
    return process


def assert_resumes_exactly(path):
    duration = f"{stdpnet.load(path).duration + 1000}ms"
    assert_same_run(stdpnet.resume(path, duration=duration), busy(duration=duration))


def test_fifty_kills_at_random_moments():
    # With a checkpoint after every stretch, most kills land in the middle of writing one.
    generator, reached = np.random.default_rng(1), []
    process = launch_endless_run("--checkpoint-every=0s")
    for kill in range(50):
        if kill:
            process = launch(
                "resume", "run.h5", "--checkpoint-every=0s", f"--threads={1 + kill % 2}"
            )
        time.sleep(generator.uniform(0, 0.25))
        process.kill()
        process.communicate()
        run = stdpnet.load("run.h5")
        assert len(run.spikes()) == run.spike_counts().sum()
        reached.append(run.duration)
    assert reached == sorted(reached) and reached[-1] > 0
    assert_resumes_exactly("run.h5")


def images_during_saves(settings, monkeypatch):
    """The file in the middle of each write of four checkpoints."""
    monkeypatch.setattr(journal, "PAGE", 4096)  # So that a small run reuses freed pages.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    images, write = [], os.pwrite
    with stdpnet.Simulation(**settings, out="run.h5") as simulation, monkeypatch.context() as patch:

        def write_half_first(descriptor, data, position):
            write(descriptor, data[: len(data) // 2], position)
            images.append(Path("run.h5").read_bytes())
            return write(descriptor, data, position)

        patch.setattr(os, "pwrite", write_half_first)
        for _ in range(4):
            simulation.advance("125ms")._ensemble.save()
    assert len(images) > 100
    return images


def test_the_file_is_whole_after_every_single_write(monkeypatch):
    images, expected = images_during_saves(BUSY, monkeypatch), busy(duration="600ms")
    for number, image in enumerate(images):
        Path("image.h5").write_bytes(image)
        run = stdpnet.load("image.h5")
        assert len(run.synapses()) == run.history.levels[-1, 1:].sum()
        assert len(run.spikes()) == run.spike_counts().sum()
        if number % 10 == 0:
            assert_same_run(stdpnet.resume("image.h5", duration="600ms"), expected)


def test_the_areas_of_a_file_are_saved_all_or_none(monkeypatch):
    images = images_during_saves(EVENTFUL, monkeypatch)
    expected, reached = records(stdpnet.simulate(**EVENTFUL, duration="600ms")), set()
    for image in images[::5]:
        Path("image.h5").write_bytes(image)
        run = stdpnet.load("image.h5")
        assert {run.area(name).duration for name in run.areas} == {run.duration}
        if run.duration not in reached:
            reached.add(run.duration)
            assert_same_records(stdpnet.resume("image.h5", duration="600ms"), expected)
    assert reached >= {0, 125, 250, 375}


def test_old_checkpoints_do_not_pile_up():
    frozen = {"size": 50, "plasticity": False, "duration": "1s", "history_interval": "50ms"}
    once, often = busy(**frozen), busy(**frozen, checkpoint_every="0s")
    assert often.path.stat().st_size < 3 * once.path.stat().st_size


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_leave_a_plain_resumable_file(number):
    process = launch_endless_run()
    time.sleep(0.2)
    process.send_signal(number)
    message = process.communicate(timeout=30)[1]
    assert process.returncode == 128 + number
    assert "stdpnet resume run.h5" in message and "Traceback" not in message
    with h5py.File("run.h5") as file:
        assert file.attrs["steps"] > 0
    assert_resumes_exactly("run.h5")


@pytest.mark.parametrize("kilobytes", [100, 1300, 1700, 2100, 2900, 4000])
def test_a_full_disk(kilobytes):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000 * kilobytes,) * 2)

    arguments = [*SETTINGS, "--duration=10h", "--out=run.h5", "--checkpoint-every=0s"]
    result = cli("simulate", *arguments, preexec_fn=limit_file_size)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    if kilobytes == 100:
        assert not list(Path().iterdir())
    else:
        assert "stdpnet resume run.h5" in result.stderr
        assert_resumes_exactly("run.h5")


def test_two_processes_cannot_write_one_run():
    process = launch_endless_run()
    try:
        with pytest.raises(InputError, match="in use"):
            stdpnet.resume("run.h5")
        with pytest.raises(InputError, match="in use"):
            busy(out="run.h5", force=True)
    finally:
        process.terminate()
        process.communicate()
    assert_resumes_exactly("run.h5")
