"""A circuit's orientation and its motifs together, from one set of controls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.controls import MOST_SWAPPED_EDGES, as_rows, control_count, measuring_controls
from stdpnet.circuits.motifs import Motifs
from stdpnet.circuits.orientation import compare_orientation, orientation_measures
from stdpnet.circuits.triads import triad_census


@contextmanager
def finding_shape(
    circuit: Circuit, shuffles: int | None, seed: int
) -> Iterator[Callable[[], dict[str, Any]]]:
    """The caller can do other work while threads draw the controls.

    A census of a large circuit takes many times as long as a shuffle. So its controls' triads are
    counted only if `shuffles` is given.
    """
    count = control_count(circuit, shuffles)
    if not len(circuit.edges):
        yield lambda: {"orientation": None, "motifs": None}
        return
    counts_triads = shuffles is not None or len(circuit.edges) <= MOST_SWAPPED_EDGES

    def measure(offsets: NDArray[np.int64], post: NDArray[np.int32]) -> tuple[Any, Any]:
        return orientation_measures(offsets, post), counts_triads and triad_census(offsets, post)

    def shape() -> dict[str, Any]:
        census = triad_census(*as_rows(circuit))
        controls = wait()
        return {
            "orientation": compare_orientation(circuit, [each for each, _ in controls], seed),
            "motifs": Motifs.of(census, [triads for _, triads in controls if triads]),
        }

    with measuring_controls(circuit, measure, count, seed) as wait:
        yield shape
