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
def findings(capsys, monkeypatch):
    """Runs an example, and gives the numbers that it printed after each label."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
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


def test_only_death_by_rate_ends_the_opening_burst(findings):
    found = findings("cell_death", 20, 1)
    excitatory, inhibitory, difference = found["circuits, 100"]
    assert excitatory > inhibitory > 0
    assert difference == pytest.approx(inhibitory - excitatory, abs=0.11)
    assert found["death by rate, 1.5 to 2 s"] == pytest.approx([10, 10], abs=1.5)
    assert found["no death, 1.5 to 2 s"][0] > 300
    assert found["random death, 1.5 to 2 s"][0] > 100


def test_over_pruning_lowers_the_rate_and_the_slow_field(findings):
    found = findings("over_pruning", 20, 1)
    assert found["synapses left (%)"][0] == 100
    for measure in "synapses left (%)", "spikes/s", "dB at 4-12 Hz":
        assert (np.diff(found[measure]) < 0).all()
    # So small a network decodes poorly: chance is 20%, with a standard deviation of 6.
    assert found["all spikes"][1] > 38 > max(found["all spikes"][-1], *found["shuffled labels"])


def test_regrowth_keeps_up_the_inputs_that_a_lesion_halves(findings):
    found = findings("lesion_recovery", 20, 1)
    sham, lesion = found["Plastic, neither, sham"], found["Plastic, neither, lesion"]
    assert lesion[0] == pytest.approx(sham[0] / 2, rel=0.15)
    regrown = found["Plastic, regrowth, lesion"]
    assert regrown[0] == lesion[0] and regrown[-1] > lesion[-1] + 10
    assert abs(found["Rate, homeostasis, lesion less sham"][-1]) < abs(
        found["Rate, neither, lesion less sham"][-1]
    )


def test_density_rises_and_falls_or_turns_over(findings):
    found = findings("synaptic_density", 20)
    first, most, last = found["fading regrowth"]
    assert most > 1.1 * first and found["no regrowth"][2] < last < first / 2
    assert found["pruned"] == pytest.approx(found["grown"], rel=0.03)
    # In a steady state, density is the rate of growth times the mean lifetime.
    # A few long lives put that mean above the median.
    density, median = found["constant regrowth"][2], found["lifetime"][0]
    assert median < density / found["grown"][0] < 2 * median


def test_the_closed_loop_holds_the_rate(findings):
    rates = findings("rate_clamp", 20)
    assert rates["open loop"][1] > 2 * rates["open loop"][0]
    assert rates["closed loop"] == pytest.approx([10, 10], rel=0.1)


def test_the_downstream_areas_follow_the_stimulus():
    run = stdpnet.simulate(config=EXAMPLES / "areas.toml", duration="8s")
    for name in "V1", "V2":
        assert not run.area(name).units.is_input.any()
        during = len(run.area(name).spikes("6020ms", "6200ms"))
        assert during > 1.5 * len(run.area(name).spikes("5820ms", "6000ms"))


def test_the_sweep_example():
    jobs = read_plan(EXAMPLES / "sizes.toml").jobs
    assert len(jobs) == 24 and stdpnet.simulate(**jobs[0], duration="1s").finished
