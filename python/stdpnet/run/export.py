"""Writes a run's spikes, synapses or model in other programs' formats."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.formats import write_edge_csv, write_graphml
from stdpnet.circuits.graph import Synapses
from stdpnet.circuits.sonata import NetworkFiles, write_sonata_network
from stdpnet.errors import InputError, choose
from stdpnet.files import new_file, new_files
from stdpnet.run.lives import injured_at, note_on_deaths
from stdpnet.run.run import Run
from stdpnet.run.to_brian2.script import write_script
from stdpnet.run.to_nwb import session_of
from stdpnet.spikes.nwb_writer import write_nwb
from stdpnet.spikes.sonata import write_sonata
from stdpnet.spikes.text import write_csv

SPIKE_FORMATS = ("sonata", "nwb", "csv")
GRAPH_FORMATS = ("sonata", "csv", "graphml")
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
    to = choose("format", to, dict.fromkeys([*SPIKE_FORMATS, *GRAPH_FORMATS, "brian2"]))
    if to == "brian2":
        for option, value in {"what": what, "units": units, "at": at, "start": start}.items():
            if value is not None:
                raise InputError(
                    f"A Brian2 script simulates the whole network from 0s, so it takes no "
                    f"--{option}. Only --stop can shorten it."
                )
        write_script(run, out, force, stop)
        return out
    what = choose("content", what or ("spikes" if to in SPIKE_FORMATS else "synapses"), CONTENTS)
    if to not in (SPIKE_FORMATS if what == "spikes" else GRAPH_FORMATS):
        raise InputError(f"{to} cannot hold {what}. Choose another --to or --what.")
    if what != "spikes" and (start or stop):
        raise InputError("Synapses are exported from one snapshot. Choose it with --at.")
    if what == "spikes":
        _export_spikes(run, to, out, force, start, stop, at, units)
    elif to == "sonata":
        names = NetworkFiles.beside(out)
        with new_files(names, force, inputs=[run.path]) as scratches:
            synapses, _, attributes = _graph(run, what, at, units)
            write_sonata_network(synapses, attributes, NetworkFiles(*scratches), names)
        print(f"Its circuit config is {names.config}.", file=sys.stderr)
    else:
        with new_file(out, force, inputs=[run.path]) as scratch:
            write = write_edge_csv if to == "csv" else write_graphml
            write(*_graph(run, what, at, units), scratch)
    return out


def _export_spikes(
    run: Run,
    to: str,
    out: Path,
    force: bool,
    start: str | None,
    stop: str | None,
    at: str | None,
    units: Any,
) -> None:
    if str(units).strip().lower() == "si":
        units = run.unit_mask(units, at)
    elif at and to != "nwb":
        raise InputError("For spikes, --at only says when --units si are taken. Use --start.")
    covered = run.coverage(start, stop, units)
    ids = np.asarray(covered.observed_units)
    with new_file(out, force, inputs=[run.path]) as scratch:
        if to == "nwb":
            write_nwb(session_of(run, covered, start, stop, at), scratch)
        else:
            write = write_csv if to == "csv" else write_sonata
            write(run.spike_pieces(start, stop, ids), covered, scratch)
    for note in covered.notes:
        print(f"{note} The export holds no others.", file=sys.stderr)
    if to != "nwb" and (deaths := note_on_deaths(run, ids, covered.start, covered.stop)):
        print(f"{deaths} Only an NWB export says when.", file=sys.stderr)


def _graph(
    run: Run, what: str, at: str | None, units: Any
) -> tuple[Synapses, NDArray[Any], dict[str, NDArray[Any]]]:
    chosen = None if units is None else run.unit_mask(units, at)
    circuit = run.circuit(at)
    if what == "circuit":
        synapses = circuit.edges
        nodes = circuit.members
    elif what == "synapses":
        synapses = circuit.synapses
        nodes = np.flatnonzero(circuit.units.living_excitatory)
    else:
        synapses = _with_injured(circuit.synapses.merged(run.fixed_synapses(at)), run, at)
        nodes = np.flatnonzero(circuit.units.alive)
    if chosen is not None:
        synapses = synapses.touching(chosen)
        nodes = np.flatnonzero(chosen | (synapses.in_degree + synapses.out_degree > 0))
    return synapses, nodes, circuit.attributes()


def _with_injured(intact: Synapses, run: Run, at: str | None) -> Synapses:
    """They still transmit. Their activation is 0, as they have no level."""
    if not len(injured := injured_at(run, at)):
        return intact
    step, times = run.snapshot_step(at), run.injuries().times
    if step is not None and not (len(times) and times.max() < step):
        print(
            f"The export lacks {len(injured):,} injured synapses. A later injury may have changed "
            "their weights, and only the last ones are stored.",
            file=sys.stderr,
        )
        return intact
    frozen = replace(
        intact,
        pre=injured.pre.astype(np.int32),
        post=injured.post.astype(np.int32),
        activation=np.zeros(len(injured), np.uint8),
        own_weight=injured.weight,
        own_delay=injured.delay,
    )
    return intact.merged(frozen)
