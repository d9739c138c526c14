"""Time axes: their scale, and marks for what was done to a run."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from stdpnet.errors import choose
from stdpnet.plots.style import BLACK, literal
from stdpnet.run.lives import living_until
from stdpnet.run.run import Run
from stdpnet.times import to_steps

_MOST_MARKS = 20
_MOST_NAMES = 2
_ROOM_FOR_A_LABEL = 0.035  # of the axis
_LINEAR_SECONDS = 0.01
_CRAMPED_SHARE = 0.02  # of a linear axis
_TELLING_CHANGE = 0.2  # of a curve's range
_LABEL: dict[str, Any] = {
    "xytext": (-2, -2),
    "textcoords": "offset points",
    "rotation": 90,
    "ha": "right",
    "va": "top",
    "size": "x-small",
    "color": "#555555",
    "zorder": 1.5,  # Behind the lines.
}


class Mark(NamedTuple):
    start: int
    stop: int
    """Later than `start` for a ramp."""
    names: tuple[str, ...]


def log_time(ax: Axes, end: int, linear_seconds: float = _LINEAR_SECONDS) -> None:
    """Up to `end` ms. It is linear at its very start, so that it can begin at 0."""
    ax.set(xlabel="Time (s)", xlim=(0, max(end, 1) / 1000))
    if end <= 10_000 * linear_seconds:
        return
    ax.set_xscale("symlog", linthresh=linear_seconds, linscale=0.4, subs=range(2, 10))
    ax.set(xlabel="Time (s, logarithmic)", xlim=(0, end / 1000))
    ax.xaxis.set_major_formatter("{x:,.10g}")


def scale_time(ax: Axes, end: int, is_logarithmic: bool) -> None:
    """For counts of synapses, of which the first comes at 100 ms."""
    log_time(ax, end, 0.1 if is_logarithmic else np.inf)


def needs_log_time(choice: str | None, run: Run, times: NDArray[Any], curves: NDArray[Any]) -> bool:
    """By default, if a linear axis would squeeze much of these columns' change into its start.

    The effects of what was done to the run later on need that room more.
    """
    if choice is not None:
        return choose("time axis", choice, ["linear", "log"]) == "log"
    cramped = _CRAMPED_SHARE * times[-1]
    areas = map(run.area, run.areas) if run.areas else [run]
    if any(mark.stop > cramped for area in areas for mark in _marks(area)):
        return False
    first = curves[times <= cramped]
    return bool(np.ptp(first, axis=0).max() > _TELLING_CHANGE * np.ptp(curves, axis=0).max())


def rate_steps(ax: Axes, run: Run, kind: str, **looks: Any) -> NDArray[np.float64]:
    """Draws and returns the rate of the excitatory or inhibitory units, while any is alive."""
    sampled = run.fine_rates
    until = living_until(run)[run.units.inhibitory == (kind == "inhibitory")].max(initial=0)
    rates = np.where(sampled.times[:-1] < until, getattr(sampled, f"{kind}_rate")[1:], np.nan)
    ax.stairs(rates, sampled.times / 1000, baseline=None, lw=1.2, **looks)
    return rates


def mark_interventions(ax: Axes, *runs: Run, named: bool = True) -> None:
    """A line for each, and a shade for a ramp. The axis is in s, and has its limits already."""
    left, right = ax.get_xlim()
    marks = sorted({mark for run in runs for mark in _marks(run)})
    marks = [mark for mark in marks if mark.stop / 1000 > left and mark.start / 1000 < right]
    if len(marks) > _MOST_MARKS:  # A closed loop may make thousands of changes.
        return
    height = ax.get_xaxis_transform()
    labelled = -1.0
    for mark in marks:
        start, stop = mark.start / 1000, mark.stop / 1000
        ax.vlines(start, 0, 1, BLACK, ":", lw=0.8, transform=height)
        if start < stop:
            ax.axvspan(start, stop, color=BLACK, alpha=0.06, lw=0)
        origin, here, edge = ax.xaxis.get_transform().transform([left, start, right])
        place = (here - origin) / (edge - origin)
        if named and place - labelled > _ROOM_FOR_A_LABEL:
            names = [name for other in marks if other.start == mark.start for name in other.names]
            inward: dict[str, Any] = (
                {"ha": "left", "xytext": (2, -2)} if place < _ROOM_FOR_A_LABEL else {}
            )
            ax.annotate(_label(names), (max(start, left), 1), xycoords=height, **_LABEL | inward)
            labelled = place
    ax.set_xlim(left, right)


def _marks(run: Run) -> Iterator[Mark]:
    entries = run.config.timeline()
    yield from (_mark(entry) for entry in entries if entry.keys() - {"at"})
    scheduled = {to_steps(entry["at"]) for entry in entries if "injure" in entry}
    for time in set(run.injuries().times.tolist()) - scheduled:
        yield Mark(time, time, ("injure",))


def _mark(entry: Mapping[str, Any]) -> Mark:
    start = to_steps(entry["at"])
    names = tuple(name for name in entry if name not in ("at", "ramp"))
    return Mark(start, start + to_steps(entry.get("ramp", "0s")), names)


def _label(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return literal(", ".join(distinct[:_MOST_NAMES]) + ", …" * (len(distinct) > _MOST_NAMES))
