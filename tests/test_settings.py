import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stdpnet
from stdpnet import InputError
from stdpnet.fields import parse_assignments
from stdpnet.spiking.config import Config, resolve
from stdpnet.times import format_ms, to_ms, to_steps


@pytest.mark.parametrize(
    ("text", "steps"), [("500s", 500_000), (" 0.007 S", 7), ("2min", 120_000), ("1e3ms", 1000)]
)
def test_times(text, steps):
    assert to_steps(text) == steps


@pytest.mark.parametrize("text", ["500", 500, "-1s", "nan s", "1.5ms", "5 parsecs", "1e99s", None])
def test_bad_times(text):
    with pytest.raises(InputError):
        to_steps(text)


@given(st.integers(0, 10**12))
def test_written_times_read_back(steps):
    assert to_steps(format_ms(steps)) == steps


@given(st.text("0123456789.e+-/ msinh", max_size=12) | st.text(max_size=12))
def test_any_text_is_a_time_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert to_ms(text) >= 0


@given(
    st.sampled_from(list(Config.model_fields)), st.text('0123456789.,:-[]{}="eams ', max_size=14)
)
def test_any_assignment_is_a_setting_or_a_clear_error(key, text):
    with contextlib.suppress(InputError):
        config = resolve(parse_assignments([f"{key}={text}"], Config.model_fields))
        assert Config.checked(config.as_written()) == config


def test_arguments_override_the_file_which_overrides_the_preset():
    Path("lab").mkdir()
    Path("lab/pulses.csv").write_text("time_ms,unit\n1,1\n")
    Path("lab/my.toml").write_text(
        'Preset = "Spontaneous"\nsize = 20\nbands = "relative"\ntau-mem = "7ms"\n'
        'stim = "pulses.csv"\n'
        '[[schedule]]\nat = "5ms"\nplasticity = false\n'
    )
    config = stdpnet.simulate(config="lab/my.toml", size=10, duration="10ms").config
    assert (config.size, config.tau_mem, config.bands, config.psp_inhibitory) == (
        10,
        7,
        "relative",
        -1.4,
    )
    assert config.stim == "pulses.csv" and config.schedule[0]["plasticity"] is False


def test_lists_on_the_command_line():
    assignments = [
        "snapshots=1s,2s",
        "record_windows=1s:2s",
        "probe_synapses=1:2,3:4",
        "probe_units=7",
    ]
    config = resolve(parse_assignments(assignments, Config.model_fields))
    assert (config.snapshots, config.record_windows) == ((1000, 2000), ((1000, 2000),))
    assert (config.probe_synapses, config.probe_units) == (((1, 2), (3, 4)), (7,))


def test_interrupted_pruning_stops_halfway_unless_told():
    assert resolve({"pruning": "interrupted", "duration": "9s"}).pruning_until == 4500
    assert resolve({"pruning": "interrupted", "pruning_until": "1s"}).pruning_until == 1000
    assert [resolve({"pruning": word}).pruning for word in ("continuous", "off")] == [True, False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": -80}, "above v_rest"),
        ({"psp_inhibitory": 1}, "psp_inhibitory"),
        ({"schedule": [{"pruning": False}]}, "needs a time"),
        ({"schedule": [{"at": "1s", "delay": "3ms"}]}, "cannot change during a run"),
        ({"schedule": [{"at": "1s", "prunning": False}]}, "Did you mean 'pruning'"),
        ({"schedule": [{"at": "1s", "stim": "bras"}]}, "Did you mean 'bars'"),
        ({"probe_units": [100]}, "0 to 99"),
        ({"probe_synapses": [(1, 1)]}, "not a plastic synapse"),
        ({"record_windows": ["2s:1s"]}, "must end later"),
        ({"threads": 0}, "threads"),
        ({"config": "missing.toml"}, "Cannot read"),
        ({"size": 150, "phi_excitatory": 1, "scaling": "none"}, "onto a unit"),
    ],
)
def test_bad_settings_write_nothing(settings, message):
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(**{"size": 10} | settings)
    assert not list(Path().iterdir())


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    assert [name for name in Config.model_fields if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("text", ["10:20", "10:20:30"])
def test_numbers_with_colons_are_no_time_of_day(text):
    assert parse_assignments([f"electrodes={text}"], Config.model_fields) == {"electrodes": text}
