"""Writes units and synapses as GraphML, CSV and SONATA."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.graph import Synapses
from stdpnet.spikes.hdf5 import create_hdf5
from stdpnet.spikes.sonata import POPULATION, mark_as_sonata

type Attributes = dict[str, NDArray[Any]]

_EDGES_AT_ONCE = 100_000
_GRAPHML_TYPES = {"b": "boolean", "i": "int", "u": "int", "f": "double"}
_SONATA_RESERVED = {"weight": "syn_weight", "delay": "delay"}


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


def write_sonata_network(
    synapses: Synapses, nodes: NDArray[Any], attributes: Attributes, path: Path
) -> None:
    """Nodes and edges in one file. A node's id is its position, so every unit is written."""
    with create_hdf5(path) as file:
        mark_as_sonata(file)
        _population(file, "node", synapses.unit_count, attributes)["node_id"] = np.arange(
            synapses.unit_count, dtype=np.uint64
        )
        edges = _population(file, "edge", len(synapses), _sonata_attributes(synapses))
        ends = ("source", "target", synapses.pre), ("target", "source", synapses.post)
        for end, other, ids in ends:
            edges[f"{end}_node_id"] = ids.astype(np.uint64)
            edges[f"{end}_node_id"].attrs["node_population"] = POPULATION
            _index(edges.create_group(f"indices/{end}_to_{other}"), ids, synapses.unit_count)


def _sonata_attributes(synapses: Synapses) -> Attributes:
    attributes = synapses.attributes()
    for name, reserved in _SONATA_RESERVED.items():
        if name in attributes:
            attributes[reserved] = attributes.pop(name).astype(np.float32)
    return attributes


def _population(file: h5py.File, kind: str, count: int, attributes: Attributes) -> h5py.Group:
    group = file.create_group(f"{kind}s/{POPULATION}")
    group[f"{kind}_type_id"] = group[f"{kind}_group_id"] = np.zeros(count, np.uint32)
    group[f"{kind}_group_index"] = np.arange(count, dtype=np.uint64)
    for name, values in attributes.items():
        group[f"0/{name}"] = values.astype(np.int8) if values.dtype == bool else values
    return group


def _index(group: h5py.Group, ids: NDArray[Any], node_count: int) -> None:
    """For each node, the ranges of consecutive edges that end at it."""
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    order = np.argsort(ids[starts], kind="stable")
    ranges = np.stack([starts, np.append(starts, len(ids))[1:]], axis=1)
    bounds = ids[starts][order].searchsorted(np.arange(node_count + 1))
    group["range_to_edge_id"] = ranges[order].astype(np.uint64)
    group["node_id_to_ranges"] = np.stack([bounds[:-1], bounds[1:]], axis=1).astype(np.uint64)
