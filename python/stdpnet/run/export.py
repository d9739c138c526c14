"""Writes a run's spikes, synapses or model in other programs' formats."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.formats import write_edge_csv, write_graphml, write_sonata_network
from stdpnet.circuits.graph import Synapses
from stdpnet.errors import InputError, choose
from stdpnet.files import new_file
from stdpnet.run.run import Run
from stdpnet.run.to_brian2.script import write_script
from stdpnet.spikes.nwb import write_nwb
from stdpnet.spikes.sonata import write_sonata
from stdpnet.spikes.text import write_csv

SPIKE_WRITERS = {"sonata": write_sonata, "nwb": write_nwb, "csv": write_csv}
GRAPH_WRITERS = {"sonata": write_sonata_network, "csv": write_edge_csv, "graphml": write_graphml}
CONTENTS = ("spikes", "synapses", "circuit", "network")


def export(
    run: Run,
    to: str,
    out: Path,
    force: bool,
    what: str | None = None,
    start: str | None = None,
    stop: str | None = None,
    at: str | None = None,
    units: Any = None,
) -> Path:
    to = choose("format", to, [*SPIKE_WRITERS | GRAPH_WRITERS, "brian2"])
    if to == "brian2":
        for option, value in {"what": what, "units": units, "at": at, "start": start}.items():
            if value is not None:
                raise InputError(
                    f"A Brian2 script simulates the whole network from 0s, so it takes no "
                    f"--{option}. Only --stop can shorten it."
                )
        write_script(run, out, force, stop)
        return out
    what = choose("content", what or ("spikes" if to in SPIKE_WRITERS else "synapses"), CONTENTS)
    if to not in (SPIKE_WRITERS if what == "spikes" else GRAPH_WRITERS):
        raise InputError(f"{to} cannot hold {what}. Choose another --to or --what.")
    if what != "spikes" and (start or stop):
        raise InputError("Synapses are exported from one snapshot. Choose it with --at.")
    if what == "spikes" and at:
        if str(units).strip().lower() != "si":
            raise InputError("For spikes, --at only says when --units si are taken. Use --start.")
        units = run.unit_mask(units, at)
    with new_file(out, force, inputs=[run.path]) as scratch:
        if what == "spikes":
            covered = run.coverage(start, stop, units)
            pieces = run.spike_pieces(start, stop, covered.observed_units)
            SPIKE_WRITERS[to](pieces, covered, scratch)
            for note in covered.notes:
                print(f"{note} The export holds no others.", file=sys.stderr)
        else:
            chosen = None if units is None else run.unit_mask(units, at)
            GRAPH_WRITERS[to](*_graph(run, what, at, chosen), scratch)
    return out


def _graph(
    run: Run, what: str, at: str | None, chosen: NDArray[np.bool_] | None
) -> tuple[Synapses, NDArray[Any], dict[str, NDArray[Any]]]:
    circuit = run.circuit(at)
    if what == "circuit":
        synapses = circuit.edges
        nodes = circuit.members
    elif what == "synapses":
        synapses = circuit.synapses
        nodes = np.flatnonzero(~circuit.units.inhibitory)
    else:
        synapses = circuit.synapses.merged(run.fixed_synapses(at))
        nodes = np.arange(synapses.unit_count)
    if chosen is not None:
        synapses = synapses.touching(chosen)
        nodes = np.flatnonzero(chosen | (synapses.in_degree + synapses.out_degree > 0))
    return synapses, nodes, circuit.attributes()
