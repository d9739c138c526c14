"""Stops a run that is saturated or empty, and has no way out of that."""

from collections import deque
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from stdpnet.experiments.fit.columns import needs_spikes
from stdpnet.experiments.fit.targets import Target
from stdpnet.run.simulation import Simulation
from stdpnet.run.summary import FULLY_PRUNED, saturated_rate
from stdpnet.spiking.areas import Plan
from stdpnet.spiking.config import Config
from stdpnet.spiking.protocol import Protocol
from stdpnet.times import format_ms, to_steps

EMPTY, SATURATED = "empty", "saturated"
_STRETCH = 2000
_STRETCHES_OF_SATURATION = 5
"""The presets open with a burst that is as fast, but over within seconds."""
_STEADY_RATE = 0.95
_RESCUING_LOSS = 0.25
"""A network that is on course to lose this share of its plastic weight may yet calm down."""
_RUNNING_TOTALS = ("spikes", "dead_excitatory", "dead_inhibitory", "regrown_synapses")
_OF_THE_SURVIVORS = ("mean_weight", "length", "rightward", "downward", "level_")


class Stuck(NamedTuple):
    state: str
    severity: float
    """From 0 to 1. It is less the later a run emptied, or the slower it fires."""


def unwanted_states(targets: Iterable[Target], plan: Plan) -> list[str]:
    """Those that no target asks for, and in which a stopped run tells how it would end."""
    states = {EMPTY, SATURATED}
    fast = min(saturated_rate(protocol.config) for protocol in plan.areas.values())
    for target in targets:
        column = target.column
        if column in _RUNNING_TOTALS:
            return []
        if column == "surviving_fraction" and target.low < FULLY_PRUNED:
            states.discard(EMPTY)
        if needs_spikes(column) or column.startswith(_OF_THE_SURVIVORS):
            states.discard(EMPTY)
        if column in ("excitatory_rate", "inhibitory_rate", "rate_si") and target.high > fast:
            states.discard(SATURATED)
    return sorted(states)


def run_until_stuck(simulation: Simulation, plan: Plan, states: Collection[str]) -> Stuck | None:
    """None if it ran to its end. It stops only if every area is in one of these states."""
    watches = [
        _Watch(simulation.area(name) if plan.has_areas else simulation, protocol, states)
        for name, protocol in plan.areas.items()
    ]
    if states:
        simulation.advance(format_ms(min(_last_change(plan), plan.duration)), progress=False)
    while states and simulation.time + _STRETCH < plan.duration:
        stuck = [watch.look() for watch in watches]
        if all(stuck):
            return max(filter(None, stuck), key=lambda each: each.severity)
        simulation.advance(format_ms(_STRETCH), progress=False)
    simulation.advance(format_ms(plan.duration - simulation.time), progress=False)
    return None


def _last_change(plan: Plan) -> int:
    """The step after which no schedule, and no stimulus that plays once, has more to bring."""
    steps = [0]
    for protocol in plan.areas.values():
        for phase in protocol.phases:
            if phase.start >= plan.duration:
                break
            steps += [phase.start + to_steps(each.get("ramp", "0s")) for each in phase.entries]
            if phase.stimulus.plays_once and protocol.tables:
                steps.append(phase.stimulus.duration)
    return max(steps)


class _Look(NamedTuple):
    rate: float
    weight: float


class _Watch:
    """Of one area. It looks once in each stretch."""

    def __init__(self, area: Simulation, protocol: Protocol, states: Collection[str]) -> None:
        self._area = area
        self._excitatory = ~protocol.inhibitory
        self._duration = protocol.config.duration
        config = protocol.model_at(self._duration - 1).config
        self._fast = saturated_rate(config)
        has_other_synapses = any(each.settings.plastic for each in protocol.afferents)
        self._states = set(states) - _ways_out(config) - ({EMPTY} if has_other_synapses else set())
        self._spikes: int | None = None
        self._while_fast: deque[_Look] = deque(maxlen=_STRETCHES_OF_SATURATION)

    def look(self) -> Stuck | None:
        if EMPTY in self._states and self._area.surviving_fraction < FULLY_PRUNED:
            return Stuck(EMPTY, 1 - self._area.time / self._duration)
        if SATURATED in self._states and self._stays_fast():
            return Stuck(SATURATED, 1 - self._fast / self._while_fast[-1].rate)
        return None

    def _stays_fast(self) -> bool:
        run, looks = self._area.run, self._while_fast
        before, self._spikes = self._spikes, int(run.spike_counts()[self._excitatory].sum())
        living = max(int((self._excitatory & self._area.alive).sum()), 1)
        rate = 0 if before is None else (self._spikes - before) * 1000 / _STRETCH / living
        if rate <= self._fast:
            looks.clear()
            return False
        weight = sum(float(piece.weight.sum(dtype=np.float64)) for piece in run.synapse_pieces())
        looks.append(_Look(rate, weight))
        if len(looks) < _STRETCHES_OF_SATURATION:
            return False
        loss_a_step = (looks[0].weight - weight) / (_STRETCH * (len(looks) - 1))
        loss_to_come = loss_a_step * (self._duration - self._area.time)
        return rate >= _STEADY_RATE * looks[0].rate and loss_to_come <= _RESCUING_LOSS * weight


def _ways_out(config: Config) -> set[str]:
    """The states that the model can leave by itself, or in which its rates go on changing."""
    adapts = config.homeostasis != "none" or config.inhibitory_rule != "none"
    if adapts or config.death_above is not None:
        return {EMPTY, SATURATED}
    return {EMPTY} if config.regrowth_rate else set()
