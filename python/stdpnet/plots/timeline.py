"""Marks on a time axis for what was done to a run."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from stdpnet.plots.style import BLACK, literal
from stdpnet.run.run import Run
from stdpnet.times import to_steps

_MOST_MARKS = 20
_MOST_NAMES = 2
_ROOM_FOR_A_LABEL = 0.035  # of the axis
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


def mark_interventions(ax: Axes, *runs: Run, named: bool = True) -> None:
    """A line for each, and a shade for a ramp. The axis is in s, and has its limits already."""
    left, right = ax.get_xlim()
    marks = sorted({mark for run in runs for mark in _marks(run)})
    marks = [mark for mark in marks if mark.stop / 1000 > left and mark.start / 1000 < right]
    if len(marks) > _MOST_MARKS:  # A closed loop may make thousands of changes.
        return
    height = ax.get_xaxis_transform()
    labelled = left - (right - left)
    for mark in marks:
        start, stop = mark.start / 1000, mark.stop / 1000
        ax.vlines(start, 0, 1, BLACK, ":", lw=0.8, transform=height)
        if start < stop:
            ax.axvspan(start, stop, color=BLACK, alpha=0.06, lw=0)
        if named and start - labelled > (room := _ROOM_FOR_A_LABEL * (right - left)):
            names = [name for other in marks if other.start == mark.start for name in other.names]
            inward: dict[str, Any] = (
                {"ha": "left", "xytext": (2, -2)} if start - left < room else {}
            )
            ax.annotate(_label(names), (max(start, left), 1), xycoords=height, **_LABEL | inward)
            labelled = start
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
