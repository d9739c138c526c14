"""What is worked out from a run's recorded spikes. Both functions are methods of `Run`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stdpnet.errors import InputError
from stdpnet.runfile.records import Probes, Responses
from stdpnet.spiking.replay import replay
from stdpnet.times import format_ms, to_steps

if TYPE_CHECKING:
    from stdpnet.run.run import Run


def count_responses(
    run: Run, start: str | None = None, stop: str | None = None, units: Any = None
) -> Responses:
    """Spike counts during each presentation that lies within the window.

    By default they are those of all recorded units that are not input units.
    """
    first, last = run.window(start, stop)
    shown = run.presentations
    shown = shown.where((shown.onsets >= first) & (shown.onsets + shown.durations <= last))
    if not len(shown):
        raise InputError(f"{run.name} has no whole presentation in that window.")
    ends = shown.onsets + shown.durations
    chosen = ~run.units.is_input & run.recorded_units if units is None else run.unit_mask(units)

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
    """What probes of any plastic synapses would show, worked out from their units' spikes."""
    pairs = np.stack([np.ravel(pre), np.ravel(post)])
    last = run.window(None, stop)[1]
    involved = run.unit_mask(pairs.ravel())
    wired = run.synapses("0s", lambda piece: piece.touching(involved))
    keys, sought = (
        a.astype(np.int64) * len(involved) + b for a, b in ((wired.pre, wired.post), pairs)
    )
    if not pairs.size or not np.isin(sought, keys).all():
        raise InputError("pre and post must name plastic synapses of the run.")
    if len(injured := run.injured_synapses()) and injured.since.min() < last:
        raise InputError(
            f"Synapses can be traced only up to the first injury, at {injured.since.min()}ms."
        )
    every = max(to_steps(interval), 1)
    spikes = run.spikes("0s", format_ms(last), involved)
    places = keys.searchsorted(sought)
    at_start = {f"{name}s": column[places] for name, column in wired.attributes().items()}
    values, activations = replay(run.protocol, spikes, pairs, at_start, every)
    no_potentials = np.empty((len(values), 0), np.float32)
    return Probes(np.arange(0, last, every), no_potentials, values, activations)
