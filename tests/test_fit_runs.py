"""Fits of real, tiny networks: their runs, stopping early, objectives, and workers."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import stdpnet
from helpers import COMMAND, cli, local_dask
from stdpnet import InputError
from stdpnet.experiments.fit import job
from stdpnet.experiments.fit.description import read_description
from stdpnet.experiments.fit.fingerprint import fingerprint
from stdpnet.experiments.fit.stopping import run_until_stuck, unwanted_states
from stdpnet.experiments.fit.targets import Target
from stdpnet.spiking.areas import make_plan

BRIEF = {"trials": 2, "leaders": 1, "test_seeds": 2, "workers": 1}
TINY = {"settings": {"size": 10, "duration": "2s"}, "vary": {"background_rate": [2, 15]}}
SATURATING = {"psp_inhibitory": 0, "psp_excitatory": 8, "pruning": False}
EMPTYING = {"bands": "absolute", "tau_act": "1s", "background_rate": 1}
OF_CONDITIONS = """
trials = 14
batch = 2
leaders = 2
rescoring_seeds = 2
test_seeds = 2

[settings]
size = 10
duration = "3s"
areas.V1 = {}
areas.V2 = {}
projections = [{ source = "V1", target = "V2" }]

[conditions.pulsed]
areas.V1 = { stim = "pulses.csv", stim_period = "20ms" }

[conditions.quiet]

[vary]
areas.V1.background_rate = [1, 10]
areas.V2.threshold = [-85, -30]

[targets]
pulsed.V1.excitatory_rate = [5, 15]
quiet.V1.excitatory_rate = [0, 5]
"""


def write_pulses(folder=Path(), units=10):
    rows = "".join(f"5,{unit}\n" for unit in range(units))
    (folder / "pulses.csv").write_text(f"time_ms,unit\n{rows}")


def test_the_command_resumes_after_a_kill_and_its_files_repeat_the_runs():
    Path("given").mkdir()
    Path("given/fit.toml").write_text(OF_CONDITIONS)
    write_pulses(Path("given"))
    undisturbed = stdpnet.fit("given/fit.toml", "undisturbed", workers=1)

    arguments = "fit", "given/fit.toml", "--out=out", "--json"
    with subprocess.Popen([*COMMAND, *arguments, "--workers=2"], stderr=subprocess.PIPE) as first:
        assert any(line.startswith(b"search 9/14: ") for line in first.stderr)
        first.send_signal(signal.SIGKILL)
    done = cli(*arguments, "--workers=1")
    assert done.returncode == 0 and "test 2/2" in done.stderr
    assert Path("out/table.csv").read_text() == Path("undisturbed/table.csv").read_text()
    assert json.loads(done.stdout)["met"] is True
    assert Path("out/report.html").read_text().count("<img") == 3
    assert sum(file.stat().st_size for file in Path("out/outcomes").iterdir()) < 500_000

    failed = undisturbed.table[undisturbed.table["status"] == "failed"]
    assert len(failed) and failed["error"].str.contains("must be above v_rest").all()
    last = undisturbed.table.iloc[-1]
    for file, condition in ("best", "pulsed"), ("best-pulsed", "pulsed"), ("best-quiet", "quiet"):
        assert "seed" not in tomllib.loads(Path(f"out/{file}.toml").read_text())
        run = stdpnet.simulate(config=f"out/{file}.toml", seed=int(last["seed"]))
        rate = run.area("V1").summary()["excitatory_rate"]
        assert rate == last[f"{condition}.V1.excitatory_rate"]


def test_an_edited_stimulus_is_never_mixed_with_the_old_one(monkeypatch):
    write_pulses()
    description = TINY | {"conditions": {"own": {"stim": "pulses.csv"}}}
    description["targets"] = {"spikes": [0, 10]}
    measure = job.measure

    def editing(*arguments):
        write_pulses(units=5)
        return measure(*arguments)

    monkeypatch.setattr(job, "measure", editing)
    with pytest.raises(InputError, match=r"pulses\.csv changed while"):
        stdpnet.fit(description, "out", **BRIEF)
    assert not list(Path("out/outcomes").glob("*.json"))
    with pytest.raises(InputError, match="holds a fit with other"):
        stdpnet.fit(description, "out", **BRIEF)


def test_every_number_in_a_sweeps_row_is_a_target_with_the_same_value():
    settings = {"size": 20, "stim": "bars", "duration": "3s"}
    swept = stdpnet.sweep({"settings": settings, "seeds": [7]}, "swept", keep_runs=False)
    row = swept.loc[:, "status":].select_dtypes("number").dropna(axis=1).iloc[0]
    assert {"layers_p", "rate_si", "cv", "synchrony", "motif_021C_z"} <= set(row.index)

    def measured(columns):
        targets = {column: [0, 1] for column in columns}
        description = {"settings": settings, "vary": TINY["vary"], "targets": targets}
        asked = read_description(description, None, {})
        done = job.fit_job(asked, {"background_rate": 10}, seed=7, may_stop=True)
        return done.finish(Path("swept"), threads=1).rows[0]

    everything, little = measured(row.index), measured(["si_units"])
    assert {name: everything[name] for name in row.index} == row.to_dict()
    costly = {name for name in row.index if little.get(name) != row[name]}
    assert {"cv", "layers_p"} < costly
    assert all(job.needs_spikes(name) or job.needs_controls(name) for name in costly)


def ending(**settings):
    settings = {"size": 10, "seed": 1, "duration": "30s", "record_units": []} | settings
    with stdpnet.Simulation(threads=1, **settings) as simulation:
        stuck = run_until_stuck(simulation, make_plan(settings), ["empty", "saturated"])
        return stuck and stuck.state, simulation.time // 1000


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (SATURATING, ("saturated", 10)),
        (EMPTYING, ("empty", 2)),
        ({"size": 30, "stim": "bars", "duration": "14s"}, (None, 14)),
        ({"size": 30, "preset": "spontaneous", "duration": "14s"}, (None, 14)),
        (EMPTYING | {"regrowth_rate": 0.01}, (None, 30)),
        (EMPTYING | {"schedule": [{"at": "20s", "regrowth_rate": 1}]}, (None, 30)),
        (EMPTYING | {"schedule": [{"at": "9s", "ramp": "6s", "threshold": -45}]}, ("empty", 15)),
        (SATURATING | {"schedule": [{"at": "20s", "psp_excitatory": 0.1}]}, (None, 30)),
        (SATURATING | {"homeostasis": "threshold"}, (None, 30)),
        ({"areas": {"V1": EMPTYING, "V2": {}}}, (None, 30)),
        ({"areas": {"V1": EMPTYING, "V2": SATURATING}}, ("saturated", 10)),
    ],
)
def test_a_run_stops_only_when_it_is_stuck(settings, expected):
    assert ending(**settings) == expected


@pytest.mark.parametrize(
    ("target", "states"),
    [
        (("surviving_fraction", 0.05, 0.1), ["empty", "saturated"]),
        (("surviving_fraction", 0, 0.0001), ["saturated"]),
        (("excitatory_rate", 150, math.inf), ["empty"]),
        (("spikes", 1e5, 2e5), []),
    ],
)
def test_a_state_that_a_target_asks_for_stops_no_run(target, states):
    assert unwanted_states([Target("", "", *target)], make_plan({"size": 10})) == states


def test_only_trials_are_stopped_and_the_winner_runs_to_its_end():
    settings = {"size": 10, "duration": "20s", "bands": "absolute", "tau_act": "1s"}
    description = TINY | {"settings": settings, "targets": {"si_units": [5, math.inf]}}
    found = stdpnet.fit(description, "out", **BRIEF)
    assert found.table["status"].tolist() == ["stopped", "stopped", "done", "done"]
    assert found.table["stopped"][0].startswith("empty at ")
    assert not found.met and "fully pruned" in repr(found)


def test_a_lambda_of_the_runs_gives_the_same_on_any_workers():
    wanted = 30
    description = TINY | {"conditions": {"bars": {"stim": "bars"}, "none": {}}}

    def fit(out, **where):
        return stdpnet.fit(
            description,
            out,
            objective=lambda runs: abs(len(runs["bars"].spikes("1s", "2s").times) / wanted - 20),
            **BRIEF | where,
        )

    here = fit("here")
    run = stdpnet.simulate(**here.settings("bars"), seed=int(here.table["seed"].iloc[-1]))
    assert here.table["objective"].iloc[-1] == abs(len(run.spikes("1s", "2s").times) / 30 - 20)
    assert here.notes["trial"] == here.stage("search")["objective"].argmin() + 1
    pd.testing.assert_frame_equal(fit("processes", workers=2).table, here.table)
    with local_dask(n_workers=1, threads_per_worker=2) as client:
        pd.testing.assert_frame_equal(fit("dask", scheduler=client).table, here.table)
    fit("here")
    wanted = 40
    with pytest.raises(InputError, match="holds a fit with other"):
        fit("here")


def test_an_objective_may_have_a_target_range():
    description = TINY | {"targets": {"objective": [1500, 2500]}}
    found = stdpnet.fit(description, "out", objective=lambda run: run.duration, **BRIEF)
    assert found.met and found.as_dict()["targets"]["objective"]["mean"] == 2000


LOCK = threading.Lock()


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (lambda run: run.no_such, "all failed.*The objective raised AttributeError"),
        (lambda run: run.rates(), "must return one number, not a ndarray"),
        (lambda run: LOCK.locked(), "cannot be copied to a worker"),
        ("si_units", "must be a function"),
    ],
)
def test_a_faulty_objective_is_named(objective, message):
    with pytest.raises(InputError, match=message):
        stdpnet.fit(TINY, "out", objective=objective, **BRIEF)


SCRIPT = """
import numpy as np
from functools import partial
WANTED = np.array([1.0, 2.0])
class Scale:
    def of(self, value):
        return 3 * value
def helper(run, depth=4):
    return helper(run, depth - 1) if run in {"a", "b", "c"} else np.abs(WANTED - Scale().of(run))
objective = partial(lambda power, run: sum(each**power for each in helper(run)), 5)
"""


def fingerprint_of(script):
    exec(script, names := {"__name__": "__main__"})
    return fingerprint(names["objective"])


def test_an_objective_is_known_by_all_that_it_uses():
    edits = {"2.0": "2.5", "3 *": "6 *", "=4": "=7", "abs": "exp", ", 5)": ", 8)", "**": "*"}
    edited = [SCRIPT.replace(old, new) for old, new in edits.items()]
    assert len(set(map(fingerprint_of, [SCRIPT, *edited]))) == 1 + len(edits)
    assert fingerprint_of(f"# A comment.\n{SCRIPT}") == fingerprint_of(SCRIPT)

    printing = f"from {fingerprint.__module__} import fingerprint; print(fingerprint(objective))"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT + printing], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1
