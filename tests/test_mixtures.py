"""Changes, deaths, injuries, regrowth, areas, fields and steering, all at once."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import stdpnet
from helpers import assert_same_records, busy, records
from mixtures import Mixer, plain_run, roundabout_run
from models import EVENTFUL
from reference_checks import assert_same_steps, assert_same_world
from stdpnet import _core


@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_any_mixture_follows_the_reference_however_it_is_run(seed):
    mixer, folder = Mixer(seed), Path(tempfile.mkdtemp(dir="."))
    mixture = mixer.mixture()
    run, while_live = plain_run(mixture, folder / "plain.h5")
    assert_same_records(run, while_live)
    assert_same_records(roundabout_run(mixture, mixer, folder), while_live)

    mixture.drive(world := reference.World(run))
    try:
        assert_same_world(run, world)
    except AssertionError:
        if world.first_tie == run.duration:
            raise
        for name, area in world.areas.items():  # Rounding may have decided the rest.
            assert_same_steps(run.area(name) if name else run, area, world.first_tie)


def test_the_same_bits_on_any_threads_and_instruction_set(monkeypatch):
    """It has enough units that all but its first stretches do start threads."""
    areas = EVENTFUL["areas"]
    areas = {"V1": areas["V1"] | {"size": 40}, "V2": areas["V2"] | {"size": 30}}
    given = EVENTFUL | {"areas": areas, "scaling": "constant_degree", "duration": "800ms"}
    expected = records(stdpnet.simulate(**given, threads=1))
    sets = _core.instruction_sets()
    for number, threads in enumerate([2, 3, 5]):
        monkeypatch.setenv("STDPNET_ISA", sets[number % len(sets)])
        assert_same_records(stdpnet.simulate(**given, threads=threads), expected)


def test_resuming_at_awkward_steps():
    whole = stdpnet.simulate(**EVENTFUL, duration="600ms")
    V1, V2 = map(whole.area, whole.areas)
    first_death = V1.deaths().times[0]
    assert first_death < 130 and len(V1.injuries()) and len(V2.births()) and len(V2.deaths())

    path = stdpnet.simulate(**EVENTFUL, duration="0s").path
    for stop in first_death, first_death + 1, 130, 131, 250, 251, 333, 600:
        out = f"{stop}.h5" if stop % 2 else None
        path = stdpnet.resume(path, duration=f"{stop}ms", out=out, threads=1 + stop % 3).path
    assert_same_records(stdpnet.load(path), whole)


@pytest.mark.parametrize(
    "idle",
    [
        {"death_above": 1000, "regrowth_rate": 0, "record_field": True, "electrodes": "3:4"},
        {"schedule": {"at": "77ms", "kill": [], "injure": {"share": 0}, "threshold": -40}},
        {"schedule": {"at": "77ms", "ramp": "300ms", "psp_excitatory": 0.84, "tau_syn": "14ms"}},
    ],
)
def test_features_that_have_nothing_to_do_change_nothing(idle):
    plain, other = (records(busy(duration="600ms", **extra)) for extra in ({}, idle))
    shared = [name for name in plain if not name.startswith("injuries")]
    assert_same_records(*({name: each[name] for name in shared} for each in (plain, other)))
