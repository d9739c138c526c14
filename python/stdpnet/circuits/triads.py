"""The census of triads: every three units, classed by the edges among them."""

from itertools import permutations, product
from math import comb
from typing import Any

from numpy.typing import NDArray

from stdpnet import _core

TRIADS = {
    "003": "",
    "012": "AB",
    "102": "AB BA",
    "021D": "BA BC",
    "021U": "AB CB",
    "021C": "AB BC",
    "111D": "AB BA CB",
    "111U": "AB BA BC",
    "030T": "AB BC AC",
    "030C": "AB BC CA",
    "201": "AB BA BC CB",
    "120D": "BA BC AC CA",
    "120U": "AB CB AC CA",
    "120C": "AB BC AC CA",
    "210": "AB BC CB AC CA",
    "300": "AB BA BC CB AC CA",
}
"""The usual names, which networkx has too, and the edges of each among units A, B and C."""

_TO, _FROM, _MUTUAL = _TIES = range(3)
_NAMES = {
    frozenset(edges.translate(str.maketrans("ABC", "".join(order))).split()): name
    for name, edges in TRIADS.items()
    for order in permutations("ABC")
}


def triad_census(offsets: NDArray[Any], targets: NDArray[Any]) -> dict[str, int]:
    """Of a graph with a row of targets for each unit.

    Only triangles are sought. The other classes follow from the degrees, which count each triad
    once for every tie in it, and for every two ties.
    """
    units = len(offsets) - 1
    ties, wedges, triangles = (table.tolist() for table in _core.count_ties(offsets, targets))
    census = dict.fromkeys(TRIADS, 0)
    for first, second in product(_TIES, repeat=2):
        if first <= second:
            name = _NAMES[_edges("AB", first) | _edges("AC", second)]
            census[name] += wedges[first][second] // (1 + (first == second))
    for ab, bc, ac in product(_TIES, repeat=3):
        sides = _edges("AB", ab), _edges("BC", bc), _edges("AC", ac)
        whole = frozenset().union(*sides)
        census[_NAMES[whole]] += triangles[ab][bc][ac]
        for side in sides:
            census[_NAMES[whole - side]] -= triangles[ab][bc][ac]
    # A name begins with its numbers of mutual and of one-way ties.
    for name, pairs, digit in (("102", ties[_MUTUAL] // 2, 0), ("012", ties[_TO], 1)):
        elsewhere = sum(int(other[digit]) * count for other, count in census.items())
        census[name] = pairs * (units - 2) - elsewhere
    census["003"] = comb(units, 3) - sum(census.values())
    return census


def _edges(pair: str, tie: int) -> frozenset[str]:
    return frozenset({_TO: [pair], _FROM: [pair[::-1]], _MUTUAL: [pair, pair[::-1]]}[tie])
