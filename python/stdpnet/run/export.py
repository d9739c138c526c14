"""Writes a run's spikes, synapses or model in other programs' formats."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.formats import write_edge_csv, write_graphml, write_sonata_network
from stdpnet.circuits.graph import Synapses
from stdpnet.errors import InputError, choose
from stdpnet.files import new_file
from stdpnet.run.lives import injured_at, living_until, note_on_deaths
from stdpnet.run.run import Run
from stdpnet.run.to_brian2.script import write_script
from stdpnet.spikes.nwb import write_nwb
from stdpnet.spikes.sonata import write_sonata
from stdpnet.spikes.text import write_csv

SPIKE_WRITERS: dict[str, Callable[..., None]] = {
    "sonata": write_sonata,
    "nwb": write_nwb,
    "csv": write_csv,
}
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
            _write_spikes(run, to, start, stop, units, scratch)
        else:
            chosen = None if units is None else run.unit_mask(units, at)
            GRAPH_WRITERS[to](*_graph(run, what, at, chosen), scratch)
    return out


def _write_spikes(
    run: Run, to: str, start: str | None, stop: str | None, units: Any, path: Path
) -> None:
    covered = run.coverage(start, stop, units)
    ids = np.asarray(covered.observed_units)
    lives = {"living_until": living_until(run)[ids]} if to == "nwb" else {}
    SPIKE_WRITERS[to](run.spike_pieces(start, stop, ids), covered, path, **lives)
    for note in covered.notes:
        print(f"{note} The export holds no others.", file=sys.stderr)
    if not lives and (deaths := note_on_deaths(run, ids, covered.start, covered.stop)):
        print(f"{deaths} Only an NWB export says when.", file=sys.stderr)


def _graph(
    run: Run, what: str, at: str | None, chosen: NDArray[np.bool_] | None
) -> tuple[Synapses, NDArray[Any], dict[str, NDArray[Any]]]:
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
