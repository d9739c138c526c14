"""What is worked out from a run's records. Responses and traces are methods of `Run`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.runfile import reader, schema
from stdpnet.runfile.records import Lifetimes, Probes, Responses
from stdpnet.spiking.injuries import Injured
from stdpnet.spiking.replay import replay
from stdpnet.times import format_ms, to_steps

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
    return counts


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


def count_responses(
    run: Run, start: str | None = None, stop: str | None = None, units: Any = None
) -> Responses:
    """Spike counts during each presentation that lies within the window.

    By default they are those of all recorded units that are not input units. Groups of units hold
    only those that are `alive_at(stop)`.
    """
    first, last = run.window(start, stop)
    shown = run.presentations
    shown = shown.where((shown.onsets >= first) & (shown.onsets + shown.durations <= last))
    if not len(shown):
        raise InputError(f"{run.name} has no whole presentation in that window.")
    ends = shown.onsets + shown.durations
    alive = run.alive_at(stop)
    if units is None:
        units = ~run.units.is_input & run.recorded_units & alive
    chosen = run.unit_mask(units, alive=alive)

    counts = np.zeros((len(shown), chosen.sum()), np.int32)
    column = np.cumsum(chosen) - 1
    for piece in run.spike_pieces(format_ms(shown.onsets[0]), format_ms(int(ends.max())), chosen):
        begins, stops = piece.times.searchsorted([shown.onsets, ends])
        for trial in np.flatnonzero(begins < stops):
            fired = column[piece.units[begins[trial] : stops[trial]]]
            counts[trial] += np.bincount(fired, minlength=counts.shape[1])
    return Responses(counts, shown.labels, shown.onsets)


def trace_synapses(
    run: Run, pre: ArrayLike, post: ArrayLike, stop: str | None = None, interval: str = "10ms"
) -> Probes:
    """What probes of any of the first plastic synapses would show, from their units' spikes."""
    traces = trace_first_lives(run, pre, post, stop, interval)
    if not len(traces) or not regrown_by(run, last := int(traces.times[-1])):
        return traces
    if not run.config.record_turnover:
        if traces.activation[-1].all():
            return traces
        raise InputError(
            "Some of those synapses were lost, and without record_turnover it is unknown whether "
            "they grew again. Trace them up to an earlier stop, or use probe_synapses."
        )
    born, count = run.births(), len(run.units)
    asked = np.ravel(pre).astype(np.int64) * count + np.ravel(post)
    if len(
        again := born.where(np.isin(born.pre * count + born.post, asked) & (born.times <= last))
    ):
        raise InputError(
            f"The synapse {again.pre[0]}:{again.post[0]} grew again at "
            f"{format_ms(again.times[0])}, and a regrown one cannot be traced. Stop there, or use "
            "probe_synapses."
        )
    return traces


def trace_first_lives(
    run: Run, pre: ArrayLike, post: ArrayLike, stop: str | None = None, interval: str = "10ms"
) -> Probes:
    """As `trace_synapses`, but each stays lost even if another grows in its place."""
    pairs = np.stack([np.ravel(pre), np.ravel(post)])
    last = run.window(None, stop)[1]
    involved = run.unit_mask(pairs.ravel())
    wired = run.synapses("0s", lambda piece: piece.touching(involved))
    injured = ever_injured(run)
    keys, sought, injured_keys = (
        a.astype(np.int64) * len(involved) + b
        for a, b in ((wired.pre, wired.post), pairs, (injured.pre, injured.post))
    )
    if not pairs.size or not np.isin(sought, keys).all():
        raise InputError("pre and post must name plastic synapses that the run had at 0s.")
    every = max(to_steps(interval), 1)
    spikes = run.spikes("0s", format_ms(last), involved)
    places = keys.searchsorted(sought)
    at_start = {f"{name}s": column[places] for name, column in wired.attributes().items()}
    values, activations = replay(run.protocol, spikes, pairs, at_start, every)

    # The puppets that replay the spikes neither die nor get injured.
    lost_at = living_until(run)[pairs.astype(np.int64)].min(axis=0)
    is_injured = np.isin(sought, injured_keys)
    since = injured.since[injured_keys.searchsorted(sought[is_injured])]
    lost_at[is_injured] = np.minimum(lost_at[is_injured], since)
    times = np.arange(0, last, every)
    is_lost = times[:, None] >= lost_at
    values[is_lost], activations[is_lost] = np.nan, 0
    return Probes(times, np.empty((len(values), 0), np.float32), values, activations)
