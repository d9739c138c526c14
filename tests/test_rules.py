"""The generic path: against the equations, against the fast path, and under a rule of its own."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from helpers import BUSY, assert_same_run, assert_same_spikes, busy
from models import small
from stdpnet import _core
from test_exactness import SCENARIOS, assert_agree, run_both

ROOT = Path(__file__).parents[1]
COMPILER = os.environ.get("CXX", "c++")


def take_generic_path(monkeypatch):
    monkeypatch.setattr(_core, "level_store", _core.generic_store)


@pytest.mark.parametrize("name", ["circuits", "simultaneous spikes", "fast decay", "switches"])
def test_the_generic_path_follows_the_equations(name, monkeypatch):
    take_generic_path(monkeypatch)
    run, expected = run_both(**SCENARIOS[name])
    assert_agree(run, expected, run.duration)


def test_the_generic_path_takes_delays_and_an_asymmetric_window(monkeypatch):
    take_generic_path(monkeypatch)
    run, expected = run_both(**small("levels", "drawn", duration="1s"))
    assert_agree(run, expected, run.duration)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_fast_path_runs_the_rule_as_it_is_written(name, monkeypatch):
    """Fails if model/rules/levels.hpp is edited in a way that the closed form does not follow."""
    plastic = stdpnet.simulate(**SCENARIOS[name] | {"duration": "0s"}).synapses()
    probed = {"probe_synapses": np.stack([plastic.pre, plastic.post], 1), "probe_interval": "7ms"}
    fast = stdpnet.simulate(**SCENARIOS[name], **probed)
    take_generic_path(monkeypatch)
    generic = stdpnet.simulate(**SCENARIOS[name], **probed)

    assert_same_spikes(fast.spikes(), generic.spikes())
    ours, theirs = fast.probes(), generic.probes()
    agree = np.isclose(ours.value, theirs.value, atol=1e-3, rtol=0, equal_nan=True)
    agree &= ours.activation == theirs.activation
    # An L within rounding of an edge may cross it a step apart on the two paths.
    assert (~agree).any(axis=0).mean() <= 0.005


def test_the_generic_path_is_the_same_on_any_threads_and_through_checkpoints(monkeypatch):
    take_generic_path(monkeypatch)
    stdpnet.simulate(**BUSY, duration="377ms", threads=3, out="parts.h5")
    resumed = stdpnet.resume("parts.h5", duration="1s", threads=2)
    assert_same_run(resumed, busy(duration="1s", threads=1))


def compile_the_pages_rule():
    page = (ROOT / "docs/architecture.md").read_text()
    header = Path("model/rules/power_law.hpp")
    header.parent.mkdir(parents=True)
    header.write_text(re.search(r"^```cpp\n(#pragma once.*?)^```", page, re.M | re.S)[1])
    options = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-I.", f"-I{ROOT / 'cpp'}"]
    subprocess.run([COMPILER, *options, ROOT / "tests/rule_driver.cpp", "-o", "driver"], check=True)


def power_law_rule(S):
    """The input sent at each step, and the last w by source and target, which is 0 if pruned."""
    units = S.shape[1]
    x, y, w = np.zeros(units), np.zeros(units), np.ones((units, units))
    living, sent = ~np.eye(units, dtype=bool), []
    for fired in S:
        sent.append(fired @ (w * living))
        w = w + 0.02 * w**0.4 * np.outer(x, fired)
        w = np.maximum(w - 0.02 * 0.55 * w * np.outer(fired, y), 0)
        living &= w >= 0.7
        x, y = (x + fired) * np.exp(-1 / 17), (y + fired) * np.exp(-1 / 34)
    return np.array(sent), w * living


@pytest.mark.skipif(not shutil.which(COMPILER), reason="needs a C++ compiler")
def test_the_architecture_pages_rule_compiles_and_follows_its_equations():
    units, steps, checkpoint = 8, 2100, 1111
    S = np.random.default_rng(1).random((steps, units)) < 0.05
    S[3:, 1] |= S[:-3, 0]  # Unit 1 follows unit 0, so one synapse grows and one is pruned.
    numbers = [units, steps, checkpoint]
    for fired in S:
        numbers += [fired.sum(), *np.flatnonzero(fired)]

    compile_the_pages_rule()
    output = subprocess.check_output(["./driver"], input=" ".join(map(str, numbers)), text=True)
    lines = output.splitlines()
    sources, targets, values = np.loadtxt(lines[steps:]).T
    w = np.zeros((units, units))
    w[sources.astype(int), targets.astype(int)] = values

    expected_input, expected_w = power_law_rule(S)
    assert expected_w[0, 1] > 1.2 and expected_w[1, 0] == 0
    np.testing.assert_allclose(np.loadtxt(lines[:steps]), expected_input, atol=1e-4)
    np.testing.assert_allclose(w, expected_w, atol=1e-4)
