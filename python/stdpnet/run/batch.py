"""Running the model to its end, from its start or from a file."""

import sys
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.run import opening
from stdpnet.run.driver import Driver
from stdpnet.run.loading import load
from stdpnet.run.pace import DiskNearlyFull
from stdpnet.run.progress import is_watched
from stdpnet.run.run import Run
from stdpnet.run.signals import HeldSignals
from stdpnet.spiking.areas import make_plan
from stdpnet.times import format_ms, to_ms, to_steps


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
    `inhibitory`, `weights` and `delays`. With `areas` and `projections`, it runs several grids.
    """
    interval = _wall_seconds(checkpoint_every)
    plan = make_plan(settings)
    shown = is_watched() if progress is None else progress
    with HeldSignals() as signals:
        path = opening.reserve_name(plan) if out is None else Path(out)
        ensemble = opening.start(plan, path, force, threads, signals, shown)
        _finish(Driver(ensemble, interval), path, shown, signals)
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
    noise, `plasticity=False`, a parameter, `kill` and so on.
    """
    interval = _wall_seconds(checkpoint_every)
    if changes and out is None:
        raise InputError(
            f"Changing {', '.join(changes)} makes a different run. Name a file for it with --out."
        )
    stored = load(path)
    stop = stored.planned_duration if duration is None else to_steps(duration)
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
        ensemble = opening.restore(Path(path), stop, changes, out, force, threads, signals, shown)
        _finish(Driver(ensemble, interval), target, shown, signals)
    return load(target)


def _finish(driver: Driver, path: Path, shown: bool, signals: HeldSignals) -> None:
    ensemble = driver.ensemble
    advice = f"Continue with: stdpnet resume {path}"
    try:
        try:
            driver.advance(ensemble.duration - ensemble.step, shown, signals)
        finally:
            driver.close()
    except DiskNearlyFull as error:
        raise OSError(error.errno, f"{error.strerror}. Make room. {advice}") from None
    except OSError as error:
        cause = f"{error.strerror}. {path} is whole up to its last checkpoint."
        raise OSError(error.errno, f"{cause} {advice}") from error
    if signals.received:
        print(f"Stopped at {format_ms(ensemble.step)}. {advice}", file=sys.stderr)


def _wall_seconds(time: str | None) -> float | None:
    return None if time is None else float(to_ms(time)) / 1000
