import json
import subprocess
import sys
from pathlib import Path

import pytest

import stdpnet
from helpers import assert_same_run, cli

SMALL = ["--size", 20, "--stim", "bars", "--duration", "2s"]


def test_a_drawn_seed_is_printed_and_stored_and_names_the_file():
    result = cli("simulate", *SMALL)
    (path,) = Path().iterdir()
    run = stdpnet.load(path)
    assert path.name == f"size20-bars-seed{run.seed}.h5" and f"seed {run.seed}" in result.stdout
    again = stdpnet.simulate(size=20, stim="bars", duration="2s", seed=run.seed)
    assert again.path.name == f"size20-bars-seed{run.seed}-2.h5"
    assert_same_run(run, again)


def test_json_is_all_that_stdout_holds():
    summary = json.loads(
        cli("simulate", *SMALL, "--set", "tau_mem=7ms", "--out", "a.h5", "--json").stdout
    )
    run = stdpnet.load("a.h5")
    assert run.config.tau_mem == 7 and summary["spikes"] == len(run.spikes())
    assert summary["surviving_fraction"] == len(run.synapses()) / len(run.synapses("0s"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", 0], "multiple of 10"),
        (["--size", 55], "multiple of 10"),
        (["--size", 5000], "of memory"),
        (["--stim", "barz"], "Did you mean 'bars'"),
        (["--set", "tau_men=7ms"], "Did you mean 'tau_mem'"),
        (["--set", "threshold=nan"], "threshold"),
        (["--set", "threshold"], "key=value"),
        (["--duration", "500"], "its unit"),
        (["--out", "nowhere/run.h5"], "no folder"),
        (["--out", "/proc/run.h5"], "Cannot write"),
        (["--out", "x" * 300], "too long"),
        (["--out", "."], "Name a file"),
    ],
)
def test_bad_input(arguments, message):
    result = cli("simulate", *arguments)
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr
    assert not list(Path().iterdir())


def test_only_force_overwrites():
    Path("a.h5").write_text("precious")
    assert cli("simulate", *SMALL, "--out", "a.h5").returncode == 2
    assert (
        cli(
            "simulate", *SMALL, "--out", "a.h5", "--force", "--set", "probe_synapses=1:1"
        ).returncode
        == 2
    )
    assert Path("a.h5").read_text() == "precious"
    assert cli("simulate", *SMALL, "--out", "a.h5", "--force").returncode == 0
    assert stdpnet.load("a.h5").finished


def test_resume_extends_and_branches():
    cli("simulate", *SMALL, "--out", "a.h5")
    assert cli("resume", "a.h5", "--duration", "3s").returncode == 0
    assert cli("resume", "a.h5", "--duration", "5s", "--stim", "AB").returncode == 2
    assert (
        cli("resume", "a.h5", "--duration", "5s", "--stim", "AB", "--out", "b.h5").returncode == 0
    )
    assert stdpnet.load("a.h5").duration == 3000
    assert stdpnet.load("b.h5").presentations.labels.tolist() == ["bars", "bars", "AB"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy"), (["simulate", *SMALL], "matplotlib numba scipy pandas networkx")],
)
def test_heavy_libraries_stay_unloaded(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "stdpnet", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in loaded and not loaded & set(unwanted.split())


def test_the_progress_bar_shows_time_rate_and_synapses(monkeypatch, capsys):
    monkeypatch.setattr("stdpnet.run.progress.is_watched", lambda: True)
    monkeypatch.setattr("stdpnet.run.progress._BAR_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    stdpnet.simulate(size=10, duration="20s", progress=True, seed=1)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("of 20 s", "spikes/s", "synapses left", "to go"))
