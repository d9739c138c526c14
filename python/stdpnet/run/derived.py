"""What is worked out from a run's recorded spikes: its responses, and its synapses' traces."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stdpnet.errors import InputError
from stdpnet.run.lives import ever_injured, living_until, regrown_by
from stdpnet.runfile.records import Probes, Responses
from stdpnet.spiking.replay import replay
from stdpnet.times import format_ms, to_steps

if TYPE_CHECKING:
    from stdpnet.run.run import Run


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
