"""The presets of the other rules, on a small grid. docs/rule-presets.md has them at full size."""

import pytest

import stdpnet
from stdpnet.cli.simulate import simulate
from stdpnet.spiking.presets import PRESETS


@pytest.mark.parametrize("preset", ["additive", "multiplicative", "triplet", "vogels"])
def test_a_rules_preset_lives_and_prunes(preset):
    with stdpnet.Simulation(
        preset=preset, size=30, stim="bars", seed=4, record_units=[], threads=1
    ) as simulation:
        early = simulation.advance("10s").run.summary()
        run = simulation.advance("90s").run
        late, rates = run.summary(), run.history.excitatory_rate[run.history.times > 10_000]
        assert preset in (run.config.rule, run.config.inhibitory_rule)
    assert rates.min() > 3 and rates.max() < 30 and not late["warnings"]
    assert 0.1 < late["surviving_fraction"] < early["surviving_fraction"] - 0.1
    assert late["levels"][3] > 0.01 * late["plastic_synapses"]


def test_the_command_names_every_preset():
    option = simulate.__annotations__["preset"].__metadata__[0]
    assert all(preset in option.help for preset in PRESETS)
