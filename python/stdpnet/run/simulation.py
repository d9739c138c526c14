"""Running the model: step by step in a `Simulation`, or to its end by `simulate` and `resume`."""

import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.run import opening
from stdpnet.run.pace import DiskNearlyFull, Pace
from stdpnet.run.progress import Progress, is_watched
from stdpnet.run.run import Run, load
from stdpnet.run.signals import HeldSignals
from stdpnet.run.turns import Turns
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.sources import LiveSource, read_only
from stdpnet.spiking.injuries import Injury
from stdpnet.spiking.protocol import make_protocol
from stdpnet.times import format_ms, to_ms, to_steps


class Simulation:
    """A run to drive by hand. It takes the settings of `simulate`.

    Without `out`, what it has recorded goes when it is closed.
    """

    def __init__(
        self,
        *,
        out: PathLike | None = None,
        force: bool = False,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        protocol = make_protocol(settings)
        if "duration" not in settings:
            protocol = protocol.lasting(0)
        with HeldSignals() as signals:
            self._drive(opening.start(protocol, out, force, threads, signals))

    def advance(self, duration: str, progress: bool | None = None) -> Self:
        steps = to_steps(duration)
        with HeldSignals() as signals:
            self._advance(steps, is_watched() if progress is None else progress, signals)
        return self

    def change(self, **changes: Any) -> Self:
        """From now on, use another `stim`, `plasticity`, `pruning`, noise `seed` and so on."""
        with self._turn(), HeldSignals():
            self._network.change(changes)
        return self

    def injure(self, pre: ArrayLike, post: ArrayLike, kept: ArrayLike = 0.5) -> Self:
        """Multiplies these plastic synapses' weights by `kept`, and freezes them for good.

        Injuring one again decays it further. A pair with no living synapse is passed over.
        """
        with self._turn(), HeldSignals():
            self._network.apply(Injury.checked(self._network.inhibitory, pre, post, kept))
        return self

    def branch(
        self, out: PathLike | None = None, force: bool = False, **changes: Any
    ) -> "Simulation":
        """An independent copy of the simulation as it stands, with `changes` applied."""
        with self._turn(), HeldSignals():
            network = self._network.copy()
            network.change(changes)
            return _driving(opening.branch(network, self._recorder, out, force))

    @property
    def time(self) -> int:
        """In ms."""
        with self._turns.take():
            return self._network.step

    @property
    def surviving_fraction(self) -> float:
        """Of the plastic synapses at the start, those neither pruned nor injured."""
        with self._turns.take():
            return self._recorder.surviving_fraction()

    @property
    def potentials(self) -> NDArray[np.float32]:
        """Each unit's V now, in mV. It is a copy, and so cannot be written to."""
        with self._turns.take():
            return read_only(self._network.potentials())

    @property
    def run(self) -> Run:
        """Everything so far. It follows the simulation as that advances."""
        return Run(self._recorder.path, self._live)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"{name} cannot be set on a Simulation. See its change method.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        config = self._network.protocol.config
        step = format_ms(self._network.step)
        return f"Simulation(size={config.size}, seed={config.seed}, at {step})"

    def _drive(self, recorder: Recorder, checkpoint_seconds: float | None = None) -> None:
        self._recorder = recorder
        self._network = recorder.network
        self._pace = Pace(recorder, checkpoint_seconds)
        self._turns = Turns()
        self._goal = 0
        """The step that the advances under way in all threads add up to."""
        self._turn = partial(_turn_while_open, recorder, self._turns)
        self._live = LiveSource(recorder, self._turn)
        # Runs refer to the source too, and so keep the simulation open.
        self._close = weakref.finalize(self._live, _save_and_close, recorder, self._turns)

    def _advance(self, steps: int, shown: bool, signals: HeldSignals) -> None:
        """Other threads get their turn between stretches. A signal ends it early."""
        network = self._network
        with self._turn():
            stop = self._goal = max(self._goal, network.step) + steps
            network.duration = max(network.duration, stop)
            progress = Progress(self._recorder, stop) if shown else None
        try:
            with progress or nullcontext():
                while network.step < stop and not signals.received:
                    with self._turn():
                        self._take_stretch(stop)
                        if progress:
                            progress.update()
        finally:
            with self._turns.take():
                self._goal -= max(stop - network.step, 0)

    def _take_stretch(self, stop: int) -> None:
        try:
            if self._network.step < stop:  # Another thread may have got there meanwhile.
                self._pace.take_stretch(stop)
        except DiskNearlyFull:
            raise
        except Exception:
            self._recorder.close()  # What has been recorded may be behind the network.
            raise


def simulate(
    *,
    out: PathLike | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    checkpoint_every: str | None = None,
    **settings: Any,
) -> Run:
    """Runs the spiking network and writes the run to `out`, or to a new file in this folder.

    `settings` are those of docs/settings.md, such as `size=100, stim="bars", duration="500s"`.
    They may include `config` (a TOML file, which the others override), and the user's own `wiring`,
    `inhibitory`, `weights` and `delays`.
    """
    interval = _wall_seconds(checkpoint_every)
    protocol = make_protocol(settings)
    shown = is_watched() if progress is None else progress
    with HeldSignals() as signals:
        path = opening.reserve_name(protocol.config) if out is None else Path(out)
        recorder = opening.start(protocol, path, force, threads, signals, shown)
        _finish(_driving(recorder, interval), path, shown, signals)
    return load(path)


def resume(
    path: PathLike,
    *,
    duration: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    checkpoint_every: str | None = None,
    **changes: Any,
) -> Run:
    """Continues a run to its planned end, or to a new total `duration`.

    With `out`, it continues a copy, to which `changes` apply: a new `stim`, a new `seed` for the
    noise, `plasticity=False` and so on.
    """
    interval = _wall_seconds(checkpoint_every)
    if changes and out is None:
        raise InputError(
            f"Changing {', '.join(changes)} makes a different run. Name a file for it with --out."
        )
    stored = load(path)
    stop = stored.config.duration if duration is None else to_steps(duration)
    reached = format_ms(stored.duration)
    if stop < stored.duration:
        raise InputError(
            f"The run has already reached {reached}. --duration is its total length, so it cannot "
            "be less."
        )
    if changes and stop == stored.duration:
        raise InputError(f"The run has reached its end, {reached}. Give a longer --duration.")
    if out is None and stop == stored.duration and stored.finished:
        return stored

    shown = is_watched() if progress is None else progress
    target = Path(path if out is None else out)
    with HeldSignals() as signals:
        recorder = opening.restore(Path(path), stop, changes, out, force, threads, signals, shown)
        _finish(_driving(recorder, interval), target, shown, signals)
    return load(target)


def _driving(recorder: Recorder, checkpoint_seconds: float | None = None) -> Simulation:
    simulation = Simulation.__new__(Simulation)
    simulation._drive(recorder, checkpoint_seconds)
    return simulation


def _finish(simulation: Simulation, path: Path, shown: bool, signals: HeldSignals) -> None:
    advice = f"Continue with: stdpnet resume {path}"
    try:
        with simulation:
            simulation._advance(simulation._network.duration - simulation.time, shown, signals)
    except DiskNearlyFull as error:
        raise OSError(error.errno, f"{error.strerror}. Make room. {advice}") from None
    except OSError as error:
        cause = f"{error.strerror}. {path} is whole up to its last checkpoint."
        raise OSError(error.errno, f"{cause} {advice}") from error
    if signals.received:
        print(f"Stopped at {format_ms(simulation.time)}. {advice}", file=sys.stderr)


@contextmanager
def _turn_while_open(recorder: Recorder, turns: Turns) -> Iterator[None]:
    with turns.take():
        if not recorder.is_open:
            raise InputError("This simulation is closed. stdpnet.resume continues a saved one.")
        yield


def _save_and_close(recorder: Recorder, turns: Turns) -> None:
    if turns.is_inherited:
        return
    with turns.take(), HeldSignals():
        if recorder.is_open:
            try:
                recorder.save()
            finally:
                recorder.close()


def _wall_seconds(time: str | None) -> float | None:
    return None if time is None else float(to_ms(time)) / 1000
