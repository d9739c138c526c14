"""Moves a network's present state into a run file, and back."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from stdpnet import _core
from stdpnet.runfile import migration, reader, schema
from stdpnet.runfile.checks import check_shapes
from stdpnet.runfile.recording import Recording
from stdpnet.runfile.sections import Section
from stdpnet.spiking.core import in_pieces
from stdpnet.spiking.injuries import impose
from stdpnet.spiking.model import PLASTIC
from stdpnet.spiking.network import Network

_STATE_ATTRIBUTES = ("step", "epoch_start", "plasticity", "pruning")
# The core's name for each array of its state, and the file's.
_STATE_ARRAYS = {
    "potential": "potential",
    "input": "input",
    "weighted_input": "injured_input",
    "ready_at": "ready_at",
    "spike_counts": "spike_counts",
    "recent": "recent",
    "threshold": "threshold_above_rest",
    "regulated_counts": "regulated_counts",
    "window_counts": "window_counts",
    "flight_offsets": "in_flight/offsets",
    "flight_units": "in_flight/units",
}
_MEMORY_ARRAYS = ("target_traces", "source_ticks", "source_traces")
_DRAFT = "draft_"

type Watched = Callable[[Iterator[Any]], Iterator[Any]]


def stores_thresholds(network: Network) -> bool:
    """Otherwise they follow from the settings."""
    return network.model.config.homeostasis == "threshold" or network.steered_from is not None


def put_snapshot(
    network: Network, recording: Recording, snapshot: str, watched: Watched = iter
) -> None:
    _put_learning(network, recording, snapshot, as_stored=False, watched=watched)
    _put_units(network, recording, snapshot)


def _put_units(network: Network, recording: Recording, snapshot: str) -> None:
    recording.put(schema.spike_counts(snapshot), network.core.spike_counts())
    if stores_thresholds(network):
        recording.put(schema.thresholds(snapshot), network.thresholds())


def _put_learning(
    network: Network, recording: Recording, snapshot: str, as_stored: bool, watched: Watched = iter
) -> None:
    model, units = network.model, network.unit_count
    for group in model.learning_groups:
        columns = model.columns(group)
        if as_stored and "weight" not in columns:
            columns.append("value")
        rows_of = partial(network.core.synapses, group, as_stored=as_stored)
        pieces = in_pieces(rows_of, model.source_count(group))
        expected = network.core.living_as_stored(group)
        recording.put_rows(schema.rows(snapshot, group), watched(pieces), units, expected, columns)


def save(network: Network, storage: Section) -> None:
    """Replaces the checkpoint, and the snapshot of the run's end."""
    state = network.core.save()
    tallies = {group: network.core.tally(group) for group in network.model.learning_groups}
    is_settled = state.step == state.epoch_start
    drafts = Recording(storage)
    _put_learning(network, drafts, _DRAFT + schema.CHECKPOINT_ROWS, as_stored=True)
    _put_state(state, drafts)
    if is_settled:
        _put_units(network, drafts, _DRAFT + schema.END)
    else:
        put_snapshot(network, drafts, _DRAFT + schema.END)
    if network.logs_prunings:
        drafts.put(_DRAFT + schema.END_PRUNINGS, tallies[PLASTIC].prunings)
    _put_interventions(network, drafts)
    drafts.write()

    for name in _STATE_ATTRIBUTES:
        storage.put(f"{_DRAFT}{schema.CHECKPOINT}@{name}", getattr(state, name))
    if network.steered_from is not None:
        storage.put(schema.STEERED_FROM, network.steered_from)
    for group, tally in tallies.items():
        storage.put(_DRAFT + schema.end_levels(group), tally.living_by_level)
    if network.model.config.is_continuous:
        storage.put(_DRAFT + schema.END_WEIGHTS, tallies[PLASTIC].living_by_weight)
    if is_settled:  # Every row is up to date, so the two can share their data.
        for group in network.model.learning_groups:
            end, stored = (
                schema.rows(_DRAFT + g, group) for g in (schema.END, schema.CHECKPOINT_ROWS)
            )
            for name in "offsets", "post", *network.model.columns(group):
                storage.link(f"{end}/{name}", f"{stored}/{name}")
    losses = schema.INJURED, schema.INJURIES, schema.DIED_AT, schema.WAS_KILLED
    storage.adopt_drafts(_DRAFT, [schema.CHECKPOINT, schema.END, *losses])


def _put_interventions(network: Network, drafts: Recording) -> None:
    if len(network.injured):
        for name, column in network.injured.arrays().items():
            drafts.put(f"{_DRAFT}{schema.INJURED}/{name}", column)
    if network.injuries:
        drafts.put(_DRAFT + schema.INJURIES, np.array(network.injuries))
    if not network.alive.all():
        drafts.put(_DRAFT + schema.DIED_AT, network.died_at)
        drafts.put(_DRAFT + schema.WAS_KILLED, network.was_killed)
    if len(network.pending_pulses.steps):
        for name, column in network.pending_pulses._asdict().items():
            drafts.put(f"{_DRAFT}{schema.PENDING_PULSES}/{name}", column)


def _put_state(state: _core.NetworkState, drafts: Recording) -> None:
    for field, name in _STATE_ARRAYS.items():
        if (values := getattr(state, field)).size:
            drafts.put(f"{_DRAFT}{schema.CHECKPOINT}/{name}", values)
    for group, memory in state.memories.items():
        for name in _MEMORY_ARRAYS:
            drafts.put(f"{_DRAFT}{schema.memory(group)}/{name}", getattr(memory, name))


def restore(network: Network, storage: Section, watched: Watched) -> None:
    """Wires an empty network as the file last saved it. `share_deaths` must follow."""
    model, step = network.model, reader.steps(storage)
    check_shapes(storage, model.config, reader.snapshot_steps(storage, model.config))
    network.skip_to(step)
    network.has_begun = schema.CHECKPOINT in storage
    network.died_at = reader.died_at(storage)
    network.was_killed = reader.was_killed(storage)
    network.injuries = tuple(map(tuple, reader.injury_table(storage).tolist()))
    network.steered_from = reader.steered_from(storage)
    network.pending_pulses = reader.pulses(storage, schema.PENDING_PULSES)
    try:
        _connect(network, storage, watched)
        if network.has_begun:
            network.core.restore(_read_state(storage, model.learning_groups))
        impose(reader.injured(storage), network)
        network.core.require_wired()
    except schema.DamagedRun:
        raise
    except (ValueError, TypeError) as refusal:  # The core checks what it is given.
        raise schema.DamagedRun.of(storage.path, refusal) from refusal
    storage.require(network.step == step, "its checkpoint is of another time")


def _connect(network: Network, storage: Section, watched: Watched) -> None:
    model = network.model
    latest = schema.CHECKPOINT_ROWS if network.has_begun else schema.snapshot(0)
    stored = {group: schema.fixed_rows(model, group) for group in model.fixed_groups}
    stored |= {group: schema.rows(latest, group) for group in model.learning_groups}
    for group, name in stored.items():
        for column in model.columns(group):
            storage.require(f"{name}/{column}" in storage, f"{name} has no {column}")
        for rows in watched(reader.rows(storage, name, model.source_count(group))):
            network.core.connect([group], rows.for_core())


def _read_state(storage: Section, groups: list[str]) -> _core.NetworkState:
    migration.bring_checkpoint_up_to_date(storage)
    fields = {name: storage[f"{schema.CHECKPOINT}@{name}"] for name in _STATE_ATTRIBUTES}
    for field, name in _STATE_ARRAYS.items():
        if f"{schema.CHECKPOINT}/{name}" in storage:
            fields[field] = storage[f"{schema.CHECKPOINT}/{name}"][:]
    if schema.DIED_AT in storage:
        fields["died_at"] = reader.died_at(storage)
    memories = {
        group: _core.RuleMemory(
            **{name: storage[f"{schema.memory(group)}/{name}"][:] for name in _MEMORY_ARRAYS}
        )
        for group in groups
    }
    return _core.NetworkState(**fields, memories=memories)
