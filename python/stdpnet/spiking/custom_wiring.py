"""A user's own unit types and wiring, from arrays, a matrix or a networkx graph."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError


class Rows(NamedTuple):
    """Source j's targets are `targets[offsets[j] : offsets[j + 1]]`."""

    offsets: NDArray[np.intp]
    targets: NDArray[np.uint32]
    # Where the user has chosen them, for every synapse.
    activations: NDArray[np.uint8] | None = None
    weights: NDArray[np.float32] | None = None
    delays: NDArray[np.uint8] | None = None
    fixed_have_weights: bool = False

    @property
    def pre(self) -> NDArray[np.int64]:
        return np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))


def unit_types(wiring: Any, inhibitory: Any) -> NDArray[np.bool_] | None:
    """The given types, or those in a graph's `inhibitory` node attribute."""
    if inhibitory is None and is_graph(wiring):
        types = [wiring.nodes[node].get("inhibitory") for node in _nodes(wiring)]
        if any(value is not None for value in types):
            inhibitory = types
    if inhibitory is None:
        return None
    array = np.asarray(inhibitory)
    if array.ndim != 1 or not len(array) or not np.isin(array, (0, 1)).all():
        raise InputError("inhibitory must hold one True or False for each unit.")
    return array.astype(bool)


def stated_unit_count(wiring: Any) -> int | None:
    """Lists of edges do not say how many units there are."""
    if is_graph(wiring):
        return len(wiring)
    return int(wiring.shape[0]) if getattr(wiring, "ndim", 0) == 2 else None


def to_rows(wiring: Any, units: int) -> Rows:
    if stated_unit_count(wiring) not in (None, units):
        raise InputError(
            f"The wiring has {stated_unit_count(wiring)} units, but there are types for {units}. "
            "Pass inhibitory with one True or False for each unit."
        )
    pre, post = (_ids(column, units) for column in _edges(wiring))
    if pre.shape != post.shape or pre.ndim != 1:
        raise InputError("The wiring's pre and post must be flat arrays of one length.")
    if (pre == post).any():
        raise InputError(f"Unit {pre[pre == post][0]} connects to itself. Remove such synapses.")
    pre, post = np.divmod(np.sort(pre * units + post), units)
    repeated = np.flatnonzero((np.diff(pre) == 0) & (np.diff(post) == 0))
    if len(repeated):
        raise InputError(
            f"The wiring lists the synapse from {pre[repeated[0]]} to {post[repeated[0]]} twice."
        )
    return Rows(pre.searchsorted(np.arange(units + 1)), post.astype(np.uint32))


def joined_rows(pieces: Iterable[_core.Synapses]) -> Rows:
    lengths, targets = zip(
        *((np.diff(piece.offsets), piece.targets) for piece in pieces), strict=True
    )
    return Rows(np.concatenate([[0], *lengths]).cumsum(), np.concatenate(targets))


def is_edge_list(wiring: Any) -> bool:
    return isinstance(wiring, tuple | list) and len(wiring) == 2


def edge_order(wiring: Any) -> NDArray[np.intp]:
    """Where each synapse of the rows stands in a list of edges."""
    pre, post = wiring
    return np.lexsort((post, pre))


def _edges(wiring: Any) -> Any:
    if is_graph(wiring):
        if not wiring.is_directed():
            raise InputError("The wiring must be a directed graph. Call its to_directed().")
        _nodes(wiring)
        return np.array(list(wiring.edges()), np.int64).reshape(-1, 2).T
    if is_edge_list(wiring):
        return wiring
    if stated_unit_count(wiring) is None or wiring.shape[0] != wiring.shape[1]:
        raise InputError(
            "The wiring must be a pair of arrays (pre, post), a square matrix with one row for "
            "each source, or a directed networkx graph."
        )
    from scipy.sparse import coo_array

    matrix = coo_array(wiring)
    if not np.isin(matrix.data, (0, 1)).all():
        raise InputError(
            "The wiring matrix holds weights. Pass wiring=matrix != 0, and if they are the first "
            "weights in mV, also weights=matrix."
        )
    return matrix.row[matrix.data != 0], matrix.col[matrix.data != 0]


def _ids(column: Any, units: int) -> NDArray[np.int64]:
    ids = np.asarray(column)
    if (
        ids.dtype.kind not in "iuf"
        or not ((ids >= 0) & (ids < units) & (ids == np.floor(ids))).all()
    ):
        raise InputError(f"The wiring's units must be whole numbers from 0 to {units - 1}.")
    return ids.astype(np.int64)


def is_graph(wiring: Any) -> bool:
    return hasattr(wiring, "is_directed")


def _nodes(graph: Any) -> range:
    if set(graph) != set(range(len(graph))):
        raise InputError(
            "The graph's nodes must be 0, 1, 2 and so on. "
            "networkx.convert_node_labels_to_integers renames them."
        )
    return range(len(graph))
