"""Running the model: in one call, or step by step."""

import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.files import PathLike, check_writable
from stdpnet.machine import format_bytes, thread_count
from stdpnet.run.progress import is_watched, showing_progress
from stdpnet.run.results import Run
from stdpnet.runfile.reader import open_run
from stdpnet.runfile.writer import RunWriter
from stdpnet.spiking import resources
from stdpnet.spiking.config import Config
from stdpnet.spiking.protocol import Protocol, make_protocol, stored_protocol
from stdpnet.spiking.session import Session
from stdpnet.spiking.signals import HeldSignals
from stdpnet.times import format_ms, to_ms, to_steps

_LARGE_FILE = 1e9
_UNITS_WORTH_A_THREAD = 2000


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
    They may include `config` (a TOML file, which the others override), `wiring` and `inhibitory`.
    """
    interval = _wall_seconds(checkpoint_every)
    protocol = make_protocol(settings)
    path = _unused_name(protocol.config) if out is None else Path(out)
    shown = is_watched() if progress is None else progress
    with HeldSignals() as signals:
        session = _start(protocol, path, force, threads, shown, signals)
        _finish(session, interval, shown, signals)
    return Run(path)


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
    shown = is_watched() if progress is None else progress
    steps = None if duration is None else to_steps(duration)
    with HeldSignals() as signals:
        source = Path(path)
        with ExitStack() as reading:
            file = reading.enter_context(open_run(source))
            protocol, step = _continued(file, changes, steps)
            if protocol.config.duration == step:
                if changes:
                    raise InputError(
                        f"{path} has reached its end, {format_ms(step)}. Give a longer --duration."
                    )
                if out is None and step == stored_protocol(file).config.duration:
                    return Run(source)
            if out is None:
                reading.close()
            target = source if out is None else Path(out)
            copy_of = None if out is None else source
            session = _restore(protocol, step, target, copy_of, force, threads, shown, signals)
        _finish(session, interval, shown, signals)
    return Run(target)


class Simulation:
    """A run to drive by hand. It takes the settings of `simulate`.

    Without `out`, its file is temporary and goes when the simulation is closed.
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
        with self._opening(out, threads) as (path, signals):
            self._session = _start(protocol, path, force, threads, False, signals)

    def advance(self, duration: str, progress: bool | None = None) -> Self:
        session = self._open_session()
        stop = session.network.step + to_steps(duration)
        with HeldSignals() as signals:
            try:
                _advance(session, stop, is_watched() if progress is None else progress, signals)
            except Exception:
                session.writer.close()  # What the file holds may be behind the network.
                raise
        return self

    def change(self, **changes: Any) -> Self:
        """From now on, use another `stim`, `plasticity`, `pruning`, noise `seed` and so on."""
        session = self._open_session()
        session.protocol = _changed(session.protocol, session.network.step, changes)
        return self

    def branch(
        self, out: PathLike | None = None, force: bool = False, **changes: Any
    ) -> "Simulation":
        """An independent copy of the simulation as it stands, with `changes` applied."""
        session = self._open_session()
        step = session.network.step
        protocol = _changed(session.protocol, step, changes)
        branch = Simulation.__new__(Simulation)
        with branch._opening(out, self._threads) as (path, signals):
            session.save()
            branch._session = _restore(
                protocol, step, path, self.path, force, self._threads, False, signals
            )
        return branch

    @property
    def time(self) -> int:
        """In ms."""
        return self._session.network.step

    @property
    def potentials(self) -> NDArray[np.float32]:
        """Each unit's V now, in mV."""
        return self._session.network.potentials() + np.float32(self._session.protocol.config.v_rest)

    @property
    def run(self) -> Run:
        """Everything so far. It follows the simulation as that advances."""
        return Run(self.path, self._saved_file)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        config = self._session.protocol.config
        return f"Simulation(size={config.size}, seed={config.seed}, at {format_ms(self.time)})"

    @contextmanager
    def _opening(
        self, out: PathLike | None, threads: int | None
    ) -> Iterator[tuple[Path, HeldSignals]]:
        with HeldSignals() as signals, ExitStack() as closing:
            if out is None:
                folder = tempfile.mkdtemp(prefix="stdpnet-")
                closing.callback(shutil.rmtree, folder, ignore_errors=True)
                out = Path(folder, "run.h5")
            self.path, self._threads = Path(out).absolute(), threads
            yield self.path, signals
            closing.callback(_save_and_close, self._session)
            self._close = weakref.finalize(self, closing.pop_all().close)

    def _open_session(self) -> Session:
        if not self._session.writer.file:
            raise InputError("This simulation is closed. stdpnet.resume continues a saved one.")
        return self._session

    def _saved_file(self) -> h5py.File | None:
        if not self._session.writer.file:
            return None
        with HeldSignals():
            self._session.save()
        return self._session.writer.file


def _start(
    protocol: Protocol,
    path: Path,
    force: bool,
    threads: int | None,
    shown: bool,
    signals: HeldSignals,
) -> Session:
    check_writable(path, force)
    threads = _prepare(protocol, 0, path, threads, shown)
    return Session.start(protocol, path, force, threads, signals)


def _restore(
    protocol: Protocol,
    step: int,
    path: Path,
    copy_of: Path | None,
    force: bool,
    threads: int | None,
    shown: bool,
    signals: HeldSignals,
) -> Session:
    if copy_of:
        check_writable(path, force, source=copy_of)
    threads = _prepare(protocol, step, path, threads, shown)
    writer = RunWriter.create(path, force, copy_of) if copy_of else RunWriter.reopen(path)
    return Session.restore(protocol, writer, threads, signals)


def _prepare(protocol: Protocol, step: int, path: Path, threads: int | None, shown: bool) -> int:
    """Refuses a run that cannot work, announces one that can, and returns its thread count."""
    config = protocol.config
    threads = thread_count(threads, useful=protocol.unit_count // _UNITS_WORTH_A_THREAD)
    needs = resources.estimate(protocol, threads, step)
    resources.check_fits(protocol, needs, path, new=step == 0)
    protocol.check()
    if shown:
        print(f"Writing {path} (seed {config.seed})", file=sys.stderr)
    free = shutil.disk_usage(path.parent).free
    if (shown and needs.likely_disk > _LARGE_FILE) or needs.likely_disk > free:
        disk, free_disk, memory = map(format_bytes, (needs.likely_disk, free, needs.memory))
        print(
            f"This will take about {disk} of disk ({free_disk} free) and up to {memory} of memory. "
            "record_units and record_windows make the file smaller.",
            file=sys.stderr,
        )
    return threads


def _advance(session: Session, stop: int, shown: bool, signals: HeldSignals) -> None:
    with showing_progress(session, stop) if shown else nullcontext() as report:
        session.advance_to(stop, signals, report)


def _finish(session: Session, interval: float | None, shown: bool, signals: HeldSignals) -> None:
    path = session.writer.path
    session.checkpoint_seconds = interval
    try:
        _advance(session, session.protocol.config.duration, shown, signals)
        session.save()
    except OSError as error:
        advice = f"{path} is whole up to its last checkpoint. Continue with: stdpnet resume {path}"
        raise OSError(error.errno, f"{error.strerror}. {advice}") from error
    finally:
        session.writer.close()
    if signals.received:
        step = format_ms(session.network.step)
        print(f"Stopped at {step}. Continue with: stdpnet resume {path}", file=sys.stderr)


def _save_and_close(session: Session) -> None:
    try:
        if session.writer.file:
            session.save()
    finally:
        session.writer.close()


def _continued(file: h5py.File, changes: dict[str, Any], steps: int | None) -> tuple[Protocol, int]:
    protocol, step = stored_protocol(file), int(file.attrs["steps"])
    if steps is not None and steps < step:
        raise InputError(
            f"The run has already reached {format_ms(step)}. --duration is its total length, so "
            "it cannot be less."
        )
    return _changed(protocol if steps is None else protocol.lasting(steps), step, changes), step


def _changed(protocol: Protocol, step: int, changes: dict[str, Any]) -> Protocol:
    """Once the network is built, a new seed can only mean new noise."""
    renamed = {"noise_seed" if key == "seed" else key: value for key, value in changes.items()}
    return protocol.changed_at(step, renamed) if changes else protocol


def _wall_seconds(time: str | None) -> float | None:
    return None if time is None else float(to_ms(time)) / 1000


def _unused_name(config: Config) -> Path:
    stim = re.sub(r"\W+", "_", config.stim.replace("AB|BA", "mixed"))
    stem = f"size{config.size}-{stim}-seed{config.seed}"
    names = (Path(f"{stem}-{number}.h5" if number > 1 else f"{stem}.h5") for number in count(1))
    return next(path for path in names if not path.exists())
