"""Several areas in one run, and the projections between them."""

from pathlib import Path

import numpy as np
import pytest

import stdpnet
from helpers import assert_same_records, records
from models import EVENTFUL, RULES, SMALL
from reference import distance
from reference_checks import assert_follows_reference
from stdpnet import InputError

TWO = SMALL | {"areas": {"A": {}, "B": {}}, "projections": [{"source": "A", "target": "B"}]}


def test_plastic_projections_follow_the_reference():
    run = stdpnet.simulate(**EVENTFUL | {"probe_units": range(100)}, duration="600ms")
    assert_follows_reference(run)
    for source, target in ("V1", "V2"), ("V2", "V1"):
        levels = run.projection_history(source, target).levels
        assert (np.diff(levels[:, 0]) > 0).all() and levels[-1, 1:].any()


def test_fixed_projections_between_grids_of_different_sizes_follow_the_reference():
    dying = {"death_above": 50, "schedule": {"at": "77ms", "kill": {"share": 0.3}}}
    areas = {
        "large": {"size": 20, "stim": "random", "alpha_excitatory": 0.1} | dying,
        "small": {"stim": "none", "schedule": {"at": "99ms", "psp_excitatory": 1.4}},
        "few": RULES["additive"] | {"wiring": ([0], [1]), "inhibitory": [0] * 36 + [1]},
    }
    projections = [
        {"source": "large", "target": "small", "delay": "2ms"},
        {"source": "small", "target": "large", "delay": "30ms:64ms", "onto": "inhibitory"},
        {"source": "large", "target": "few", "delay": "3ms:6ms", "psp": 2.5, "share": 0.5},
        {"source": "few", "target": "small", "psp": 0.3, "onto": "excitatory"},
    ]
    given = SMALL | {"areas": areas, "projections": projections, "probe_units": range(37)}
    run = stdpnet.simulate(**given, snapshots="100ms", duration="80ms")
    assert_follows_reference(stdpnet.resume(run.path, duration="300ms", threads=5))


def test_an_area_that_no_projection_reaches_runs_as_it_would_alone():
    shared = {key: EVENTFUL[key] for key in EVENTFUL.keys() - {"areas", "projections"}}
    given = EVENTFUL | {"projections": EVENTFUL["projections"][:1], "duration": "400ms"}
    run = stdpnet.simulate(**given)
    seeds = [run.area(name).seed for name in run.areas]
    alone = shared | EVENTFUL["areas"]["V1"] | {"seed": seeds[0], "duration": "400ms"}
    assert_same_records(run.area("V1"), stdpnet.simulate(**alone))

    others = stdpnet.simulate(**SMALL, areas={"V0": {}, "V2": {}, "V3": {"seed": 7}}, duration="0s")
    assert [others.area(name).seed for name in ("V2", "V3")] == [seeds[1], 7]
    assert len({run.seed, *seeds, others.area("V0").seed}) == 4


def test_a_toml_file_equals_python():
    Path("areas.toml").write_text("""
        size = 10
        seed = 3
        duration = "300ms"
        [[schedule]]
        at = "50ms"
        kill = {share = 0.1}
        [areas.V1]
        stim = "bars"
        regrowth_rate = 4
        [[areas.V1.schedule]]
        at = "100ms"
        ramp = "100ms"
        threshold = -45
        [areas.V2]
        electrodes = [[1, 2]]
        [[projections]]
        source = "V1"
        target = "V2"
        plastic = true
        delay = "5ms:10ms"
    """)
    areas = {"V1": {"stim": "bars", "regrowth_rate": 4}, "V2": {"electrodes": [(1, 2)]}}
    projection = {"source": "V1", "target": "V2", "plastic": True, "delay": ("5ms", "10ms")}
    with stdpnet.Simulation(size=10, seed=3, areas=areas, projections=[projection]) as simulation:
        simulation.advance("50ms").kill(share=0.1).advance("50ms")
        simulation.area("V1").change(threshold=-45, ramp="100ms").advance("200ms")
        assert_same_records(stdpnet.simulate(config="areas.toml"), simulation.run)
        assert (simulation.area("V1").alive != simulation.area("V2").alive).any()


@pytest.mark.parametrize(("source_size", "target_size"), [(20, 40), (40, 20)])
def test_a_projection_is_drawn_by_its_kernel_between_overlaid_grids(source_size, target_size):
    areas = {"A": {"size": source_size}, "B": {"size": target_size}}
    kernel = {"alpha": 0.5, "sigma": 8, "phi": 0.01, "share": 0.5, "delay": "4ms:7ms"}
    projection = {"source": "A", "target": "B", "onto": "excitatory"} | kernel
    run = stdpnet.simulate(
        areas=areas, projections=projection, wiring=([], []), seed=1, duration="0s"
    )
    synapses = run.projection("A", "B")
    sources, targets = np.unique(synapses.pre), np.flatnonzero(~run.area("B").units.inhibitory)
    assert len(sources) == 0.5 * 0.8 * source_size**2
    assert not run.area("A").units.inhibitory[sources].any() and set(synapses.post) <= set(targets)

    def apart(pre, post):
        under = ((np.array(np.divmod(pre, source_size)) + 0.5) * target_size // source_size).T
        return distance(under.T, np.divmod(post, target_size), target_size)

    r, edges = apart(sources[:, None], targets), [0, 0.5, 1.5, 3, 5, 8, 30]
    expected = np.histogram(r, edges, weights=0.5 * np.exp(-2 * np.pi * r**2 / 64) + 0.01)[0]
    found = np.histogram(apart(synapses.pre, synapses.post), edges)[0]
    assert (abs(found - expected) < 3.5 * np.sqrt(expected)).all()
    np.testing.assert_allclose(np.bincount(synapses.delay)[4:] / len(synapses), 0.25, atol=0.03)


def test_a_branch_shares_nothing_with_its_parent():
    expected = records(stdpnet.simulate(**EVENTFUL, duration="300ms"))
    with stdpnet.Simulation(**EVENTFUL).advance("140ms") as parent:
        branch = parent.branch()
        wild = parent.branch(kill={"share": 0.5}, injure={"share": 0.5}, seed=9, tau_plus="50ms")
        wild.area("V2").set_thresholds(-70).stimulate([1], after="9ms").advance("200ms")
        assert_same_records(parent.advance("160ms").run, expected)
    assert_same_records(branch.advance("160ms").run, expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"B": {"threshold": -99}}, "In area B: threshold"),
        ({"B": {"kill": [400]}}, "In area B: The network has the units"),
        ({"B": {"injure": {"pre": range(99), "post": range(1, 100), "kept": 1e9}}}, "at most"),
        ({"C": {}}, "Unknown area"),
        ({"B": 5}, "areas must hold"),
    ],
)
def test_a_change_that_one_area_refuses_is_made_in_none(changes, message):
    with stdpnet.Simulation(**TWO).advance("30ms") as simulation:
        twin = simulation.branch()
        with pytest.raises(InputError, match=message):
            simulation.change(kill={"share": 0.5}, background_rate=50, areas=changes)
        assert_same_records(simulation.advance("30ms").run, twin.advance("30ms").run)


def test_what_needs_an_area_says_so():
    with stdpnet.Simulation(**TWO) as simulation:
        for attempt in [
            lambda: simulation.potentials,
            lambda: simulation.latest_spikes,
            lambda: simulation.kill([1]),
            lambda: simulation.injure([1], [2]),
            lambda: simulation.stimulate([1]),
            simulation.run.spikes,
        ]:
            with pytest.raises(InputError, match="has the areas A, B"):
                attempt()
        with pytest.raises(InputError, match="no projection from B to A"):
            simulation.run.projection("B", "A")
        with pytest.raises(InputError, match="is fixed"):
            simulation.run.projection_history("A", "B")


def joined(**projection):
    return {"projections": [{"source": "A", "target": "B"} | projection]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"areas": ["A", "B"]}, "areas must hold"),
        ({"areas": {}}, "areas must hold"),
        ({"areas": None}, "this run has none"),
        ({"areas": {"A": {}, "B/1": {}}}, "cannot name an area"),
        ({"areas": {"A": {}, "a": {}}}, "letters' case"),
        ({"areas": {"A": {}, "B": {"duration": "1s"}}}, "belongs to the whole run"),
        ({"areas": {"A": {}, "B": {"size": 15}}}, "In area B: Bad size"),
        ({"areas": {"A": {}, "B": {"probe_units": [100]}}}, "In area B: probe_units"),
        ({"projections": "A:B"}, "must be a list"),
        ({"projections": [{"source": "A"}]}, "its source and its target"),
        ({"projections": TWO["projections"] * 2}, "listed twice"),
        (joined(target="C"), "Unknown area"),
        (joined(target="A"), "own wiring"),
        (joined(weight=1), "from A to B: Unknown setting"),
        (joined(delay="1ms"), "from 2ms to 64ms"),
        (joined(psp=-1), "Bad psp"),
        (joined(plastic=True, psp=1), "cannot have a psp"),
        (joined(plastic=True, onto="inhibitory"), "must reach excitatory"),
        (joined(plastic=True, psp=2) | {"rule": "additive"}, "above B's weight_max"),
    ],
)
def test_bad_areas_are_refused_before_anything_is_written(settings, message):
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(**TWO | settings, duration="1s")
    assert not list(Path().iterdir())
