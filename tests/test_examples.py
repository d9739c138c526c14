import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from stdpnet.experiments.plan import read_plan

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        ("circuit_emergence", 20, ".png"),
        ("branching", 20, "none Circuit("),
        ("own_network", 20, "activation_3"),
        ("planted_pattern", 20, "⟨5, 9, 4, 2; 13, 53, 109⟩"),
        ("cnn_decay", 2, "Injury to conv4-conv6"),
        ("drift", 1, "drift-decoding.png"),
        ("compare", 1, "spiking, injured + plasticity"),
    ],
)
def test_scripts(name, argument, expected, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(argument)])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


@pytest.fixture
def findings(capsys):
    """Runs an example, and gives the numbers that it printed after each label."""

    def run(name):
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        *lines, figure = capsys.readouterr().out.splitlines()
        assert Path(figure).stat().st_size
        return {
            label: np.array(re.findall(r"[-+]?[\d.]+", text), float)
            for label, text in (line.split(": ") for line in lines if ": " in line)
        }

    return run


def test_only_additive_stdp_splits_the_weights(findings):
    shares = findings("weight_split")
    low, high, middle = shares["additive"]
    # The middle range is twice as wide as each of the others.
    assert min(low, high) > middle
    assert shares["multiplicative"][2] > 95


def test_only_triplets_potentiate_more_at_higher_frequencies(findings):
    changes = findings("pairing_frequency")
    assert (np.diff(changes["triplet, +10 ms"]) > 0).all()
    assert (np.diff(changes["additive, +10 ms"]) < 0).all()
    assert changes["triplet, -10 ms"][0] < 0 < changes["triplet, -10 ms"][-1]
    assert (changes["additive, -10 ms"] < 0).all()


def test_inhibitory_plasticity_reaches_each_target(findings):
    rates = findings("inhibitory_balance")
    assert rates["control"][0] > 60
    for target in 5, 10, 20, 40:
        assert rates[f"target {target}"][0] == pytest.approx(target, rel=0.15)


def test_the_sweep_example():
    jobs = read_plan(EXAMPLES / "sizes.toml").jobs
    assert len(jobs) == 24 and stdpnet.simulate(**jobs[0], duration="1s").finished
