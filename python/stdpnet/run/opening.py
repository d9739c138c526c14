"""The three ways in which a run begins: newly wired, as a branch, or restored from its file."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from stdpnet.files import PathLike, check_writable, numbered_names, writing
from stdpnet.run.resources import blocks_by_area, plan_resources
from stdpnet.run.signals import HeldSignals
from stdpnet.runfile import checkpoint, header, migration, reader
from stdpnet.runfile.access import draft_of, refuse_if_being_written
from stdpnet.runfile.ensemble import Ensemble
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.recording import Recording
from stdpnet.runfile.storage import Storage
from stdpnet.spiking.areas import ONLY_AREA, Plan, change_areas, naming
from stdpnet.spiking.network import Network, begin_due_phases, share_deaths


def start(
    plan: Plan,
    out: PathLike | None,
    force: bool,
    threads: int | None,
    signals: HeldSignals,
    shown: bool = False,
) -> Ensemble:
    with new_storage(out, force, plan.input_files) as storage:
        threads = plan_resources(plan, 0, out, threads, shown)
        plan.check()
        networks = _unwired(plan, threads)
        recorders = {}
        for name, network in networks.items():
            with naming(name):
                network.wire(plan.areas[name].wiring(threads), signals.watched)
                section = storage and header.section_of(storage, name, create=True)
                recorders[name] = Recorder.begin(network, section, signals.watched)
        begin_due_phases(list(networks.values()))
        ensemble = Ensemble(recorders, storage, plan.seed)
        ensemble.save()
    return ensemble


def branch(
    networks: Mapping[str, Network], past: Ensemble, out: PathLike | None, force: bool
) -> Ensemble:
    """Only a branch with a file of its own needs a copy of the past."""
    inputs = [file for network in networks.values() for file in network.protocol.input_files]
    with new_storage(out, force, [past.path, *inputs]) as storage:
        return _continued(networks, past, storage)


def restore(
    path: Path,
    duration: int,
    changes: Mapping[str, Any],
    out: PathLike | None,
    force: bool,
    threads: int | None,
    signals: HeldSignals,
    shown: bool,
) -> Ensemble:
    """Goes on in the same file, unless there is an `out`."""
    if out is not None:
        check_writable(Path(out), force, [path])
    with ExitStack() as closing:
        stored = closing.enter_context(header.open_run(path, writable=out is None))
        plan = header.read_plan(stored).lasting(duration)
        threads = plan_resources(plan, reader.steps(stored), out or path, threads, shown)
        networks = _unwired(plan, threads)
        recorders = {}
        for name, network in networks.items():
            section = header.section_of(stored, name)
            checkpoint.restore(network, section, signals.watched)
            stored.require(network.step == reader.steps(stored), "its areas are of different times")
            recorders[name] = Recorder(network, Recording.continuing(section), section)
        share_deaths(list(networks.values()))
        change_areas(networks, changes)
        past = Ensemble(recorders, stored, plan.seed)
        if out is not None:
            return branch(networks, past, out, force)
        if migration.is_old(stored):
            return _rewritten(past, path)
        past.save()
        closing.pop_all()
        return past


def reserve_name(plan: Plan) -> Path:
    """A new name in this folder. Making its draft keeps other processes from taking it."""
    stem = f"{len(plan.areas)}areas"
    if not plan.has_areas:
        config = plan.areas[ONLY_AREA].config
        stim = re.sub(r"\W+", "_", config.stim.replace("AB|BA", "mixed"))
        stem = f"size{config.size}-{stim}"
    return next(filter(_reserve, numbered_names(f"{stem}-seed{plan.seed}", ".h5")))


def _unwired(plan: Plan, threads: int) -> dict[str, Network]:
    blocks = blocks_by_area(plan, threads)
    return {name: Network(protocol, threads, blocks[name]) for name, protocol in plan.areas.items()}


def _continued(
    networks: Mapping[str, Network], past: Ensemble, storage: Storage | None
) -> Ensemble:
    recorders = {}
    for name, network in networks.items():
        section = storage and header.section_of(storage, name, create=True)
        recording = past.recorders[name].recording
        recording = recording.copy_into(section) if section else recording.branch()
        recorders[name] = Recorder(network, recording, section)
    ensemble = Ensemble(recorders, storage, past.seed)
    ensemble.save()
    return ensemble


def _reserve(path: Path) -> bool:
    with writing(path):
        try:
            draft_of(path).touch(exist_ok=False)
        except FileExistsError:
            return False
    if is_taken := os.path.lexists(path):
        draft_of(path).unlink(missing_ok=True)
    return not is_taken


def _rewritten(past: Ensemble, path: Path) -> Ensemble:
    """In the current format. The old file stays whole until the new one takes its name."""
    with ExitStack() as closing:
        storage = closing.enter_context(Storage.create(path.resolve(), force=True))
        shutil.copymode(path, draft_of(storage.path))
        ensemble = _continued(past.networks, past, storage)
        closing.pop_all()
    return ensemble


@contextmanager
def new_storage(
    out: PathLike | None, force: bool, inputs: list[Path | None]
) -> Iterator[Storage | None]:
    """It stays open, unless the block fails."""
    if out is None:
        yield None
        return
    check_writable(Path(out), force, inputs)
    refuse_if_being_written(Path(out))
    with ExitStack() as closing:
        yield closing.enter_context(Storage.create(Path(out).absolute(), force))
        closing.pop_all()
