"""Units and synapses as arrays, and as other libraries' graphs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.columns import Columns

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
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
    dead: NDArray[np.bool_] | None = None
    """None while all are alive."""

    @property
    def alive(self) -> NDArray[np.bool_]:
        return np.ones(len(self), bool) if self.dead is None else ~self.dead

    @property
    def living_excitatory(self) -> NDArray[np.bool_]:
        return ~self.inhibitory & self.alive

    @property
    def candidates(self) -> NDArray[np.bool_]:
        """The living excitatory units that are not input units."""
        return self.living_excitatory & ~self.is_input

    def with_living(self, alive: NDArray[np.bool_]) -> Units:
        return replace(self, dead=None if alive.all() else ~alive)


class Degrees(NamedTuple):
    """By unit."""

    k_in: NDArray[np.int64]
    k_out: NDArray[np.int64]


class Usual(NamedTuple):
    """What synapses have that lack a weight or a delay of their own."""

    inhibitory: NDArray[np.bool_]
    """By unit."""
    psps: NDArray[np.float32]
    """P in mV, by whether the source is inhibitory, and then the target."""
    delays: NDArray[np.uint8]
    """In ms, by whether the source is inhibitory."""


@dataclass(frozen=True, eq=False, repr=False)
class Synapses(Columns):
    """Sorted by `pre`, then `post`."""

    pre: NDArray[np.int32]
    post: NDArray[np.int32]
    activation: NDArray[np.uint8]
    """1, 2 or 4. A continuous weight has that of the level that it resembles."""
    unit_count: int
    own_weight: NDArray[np.float32] | None = None
    own_delay: NDArray[np.uint8] | None = None
    usual: Usual | None = None

    @cached_property
    def weight(self) -> NDArray[np.float32]:
        """In mV."""
        if self.own_weight is not None:
            return self.own_weight
        types, psps, _ = self._usual
        return np.asarray(self.activation * psps[types[self.pre], types[self.post]], np.float32)

    @cached_property
    def delay(self) -> NDArray[np.uint8]:
        """In ms, from a spike to the target's V."""
        if self.own_delay is not None:
            return self.own_delay
        types, _, delays = self._usual
        return np.asarray(delays[types[self.pre]])

    def attributes(self) -> dict[str, NDArray[Any]]:
        """The activations, and any weights and delays of their own."""
        return {
            name.removeprefix("own_"): column
            for name, column in self.arrays().items()
            if name not in ("pre", "post")
        }

    def __repr__(self) -> str:
        return super().__repr__().replace("own_", "")

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().rename(columns=lambda name: name.removeprefix("own_"))

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Where each unit's outgoing synapses start, and where the last end."""
        return self.pre.searchsorted(np.arange(self.unit_count + 1, dtype=self.pre.dtype))

    @property
    def in_degree(self) -> NDArray[np.int64]:
        return self.degrees().k_in

    @property
    def out_degree(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def degrees(
        self,
        from_units: NDArray[np.bool_] | None = None,
        to_units: NDArray[np.bool_] | None = None,
        least_activation: int = 0,
    ) -> Degrees:
        """Counts only the synapses between the masked units, if masks are given."""
        everyone = np.ones(self.unit_count, bool)
        counts = _core.count_degrees(
            *self._rows,
            from_units=everyone if from_units is None else from_units,
            to_units=everyone if to_units is None else to_units,
            least_activation=least_activation,
        )
        return Degrees(*counts)

    def touching(self, units: NDArray[np.bool_], least_activation: int = 0) -> Synapses:
        """Those with one of the masked units at either end."""
        if len(self.attributes()) > 1:
            is_touching = units.repeat(self.out_degree) | units.take(self.post)
            return self.where(is_touching & (self.activation >= least_activation))
        columns = _core.select_touching(*self._rows, units=units, least_activation=least_activation)
        return Synapses(*columns, self.unit_count, usual=self.usual)

    def classed(self, strong_from: float) -> Synapses:
        """With the activations that their weights resemble, if so many mV count as strong."""
        least = np.float32(strong_from)  # As the core rounds it.
        level = (self.weight >= least / 2).view(np.uint8) + (self.weight >= least).view(np.uint8)
        return replace(self, activation=np.uint8(1) << level)

    def merged(self, others: Synapses) -> Synapses:
        """With other synapses of the same network."""
        keys = [part.pre.astype(np.int64) * self.unit_count + part.post for part in (self, others)]
        order = np.argsort(np.concatenate(keys), kind="stable")
        columns: dict[str, Any] = {}
        for name in self.arrays().keys() | others.arrays().keys():
            parts = [getattr(part, name.removeprefix("own_")) for part in (self, others)]
            columns[name] = np.concatenate(parts)[order]
        return replace(self, **columns)

    def activation_of(self, others: Synapses) -> NDArray[np.uint8]:
        """What each of the others' synapses has here: 0 if it is absent."""
        return _core.look_up(*self._rows, sought_offsets=others.offsets, sought_targets=others.post)

    def alongside(self, piece: Synapses) -> Synapses:
        """Those whose sources lie within the range of the piece's."""
        return (
            self.of_sources(piece.pre[0], piece.pre[-1] + 1)
            if len(piece)
            else self.of_sources(0, 0)
        )

    def of_sources(self, first: int, last: int) -> Synapses:
        rows = slice(*self.offsets[[first, last]])
        columns: dict[str, Any] = {name: column[rows] for name, column in self.arrays().items()}
        return replace(self, **columns)

    def to_sparse(self) -> csr_array[np.uint8]:
        """Activations, with a row for each source."""
        from scipy.sparse import csr_array

        return csr_array((self.activation, self.post, self.offsets.copy()), (self.unit_count,) * 2)

    @property
    def _usual(self) -> tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.uint8]]:
        if self.usual is None:
            raise AttributeError("These synapses are not from a run, and have only activations.")
        return self.usual.inhibitory.view(np.uint8), self.usual.psps, self.usual.delays

    @property
    def _rows(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8]]:
        return self.offsets, self.post, self.activation


def to_networkx(
    synapses: Synapses, nodes: NDArray[Any], attributes: dict[str, NDArray[Any]]
) -> nx.DiGraph[int]:
    """`attributes` are by unit, and include `row` and `column`, which also make up `pos`."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    for node, *values in zip(
        nodes.tolist(), *(a[nodes].tolist() for a in attributes.values()), strict=True
    ):
        data = dict(zip(attributes, values, strict=True))
        graph.add_node(node, pos=(data["column"], data["row"]), **data)
    names = list(synapses.attributes())
    edges = zip(*(column.tolist() for column in synapses.arrays().values()), strict=True)
    graph.add_edges_from(
        (pre, post, dict(zip(names, values, strict=True))) for pre, post, *values in edges
    )
    return graph
