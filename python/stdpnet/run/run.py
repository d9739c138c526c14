"""A run, whether it is stored or still live, with the analyses and exports as methods."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.graph import Synapses, Units
from stdpnet.errors import InputError, choose
from stdpnet.files import PathLike
from stdpnet.run import first_seconds, summary, turnover
from stdpnet.run.activity import run_activity, spike_stream
from stdpnet.run.coverage import coverage, recorded_windows
from stdpnet.run.derived import count_responses, trace_synapses
from stdpnet.run.pieces import as_synapses, intact
from stdpnet.runfile import histories, reader, schema
from stdpnet.runfile.checks import read_everything
from stdpnet.runfile.records import (
    Field,
    History,
    LevelHistory,
    Presentations,
    Probes,
    RateHistory,
    WeightHistory,
)
from stdpnet.runfile.schema import Contents
from stdpnet.runfile.shared import SharedFile
from stdpnet.runfile.sources import FileSource, LiveSource, read_only
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.areas import ONLY_AREA
from stdpnet.spiking.config import Config
from stdpnet.spiking.electrodes import channel_names
from stdpnet.spiking.injuries import Injured
from stdpnet.spiking.model import FIXED, INHIBITORY, PLASTIC, Model
from stdpnet.spiking.parameters import UnitParameters
from stdpnet.spiking.protocol import Protocol
from stdpnet.spiking.selection import checked_ids
from stdpnet.spiking.stimuli import Events, merged
from stdpnet.times import format_ms, to_steps

if TYPE_CHECKING:
    from stdpnet.patterns.results import Patterns
    from stdpnet.run.findings import Findings


def _at_one_moment[**P, T](
    read: Callable[Concatenate[Run, P], T],
) -> Callable[Concatenate[Run, P], T]:
    """For a method that reads several times, as the run may still be going on."""

    @wraps(read)
    def held(run: Run, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with run.held():
            return read(run, *args, **kwargs)

    return held


class Run:
    """Each call reads only what it needs."""

    def __init__(
        self, file: SharedFile | None, live: LiveSource | None = None, area: str = ONLY_AREA
    ) -> None:
        self.path = path = file.path if file else None
        """None for a simulation that has no file."""
        self.name = (path.name if path else "The simulation") + f" ({area})" * bool(area)
        self._file = FileSource(file, area) if file else None
        self._live = live
        self._kept_circuit: Circuit | None = None

    @property
    def areas(self) -> list[str]:
        return []

    def area(self, name: str) -> Run:
        raise InputError(f"{self.name} has no areas, so there is no area {name} to choose.")

    @property
    def config(self) -> Config:
        return self.source.config()

    @property
    def protocol(self) -> Protocol:
        return self.source.protocol()

    @property
    def model(self) -> Model:
        """As the settings have it, before any change by the schedule."""
        return self.source.model()

    def model_before(self, step: int | None) -> Model:
        """With the parameters that held up to a step, or by default those at the end."""
        return self.source.latest_model() if step is None else self.protocol.model_at(step - 1)

    def config_at(self, time: str) -> Config:
        """With the parameters that the schedule has put in force at that time."""
        return self.protocol.model_at(self.window(time, None)[0]).config

    @property
    def unit_parameters(self) -> UnitParameters:
        arrays = self.model.units.arrays()
        return UnitParameters(**{name: read_only(array) for name, array in arrays.items()})

    @property
    def seed(self) -> int:
        return self.config.seed

    @property
    def duration(self) -> int:
        """How far the run has got, in ms."""
        with self.held() as contents:
            return reader.steps(contents)

    @property
    def planned_duration(self) -> int:
        return self.config.duration

    @property
    @_at_one_moment
    def finished(self) -> bool:
        return self.duration == self.planned_duration

    @property
    def units(self) -> Units:
        """With those that are dead at the end."""
        return self.source.units()

    @_at_one_moment
    def units_at(self, at: str | None) -> Units:
        return self.units if at is None else self.units.with_living(self.alive_at(at))

    def alive_at(self, at: str | None = None) -> NDArray[np.bool_]:
        """At any time. Like a snapshot, it comes before what the schedule does at that time."""
        with self.held():
            step = None if at is None else self.window(at, None)[0]
            return self.alive_before(self.snapshot_step(at) if step in self.snapshots else step)

    def alive_before(self, step: int | None) -> NDArray[np.bool_]:
        with self.held() as contents:
            return reader.alive(contents, step)

    @property
    def snapshots(self) -> list[int]:
        """The times, in ms, at which the plastic synapses were stored."""
        with self.held() as contents:
            return sorted({*reader.snapshot_steps(contents, self.config), reader.steps(contents)})

    @property
    def history(self) -> History:
        with self.held() as contents:
            return histories.history(contents, self.model)

    @property
    def weight_history(self) -> WeightHistory:
        with self.held() as contents:
            return histories.weight_history(contents, self.model, self.model_before)

    @property
    def fine_rates(self) -> RateHistory:
        """Those of `history`, with finer samples of the first seconds. So are the next two."""
        with self.held() as contents:
            early = first_seconds.spike_samples(self, contents)
            return histories.rate_history(contents, self.model, early)

    @property
    def fine_levels(self) -> LevelHistory:
        with self.held() as contents:
            return histories.level_history(contents, self.model, PLASTIC, fine=True)

    @property
    def fine_weights(self) -> WeightHistory:
        with self.held() as contents:
            return histories.weight_history(contents, self.model, self.model_before, fine=True)

    @property
    def presentations(self) -> Presentations:
        with self.held() as contents:
            return reader.presentations(contents)

    def summary(self) -> dict[str, Any]:
        with self.held() as contents:
            return summary.summarise(self, reader.recorded_spike_count(contents))

    def __repr__(self) -> str:
        return summary.describe(self.summary())

    def held(self) -> AbstractContextManager[Contents]:
        """Within this block, all reads see the run at one moment."""
        return self.source.open()

    def check(self) -> None:
        """Refuses a file whose settings or shapes are damaged. It reads no data."""
        self.source.config()

    def verify(self) -> None:
        """Reads all that is stored, as damage shows only where it is read."""
        if isinstance(source := self.source, FileSource):
            with source.open() as storage:
                read_everything(storage)

    def spikes(
        self, start: str | None = None, stop: str | None = None, units: ArrayLike | None = None
    ) -> SpikeTrains:
        """The recorded spikes from `start` up to `stop`, of all units or those of `unit_mask`."""
        with self.held():
            covered = self.coverage(start, stop, units)
            pieces = [covered, *self._pieces_of(covered)]
        times = np.concatenate([piece.times for piece in pieces])
        ids = np.concatenate([piece.units for piece in pieces])
        return replace(covered, times=times, units=ids)

    @_at_one_moment
    def spike_pieces(
        self, start: str | None = None, stop: str | None = None, units: ArrayLike | None = None
    ) -> Iterator[SpikeTrains]:
        """As `spikes`, in successive windows of about a million spikes."""
        return self._pieces_of(self.coverage(start, stop, units))

    def synapses(
        self, at: str | None = None, keep: Callable[[Synapses], Synapses] = lambda piece: piece
    ) -> Synapses:
        """The living plastic synapses at one of `snapshots`; the end by default.

        `keep` thins out each piece as it is read, for snapshots too large to hold.
        """
        with self.held():
            return self._joined(map(keep, self.synapse_pieces(at)))

    @_at_one_moment
    def synapse_pieces(self, at: str | None = None) -> Iterator[Synapses]:
        """As `synapses`, about a million at a time."""
        step = self.snapshot_step(at)
        return as_synapses(self.source.learning_rows(PLASTIC, step), self.model_before(step))

    def fixed_synapses(self, at: str | None = None) -> Synapses:
        """All that do not join two excitatory units. They are never pruned.

        Those of the dead and the injured ones are left out, as of `at`.
        """
        with self.held():
            return self._joined(self.fixed_pieces(at))

    @_at_one_moment
    def fixed_pieces(self, at: str | None = None) -> Iterator[Synapses]:
        step = self.snapshot_step(at)
        model = self.model_before(step)
        learning = None
        if INHIBITORY in model.learning_groups:
            learning = self._joined(as_synapses(self.source.learning_rows(INHIBITORY, step), model))
        pieces = as_synapses(self.fixed_rows(FIXED), model, learning)
        return intact(pieces, self.alive_before(step), self._injured_before(step))

    def fixed_rows(self, group: str) -> Iterator[reader.Rows]:
        """As they were wired."""
        name, sources = schema.fixed_rows(self.model, group), self.model.source_count(group)
        return self.source.stream(partial(reader.rows, group=name, sources=sources))

    @_at_one_moment
    def injured_synapses(self) -> Injured:
        """Between units that are alive at the end."""
        injured, alive = self._injured_before(None), self.units.alive
        return injured if alive.all() else injured.where(alive[injured.pre] & alive[injured.post])

    def spike_counts(self, at: str | None = None) -> NDArray[np.int64]:
        """Each unit's spikes up to one of `snapshots`, whether they were recorded or not."""
        with self.held() as contents:
            return reader.spike_counts(contents, self.snapshot_step(at))

    def thresholds(self, at: str | None = None) -> NDArray[np.float32]:
        """Each unit's threshold in mV at one of `snapshots`."""
        with self.held() as contents:
            step = self.snapshot_step(at)
            if (stored := reader.thresholds(contents, step)) is not None:
                return stored
            return self.model_before(step).units.threshold.astype(np.float32)

    def rates(self, at: str | None = None) -> NDArray[np.float64]:
        """Each unit's spikes per second from the snapshot before `at` up to `at`; NaN if dead."""
        with self.held():
            counts, alive = self.spike_counts(at), self.alive_at(at)
            if not (step := self.window(None, at)[1]):
                raise InputError("There are no firing rates at 0s. Choose a later snapshot.")
            since = max(time for time in self.snapshots if time < step)
        rates = (counts - self.spike_counts(format_ms(since))) * 1000 / (step - since)
        return np.where(alive, rates, np.nan)

    def probes(self, start: str | None = None, stop: str | None = None) -> Probes:
        config = self.config
        if not (config.probe_units or config.probe_synapses):
            raise InputError(f"{self.name} has no probes. Set probe_units or probe_synapses.")
        with self.held() as contents:
            return reader.probes(contents, config.probe_interval, *self.window(start, stop))

    def field(self, start: str | None = None, stop: str | None = None) -> Field:
        """The field potential at each ms, for the whole area and at each of the `electrodes`."""
        if not (channels := channel_names(self.config)):
            raise InputError(
                f"{self.name} has no field potential. Set record_field=true, or electrodes."
            )
        with self.held() as contents:
            window = self.window(start, stop)
            return Field(np.arange(*window), reader.field(contents, *window), tuple(channels))

    def stimulus(self, start: str | None = None, stop: str | None = None) -> Events:
        """The steps (ms), units and amplitudes of what was presented in a window."""
        with self.held() as contents:
            first, last = self.window(start, stop)
            events = self.protocol.events(first, last)
            by_hand = reader.pulses(contents).split_at(last)[0].split_at(first)[1]
        return merged(events, by_hand) if len(by_hand.steps) else events

    @property
    def steered_from(self) -> int | None:
        """When potentials, thresholds or pulses were first set by hand, in ms."""
        with self.held() as contents:
            return reader.steered_from(contents)

    @_at_one_moment
    def circuit(
        self,
        at: str | None = None,
        *,
        min_in: int = 3,
        min_out: int = 3,
        passes: int = 1,
        strong_above: float | None = None,
    ) -> Circuit:
        """Under a continuous rule, `strong_above` takes the place of the run's own setting."""
        rule = min_in, min_out, passes, self._strong_from(strong_above, at)
        kept = self._kept_circuit
        kept_rule = kept and (kept.min_in, kept.min_out, kept.passes, kept.strong_from)
        if kept and kept_rule == rule and self.snapshot_step(at) is None:
            return kept
        return Circuit(self.synapses(at), self.units_at(at), *rule)

    @contextmanager
    def keeping_circuit(self) -> Iterator[None]:
        """As `held`. Within this block, the circuit at the end is found only once."""
        with self.held():
            self._kept_circuit = self.circuit()
            try:
                yield
            finally:
                self._kept_circuit = None

    def analyze(
        self,
        at: str | None = None,
        *,
        shuffles: int | None = None,
        history: bool = True,
        stimulated: Sequence[Run] = (),
        **rule: Any,
    ) -> Findings:
        """All of docs/circuits.md. `rule` is as for `circuit`."""
        from stdpnet.run.analysis import analyze

        with self.held():
            return analyze(self, at, shuffles, history, stimulated, **rule)

    def patterns(
        self, start: str | None = None, stop: str | None = None, units: Any = "si", **options: Any
    ) -> Patterns:
        """`stdpnet.find_patterns` on the SI units, by default late in the run."""
        from stdpnet.run.patterns import search_run

        with self.held():
            return search_run(self, start, stop, units, **options)

    def export(self, to: str, out: PathLike, *, force: bool = False, **options: Any) -> Path:
        """Writes the spikes or the synapses in another format: see docs/spike-files.md."""
        from stdpnet.run.export import export

        with self.held():
            return export(self, to, Path(out), force, **options)

    activity = run_activity
    spike_stream = spike_stream

    def thin(
        self,
        out: PathLike,
        *,
        start: str | None = None,
        stop: str | None = None,
        units: Any = None,
        at: str | None = None,
        force: bool = False,
    ) -> Run:
        """A copy with only the spikes of that window and those units. `at` is for the SI units."""
        from stdpnet.run.loading import load
        from stdpnet.run.thinning import thin

        thin(self, Path(out), force, start, stop, units, at)
        return load(out, self._file.area if self._file and self._file.area else None)

    coverage = _at_one_moment(coverage)
    responses = _at_one_moment(count_responses)
    trace_synapses = _at_one_moment(trace_synapses)
    deaths = turnover.deaths
    injuries = turnover.injuries
    prunings = turnover.prunings
    births = turnover.births
    lifetimes = turnover.lifetimes

    def unit_mask(
        self, units: Any, at: str | None = None, alive: NDArray[np.bool_] | None = None
    ) -> NDArray[np.bool_]:
        """From ids, a mask, or one of: si, input, excitatory, inhibitory, all.

        The groups hold only the units that are `alive`, by default those at `at`.
        """
        known = self.units
        if isinstance(units, str) and re.fullmatch(r"\s*\d{1,9}(\s*,\s*\d{1,9})*\s*", units):
            units = list(map(int, units.split(",")))
        if not isinstance(units, str):
            return np.isin(np.arange(len(known)), checked_ids(units, len(known), self.name))
        groups = {
            "input": known.is_input,
            "excitatory": ~known.inhibitory,
            "inhibitory": known.inhibitory,
            "all": np.ones(len(known), bool),
        }
        name = choose("group of units", units, ["si", *groups])
        if name == "si":
            return self.circuit(at).is_si
        return np.asarray(groups[name] & (self.units_at(at).alive if alive is None else alive))

    @property
    def recorded_units(self) -> NDArray[np.bool_]:
        if self.config.record_units is None:
            return np.ones(len(self.units), bool)
        return self.protocol.recorded_units

    def window(self, start: str | None, stop: str | None) -> tuple[int, int]:
        """A window within the run, in ms."""
        end = self.duration
        first = 0 if start is None else to_steps(start)
        last = end if stop is None else to_steps(stop)
        if not first <= last <= end:
            raise InputError(
                f"{self.name} runs from 0s to {format_ms(end)}, so it has no window from "
                f"{format_ms(first)} to {format_ms(last)}."
            )
        return first, last

    def late_window(self, length: int) -> tuple[int, int]:
        """Up to `length` ms at the end of the last stretch of recorded spikes."""
        begin, stop = max(recorded_windows(self), default=(0, 0))
        return max(begin, stop - length), stop

    def _pieces_of(self, covered: SpikeTrains) -> Iterator[SpikeTrains]:
        chosen = np.zeros(len(self.units), bool)
        chosen[covered.observed_units] = True
        for start, stop in covered.windows.astype(int).tolist():
            read = partial(reader.spikes, start=start, stop=stop, chosen=chosen)
            for piece in self.source.stream(read):
                yield replace(piece, notes=covered.notes, observed_units=covered.observed_units)

    @property
    def source(self) -> FileSource | LiveSource:
        """A closed simulation is read from its file. Without one, its source says so."""
        is_live = self._live and self._live.recorder.is_open
        source = self._live if is_live or not self._file else self._file
        assert source
        return source

    def snapshot_step(self, at: str | None) -> int | None:
        """Its step, or None for the run's end."""
        if at is None:
            return None
        if (step := to_steps(at)) <= self.duration and step in (0, *self.config.snapshots):
            return step
        if step != self.duration:
            raise InputError(
                f"{self.name} has no synapses stored at {at}. It has them at "
                f"{', '.join(map(format_ms, self.snapshots))}; see the snapshots setting."
            )
        return None

    def _injured_before(self, step: int | None) -> Injured:
        with self.held() as contents:
            injured = reader.injured(contents)
        return injured if step is None else injured.where(injured.since < step)

    def _strong_from(self, strong_above: float | None, at: str | None) -> float | None:
        """In mV. None leaves the synapses classed as they were stored."""
        if strong_above is None:
            return None
        if not self.config.is_continuous:
            raise InputError(
                f"strong_above needs continuous weights, but {self.name} has the level rule, "
                "under which the strong synapses are those at A = 4."
            )
        share = self.config.changed(strong_above=strong_above).strong_above
        return share * self.model_before(self.snapshot_step(at)).values.weight_max

    def _joined(self, pieces: Iterable[Synapses]) -> Synapses:
        listed = list(pieces)
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(piece, name) for piece in listed])
            for name in listed[0].arrays()
        }
        if self._live:  # Writing to them would not reach the simulation.
            columns = {name: read_only(column) for name, column in columns.items()}
        return replace(listed[0], **columns)
