"""Rewirings of a circuit that keep every unit's degrees, and which ends are SI units."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from numbers import Integral
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import _core
from stdpnet.circuits.circuit import Circuit
from stdpnet.errors import InputError
from stdpnet.machine import thread_count

MOST_SHUFFLES = 100_000
MOST_SWAPPED_EDGES = 1_000_000  # A larger circuit is rewired by dealing, which is far faster.
_CHAINS = 4  # Fixed, so that the result does not depend on the cores.
_FIRST_ROUNDS = 12
_LATER_ROUNDS = 2
_SHUFFLED_EDGES = 20_000_000  # over all controls, by default: a large circuit's hardly differ

type Measure[T] = Callable[[NDArray[np.int64], NDArray[np.int32]], T]
"""Takes a graph as the offsets of its rows, and their targets."""


def control_count(circuit: Circuit, shuffles: int | None) -> int:
    if shuffles is None:
        return min(199, max(39, _SHUFFLED_EDGES // max(len(circuit.edges), 1)))
    if not isinstance(shuffles, Integral) or not 0 <= shuffles <= MOST_SHUFFLES:
        raise InputError(f"shuffles must be from 0 to {MOST_SHUFFLES:,}, not {shuffles}.")
    return shuffles


def as_rows(circuit: Circuit) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Renumbered, so that the work is what the circuit takes, not what the grid does."""
    edges, members = circuit.edges, circuit.members
    number_of = np.zeros(len(circuit.units), np.int32)
    number_of[members] = np.arange(len(members))
    return np.append(edges.offsets[members], len(edges)), number_of[edges.post]


@contextmanager
def measuring_controls[T](
    circuit: Circuit,
    measure: Measure[T],
    count: int,
    seed: int,
    most_swapped_edges: int = MOST_SWAPPED_EDGES,
) -> Iterator[Callable[[], list[T]]]:
    """Gives a function that waits for the measure of each control."""
    edges = circuit.edges
    offsets, post = as_rows(circuit)
    is_si = circuit.is_si.astype(np.uint8)
    si_ends = (2 * is_si).repeat(edges.out_degree) + is_si[edges.post]
    rewiring = _core.EdgeShuffler if len(edges) <= most_swapped_edges else _core.EdgeDealer

    abandoned = Event()

    def draw_chain(number: int) -> list[T]:
        shuffler = rewiring(offsets, post, si_ends, seed * _CHAINS + number)
        share = takewhile(lambda _: not abandoned.is_set(), range(number, count, _CHAINS))
        rounds = (_FIRST_ROUNDS if control == number else _LATER_ROUNDS for control in share)
        return [measure(offsets, shuffler.shuffle(each).view(np.int32)) for each in rounds]

    pool = ThreadPoolExecutor(thread_count(None, _CHAINS))
    try:
        chains = [pool.submit(draw_chain, number) for number in range(min(count, _CHAINS))]
        yield lambda: [each for chain in chains for each in chain.result()]
    finally:
        abandoned.set()  # or Ctrl-C would wait for every chain to end
        pool.shutdown(cancel_futures=True)


def beside(value: float, shuffled: ArrayLike) -> dict[str, Any]:
    """The value with its controls' mean and SD, and a two-sided p."""
    controls = np.asarray(shuffled)
    if not len(controls):
        return {"value": value, "control_mean": None, "control_sd": None, "p": None}
    as_extreme = int(min((controls >= value).sum(), (controls <= value).sum()))
    return {
        "value": value,
        "control_mean": float(controls.mean()),
        "control_sd": float(controls.std()),
        "p": min(1.0, 2 * (as_extreme + 1) / (len(controls) + 1)),
    }
