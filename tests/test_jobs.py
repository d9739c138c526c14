import errno
import fcntl
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from ann_reference import write_idx_set
from helpers import flipped, local_dask
from stdpnet import InputError
from stdpnet.experiments.spiking_job import spiking_job
from stdpnet.jobs import keys
from stdpnet.jobs.job import Job, Outcome
from stdpnet.jobs.runner import Runner
from stdpnet.spiking.config import Config

TINY = {"size": 10, "duration": "1s", "seed": 1}
BRIEF_DRIFT = {"instances": 1, "tasks": 2, "epochs": 1, "hidden": [16], "trials": 4}


@pytest.fixture(autouse=True)
def outcomes_folder(in_scratch_folder):
    Path("outcomes").mkdir()


def name_of(**settings):
    return spiking_job(TINY | settings, Path(), keep=True).name


def run_here(*jobs, follow=None):
    runner = Runner(workers=1, scheduler=None, progress=False)
    runner.run(jobs, Path(), follow, isolated=False)
    return runner.endings


def test_a_changed_default_changes_the_key(monkeypatch):
    class Later(Config):
        band_width: float = 7

    before = name_of()
    assert before == name_of(band_width=20) != name_of(band_width=7)
    stated = name_of(band_width=7)
    monkeypatch.setattr("stdpnet.spiking.config.Config", Later)
    assert name_of() == stated and name_of(band_width=20) == before


def test_a_new_setting_and_a_new_model_change_the_key(monkeypatch):
    class Later(Config):
        leak: float = 1

    names = {name_of()}
    monkeypatch.setattr("stdpnet.spiking.config.Config", Later)
    names.add(name_of())
    monkeypatch.setattr(keys, "MODEL_VERSION", keys.MODEL_VERSION + 1)
    assert len(names | {name_of()}) == 3


def test_a_stimulus_edited_after_it_was_keyed_gives_no_row():
    stimulus = Path("stim.csv")
    stimulus.write_text("time_ms,unit\n0,1\n")
    job = spiking_job(TINY | {"stim": "stim.csv"}, Path(), keep=True)
    stimulus.write_text("time_ms,unit\n0,2\n")
    assert name_of(stim="stim.csv") != job.name
    assert "stimulus file changed" in str(run_here(job)[job.name])
    assert not [*Path().glob("*.h5"), *Path("outcomes").iterdir()]
    stimulus.write_text("time_ms,unit\n0,1\n")
    assert run_here(job)[job.name].rows[0]["spikes"] > 0


def test_images_edited_after_they_were_keyed_give_no_row(monkeypatch):
    def run_after_an_edit(*arguments, **options):
        Path("set").rename("earlier")
        write_idx_set(Path("set"), seed=1)
        run(*arguments, **options)

    write_idx_set(Path("set"))
    run = Runner.run
    monkeypatch.setattr(Runner, "run", run_after_an_edit)
    with pytest.raises(InputError, match="images changed"):
        stdpnet.drift(["set"], "out", **BRIEF_DRIFT)
    assert not list(Path("out/outcomes").glob("instance*"))


@pytest.mark.parametrize("arrays", [{}, {"curve": np.arange(300), "cka": np.ones(2)}])
def test_a_damaged_outcome_is_whole_or_set_aside(arrays):
    whole = Outcome(Path("outcomes/o.npz"), [{"spikes": 12}], arrays, {}, True, "digest")
    whole.save()
    [file] = Path("outcomes").iterdir()
    refused = 0
    for damaged in flipped(file.read_bytes(), 400):
        file.write_bytes(damaged)
        found = Outcome.read(whole.path)
        if not found.finished:
            kept = file.with_stem("o.rejected")
            assert kept.read_bytes() == damaged
            kept.unlink()
            refused += 1
        np.testing.assert_equal(vars(found), vars(whole if found.finished else Outcome(whole.path)))
    assert refused > 300


def test_a_job_that_is_started_twice_at_once_runs_once():
    def work(outcome, threads):
        time.sleep(0.2)
        outcome.rows = [{"token": os.urandom(8).hex()}]

    job = Job("slow", work, memory=1)
    with ThreadPoolExecutor(3) as threads:
        outcomes = list(threads.map(job.finish, [Path()] * 3, [1] * 3))
    assert len({outcome.rows[0]["token"] for outcome in outcomes}) == 1
    assert [path.name for path in Path("outcomes").iterdir()] == ["slow.json"]


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK])
def test_jobs_run_on_a_file_system_without_locks(cause, monkeypatch):
    def refuse(*_):
        raise OSError(cause, os.strerror(cause))

    monkeypatch.setattr(fcntl, "flock", refuse)
    job = spiking_job(TINY, Path(), keep=True)
    assert run_here(job)[job.name].finished


@pytest.mark.filterwarnings("ignore:A worker")
def test_ctrl_c_reaches_a_worker_that_took_the_place_of_a_grown_one():
    def grow(outcome, threads):
        from loky import process_executor

        process_executor._MAX_MEMORY_LEAK_SIZE = -(10**12)
        process_executor._MEMORY_LEAK_CHECK_DELAY = 0
        outcome.rows = [{"process": os.getpid()}]

    def interrupt(outcome, threads):
        Path("process").write_text(str(os.getpid()))
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(20)
        Path("went on").touch()

    runner = Runner(workers=1, scheduler=None, progress=False)
    works = {"first": grow, "second": grow, "last": interrupt}
    with pytest.raises(KeyboardInterrupt):
        runner.run([Job(name, work, 1) for name, work in works.items()], Path().absolute())
    assert runner.endings["first"].rows[0]["process"] != int(Path("process").read_text())
    assert not Path("went on").exists()


def test_a_dask_worker_may_retire_in_the_middle_of_a_run():
    from distributed import get_worker

    job = spiking_job(TINY, Path().absolute(), keep=True)

    def retiring(outcome, threads):
        if not Path(f"{job.name}.h5").exists():
            with stdpnet.Simulation(out=f"{job.name}.h5", **TINY):
                worker = get_worker()
                worker.loop.add_callback(worker.close_gracefully)
                time.sleep(2)
        job.work(outcome, threads)

    with local_dask(n_workers=2, threads_per_worker=1) as client:
        runner = Runner(None, client, progress=False)
        runner.run([replace(job, work=retiring)], Path().absolute())
        assert len(client.nthreads()) == 1
    assert runner.endings[job.name].rows[0]["spikes"] > 0


def test_threads_of_one_dask_worker_give_a_study_the_same_results():
    settings = BRIEF_DRIFT | {"instances": 4}
    alone = stdpnet.drift(workers=1, **settings)
    with local_dask(n_workers=1, threads_per_worker=4) as client:
        together = stdpnet.drift(out="out", scheduler=client, **settings)
    assert together.table.equals(alone.table)


def test_threads_do_not_disturb_each_others_decoding():
    """With more units than trials, an SVM draws random numbers. Noise is hard to tell apart."""
    rng = np.random.default_rng(0)
    phases = rng.normal(size=(3, 100, 4)) @ rng.normal(size=(4, 60))
    decode = partial(stdpnet.representations.cross_decode, phases, np.arange(100) % 5)
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_array_equal(list(threads.map(decode, [0] * 3)), [decode()] * 3)


@pytest.fixture(params=["here", "processes", "dask"])
def runner(request):
    if request.param != "dask":
        yield partial(Runner, 1 if request.param == "here" else 2, None)
        return
    with local_dask(n_workers=1) as client:
        yield partial(Runner, None, client)


def test_jobs_can_follow_from_the_endings_of_others(runner, capsys):
    """A search, as a fit makes one: each ending decides the next job, stored or not."""

    def halving(number):
        def work(outcome, threads):
            if number == 3:
                raise InputError("3 is odd.")
            outcome.rows = [{"half": number // 2, "token": os.urandom(8).hex()}]

        return Job(f"halve-{number}", work, memory=1)

    def follow(job, ending):
        return [halving(ending.rows[0]["half"])] if isinstance(ending, Outcome) else []

    rows = []
    for _ in range(2):
        search = runner(progress=True)
        search.run([halving(24), halving(12)], Path().absolute(), follow, isolated=False)
        assert str(search.endings.pop("halve-3")) == "3 is odd."
        rows.append({name: ending.rows for name, ending in search.endings.items()})
    assert search.endings.keys() == {"halve-24", "halve-12", "halve-6"} and rows[0] == rows[1]
    assert capsys.readouterr().err.endswith("4/4 halve-3 failed: 3 is odd.\n")
