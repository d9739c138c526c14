"""Which units and synapses were alive or injured when, for the outputs that must allow for it."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import _core
from stdpnet.runfile import reader, schema
from stdpnet.runfile.records import Lifetimes
from stdpnet.spiking.injuries import Injured
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run


def regrown_by(run: Run, step: int) -> int:
    """How many synapses have grown up to a step."""
    with run.held() as contents:
        if schema.BIRTH_COUNTS not in contents:
            return 0
        times, counts = contents[schema.BIRTH_COUNTS][:].T
    return int(counts[times <= step].sum())


def lost_regrown(run: Run, lives: Lifetimes, times: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many of the regrown synapses are gone at each of the history's times."""
    lost = lives.where(~lives.is_living)
    ends = lost.born + lost.lifetime
    with run.held() as contents:
        seen_dead = reader.first_seen_dead(contents)
    # A sample follows the pruning and the deaths by the rule at its step, but precedes a lesion.
    by_rule = lost.was_pruned | (seen_dead[lost.pre] == ends) | (seen_dead[lost.post] == ends)
    counts = np.sort(ends + ~by_rule).searchsorted(times, "right")
    counts[-1] = len(lost)
    return np.asarray(counts)


def ever_injured(run: Run) -> Injured:
    """Those of the dead too."""
    with run.held() as contents:
        return reader.injured(contents)


def injured_at(run: Run, at: str | None) -> Injured:
    """Those between the living at a snapshot, but with the weights that they have at the end."""
    injured, step, alive = ever_injured(run), run.snapshot_step(at), run.alive_at(at)
    is_earlier = True if step is None else injured.since < step
    return injured.where(alive[injured.pre] & alive[injured.post] & is_earlier)


def living_until(run: Run) -> NDArray[np.int64]:
    """By unit: the time of its death, or one beyond the run's end."""
    with run.held() as contents:
        died_at = reader.died_at(contents)
        return np.where(died_at == _core.ALIVE, run.duration + 1, died_at)


def note_on_deaths(run: Run, units: ArrayLike, start: float, stop: float) -> str | None:
    """For a result in which the time after a unit's death could pass for silence."""
    until = living_until(run)[np.asarray(units)]
    if not (count := np.count_nonzero((start < until) & (until < stop))):
        return None
    return f"{count:,} of the units died between {format_ms(start)} and {format_ms(stop)}."


def spikes_and_lives(
    run: Run, rows: list[NDArray[np.int64]], bins: range
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each row of units and each bin: their spikes, and the seconds that they lived in all."""
    row_of = np.full(len(run.units), -1)
    for row, members in enumerate(rows):
        row_of[members] = row
    counts = np.zeros(len(rows) * len(bins))
    for piece in run.spike_pieces(format_ms(bins.start), format_ms(bins.stop), row_of >= 0):
        column = (piece.times.astype(np.int64) - bins.start) // bins.step
        np.add.at(counts, row_of[piece.units] * len(bins) + column, 1.0)
    until, edges = (
        living_until(run),
        np.append(np.arange(bins.start, bins.stop, bins.step), bins.stop),
    )
    lived = [np.diff(_time_lived(np.sort(until[members]), edges)) for members in rows]
    return counts.reshape(len(rows), -1), np.array(lived) / 1000


def _time_lived(until: NDArray[np.int64], times: NDArray[np.int64]) -> NDArray[np.int64]:
    dead = until.searchsorted(times)
    return np.asarray(np.append(0, until.cumsum())[dead] + (len(until) - dead) * times)
