"""The core's projections and copies, used directly."""

import numpy as np
import pytest

from helpers import BUSY
from stdpnet import _core, machine
from stdpnet._core import Population
from stdpnet.spiking.core import unwired_network
from stdpnet.spiking.model import FIXED, PLASTIC
from stdpnet.spiking.protocol import make_protocol

EXCITATORY, INHIBITORY, ALL = Population.excitatory, Population.inhibitory, Population.all
RULE = _core.LevelRule(
    tau_plus=14, tau_minus=14, a_plus=2, a_minus=2, tau_act=11_000, band_width=20, band_spacing=0
)
TYPES = np.array([0, 0, 1, 1], bool)


def quiet_network(types=TYPES, threads=3):
    ones = np.ones(len(types))
    units = _core.UnitModel(
        table=_core.UnitTable(threshold=50 * ones, tau_mem=15 * ones, refractory=ones),
        psps=_core.Psps(ee=1, ei=3, ie=-5, ii=-7),
        homeostasis=_core.Homeostasis(regulated=_core.Regulated.none, target=0, rate=0),
        background=_core.BackgroundParameters(probability=0, psp=0),
        death=_core.Death(),
    )
    return _core.Network(
        units=units,
        inhibitory=types,
        threads=threads,
        blocks=threads,
        instruction_set=machine.instruction_set(),
    )


def projection(source=EXCITATORY, target=ALL, store=None, **others):
    return _core.Projection(
        source=source, target=target, store=store or _core.fixed_store(), **others
    )


def synapses_of(matrix, **columns):
    offsets = np.r_[0, np.count_nonzero(matrix, axis=1).cumsum()]
    return _core.Synapses(
        offsets=offsets, targets=matrix.nonzero()[1], weights=matrix[matrix != 0], **columns
    )


def members(population):
    return {EXCITATORY: ~TYPES, INHIBITORY: TYPES, ALL: TYPES | ~TYPES}[population]


@pytest.mark.parametrize("target", [EXCITATORY, INHIBITORY, ALL])
@pytest.mark.parametrize("source", [EXCITATORY, INHIBITORY])
@pytest.mark.parametrize("store", ["fixed", "weighted", "generic", "levels"])
@pytest.mark.parametrize("delays", [(2, 2), (7, 7), (5, 64)])
def test_a_spike_reaches_the_projections_targets_after_its_delay(store, source, target, delays):
    P = np.where(TYPES[:, None], np.where(TYPES, -7, -5), np.where(TYPES, 3, 1))
    kind, mV = {
        "fixed": (_core.fixed_store(), P),
        "weighted": (_core.weighted_store(), np.full((4, 4), 0.25)),
        "generic": (_core.generic_store(RULE), 2 * P),
        "levels": (_core.level_store(RULE), 2 * P),
    }[store]
    matrix = mV * np.outer(members(source), members(target)) * ~np.eye(4, dtype=bool)
    least, delay = delays
    network = quiet_network()
    network.set_group(
        "only", [projection(source, target, kind, least_delay=least, greatest_delay=delay)]
    )
    network.connect(["only"], synapses_of(matrix, delays=np.full(np.count_nonzero(matrix), delay)))
    assert network.synapses("only", 0, 4).targets.tolist() == matrix.nonzero()[1].tolist()

    sender = members(source).argmax()
    kick = _core.Stimulus(steps=[0], units=[sender], amplitudes=[60])
    assert network.advance(delay, kick).spike_offsets.tolist() == [0, 0] + [1] * (delay - 1)
    assert not network.potentials().any()
    network.advance(1)
    np.testing.assert_array_equal(network.potentials(), matrix[sender])


@pytest.mark.parametrize("firing", [1, 7, 8, 9, 31, 32, 248, 249, 600])
@pytest.mark.parametrize("units", [1300, 150_000])
def test_fixed_rows_of_any_density_add_up(firing, units, instruction_set):
    generator = np.random.default_rng(firing)
    types = generator.random(units) < 0.2
    types[:firing] = False
    lengths = generator.choice([1, 3, 31, 32, 33, 100, 1299], firing)
    rows = [np.sort(generator.choice(units, length, replace=False)) for length in lengths]
    rows[0] = np.arange(units)
    targets = np.concatenate(rows)
    offsets = np.pad(np.cumsum([0, *map(len, rows)]), (0, units - firing), "edge")
    network = quiet_network(types, threads=1)
    network.set_group("only", [projection()])
    network.connect(["only"], _core.Synapses(offsets=offsets, targets=targets))
    np.testing.assert_array_equal(network.synapses("only", 0, firing).targets, targets)

    network.advance(
        3, _core.Stimulus(steps=[0] * firing, units=range(firing), amplitudes=[60] * firing)
    )
    np.testing.assert_array_equal(
        network.potentials(), np.bincount(targets) * np.where(types, 3, 1)
    )


def test_projections_that_cannot_work_are_refused():
    plastic = _core.level_store(RULE)
    for projections, message in [
        ([projection(least_delay=3)], "delay"),
        ([projection(least_delay=1)], "delay"),
        ([projection(greatest_delay=65)], "delay"),
        ([projection(ALL)], "one type"),
        ([projection(), projection()], "different sources"),
        (
            [
                projection(store=plastic),
                projection(INHIBITORY, store=_core.generic_store(RULE)),
            ],
            "only one plastic",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            quiet_network().set_group("bad", projections)

    started = quiet_network()
    started.advance(1)
    with pytest.raises(ValueError, match="from the start"):
        started.set_group("late", [projection(store=plastic)])
    with pytest.raises(ValueError, match="longest delay"):
        started.set_group("late", [projection(greatest_delay=3)])


def test_synapses_must_fit_their_projections():
    network, everything = quiet_network(), synapses_of(1 - np.eye(4))
    network.set_group("some", [projection()])
    with pytest.raises(ValueError, match="exactly one projection"):
        network.connect(["some"], everything)
    with pytest.raises(ValueError, match="no group"):
        network.connect(["other"], everything)
    with pytest.raises(ValueError, match="outside its projection"):
        network.connect(["some"], synapses_of(np.eye(4, k=3), delays=[3]))
    with pytest.raises(ValueError, match="needs its rows"):
        network.advance(1)

    network.set_group("other", [projection(INHIBITORY)])
    network.connect(["some", "other"], everything)
    with pytest.raises(ValueError, match="a row for every source"):
        network.disconnect("some", synapses_of(np.ones((3, 4))))
    network.disconnect("some", synapses_of(np.eye(4, k=1)))
    assert network.synapses("some", 0, 4).targets.tolist() == [2, 3, 0, 3]


def busy_network():
    """In the middle of an epoch, with every kind of store."""
    protocol = make_protocol(BUSY)
    network = unwired_network(protocol.model, threads=3)
    for piece in protocol.wiring(threads=1):
        network.connect([FIXED, PLASTIC], piece)
    network.set_group("weighted", [projection(store=_core.weighted_store())])
    network.connect(
        ["weighted"], synapses_of(0.3 * np.eye(400, k=1) * ~protocol.inhibitory[:, None])
    )
    network.advance(377)
    return network


def future_of(network):
    stretch, plastic = network.advance(600), network.synapses(PLASTIC, 0, 400)
    assert len(stretch.spike_units) > 1000
    return stretch.spike_offsets, stretch.spike_units, plastic.values, network.potentials()


@pytest.mark.parametrize("store", ["level_store", "generic_store"])
def test_a_copy_has_the_same_future_and_shares_nothing(store, monkeypatch):
    monkeypatch.setattr(_core, "level_store", getattr(_core, store))
    original = busy_network()
    twin, diverging = original.copy(), original.copy()
    diverging.set_conditions(plasticity=True, pruning=False, noise_seed=7)
    expected = future_of(busy_network())

    assert not np.array_equal(future_of(diverging)[1], expected[1])
    np.testing.assert_equal(future_of(original), expected)
    del original
    np.testing.assert_equal(future_of(twin), expected)
