"""The circuit analyses against independent networkx and SciPy code."""

import json
import threading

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
from stdpnet.circuits.shape import finding_shape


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
        assert found["layers"]["value"] == max(depth.values()) + 1
        assert found["reciprocity"]["value"] == pytest.approx(nx.reciprocity(graph))
        assert found["forward_share"]["value"] == np.mean(
            [component[a] != component[b] for a, b in graph.edges]
        )
        assert found["convergence"]["value"] == np.median(
            [living.in_degree(n) / living.out_degree(n) for n in si]
        )
    else:
        assert found is None


@given(random_circuits())
def test_passes_over_synapses_against_a_matrix(drawn):
    matrix, first, _ = drawn
    circuit = from_matrix(matrix)
    synapses, second = circuit.synapses, circuit.is_si
    between = (matrix >= 2) & first[:, None] & second
    np.testing.assert_array_equal(
        synapses.degrees(first, second, 2), [between.sum(0), between.sum(1)]
    )
    touching = matrix * ((matrix >= 2) & (first[:, None] | first))
    np.testing.assert_array_equal(synapses.touching(first, 2).to_sparse().toarray(), touching)
    reverse = from_matrix(matrix.T).synapses
    assert synapses.activation_of(reverse).tolist() == matrix[reverse.pre, reverse.post].tolist()

    units, counts = circuit.units, np.zeros((10, 10), int)
    for pre, post in np.argwhere(matrix * first[:, None]):
        counts[units.row[post] - units.row[pre], units.column[post] - units.column[pre]] += 1
    np.testing.assert_array_equal(offset_counts([synapses], units, first), counts)


def test_a_chain_of_many_units_does_not_overflow_the_stack():
    units = 300_000
    offsets = np.arange(units + 1)
    layers, forward = _core.find_layers(offsets.clip(max=units - 1), offsets[1:units])
    assert (layers == np.arange(units)).all() and forward == units - 1
    layers, forward = _core.find_layers(offsets, offsets[1:] % units)
    assert not layers.any() and forward == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: _core.find_layers([0, 1], [1]),
        lambda: _core.count_mutual_pairs([0, 1], [-1]),
        lambda: _core.count_mutual_pairs([0, 2, 1], [0]),
        lambda: _core.EdgeDealer([0, 1, 1], [1], [], 0),
        lambda: _core.look_up([0, 1], [0], [], sought_offsets=[0, 0], sought_targets=[]),
        lambda: _core.look_up([0, 1], [0], [1], sought_offsets=[0], sought_targets=[]),
        lambda: _core.select_touching([0, 1], [0], [1], units=[], least_activation=0),
        lambda: _core.count_offsets([0, 1, 1], [1], from_units=[1, 1], side=1),
    ],
)
def test_the_core_refuses_arrays_that_are_no_graph(call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call()


def uneven_matrix(units, density):
    """Degrees vary widely, so that a rewiring which favoured some units would show."""
    generator = np.random.default_rng(1)
    weights = generator.uniform(0.1, 1.9, (2, units))
    present = generator.random((units, units)) < density * np.outer(*weights)
    np.fill_diagonal(present, False)
    return 4 * present


def test_dealing_keeps_degrees_in_each_class_and_swaps_only_a_crowded_class():
    matrix = uneven_matrix(2500, 0.0025)
    matrix[:30] = 0
    matrix[:30, :30] = uneven_matrix(30, 0.4)
    synapses = from_matrix(matrix).synapses
    crowded = synapses.pre < 30
    dealer = _core.EdgeDealer(synapses.offsets, synapses.post, crowded, 1)
    for rounds in (0, 2, 2, 2):
        post = dealer.shuffle(rounds)
        assert (post != synapses.pre).all()
        assert len(set(zip(synapses.pre, post, strict=True))) == len(post)
        for own in (crowded, ~crowded):
            assert sorted(post[own]) == sorted(synapses.post[own])
        in_place = matrix[synapses.pre, post] > 0
        assert in_place[~crowded].mean() < 0.02
        assert in_place[crowded].all() == (rounds == 0)


def test_dealt_controls_are_like_swapped_ones_on_any_number_of_cores(monkeypatch):
    circuit, count = from_matrix(uneven_matrix(2500, 0.0025)), 400
    swapped = orientation(circuit, count, 0)
    dealt = orientation(circuit, count, 0, most_swapped_edges=0)
    for name in ("layers", "forward_share", "reciprocity"):
        ours, theirs = dealt[name], swapped[name]
        error = theirs["control_sd"] * np.sqrt(2 / count)
        assert 0 < abs(ours["control_mean"] - theirs["control_mean"]) < 3 * error
    spread = swapped["reciprocity"]["control_sd"]
    assert dealt["reciprocity"]["control_sd"] == pytest.approx(spread, rel=0.15)
    monkeypatch.setattr("stdpnet.machine.allowed_cores", lambda: 1)
    assert orientation(circuit, count, 0, most_swapped_edges=0) == dealt


def test_an_interruption_does_not_wait_for_the_controls():
    circuit = from_matrix(uneven_matrix(200, 0.03))
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt), finding_shape(circuit, 100_000, 0):
        raise KeyboardInterrupt
    assert threading.active_count() == threads


def test_the_controls_of_a_small_circuit_are_those_that_results_were_published_with():
    found = orientation(from_matrix(uneven_matrix(200, 0.03)), None, 0)
    means = [measure["control_mean"] for measure in found.values()]
    assert means == pytest.approx(
        [3.040201005025126, 0.11050940223649411, 0.032261017455445976, 1.0047562850326668],
        rel=1e-12,
    )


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
    partners = small_run.synapses("20s").to_sparse().toarray()
    assert last["final_edges_by_activation"] == [
        (partners[circuit.edges.pre, circuit.edges.post] == level).sum() for level in (1, 2, 4)
    ]
    touching = circuit.is_si[:, None] | circuit.is_si
    assert last["synapses_of_final_si_units"] == np.count_nonzero(partners * touching)
    stricter = cli("analyze", small_run.path, "--at=20s", "--min-in=9", "--passes=2", "--json")
    assert json.loads(stricter.stdout)["si_units"] == len(
        small_run.circuit("20s", min_in=9, passes=2).si_units
    )


def test_findings_do_not_depend_on_the_size_of_the_pieces_read(small_run, monkeypatch):
    whole = small_run.analyze(shuffles=0)
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 3000)
    assert small_run.analyze(shuffles=0) == whole


def test_a_kept_circuit_answers_only_for_its_own_time_and_rule(small_run):
    with small_run.keeping_circuit():
        kept = small_run.circuit()
        assert small_run.circuit() is kept
        assert kept not in (small_run.circuit("20s"), small_run.circuit(min_in=4))
    assert small_run.circuit() is not kept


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
