"""Writes units and synapses as a SONATA network: its nodes and edges, their types, and a config."""

import csv
import json
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.formats import Attributes
from stdpnet.circuits.graph import Synapses
from stdpnet.errors import InputError
from stdpnet.spikes.hdf5 import create_hdf5
from stdpnet.spikes.sonata import POPULATION, mark_as_sonata

_RESERVED = {"weight": "syn_weight", "delay": "delay"}
_UNIT_TYPES = ("excitatory", "inhibitory")
# The digits of an edge type's id are the types of its source and its target, and its activation.
_EDGE_DIGITS = (10, 10, 10)
_ALWAYS_LISTED = (1, 2, 4, 11, 101, 111)


class NetworkFiles(NamedTuple):
    network: Path
    node_types: Path
    edge_types: Path
    config: Path

    @classmethod
    def beside(cls, network: Path) -> NetworkFiles:
        if "$" in network.name:
            raise InputError("A SONATA config reads $ as a variable. Choose a name without it.")
        endings = ("node_types.csv", "edge_types.csv", "circuit_config.json")
        return cls(network, *(network.parent / f"{network.stem}_{each}" for each in endings))


def write_sonata_network(
    synapses: Synapses, attributes: Attributes, paths: NetworkFiles, names: NetworkFiles
) -> None:
    """Writes to `paths` the files that will have the `names`.

    A node's id is its position, so every unit is written.
    """
    node_types = attributes["inhibitory"].astype(np.uint8)
    edge_types = 100 * node_types[synapses.pre] + 10 * node_types[synapses.post]
    edge_types += synapses.activation
    with create_hdf5(paths.network) as file:
        mark_as_sonata(file)
        _write_nodes(file, node_types, attributes)
        _write_edges(file, edge_types, synapses)
    _write_types(paths.node_types, _node_types())
    _write_types(paths.edge_types, _edge_types(np.union1d(edge_types, _ALWAYS_LISTED), synapses))
    paths.config.write_text(json.dumps(_config(names), indent=2) + "\n", encoding="ascii")


def _write_nodes(file: h5py.File, types: NDArray[Any], attributes: Attributes) -> None:
    position = {"x": attributes["column"], "y": attributes["row"], "z": np.zeros(len(types))}
    position = {axis: values.astype(np.float32) for axis, values in position.items()}
    nodes = _population(file, "node", types, attributes | position)
    nodes["node_id"] = np.arange(len(types), dtype=np.uint64)


def _write_edges(file: h5py.File, types: NDArray[Any], synapses: Synapses) -> None:
    attributes = synapses.attributes()
    for name, reserved in _RESERVED.items():
        if name in attributes:
            attributes[reserved] = attributes.pop(name).astype(np.float32)
    edges = _population(file, "edge", types, attributes)
    for end, other, ids in ("source", "target", synapses.pre), ("target", "source", synapses.post):
        edges[f"{end}_node_id"] = ids.astype(np.uint64)
        edges[f"{end}_node_id"].attrs["node_population"] = POPULATION
        _index(edges.create_group(f"indices/{end}_to_{other}"), ids, synapses.unit_count)


def _population(
    file: h5py.File, kind: str, types: NDArray[Any], attributes: Attributes
) -> h5py.Group:
    group = file.create_group(f"{kind}s/{POPULATION}")
    group[f"{kind}_type_id"] = types.astype(np.uint32)
    group[f"{kind}_group_id"] = np.zeros(len(types), np.uint32)
    group[f"{kind}_group_index"] = np.arange(len(types), dtype=np.uint64)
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
    group["node_id_to_range"] = group["node_id_to_ranges"]  # bmtk insists on this spelling.


def _node_types() -> list[dict[str, Any]]:
    return [
        {
            "node_type_id": number,
            "population": POPULATION,
            "model_type": "point_process",
            "model_template": "stdpnet:integrate_and_fire",
            "pop_name": name,
            "ei": name[0],
        }
        for number, name in enumerate(_UNIT_TYPES)
    ]


def _edge_types(ids: NDArray[Any], synapses: Synapses) -> list[dict[str, Any]]:
    """A type has the weight and the delay, unless each synapse has its own."""
    assert synapses.usual
    _, psps, delays = synapses.usual
    rows = []
    for number in ids.tolist():
        source, target, activation = map(int, np.unravel_index(number, _EDGE_DIGITS))
        row = {
            "edge_type_id": number,
            "population": POPULATION,
            "connection": _UNIT_TYPES[source][0] + _UNIT_TYPES[target][0],
        }
        if synapses.own_weight is None:
            row["syn_weight"] = activation * psps[source, target]
        if synapses.own_delay is None:
            row["delay"] = float(delays[source])
        rows.append(row)
    return rows


def _write_types(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="ascii", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), delimiter=" ", lineterminator="\n")
        table.writeheader()
        table.writerows(rows)


def _config(names: NetworkFiles) -> dict[str, Any]:
    def listed(kind: str, types: Path, population_type: str) -> list[dict[str, Any]]:
        files = {f"{kind}s_file": names.network, f"{kind}_types_file": types}
        entry = {key: f"$NETWORK_DIR/{path.name}" for key, path in files.items()}
        return [entry | {"populations": {POPULATION: {"type": population_type}}}]

    return {
        "manifest": {"$NETWORK_DIR": "."},
        "components": {},
        "networks": {
            "nodes": listed("node", names.node_types, "point_neuron"),
            "edges": listed("edge", names.edge_types, "chemical"),
        },
    }
