"""Shows a run's progress on stderr: as a bar, or as occasional lines in a log."""

import sys
import time
from typing import Any, NamedTuple, Self

from stdpnet.machine import format_bytes
from stdpnet.run.resources import free_bytes
from stdpnet.runfile.recorder import Recorder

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

    def __init__(self, recorder: Recorder, stop: int) -> None:
        self._recorder = recorder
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
        recorder = self._recorder
        before = self._last
        now = self._last = self._reading()
        steps = max(now.step - before.step, 1)
        rate = 1000 * (now.spikes - before.spikes) / steps / recorder.network.unit_count
        times_as_long = (self._stop - now.step) / steps
        minutes, seconds = divmod(round(times_as_long * (now.seconds - before.seconds)), 60)
        more = times_as_long * (now.byte_count - before.byte_count)
        left = recorder.surviving_fraction(as_stored=True)
        free = free_bytes(recorder.path)
        return (
            f"{now.step / 1000:.1f} of {self._stop / 1000:g} s | {rate:.1f} spikes/s | "
            f"{left:.1%} of synapses left | {minutes}:{seconds:02} and "
            f"{format_bytes(more)} to go" + (f", but {format_bytes(free)} free" * (more > free))
        )

    def _reading(self) -> _Reading:
        core = self._recorder.network.core
        spikes = int(core.spike_counts().sum())
        return _Reading(time.monotonic(), core.step, spikes, self._recorder.recording.byte_count)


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
