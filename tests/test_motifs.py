"""The triad census against networkx's, and motifs against their controls."""

import json
from math import comb

import networkx as nx
import numpy as np
import pytest

from stdpnet import Circuit, InputError
from stdpnet.circuits.controls import measuring_controls
from stdpnet.circuits.graph import Synapses, Units
from stdpnet.circuits.motifs import count_motifs
from stdpnet.circuits.orientation import orientation
from stdpnet.circuits.triads import TRIADS, triad_census


def census_of(rows):
    targets = np.array([target for row in rows for target in row], np.int32)
    return triad_census(np.cumsum([0, *map(len, rows)]), targets)


def circuit_of(edges, count):
    """Every unit is an SI unit."""
    pre, post = np.array(sorted(set(edges)), np.int32).reshape(-1, 2).T.copy()
    no, place = np.zeros(count, bool), np.arange(count)
    synapses = Synapses(pre, post, np.full(len(pre), 4, np.uint8), count)
    return Circuit(synapses, Units(no, no, place, place, count), min_in=0, min_out=0)


@pytest.mark.parametrize("name", TRIADS)
def test_each_triad_has_networkxs_name(name):
    graph = nx.convert_node_labels_to_integers(nx.triad_graph(name))
    assert census_of([list(graph[node]) for node in graph]) == dict.fromkeys(TRIADS, 0) | {name: 1}


@pytest.mark.parametrize("seed", range(20))
def test_the_census_is_networkxs_for_rows_in_any_order(seed):
    generator = np.random.default_rng(seed)
    count = generator.integers(1, 40)
    # With hubs, loops and double edges.
    lengths = generator.integers(1 + count * (1 + seed % 5) // 3, size=count)
    rows = [(generator.random(length) ** 2 * count).astype(int).tolist() for length in lengths]
    graph = nx.DiGraph(dict(enumerate(rows)))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    assert census_of(rows) == nx.triadic_census(graph)


def test_counts_beyond_64_bits_are_exact():
    units = 4_000_000
    census = triad_census(np.minimum(np.arange(units + 1), 1), np.array([1], np.int32))
    assert (census["012"], census["003"]) == (units - 2, comb(units, 3) - (units - 2))


def test_the_motifs_of_a_run_are_those_of_its_circuit(small_run):
    circuit = small_run.circuit(min_in=12, min_out=12)
    assert 100 < len(circuit.edges) < 10_000
    motifs = count_motifs(circuit, shuffles=9)
    assert motifs.to_frame()["value"].to_dict() == nx.triadic_census(circuit.to_networkx())
    assert json.loads(json.dumps(motifs, allow_nan=False)) == count_motifs(circuit, shuffles=9)
    assert motifs != count_motifs(circuit, shuffles=9, seed=1)

    with measuring_controls(circuit, triad_census, 9, 0) as wait:
        controls = wait()
    for name, motif in motifs.items():
        counts = np.array([control[name] for control in controls])
        assert motif["control_mean"] == pytest.approx(counts.mean())
        z = (motif["value"] - counts.mean()) / counts.std() if counts.std() else None
        assert motif["z"] == pytest.approx(z)
    # They are the controls of the orientation, too.
    pairs = [sum(int(name[0]) * count for name, count in each.items()) for each in controls]
    reciprocity = 2 * np.mean(pairs) / (len(circuit.members) - 2) / len(circuit.edges)
    assert orientation(circuit, 9, 0)["reciprocity"]["control_mean"] == pytest.approx(reciprocity)


def test_planted_loops_stand_out_and_a_random_graph_has_none_that_do():
    generator = np.random.default_rng(0)
    edges = [(a, b) for a, b in generator.integers(200, size=(1500, 2)).tolist() if a != b]
    plain = count_motifs(circuit_of(edges, 200))
    assert all(abs(plain[name]["z"]) < 3 for name in ("021D", "021U", "021C", "030T", "030C"))

    edges = []  # Among 600 edges, chance makes about 30 such loops.
    for a, b, c in (generator.choice(200, 3, replace=False) for _ in range(200)):
        edges += [(a, b), (b, c), (a, c)]
    planted = count_motifs(circuit_of(edges, 200))
    assert planted["030T"]["value"] >= 200 > 2 * planted["030T"]["control_mean"]
    assert planted["030T"]["z"] > 3
    assert planted["030T"]["p"] == 0.01
    assert "030T feed-forward loop" in repr(planted)


def test_without_edges_or_controls_nothing_is_made_up():
    empty = count_motifs(circuit_of([], 5))
    assert empty["003"] == {"value": 10, "control_mean": 10, "control_sd": 0, "p": 1, "z": None}
    assert repr(empty) == "No three units of the circuit are connected."
    bare = count_motifs(circuit_of([(0, 1), (1, 2)], 3), shuffles=0)
    assert bare["021C"] == {"value": 1} | dict.fromkeys(["control_mean", "control_sd", "p", "z"])
    assert repr(bare) == "Triad motifs, without controls\n  021C chain  1"


def test_analyze_counts_a_large_circuits_controls_only_on_request(small_run, monkeypatch):
    expected = count_motifs(small_run.circuit(), shuffles=5)
    monkeypatch.setattr("stdpnet.circuits.shape.MOST_SWAPPED_EDGES", 10)
    monkeypatch.setattr("stdpnet.circuits.controls._SHUFFLED_EDGES", 0)
    assert small_run.analyze(shuffles=5, history=False)["motifs"] == expected
    brief = small_run.analyze(history=False)
    assert brief["motifs"]["030T"]["value"] == expected["030T"]["value"]
    assert "Triad motifs, without controls" in repr(brief)
    assert brief["orientation"]["layers"]["p"] is not None


def test_bad_input_is_named(small_run):
    with pytest.raises(InputError, match=r"such as run.circuit\(\)"):
        count_motifs(small_run)
    for bad in ({"shuffles": -1}, {"shuffles": 1.5}, {"seed": -1}):
        with pytest.raises(InputError, match=next(iter(bad))):
            count_motifs(circuit_of([], 3), **bad)
