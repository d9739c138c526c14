"""The circuit that pruning leaves: its SI units, their partners and its layers."""

from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.graph import STRONGEST, Synapses, Units, to_networkx
from stdpnet.circuits.si_units import si_passes, si_rule_in_words
from stdpnet.errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array


class Circuit:
    """docs/circuits.md has the definitions. Sets of units are sorted arrays of ids."""

    def __init__(
        self,
        synapses: Synapses,
        units: Units,
        min_in: int = 3,
        min_out: int = 3,
        passes: int = 1,
        strong_from: float | None = None,
    ) -> None:
        """`synapses` are all the living plastic ones.

        With `strong_from`, in mV, their weights say which are strong, and not their activations.
        """
        for name, value, least in (
            ("min_in", min_in, 0),
            ("min_out", min_out, 0),
            ("passes", passes, 1),
        ):
            if not isinstance(value, Integral) or value < least:
                raise InputError(
                    f"{name} must be a whole number of {least} or more, not {value!r}."
                )
        self.synapses = synapses if strong_from is None else synapses.classed(strong_from)
        self.strong_from = strong_from
        self.units = units
        self.min_in = min_in
        self.min_out = min_out
        self.passes = passes
        self.is_si = self._left_after(passes)
        self.si_units = np.flatnonzero(self.is_si)

    def after_passes(self, passes: int) -> NDArray[np.int64]:
        return np.flatnonzero(self._left_after(passes))

    @cached_property
    def recurrent_core(self) -> NDArray[np.int64]:
        """The units that any number of passes leaves."""
        return np.flatnonzero(self._left_after(None))

    @cached_property
    def neighbourhood(self) -> NDArray[np.int64]:
        """The other units with a living plastic synapse to or from an SI unit."""
        targets = self.synapses.degrees(from_units=self.is_si).k_in > 0
        sources = self.synapses.degrees(from_units=~self.is_si, to_units=self.is_si).k_out > 0
        return np.flatnonzero((sources | targets) & ~self.is_si)

    @property
    def icu(self) -> float | None:
        """Input units in the neighbourhood for each SI unit; None without SI units."""
        inputs = int(self.units.is_input[self.neighbourhood].sum())
        return inputs / len(self.si_units) if len(self.si_units) else None

    @cached_property
    def edges(self) -> Synapses:
        """The strong synapses, or those at A = 4, with an SI unit at either end."""
        return self.synapses.touching(self.is_si, STRONGEST)

    @cached_property
    def members(self) -> NDArray[np.int64]:
        k_in, k_out = self.edges.degrees()
        return np.flatnonzero((k_in + k_out > 0) | self.is_si)

    @cached_property
    def layers(self) -> NDArray[np.int64]:
        """By unit: 0 for the circuit's sources, and -1 for units outside it."""
        found, _ = _core.find_layers(self.edges.offsets, self.edges.post)
        layers = np.full(len(self.units), -1)
        layers[self.members] = found[self.members]
        return layers

    @cached_property
    def k_in(self) -> NDArray[np.int64]:
        """By unit: its incoming living plastic synapses, whether in the circuit or not."""
        return self.synapses.in_degree

    @cached_property
    def k_out(self) -> NDArray[np.int64]:
        return self.synapses.out_degree

    def attributes(self) -> dict[str, NDArray[np.generic]]:
        """By unit. Degrees count all living plastic synapses."""
        degrees = {"k_in": self.k_in, "k_out": self.k_out}
        return self.units.arrays() | {"is_si": self.is_si, "layer": self.layers} | degrees

    def to_networkx(self, whole: bool = False) -> nx.DiGraph[int]:
        """The circuit or, if `whole`, every living excitatory unit and plastic synapse."""
        if whole:
            return to_networkx(
                self.synapses, np.flatnonzero(self.units.living_excitatory), self.attributes()
            )
        return to_networkx(self.edges, self.members, self.attributes())

    def to_sparse(self) -> csr_array[np.uint8]:
        return self.edges.to_sparse()

    def __repr__(self) -> str:
        if self.icu is None:
            return f"Circuit(empty: {self.why_empty()})"
        return (
            f"Circuit({len(self.si_units):,} SI units, {len(self.neighbourhood):,} neighbours, "
            f"{len(self.edges):,} edges, ICU {self.icu:.2f})"
        )

    def why_empty(self) -> str:
        is_continuous = self.synapses.own_weight is not None
        return f"no unit has {si_rule_in_words(self.min_in, self.min_out, is_continuous)}"

    def _left_after(self, passes: int | None) -> NDArray[np.bool_]:
        left = self.units.candidates
        for left in islice(si_passes(self.synapses, left, self.min_in, self.min_out), passes):  # noqa: B007, B020
            pass
        return left
