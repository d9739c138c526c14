"""The job of running the spiking network once, and measuring its end."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic_core import to_json

from stdpnet.errors import InputError
from stdpnet.experiments.own_arrays import began_as, own_arrays, without_redraws
from stdpnet.files import reading, set_aside
from stdpnet.jobs.job import Job, Outcome
from stdpnet.jobs.keys import against_baseline, input_changed, make_key
from stdpnet.run import resources
from stdpnet.run.batch import resume, simulate
from stdpnet.run.loading import load
from stdpnet.run.run import Run
from stdpnet.runfile.journal import FileInUse
from stdpnet.runfile.schema import DamagedRun
from stdpnet.spiking.protocol import Protocol, make_protocol


def spiking_job(settings: dict[str, Any], folder: Path, keep: bool) -> Job:
    """Its outcome is one row. Its run is written to `folder`, and stays there if `keep`."""
    protocol = make_protocol(settings)
    config = protocol.config
    inputs = [protocol.given_types, *own_arrays(protocol), *_stimulus_arrays(protocol)]
    key = make_key(to_json(against_baseline("spiking", config)).decode(), inputs)
    name = f"size{config.size}-seed{config.seed}-{key}"
    file = folder / (f"{name}.h5" if keep else f"{name}.scratch.h5")
    needs = resources.estimate(protocol, threads=1)
    unrecorded = {} if keep else {"record_units": ()}
    expected = replace(protocol, config=config.model_copy(update=unrecorded))
    work = _Work(without_redraws(settings, protocol) | unrecorded, _defining(expected), file, keep)
    effort = (needs.plastic + needs.fixed) * config.duration
    return Job(name, work, needs.memory, effort, work.still_holds if keep else None)


def stimulus_key(protocol: Protocol) -> str:
    return make_key("", _stimulus_arrays(protocol))


def _stimulus_arrays(protocol: Protocol) -> list[NDArray[Any] | None]:
    tables = protocol.tables.values()
    return [array for table in tables for array in (table.steps, table.units, table.amplitudes)]


def _defining(protocol: Protocol) -> str:
    """The settings and stimuli that a run file must have for its row to be true."""
    return make_key(protocol.config.model_dump_json(), _stimulus_arrays(protocol))


@dataclass(frozen=True)
class _Work:
    settings: dict[str, Any]
    defining: str
    file: Path
    keep: bool

    def __call__(self, outcome: Outcome, threads: int | None) -> None:
        run = self._resumed(outcome, threads) if self.file.exists() else None
        run = run or simulate(out=self.file, threads=threads, progress=False, **self.settings)
        if _defining(run.protocol) != self.defining:
            self.file.unlink()
            raise input_changed("A stimulus file")
        summary = run.summary()
        row = {name: summary[name] for name in ("spikes", "excitatory_rate", "inhibitory_rate")}
        row |= run.analyze(history=False).columns()
        outcome.rows = [row | {"warnings": " ".join(summary["warnings"])}]
        if self.keep:
            outcome.product_digest = self._digest()
        else:
            self.file.unlink()

    def still_holds(self, outcome: Outcome) -> bool:
        """A row has no digest if it is from version 0.2.0, or from a sweep that kept no runs."""
        try:
            if outcome.product_digest:
                return self._digest() == outcome.product_digest
            return self._checked().finished
        except InputError:
            return False

    def _resumed(self, outcome: Outcome, threads: int | None) -> Run | None:
        """None if the file that has the job's name cannot be its run."""
        try:
            if self._checked().finished and outcome.product_digest:
                raise InputError(f"{self.file} has changed since its row was measured.")
        except FileInUse:
            raise
        except InputError as error:
            set_aside(self.file, error)
            return None
        try:
            return resume(self.file, threads=threads, progress=False)
        except DamagedRun as error:
            set_aside(self.file, error)
            return None

    def _checked(self) -> Run:
        run = load(self.file)
        run.verify()
        if _defining(run.protocol) != self.defining:
            raise InputError(f"{self.file} no longer has the settings of its job.")
        # The job may outlast its stimulus file, which has no part in the network.
        if not began_as(run, make_protocol(self.settings | {"stim": "none", "schedule": ()})):
            raise InputError(f"{self.file} does not have the units and synapses of its job.")
        return run

    def _digest(self) -> str:
        with reading(self.file), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
