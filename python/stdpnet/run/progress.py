"""Shows a run's progress on stderr: as a bar, or as occasional lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stdpnet.spiking.session import Report, Session

_BAR_SECONDS = 0.2
_LINE_SECONDS = 10


def is_watched() -> bool:
    """Whether a person is likely to be looking, at a terminal or in a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Gauge:
    """Describes the run since it was last asked."""

    def __init__(self, session: Session, stop: int, every: float) -> None:
        self._session, self._stop, self._every = session, stop, every
        self._last = self._reading()

    def due(self) -> bool:
        return time.monotonic() - self._last[0] >= self._every

    def describe(self) -> str:
        session, now = self._session, self._reading()
        seconds, steps, spikes = (new - old for new, old in zip(now, self._last, strict=True))
        self._last, steps = now, max(steps, 1)
        rate = 1000 * spikes / steps / session.protocol.unit_count
        left = session.surviving_fraction
        minutes, rest = divmod(round((self._stop - now[1]) * seconds / steps), 60)
        return (
            f"{now[1] / 1000:.1f} of {self._stop / 1000:g} s | {rate:.1f} spikes/s | "
            f"{left:.1%} of synapses left | {minutes}:{rest:02} to go"
        )

    def _reading(self) -> tuple[float, int, int]:
        network = self._session.network
        return time.monotonic(), network.step, int(network.spike_counts().sum())


@contextmanager
def showing_progress(session: Session, stop: int) -> Iterator[Report]:
    if not is_watched():
        log = _Gauge(session, stop, _LINE_SECONDS)
        yield lambda _: print(log.describe(), file=sys.stderr) if log.due() else None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    gauge = _Gauge(session, stop, max(_BAR_SECONDS, session.plastic_at_start / 2e7))
    columns = BarColumn(bar_width=None), "{task.description}"
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
    task = bar.add_task("", total=stop, completed=session.network.step)

    def redraw(_: Session) -> None:
        if gauge.due():  # The bar appears only now, so that short stretches print nothing.
            bar.update(task, completed=session.network.step, description=gauge.describe())
            bar.start()
            bar.refresh()

    try:
        yield redraw
    finally:
        if bar.live.is_started:
            bar.stop()
