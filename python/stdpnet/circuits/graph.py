"""Units and synapses as arrays, and as other libraries' graphs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.columns import Columns

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array

STRONGEST = 4


@dataclass(frozen=True, eq=False, repr=False)
class Units(Columns):
    """By unit, where unit = row * size + column."""

    inhibitory: NDArray[np.bool_]
    is_input: NDArray[np.bool_]
    row: NDArray[np.int64]
    column: NDArray[np.int64]
    size: int

    @property
    def candidates(self) -> NDArray[np.bool_]:
        """The excitatory units that are not input units."""
        return ~self.inhibitory & ~self.is_input


@dataclass(frozen=True, eq=False, repr=False)
class Synapses(Columns):
    """Sorted by `pre`, then `post`."""

    pre: NDArray[np.int32]
    post: NDArray[np.int32]
    activation: NDArray[np.uint8]
    unit_count: int

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each unit's outgoing synapses start, and where the last end."""
        return self.pre.searchsorted(np.arange(self.unit_count + 1, dtype=self.pre.dtype))

    @property
    def in_degree(self) -> NDArray[np.int64]:
        return np.bincount(self.post, minlength=self.unit_count)

    @property
    def out_degree(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def touching(self, units: NDArray[np.bool_]) -> "Synapses":
        """Those with one of the masked units at either end."""
        return self.where(units.take(self.pre) | units.take(self.post))

    def activation_of(self, others: "Synapses") -> NDArray[np.uint8]:
        """What each of the others' synapses has here: 0 if it is absent."""
        return np.asarray(
            self.to_sparse()[others.pre, others.post] if len(others) else [], np.uint8
        )

    def to_sparse(self) -> "csr_array[np.uint8]":
        """Activations, with a row for each source."""
        from scipy.sparse import csr_array

        return csr_array((self.activation, self.post, self.offsets), (self.unit_count,) * 2)


def to_networkx(
    synapses: Synapses, nodes: NDArray[Any], attributes: dict[str, NDArray[Any]]
) -> "nx.DiGraph[int]":
    """`attributes` are by unit, and include `row` and `column`, which also make up `pos`."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    for node, *values in zip(
        nodes.tolist(), *(a[nodes].tolist() for a in attributes.values()), strict=True
    ):
        data = dict(zip(attributes, values, strict=True))
        graph.add_node(node, pos=(data["column"], data["row"]), **data)
    edges = zip(
        synapses.pre.tolist(), synapses.post.tolist(), synapses.activation.tolist(), strict=True
    )
    graph.add_weighted_edges_from(edges, weight="activation")
    return graph
