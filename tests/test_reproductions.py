"""Runs the scripts behind the docs' results on tiny networks. Their findings are not tested."""

import runpy
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import stdpnet
from stdpnet.experiments.spiking_job import spiking_job
from stdpnet.jobs import pools

ROOT = Path(__file__).parents[1]
FIGURES = {path.name for path in ROOT.glob("docs/figures/*.png")}


def tiny_job(settings, folder, keep):
    """Most cases become the same job, which is run once."""
    stim = settings.get("stim", "none")
    tiny = {"size": 20, "scaling": "constant_degree", "seed": 1}
    tiny["stim"] = stim if stim in ("none", "bars") else "AB"
    if not keep:
        return spiking_job(tiny | {"duration": "2s"}, folder, keep)
    timing = {"duration", "schedule", "record_units", "record_windows"} & settings.keys()
    return spiking_job(tiny | {name: settings[name] for name in timing}, folder, keep)


@pytest.fixture
def run_script(monkeypatch):
    """Gives the names of the figures that the script made. Rendering them would be slow."""
    monkeypatch.syspath_prepend(ROOT / "reproductions")
    common, saved = import_module("common"), set()
    monkeypatch.setattr(common, "FOLDER", Path("runs").absolute())
    monkeypatch.setattr(common, "FRESH_SEEDS", (1, 2))
    monkeypatch.setattr(Figure, "savefig", lambda _, path, dpi: saved.add(path.name))
    monkeypatch.setattr(import_module("stdpnet.experiments.sweep"), "spiking_job", tiny_job)
    monkeypatch.setattr(pools, "run_locally", lambda *given: pools.run_here(*given[:3]))

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "reproductions" / name), run_name="__main__")
        return saved

    return run


def published(*prefixes):
    return {name for name in FIGURES if name.startswith(prefixes)}


def test_claims(run_script, capsys):
    assert run_script("claims.py") == published("claim")
    assert "Claim balanced" in capsys.readouterr().out


def test_calibration(run_script):
    assert run_script("calibration.py") == published("calibration")


def test_rule_presets(run_script, capsys):
    run_script("rule_presets.py")
    printed = capsys.readouterr().out
    assert printed.count("left at 500 s") == 2 and printed.count("rate at 200 s") == 1
    with pytest.raises(SystemExit, match="no table large"):
        run_script("rule_presets.py", "large")


def test_companions(run_script, monkeypatch):
    model, decay = stdpnet.ann.train("8,M,12", "digits", epochs=2, threads=1), stdpnet.decay

    def brief_decay(_, *given, **settings):
        brief = {"retrain": [64], "repeats": 1, "rounds": 1, "cka_images": 16}
        return decay(model, *given, **settings | brief)

    drift = {"instances": 2, "tasks": 2, "epochs": 1, "hidden": [16], "trials": 4}
    compare = {"cnn": model, "models": "spiking,cnn", "seeds": 1, "rounds": 1, "trials": 4}
    compare |= {"size": 20, "development": "1s", "retraining": "100ms", "sparsities": [0.5]}
    monkeypatch.setattr(stdpnet, "decay", brief_decay)
    monkeypatch.setattr(stdpnet, "drift", partial(stdpnet.drift, **drift))
    monkeypatch.setattr(stdpnet, "compare", partial(stdpnet.compare, **compare))
    assert run_script("companions.py", "digits") == published("decay", "drift", "compare")
