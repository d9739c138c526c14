"""The field potential that the core records."""

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_spikes
from models import SMALL, small
from reference_checks import assert_follows_reference
from stdpnet import InputError

ELECTRODES = {"record_field": True, "electrodes": [(0, 0), (4.5, 9)], "electrode_reach": 1.2}


@pytest.mark.parametrize("rule", ["levels", "everything"])
def test_the_field_follows_the_reference_through_losses_and_a_checkpoint(rule, instruction_set):
    schedule = {"at": "40ms", "kill": {"share": 0.3}, "injure": {"share": 0.3, "synapses": "all"}}
    given = small(rule, "drawn", **ELECTRODES, schedule=schedule, background_rate=30)
    run = stdpnet.simulate(**given, duration="60ms", threads=3)
    assert_follows_reference(stdpnet.resume(run.path, duration="120ms"))
    field = run.field()
    assert field.channels == ("area", "0:0", "4.5:9") and (field.potential.std(axis=0) > 0.1).all()
    np.testing.assert_array_equal(run.field("50ms", "70ms").potential, field.potential[50:70])


def test_one_spike_shows_at_its_arrival_by_distance_and_the_stimulus_does_not():
    lone = {"wiring": ([0], [2]), "inhibitory": np.zeros(400), "stim": ([0], [0])}
    electrodes = {"electrodes": ["0:2", "19:2", "3:2", "3:3"], "electrode_reach": 1}
    run = stdpnet.simulate(
        **lone, **electrodes, record_field=True, background_rate=0, duration="9ms"
    )
    squares = np.add.outer(np.arange(-3, 4) ** 2, np.arange(-3, 4) ** 2)
    total = np.exp(-squares[squares <= 9] / 2).sum()
    expected = np.zeros((9, 5))
    expected[3] = 1.68 * np.array([1 / 400, *np.exp([0, -1 / 2, -9 / 2]) / total, 0])
    np.testing.assert_allclose(
        run.field().potential, expected, atol=2**-17
    )  # Each term is rounded.


def test_large_inputs_give_the_same_field_on_any_threads():
    loud = (
        SMALL | ELECTRODES | {"psp_excitatory": 300, "psp_inhibitory": -0.001, "duration": "50ms"}
    )
    one, five = (stdpnet.simulate(**loud, threads=threads) for threads in (1, 5))
    assert one.field().potential.max() > 1000
    np.testing.assert_array_equal(one.field().potential, five.field().potential)
    assert_same_spikes(one.spikes(), five.spikes())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"electrodes": [(5, 10)]}, "off the grid"),
        ({"electrodes": [(-1, 0)]}, "Bad electrodes"),
        ({"electrodes": [5, 5]}, "Bad electrodes"),
        ({"electrodes": "5:5", "electrode_reach": 0}, "Bad electrode_reach"),
        ({"electrode_reach": 2}, "set electrodes"),
        ({"electrodes": "5:5", "electrode_reach": 1, "inhibitory": [0]}, "reaches no unit"),
        ({}, "has no field potential"),
    ],
)
def test_bad_electrodes_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(size=10, wiring=([], []), **settings, duration="1ms").field()
