"""How far a circuit is oriented, beside shuffled controls."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import _core
from stdpnet.circuits.circuit import Circuit
from stdpnet.machine import thread_count

_CHAINS = 4  # Fixed, so that the result does not depend on the cores.
_FIRST_ROUNDS = 12
_LATER_ROUNDS = 2
_SHUFFLED_EDGES = 20_000_000  # over all controls, by default: a large circuit's hardly differ
_MOST_SWAPPED_EDGES = 1_000_000  # A larger circuit is rewired by dealing, which is far faster.

type Orientation = dict[str, Any] | None


def orientation(
    circuit: Circuit, shuffles: int | None, seed: int, most_swapped_edges: int = _MOST_SWAPPED_EDGES
) -> Orientation:
    """Each measure with its control's mean and SD and a two-sided p; None for an empty circuit."""
    with drawing_controls(circuit, shuffles, seed, most_swapped_edges) as wait_for_orientation:
        return wait_for_orientation()


@contextmanager
def drawing_controls(
    circuit: Circuit, shuffles: int | None, seed: int, most_swapped_edges: int = _MOST_SWAPPED_EDGES
) -> Iterator[Callable[[], Orientation]]:
    """As `orientation`, but the caller can do other work while threads draw the controls."""
    edges = circuit.edges
    members = circuit.members
    if not len(edges):
        yield lambda: None
        return
    count = min(199, max(39, _SHUFFLED_EDGES // len(edges))) if shuffles is None else shuffles
    # Renumbered, so that a shuffle costs what the circuit does, not what the grid does.
    number_of = np.zeros(len(circuit.units), np.int32)
    number_of[members] = np.arange(len(members))
    offsets, post = np.append(edges.offsets[members], len(edges)), number_of[edges.post]
    is_si = circuit.is_si.astype(np.uint8)
    si_ends = (2 * is_si).repeat(edges.out_degree) + is_si[edges.post]
    rewiring = _core.EdgeShuffler if len(edges) <= most_swapped_edges else _core.EdgeDealer

    abandoned = Event()

    def draw_chain(number: int) -> list[dict[str, float]]:
        shuffler = rewiring(offsets, post, si_ends, seed * _CHAINS + number)
        share = takewhile(lambda _: not abandoned.is_set(), range(number, count, _CHAINS))
        rounds = (_FIRST_ROUNDS if control == number else _LATER_ROUNDS for control in share)
        return [_measures(offsets, shuffler.shuffle(each).view(np.int32)) for each in rounds]

    def wait() -> Orientation:
        own, convergence = _measures(offsets, post), _convergence(circuit, count, seed)
        controls = [each for chain in chains for each in chain.result()]
        found = {name: _beside(own[name], [control[name] for control in controls]) for name in own}
        return found | {"convergence": convergence}

    pool = ThreadPoolExecutor(thread_count(None, _CHAINS))
    try:
        chains = [pool.submit(draw_chain, number) for number in range(min(count, _CHAINS))]
        yield wait
    finally:
        abandoned.set()  # or Ctrl-C would wait for every chain to end
        pool.shutdown(cancel_futures=True)


def _measures(offsets: NDArray[np.int64], post: NDArray[np.int32]) -> dict[str, float]:
    layers, forward_edges = _core.find_layers(offsets, post)
    return {
        "layers": int(layers.max()) + 1,
        "forward_share": forward_edges / len(post),
        "reciprocity": 2 * _core.count_mutual_pairs(offsets, post) / len(post),
    }


def _convergence(circuit: Circuit, shuffles: int, seed: int) -> dict[str, Any]:
    """The SI units' median k_in / k_out.

    Keeping both degrees would keep the ratio too. So this control keeps each unit's total degree,
    and gives each synapse a random direction.
    """
    k_in, k_out = circuit.k_in[circuit.si_units], circuit.k_out[circuit.si_units]
    total = k_in + k_out
    generator = np.random.default_rng(seed)

    def median_ratio(incoming: NDArray[Any]) -> float:
        return float(np.median(incoming / np.maximum(total - incoming, 1)))

    controls = [median_ratio(generator.binomial(total, 0.5)) for _ in range(shuffles)]
    return _beside(median_ratio(k_in), controls)


def _beside(value: float, shuffled: ArrayLike) -> dict[str, Any]:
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
