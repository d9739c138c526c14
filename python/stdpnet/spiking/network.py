"""The core's network, taken through its protocol."""

import copy
from collections import ChainMap, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet import _core
from stdpnet.spiking import core
from stdpnet.spiking.course import Course
from stdpnet.spiking.entries import new_entry
from stdpnet.spiking.injuries import NONE_INJURED
from stdpnet.spiking.interventions import Intervention
from stdpnet.spiking.model import FIXED, PLASTIC
from stdpnet.spiking.protocol import Phase, Protocol, check_playable
from stdpnet.spiking.stimuli import NO_EVENTS, Events, merged
from stdpnet.times import format_ms


class Network:
    """Whatever the protocol schedules up to the present step has been done to it."""

    def __init__(self, protocol: Protocol, threads: int, blocks: int | None = None) -> None:
        """It has no synapses until it is wired or restored."""
        self.inhibitory = protocol.inhibitory
        self.unit_count = protocol.unit_count
        self.model = protocol.model
        """With the parameters now in force."""
        self.core = core.unwired_network(self.model, threads, blocks)
        self.duration = protocol.config.duration
        self.revision = 0
        """Rises whenever anything about the network changes."""
        self.has_begun = False
        """Until then, its wiring is all of its state."""

        # These are replaced, and never changed in place, as copies share them.
        self.died_at = np.full(self.unit_count, _core.ALIVE)
        self.was_killed = np.zeros(self.unit_count, bool)
        """By an intervention, and not by the rule."""
        self.injured = NONE_INJURED
        self.injuries: tuple[tuple[int, int, int], ...] = ()
        """The step of each, how many synapses it named, and how many of those it hit."""
        self.pending_pulses = NO_EVENTS
        self.steered_from: int | None = None
        """The first step at which potentials, thresholds or pulses were set by hand."""

        # Changes go into these, and not into new protocols, so that each costs the same.
        self._protocol = replace(protocol, given_types=self.inhibitory, given_wiring=None)
        self._schedule = list(protocol.config.schedule)
        self._tables = dict(protocol.tables)

        self._ahead = deque(protocol.phases)
        self.phase = self._ahead[0]
        self._past_inputs = np.zeros(self.unit_count, bool)
        self._course = protocol.first_course
        self._next_stair: int | None = None
        self._set_turnover()

    @property
    def step(self) -> int:
        return self.core.step

    @property
    def protocol(self) -> Protocol:
        """With the changes made so far."""
        config = self._protocol.config
        if (config.duration, len(config.schedule)) != (self.duration, len(self._schedule)):
            changed = {"duration": self.duration, "schedule": tuple(self._schedule)}
            config = config.model_copy(update=changed)
            self._protocol = replace(self._protocol, config=config, tables=dict(self._tables))
        return self._protocol

    @property
    def is_input(self) -> NDArray[np.bool_]:
        """The input units of the stimuli that have played or, at step 0, are about to."""
        mask = self._past_inputs.copy()
        mask[self.phase.stimulus.input_units] |= self.phase.start < max(self.step, 1)
        return mask

    @property
    def alive(self) -> NDArray[np.bool_]:
        return np.asarray(self.died_at == _core.ALIVE)

    @property
    def logs_prunings(self) -> bool:
        config = self.model.config
        return config.record_prunings or (config.record_turnover and self._course.has_regrown)

    def potentials(self) -> NDArray[np.float32]:
        return self.core.potentials() + self.model.units.v_rest.astype(np.float32)

    def thresholds(self) -> NDArray[np.float32]:
        return self.core.thresholds() + self.model.units.v_rest.astype(np.float32)

    def wire(self, pieces: Iterable[_core.Synapses], watched: Callable[[Any], Any] = iter) -> None:
        model = self.model
        for synapses in watched(pieces):
            self.core.connect([FIXED, *model.own_learning_groups], synapses)
        for afferent in model.afferents:
            for synapses in watched(afferent.wiring(model.config.size, self.inhibitory)):
                self.core.connect(afferent.groups, synapses)
        core.check_probed_synapses(self.core, model)

    def advance(self, stop: int) -> _core.Stretch:
        return advance_together([self], stop)[0].core

    def begin_due_phase(self) -> None:
        if self._next_stair == self.step:
            self.apply(self._course)
        if self._ahead and self._ahead[0].start == self.step:
            self._enter(self._ahead.popleft())
            self._act_on(self.phase)

    def skip_to(self, step: int) -> None:
        """Before it is restored to that step, whose state shows what the past phases did."""
        while self._ahead and self._ahead[0].start <= step:
            self._enter(self._ahead.popleft())
        self.follow(self.phase.course, step)

    def apply(self, intervention: Intervention) -> None:
        intervention.apply(self)
        self._note_change()

    def follow(self, course: Course, step: int) -> None:
        """Takes the parameters that a course has at this step."""
        model = course.model_at(step)
        core.retune(self.core, self.model, model)
        self.model = model
        self._course = course
        self._next_stair = course.next_stair(step)
        self._set_turnover()

    def kill(self, units: ArrayLike) -> None:
        """`share_deaths` must follow, if other areas listen to this one."""
        were_alive = self.alive
        self.core.kill(units)
        self.died_at = self.core.died_at()
        self.was_killed = self.was_killed | were_alive & ~self.alive

    def note_steering(self) -> None:
        if self.steered_from is None:
            self.steered_from = self.step
        self._note_change()

    def plan_change(self, changes: Mapping[str, Any]) -> Callable[[], None]:
        """Checks a new entry for the present step, and returns what adds it to the schedule."""
        new_tables: dict[str, Any] = {}
        tables = ChainMap(new_tables, self._tables)
        entry = new_entry(changes, format_ms(self.step), tables, self._protocol.config)
        entries = [entry, *(later for phase in self._ahead for later in phase.entries)]
        present, *ahead = self._protocol.phases_from(
            self.phase.conditions, self._course, entries, tables
        )
        check_playable(present)
        if present.may_be_refused:
            self.copy()._act_on(present)

        def make_change() -> None:
            self._act_on(present)
            self._enter(present)
            self._ahead = deque(ahead)
            self._schedule.append(entry)
            self._tables |= new_tables
            self.revision += 1

        return make_change

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.core = self.core.copy()
        twin._schedule = self._schedule.copy()
        twin._tables = self._tables.copy()
        twin._ahead = self._ahead.copy()
        twin._past_inputs = self._past_inputs.copy()
        return twin

    def _act_on(self, phase: Phase) -> None:
        for intervention in phase.interventions:
            self.apply(intervention)

    def _note_change(self) -> None:
        self.revision += 1
        self.has_begun = True

    def _enter(self, phase: Phase) -> None:
        if self.phase.start < phase.start:
            self._past_inputs[self.phase.stimulus.input_units] = True
        self.phase = phase

    @cached_property
    def _growth_rule(self) -> _core.GrowthRule:
        return core.growth_rule(self.model.config)

    def _set_turnover(self) -> None:
        self.core.log_prunings(PLASTIC, self.logs_prunings)
        if self._course.has_regrown:
            rate = self.model.config.regrowth_rate / 1000
            self.core.set_regrowth(PLASTIC, rate=rate, rule=self._growth_rule)

    def _next_stop(self, stop: int) -> int:
        next_phase = self._ahead[0].start if self._ahead else stop
        return min(stop, next_phase, self._next_stair or stop)

    def _prepare(self, stop: int) -> tuple[_core.Stimulus, Events]:
        """Returns all pulses up to that step, and those among them that were set by hand."""
        conditions = self.phase.conditions
        self.core.set_conditions(
            plasticity=conditions.plasticity,
            pruning=conditions.pruning,
            noise_seed=conditions.seed_of_noise(self._protocol.config.seed),
        )
        self._note_change()
        events = self.phase.stimulus.events(self.step, stop)
        by_hand = NO_EVENTS
        if len(self.pending_pulses.steps):
            by_hand, self.pending_pulses = self.pending_pulses.split_at(stop)
            events = merged(events, by_hand)
        return _core.Stimulus(**events._asdict()), by_hand


class Stretch(NamedTuple):
    start: int
    core: _core.Stretch
    pulses_by_hand: Events


def advance_together(networks: Sequence[Network], stop: int) -> list[Stretch]:
    """Goes toward a step, but no further than a phase or a ramp's stair.

    `begin_due_phases` must follow.
    """
    start = networks[0].step
    stop = min(network._next_stop(stop) for network in networks)
    stimuli, by_hand = zip(*(network._prepare(stop) for network in networks), strict=True)
    taken = _core.advance_together([network.core for network in networks], stop - start, stimuli)
    for network, stretch in zip(networks, taken, strict=True):
        if stretch.deaths:
            network.died_at = network.core.died_at()
    return [Stretch(start, *parts) for parts in zip(taken, by_hand, strict=True)]


def begin_due_phases(networks: Sequence[Network]) -> None:
    revisions = [network.revision for network in networks]
    for network in networks:
        network.begin_due_phase()
    if revisions != [network.revision for network in networks]:
        share_deaths(networks)


def share_deaths(networks: Sequence[Network]) -> None:
    """Takes the synapses of killed units out of the other areas too."""
    if len(networks) > 1:
        _core.share_deaths([network.core for network in networks])
        for network in networks:
            network.revision += 1
            network.has_begun |= any(other.has_begun for other in networks)
