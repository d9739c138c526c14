"""Strongly interconnected (SI) units."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.graph import STRONGEST, Synapses


def si_passes(
    synapses: Synapses, candidates: NDArray[np.bool_], min_in: int, min_out: int
) -> Iterator[NDArray[np.bool_]]:
    """The units left after each pass, until a pass changes nothing.

    A pass keeps the units with enough incoming and outgoing strong edges among those left.
    """
    left = candidates
    while True:
        k_in, k_out = synapses.degrees(left, left, STRONGEST)
        kept = left & (k_in >= min_in) & (k_out >= min_out)
        yield kept
        if kept.sum() == left.sum():
            return
        left = kept


def si_rule_in_words(min_in: int, min_out: int, is_continuous: bool) -> str:
    synapses = "strong synapses" if is_continuous else "synapses at A = 4"
    return f"{min_in} incoming and {min_out} outgoing {synapses}"
