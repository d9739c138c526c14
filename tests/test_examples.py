import runpy
import sys
from pathlib import Path

import pytest

import stdpnet
from stdpnet.experiments.plan import read_plan

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("circuit_emergence", ".png"),
        ("branching", "none Circuit("),
        ("own_network", "activation_3"),
        ("planted_pattern", "⟨5, 9, 4, 2; 13, 53, 109⟩"),
    ],
)
def test_scripts(name, expected, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, "20"])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_the_sweep_example():
    cases = read_plan(EXAMPLES / "sizes.toml").cases
    assert len(cases) == 24 and stdpnet.simulate(**cases[0].settings, duration="1s").finished
