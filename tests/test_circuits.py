"""The circuit analyses against independent networkx and SciPy code."""

import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import stdpnet
from helpers import busy, cli
from stdpnet import InputError, _core
from stdpnet.circuits.graph import Synapses, Units
from stdpnet.circuits.orientation import orientation
from stdpnet.circuits.projections import compare_projections, offset_counts
from stdpnet.circuits.rates import spearman


def from_matrix(matrix, is_input=None, **rule):
    count = len(matrix)
    pre, post = np.array(np.nonzero(matrix), np.int32)
    is_input = np.zeros(count, bool) if is_input is None else is_input
    units = Units(np.zeros(count, bool), is_input, *np.divmod(np.arange(count), 10), 10)
    return stdpnet.Circuit(
        Synapses(pre, post, matrix[pre, post].astype(np.uint8), count), units, **rule
    )


@st.composite
def random_circuits(draw):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, density, backward = (
        draw(st.integers(1, 40)),
        draw(st.floats(0, 0.6)),
        draw(st.floats(0, 1)),
    )
    present = generator.random((count, count)) < density * np.where(np.tri(count), backward**4, 1)
    np.fill_diagonal(present, False)
    rule = {name: draw(st.integers(1, 3)) for name in ("min_in", "min_out", "passes")}
    matrix = present * generator.choice([1, 2, 4, 4, 4], present.shape)
    return matrix, generator.random(count) < 0.15, rule


@given(random_circuits())
def test_against_networkx(drawn):
    matrix, is_input, rule = drawn
    circuit = from_matrix(matrix, is_input, **rule)
    living, strong = nx.DiGraph(matrix > 0), nx.DiGraph(matrix == 4)

    left = [set(np.flatnonzero(~is_input))]
    for _ in range(len(matrix) + 3):
        inside = strong.subgraph(left[-1])
        left.append(
            {
                n
                for n in inside
                if inside.in_degree(n) >= rule["min_in"] and inside.out_degree(n) >= rule["min_out"]
            }
        )
    si = left[rule["passes"]]
    assert (set(circuit.si_units), set(circuit.recurrent_core)) == (si, left[-1])

    neighbours = {other for unit in si for other in nx.all_neighbors(living, unit)} - si
    assert set(circuit.neighbourhood) == neighbours
    assert circuit.icu == (sum(is_input[unit] for unit in neighbours) / len(si) if si else None)

    graph = nx.DiGraph([edge for edge in strong.edges if si & set(edge)])
    assert set(circuit.to_networkx().edges) == set(graph.edges)
    collapsed, depth = nx.condensation(graph), {}
    for node in nx.topological_sort(collapsed):
        depth[node] = max((depth[source] + 1 for source in collapsed.predecessors(node)), default=0)
    component = collapsed.graph.get("mapping", {})
    assert circuit.layers.tolist() == [
        depth[component[n]] if n in graph else -1 for n in range(len(matrix))
    ]

    found = orientation(circuit, shuffles=1, seed=0)
    if si:
        assert found["reciprocity"]["value"] == pytest.approx(nx.reciprocity(graph))
        assert found["forward_share"]["value"] == np.mean(
            [component[a] != component[b] for a, b in graph.edges]
        )
        assert found["convergence"]["value"] == np.median(
            [living.in_degree(n) / living.out_degree(n) for n in si]
        )
    else:
        assert found is None


def test_shuffles_keep_degrees_in_each_class_and_the_graph_simple():
    generator = np.random.default_rng(1)
    synapses = from_matrix(
        4 * ((generator.random((60, 60)) < 0.2) & ~np.eye(60, dtype=bool))
    ).synapses
    classes = synapses.pre % 3
    post = _core.EdgeShuffler(synapses.offsets, synapses.post, classes, 1).shuffle(10)
    assert (post != synapses.post).mean() > 0.8 and (post != synapses.pre).all()
    assert len(set(zip(synapses.pre, post, strict=True))) == len(post)
    for number in range(3):
        assert sorted(post[classes == number]) == sorted(synapses.post[classes == number])


def test_orientation_tells_a_feed_forward_graph_from_random_ones():
    generator = np.random.default_rng(1)
    present = (generator.random((30, 80, 80)) < 0.12) & ~np.eye(80, dtype=bool)
    oriented = orientation(from_matrix(4 * np.triu(present[0] | present[1])), 99, 0)[
        "forward_share"
    ]
    assert oriented["value"] == 1 and oriented["control_mean"] < 0.9 and oriented["p"] == 0.02
    blind = [orientation(from_matrix(4 * matrix), 39, 0)["reciprocity"]["p"] for matrix in present]
    assert np.mean(np.array(blind) <= 0.05) < 0.2


def test_projections_wrap_around_the_torus():
    matrix = np.zeros((100, 100), int)
    matrix[9, 0] = matrix[0, 90] = matrix[3, 8] = 4  # One right, one up, and half way round.
    circuit = from_matrix(matrix)
    initial = offset_counts([circuit.synapses], circuit.units)
    assert np.argwhere(initial).tolist() == [[0, 1], [0, 5], [9, 0]]
    found = compare_projections(initial, initial)
    assert [found[name]["value"] for name in found] == pytest.approx([7 / 3, 1 / 3, -1 / 3])


def test_spearman_is_scipys():
    first, second = np.random.default_rng(1).integers(5, size=(2, 50))
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)
    assert spearman(first, np.ones(50)) is None


def test_analyze(small_run):
    findings = json.loads(cli("analyze", small_run.path, "--json").stdout)
    circuit = small_run.circuit()
    assert findings["si_units"] == len(circuit.si_units) > 0 and findings["icu"] == circuit.icu
    assert findings["neighbourhood"] == len(circuit.neighbourhood)
    assert findings["surviving_fraction"] == small_run.summary()["surviving_fraction"]
    assert findings["rates"]["si"] == pytest.approx(
        len(small_run.spikes("20s", units="si")) / 40 / len(circuit.si_units)
    )
    first, _, last = findings["history"]
    assert first["final_edges_by_activation"] == [0, len(circuit.edges), 0]
    earlier = small_run.circuit("20s").si_units
    assert (last["si_units"], last["final_si_units_among_them"]) == (
        len(earlier),
        len(set(earlier) & set(circuit.si_units)),
    )
    stricter = cli("analyze", small_run.path, "--at=20s", "--min-in=9", "--passes=2", "--json")
    assert json.loads(stricter.stdout)["si_units"] == len(
        small_run.circuit("20s", min_in=9, passes=2).si_units
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"duration": "0s"},
        {"bands": "absolute", "tau_act": "100ms"},
        {"inhibitory_share": 1, "stim": "none"},
    ],
)
def test_an_empty_circuit_is_a_result(settings):
    run = busy(**settings)
    assert "no circuit" in repr(run.analyze()) and "empty" in repr(run.circuit())
    findings = json.loads(cli("analyze", run.path, "--json").stdout)
    assert (findings["si_units"], findings["neighbourhood"], findings["icu"]) == (0, 0, None)


def test_units_that_need_a_stimulus_to_stay_connected():
    # Under absolute bands, only synapses that are driven in causal order outlast the decay.
    chain = {
        "wiring": ([0, 1, 3], [1, 2, 4]),
        "inhibitory": [0] * 5,
        "preset": "spontaneous",
        "duration": "20s",
    }
    chain |= {"background_rate": 0, "psp_excitatory": 20}
    driven = stdpnet.simulate(**chain, stim=([0], [0]), stim_period="100ms")
    alone = stdpnet.simulate(**chain)
    assert stdpnet.stimulus_dependent_units(alone, [driven]).tolist() == [1]
    assert "fully pruned" in cli("analyze", alone.path, "--stimulated", driven.path).stdout
    with pytest.raises(InputError, match="different networks"):
        stdpnet.stimulus_dependent_units(alone, [busy()])
    with pytest.raises(InputError, match="must have none"):
        stdpnet.stimulus_dependent_units(driven, [alone])


def test_traced_synapses_equal_probed_ones():
    schedule = [{"at": "601ms", "pruning": False}]
    wired = busy(duration="0s").synapses().where(np.arange(5000) % 250 == 0)
    run = busy(
        schedule=schedule,
        probe_synapses=np.stack([wired.pre, wired.post], 1),
        probe_interval="10ms",
    )
    traced = run.trace_synapses(wired.pre, wired.post)
    np.testing.assert_array_equal(traced.value, run.probes().value)
    np.testing.assert_array_equal(traced.activation, run.probes().activation)


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"background_rate": 0, "stim": "none"}, "silent"),
        ({"psp_excitatory": 9, "psp_inhibitory": 0}, "saturated"),
        ({"bands": "absolute", "tau_act": "100ms"}, "fully pruned"),
    ],
)
def test_the_summary_names_a_degenerate_ending(settings, word, small_run):
    assert f"ended {word}" in repr(busy(**settings))
    assert small_run.summary()["warnings"] == []
