"""Shows a run's progress on stderr: as a bar, or as occasional lines in a log."""

import sys
import time
from typing import Any, NamedTuple, Self

from stdpnet.machine import format_bytes
from stdpnet.run.resources import free_bytes
from stdpnet.runfile.ensemble import Ensemble
from stdpnet.spiking.model import PLASTIC

_BAR_SECONDS = 0.2
_LINE_SECONDS = 10


def is_watched() -> bool:
    """Whether a person is likely to be looking, at a terminal or in a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Reading(NamedTuple):
    seconds: float
    step: int
    spikes: int
    byte_count: int


class Progress:
    """It appears only after a while, so that a short advance prints nothing."""

    def __init__(self, ensemble: Ensemble, stop: int) -> None:
        self._ensemble = ensemble
        self._stop = stop
        self._as_bar = is_watched()
        self._bar: Any = None
        self._last = self._reading()

    def update(self) -> None:
        interval = _BAR_SECONDS if self._as_bar else _LINE_SECONDS
        if time.monotonic() - self._last.seconds < interval:
            return
        if not self._as_bar:
            print(self._describe(), file=sys.stderr)
            return
        self._bar = self._bar or _started_bar(self._stop)
        description = self._describe()
        task = self._bar.task_ids[0]
        self._bar.update(task, completed=self._last.step, description=description, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def _describe(self) -> str:
        """Projects from the pace since it was last asked."""
        ensemble = self._ensemble
        before = self._last
        now = self._last = self._reading()
        steps = max(now.step - before.step, 1)
        rate = 1000 * (now.spikes - before.spikes) / steps / ensemble.unit_count
        times_as_long = (self._stop - now.step) / steps
        minutes, seconds = divmod(round(times_as_long * (now.seconds - before.seconds)), 60)
        more = times_as_long * (now.byte_count - before.byte_count)
        left = self._surviving_fraction()
        free = free_bytes(ensemble.path)
        return (
            f"{now.step / 1000:.1f} of {self._stop / 1000:g} s | {rate:.1f} spikes/s | "
            f"{left:.1%} of synapses left | {minutes}:{seconds:02} and "
            f"{format_bytes(more)} to go" + (f", but {format_bytes(free)} free" * (more > free))
        )

    def _surviving_fraction(self) -> float:
        """It may be 250 ms old, which spares catching up every synapse."""
        recorders = self._ensemble.recorders.values()
        living = sum(recorder.network.core.living_as_stored(PLASTIC) for recorder in recorders)
        return living / max(sum(recorder.plastic_at_start for recorder in recorders), 1)

    def _reading(self) -> _Reading:
        ensemble = self._ensemble
        spikes = sum(network.core.spike_counts().sum() for network in ensemble.networks.values())
        return _Reading(time.monotonic(), ensemble.step, int(spikes), ensemble.byte_count)


def _started_bar(steps: int) -> Any:
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(bar_width=None),
        "{task.description}",
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    bar.add_task("", total=steps)
    bar.start()
    return bar
