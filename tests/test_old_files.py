"""What stdpnet 0.2.0 wrote opens whole, and can be carried on. data/0.2.0/make.py made it."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import stdpnet
from helpers import assert_same_run, unpack
from stdpnet import InputError, ann
from stdpnet.experiments.conduct import AUTOMATIC
from stdpnet.experiments.decay import job as decay_job

MODEL = "model.safetensors"
STUDIES = {
    "decay": {"model": MODEL, "data": "digits", "retrain": [200], "control": [], "repeats": 1}
    | {"rounds": 2, "cka_images": 16},
    "drift": {"instances": 2, "tasks": 2, "epochs": 2, "hidden": [16], "trials": 8},
    "compare": {"cnn": MODEL, "seeds": 1, "rounds": 1, "sparsities": [0.5], "images": 64}
    | {"test_images": 100, "size": 20, "development": "1s", "retraining": "100ms", "trials": 4},
}


def stamps(pattern):
    return {path: path.stat().st_mtime_ns for path in Path().glob(pattern) if path.name[0] != "."}


def assert_table_is(table, path):
    """In the columns that 0.2.0 had. Analyses may round differently on another machine."""
    old = pd.read_csv(path)
    new = table[old.columns].replace({"": np.nan, None: np.nan})
    pd.testing.assert_frame_equal(new, old, check_dtype=False)


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_resumes_exactly(version):
    unpack(f"run-v{version}")
    with h5py.File("run.h5") as file:
        assert file.attrs["format_version"] == version
    expected, stopped = np.load("expected.npz"), stdpnet.load("run.h5")
    assert stopped.duration == 1000 and bool(len(stopped.injured_synapses())) == (version == 2)
    np.testing.assert_array_equal(
        stopped.spikes().units, expected["units"][expected["times"] < 1000]
    )
    assert stopped.analyze(shuffles=0).columns()["surviving_fraction"] < 1

    run = stdpnet.resume("run.h5")
    found = {"times": run.spikes().times, "units": run.spikes().units}
    found |= {name: getattr(run.synapses(), name) for name in ("pre", "post", "activation")}
    assert expected["times"].max() > 1900
    for name, array in found.items():
        np.testing.assert_array_equal(array, expected[name], err_msg=name)


def test_a_model_gives_the_same_logits():
    unpack("model")
    model, test = ann.load_model(MODEL), ann.load_images("digits").test
    np.testing.assert_allclose(model.logits(test.images[:20]), np.load("logits.npy"), atol=1e-4)
    assert model.accuracy(*test) > 0.95 and model.origin["recipe"]["epochs"] == 10


def test_a_finished_sweep_is_not_run_again():
    unpack("sweep")
    unpack("sweep", "old")
    before = stamps("out/*.h5") | stamps("out/outcomes/*")
    table = stdpnet.sweep("sweep.toml", "out")
    assert_table_is(table, "old/out/table.csv")
    assert stamps("out/*.h5") | stamps("out/outcomes/*") == before
    for row in table.itertuples():
        assert len(stdpnet.load(Path("out", row.file)).spikes()) == row.spikes
    assert stdpnet.plots.save("old/out", "sweep", "sweep.png").exists()


def test_an_interrupted_sweep_ends_as_the_finished_one():
    unpack("sweep-interrupted")
    unpack("sweep", "old")
    assert list(pd.read_csv("out/table.csv").status) == ["done"] * 2 + ["unfinished"] * 2
    finished = {p: stamp for p, stamp in stamps("out/*.h5").items() if stdpnet.load(p).finished}
    table = stdpnet.sweep("sweep.toml", "out", workers=1)
    assert_table_is(table, "old/out/table.csv")
    assert len(finished) == 2 and finished.items() < stamps("out/*.h5").items()
    for name in table.file:
        assert_same_run(stdpnet.load(Path("out", name)), stdpnet.load(Path("old/out", name)))


def test_a_sweeps_rows_are_not_taken_for_another_stimulus():
    unpack("sweep")
    old = pd.read_csv("out/table.csv")
    Path("pulses.csv").write_text("time_ms,unit,amplitude\n0,1,60\n3,2,1\n")
    table = stdpnet.sweep("sweep.toml", "out", workers=1)
    assert list(table.file == old.file) == list(table.spikes == old.spikes) == [1, 1, 0, 0]
    assert all(Path("out", name).exists() for name in old.file)


@pytest.mark.parametrize("kind", STUDIES)
def test_a_study_opens_whole_and_is_not_run_again(kind):
    unpack(kind)
    unpack("model")
    old, before = stdpnet.load_study("out"), stamps("out/outcomes/*")
    assert old.kind == kind and json.dumps(old.as_dict()) and "DEMO" in repr(old)
    assert_table_is(old.table, "out/table.csv")
    assert bool(old.arrays) == (kind != "compare")

    conduct = getattr(stdpnet, kind)
    again = conduct(out="out", workers=1, **STUDIES[kind])
    assert stamps("out/outcomes/*") == before
    pd.testing.assert_frame_equal(again.table, old.table)
    np.testing.assert_equal(again.arrays, old.arrays)
    with pytest.raises(InputError, match="other settings"):
        conduct(out="out", workers=1, seed=2, **STUDIES[kind])


@pytest.mark.parametrize("kind", ["sweep", *STUDIES])
def test_a_folder_is_not_taken_over_by_another_command(kind):
    unpack(kind)
    before = stamps("out/**/*")
    with pytest.raises(InputError, match=f"results of {kind}"):
        if kind == "sweep":
            stdpnet.drift(out="out", force=True, **STUDIES["drift"])
        else:
            stdpnet.sweep({"settings": {"size": 10}}, "out", force=True)
    assert stamps("out/**/*") == before


def test_a_study_takes_more_repeats():
    unpack("drift")
    before = stamps("out/outcomes/*")
    study = stdpnet.drift(out="out", workers=1, **STUDIES["drift"] | {"instances": 3})
    assert set(study.table.instance) == {0, 1, 2}
    assert before.items() < stamps("out/outcomes/*").items()


def test_an_interrupted_study_goes_on_from_its_last_round(monkeypatch):
    unpack("decay-interrupted")
    unpack("decay", "old")
    unpack("model")
    [folder], injure, injuries = Path().glob("decay-*"), decay_job.injure, []
    assert stdpnet.load_study(folder).table["round"].max() == 1
    monkeypatch.setattr(decay_job, "injure", lambda *given: injuries.append(injure(*given)))
    study, old = stdpnet.decay(out=AUTOMATIC, **STUDIES["decay"]), stdpnet.load_study("old/out")
    assert len(injuries) == 1 and study.folder.samefile(folder)
    pd.testing.assert_frame_equal(study.table, old.table, atol=0.005)
    np.testing.assert_allclose(study.cka, old.cka, atol=1e-3)
