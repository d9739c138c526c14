"""Writes units and synapses as GraphML and CSV."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from stdpnet.circuits.graph import Synapses

type Attributes = dict[str, NDArray[Any]]

_EDGES_AT_ONCE = 100_000
_GRAPHML_TYPES = {"b": "boolean", "i": "int", "u": "int", "f": "double"}


def write_edge_csv(
    synapses: Synapses, nodes: NDArray[Any], attributes: Attributes, path: Path
) -> None:
    synapses.to_frame().to_csv(path, index=False)


def write_graphml(
    synapses: Synapses, nodes: NDArray[Any], attributes: Attributes, path: Path
) -> None:
    """Streams the text: going through networkx would take a kilobyte of memory for each edge."""
    node = '<node id="{}">' + _data_template(attributes) + "</node>\n"
    edge = '<edge source="{}" target="{}">' + _data_template(synapses.attributes()) + "</edge>\n"
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for name, values in (attributes | synapses.attributes()).items():
            owner = "node" if name in attributes else "edge"
            kind = _GRAPHML_TYPES[values.dtype.kind]
            file.write(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
        file.write('<graph edgedefault="directed">\n')
        columns = (values[nodes].tolist() for values in attributes.values())
        file.writelines(map(str.lower, map(node.format, nodes.tolist(), *columns, strict=True)))
        for start in range(0, len(synapses), _EDGES_AT_ONCE):
            part = (column[start : start + _EDGES_AT_ONCE] for column in synapses.arrays().values())
            file.writelines(map(edge.format, *(column.tolist() for column in part), strict=True))
        file.write("</graph>\n</graphml>\n")


def _data_template(attributes: Attributes) -> str:
    return "".join(f'<data key="{name}">{{}}</data>' for name in attributes)
