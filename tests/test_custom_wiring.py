import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import stdpnet
from helpers import assert_same_run, busy
from stdpnet import InputError


def test_every_form_of_a_drawn_network_gives_its_run():
    drawn = busy(scaling="none")
    matrix = (drawn.synapses("0s").to_sparse() + drawn.fixed_synapses().to_sparse()) != 0
    inhibitory = drawn.units.inhibitory
    graph = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    nx.set_node_attributes(graph, dict(enumerate(inhibitory)), "inhibitory")
    pre, post = matrix.nonzero()
    for wiring in (matrix, sparse.coo_matrix(matrix), matrix.toarray(), (pre[::-1], post[::-1])):
        assert_same_run(drawn, busy(scaling="none", wiring=wiring, inhibitory=inhibitory))
    assert_same_run(drawn, busy(scaling="none", wiring=graph))


def test_own_types_on_the_drawn_wiring():
    inhibitory = np.arange(400) < 50
    run = stdpnet.simulate(inhibitory=inhibitory, duration="0s")
    assert run.config.size == 20 and run.synapses().pre.min() == 50


def test_own_wiring_is_not_scaled_and_resumes():
    given = {"wiring": ([0, 1, 2], [1, 2, 0]), "inhibitory": [False] * 3, "seed": 1}
    run = stdpnet.resume(stdpnet.simulate(**given, duration="1s").path, duration="3s")
    assert run.config.scaling == "none" and len(run.units) == 3
    assert_same_run(run, stdpnet.simulate(**given, duration="3s"))


@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        (([0], [3]), "from 0 to 2"),
        (([0.5], [1]), "whole numbers"),
        (([1], [1]), "itself"),
        (([0, 0], [1, 1]), "twice"),
        (([0, 1], [1]), "one length"),
        (np.full((3, 3), 0.5), "weights"),
        (np.zeros((4, 4)), "has 4 units"),
        (nx.path_graph(3), "directed"),
        (nx.DiGraph([("a", "b"), ("b", "c")]), "0, 1, 2"),
        ("wiring.csv", "pair of arrays"),
    ],
)
def test_bad_wiring(wiring, message):
    with pytest.raises(InputError, match=message):
        stdpnet.simulate(wiring=wiring, inhibitory=[0, 0, 1])
