"""Recovers which synapses were injured when, and by how much, by simulating a run again.

A run's file has only each injured synapse's first time and last weight. That does not say which
synapses a schedule's random share hit, nor what `Simulation.injure` was given.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.circuits.graph import Synapses
from stdpnet.errors import InputError
from stdpnet.run.coverage import recorded_windows
from stdpnet.run.lives import ever_injured
from stdpnet.run.run import Run
from stdpnet.run.to_brian2.limits import last_acting_step
from stdpnet.spiking.injuries import Injured, Injury, RandomInjury
from stdpnet.spiking.interventions import Intervention
from stdpnet.spiking.network import Network
from stdpnet.times import format_ms

_STRETCH = 1000


class Blow(NamedTuple):
    step: int
    synapses: NDArray[np.intp]
    """Places among the plastic synapses at the start."""
    kept: NDArray[np.float64]


def injuries_until(run: Run, stop: int, plastic: Synapses, fixed: Synapses) -> list[Blow]:
    """Up to `stop`, all must be of the first plastic synapses."""
    last = last_acting_step(run, stop)
    stored = ever_injured(run)
    if not (stored.since <= last).any():
        return []
    end = min(step for step in run.snapshots if step >= stop)
    if run.steered_from is not None and run.steered_from < end:
        raise InputError(
            f"The injuries of {run.name} cannot be retraced, as steering by hand began before its "
            f"next snapshot, at {format_ms(end)}."
        )
    network = _Retraced(run, plastic, fixed)
    windows = recorded_windows(run)
    edges = [*range(0, end, _STRETCH), *np.unique(stored.since), *np.ravel(windows), end]
    is_same = True
    for edge in sorted({int(edge) for edge in edges if edge <= end}):
        while is_same and (start := network.step) < edge:
            stretch = network.advance(edge)
            if any(begin <= start < close for begin, close in windows):
                is_same = _has_recorded_spikes(run, start, stretch)
            network.begin_due_phase()
        if not is_same:
            break
        network.injure_as_stored(stored.where(stored.since == edge))
    is_same &= np.array_equal(network.core.spike_counts(), run.spike_counts(format_ms(end)))
    if end == run.duration:
        is_same &= np.array_equal(network.injured.weight, stored.weight)
    if not is_same:
        raise InputError(
            f"The injuries of {run.name} cannot be retraced. Its file holds only the last weight "
            "of a synapse that Simulation.injure hit and that was injured more than once. Make "
            "such injuries with a schedule or with change(injure=...), which record each one."
        )
    return [blow for blow in network.blows if blow.step <= last and len(blow.synapses)]


def _has_recorded_spikes(run: Run, start: int, stretch: _core.Stretch) -> bool:
    stop = start + len(stretch.spike_offsets) - 1
    steps = np.arange(start, stop).repeat(np.diff(stretch.spike_offsets).astype(int))
    chosen = run.recorded_units[stretch.spike_units]
    recorded = run.spikes(format_ms(start), format_ms(stop))
    same_times = np.array_equal(recorded.times, steps[chosen])
    return same_times and np.array_equal(recorded.units, stretch.spike_units[chosen])


class _Retraced(Network):
    """A run's network from its start, which notes each injury."""

    def __init__(self, run: Run, plastic: Synapses, fixed: Synapses) -> None:
        super().__init__(run.protocol, threads=1)
        self.blows: list[Blow] = []
        self._plastic = self._keys(plastic)
        every = plastic.merged(fixed)
        rows = _core.Synapses(
            offsets=every.offsets,
            targets=every.post,
            activations=every.activation,
            weights=every.weight,
            delays=every.delay,
        )
        self.wire([rows])
        self.begin_due_phase()

    def apply(self, intervention: Intervention) -> None:
        if not isinstance(intervention, Injury | RandomInjury):
            super().apply(intervention)
            return
        earlier = self._keys(self.injured)
        super().apply(intervention)
        injured = self._keys(self.injured)
        if isinstance(intervention, Injury):
            found = np.isin(intervention.keys, injured)
            keys, kept = intervention.keys[found], intervention.kept[found]
        else:
            keys = np.setdiff1d(injured, earlier)
            kept = np.full(len(keys), intervention.kept)
        self.blows.append(Blow(self.step, self._plastic.searchsorted(keys), kept))

    def injure_as_stored(self, stored: Injured) -> None:
        """Gives those that the schedule has not injured the weights that they ended with."""
        stored = stored.where(~np.isin(self._keys(stored), self._keys(self.injured)))
        if len(keys := self._keys(stored)):
            super().apply(Injury(keys, np.ones(len(keys))))  # This shows their present weights.
            frozen = self.injured.where(np.isin(self._keys(self.injured), keys))
            if len(frozen) == len(keys):
                before = frozen.weight.astype(np.float64)
                self.apply(Injury(keys, stored.weight / np.where(before, before, 1)))

    def _keys(self, synapses: Synapses | Injured) -> NDArray[np.int64]:
        return synapses.pre.astype(np.int64) * self.unit_count + synapses.post
