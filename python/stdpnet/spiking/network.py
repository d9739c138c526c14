"""The core's network, taken through its protocol."""

import copy
from collections import ChainMap, deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.spiking import core
from stdpnet.spiking.injuries import NONE_INJURED
from stdpnet.spiking.interventions import Intervention
from stdpnet.spiking.model import FIXED
from stdpnet.spiking.protocol import Phase, Protocol, check_playable, new_entry
from stdpnet.times import format_ms


class Network:
    """Whatever the protocol schedules up to the present step has been done to it."""

    def __init__(self, protocol: Protocol, threads: int) -> None:
        """It has no synapses until it is wired or restored."""
        self.inhibitory = protocol.inhibitory
        self.unit_count = protocol.unit_count
        self.model = protocol.model
        """Its config is that of the start: `protocol` has the changes."""
        self.core = core.unwired_network(self.model, threads)
        self.injured = NONE_INJURED
        self.duration = protocol.config.duration
        self.revision = 0
        """Rises whenever anything about the network changes."""

        # Changes go into these, and not into new protocols, so that each costs the same.
        self._protocol = replace(protocol, given_types=self.inhibitory, given_wiring=None)
        self._schedule = list(protocol.config.schedule)
        self._tables = dict(protocol.tables)

        self._ahead = deque(protocol.phases)
        self.phase = self._ahead[0]
        self._past_inputs = np.zeros(self.unit_count, bool)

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

    def potentials(self) -> NDArray[np.float32]:
        return self.core.potentials() + self.model.units.v_rest.astype(np.float32)

    def thresholds(self) -> NDArray[np.float32]:
        return self.core.thresholds() + self.model.units.v_rest.astype(np.float32)

    def wire(self, pieces: Iterable[_core.Synapses]) -> None:
        for synapses in pieces:
            self.core.connect([FIXED, *self.model.learning_groups], synapses)
        core.check_probed_synapses(self.core, self.model)

    def advance(self, stop: int) -> _core.Stretch:
        """Goes toward a step, but no further than the phase. `begin_due_phase` must follow."""
        if self._ahead:
            stop = min(stop, self._ahead[0].start)
        conditions = self.phase.conditions
        self.core.set_conditions(
            plasticity=conditions.plasticity,
            pruning=conditions.pruning,
            noise_seed=conditions.seed_of_noise(self._protocol.config.seed),
        )
        pulses = _core.Stimulus(**self.phase.stimulus.events(self.step, stop)._asdict())
        self.revision += 1
        return self.core.advance(stop - self.step, pulses)

    def begin_due_phase(self) -> None:
        if self._ahead and self._ahead[0].start == self.step:
            self._enter(self._ahead.popleft())
            for intervention in self.phase.interventions:
                self.apply(intervention)

    def skip_past_phases(self) -> None:
        """For a restored network, which already shows what they did."""
        while self._ahead and self._ahead[0].start <= self.step:
            self._enter(self._ahead.popleft())

    def apply(self, intervention: Intervention) -> None:
        intervention.apply(self)
        self.revision += 1

    def change(self, changes: Mapping[str, Any]) -> None:
        """Adds an entry for the present step to the schedule. Later entries build on it."""
        if not changes:
            return
        new_tables: dict[str, Any] = {}
        tables = ChainMap(new_tables, self._tables)
        entry = new_entry(changes, format_ms(self.step), tables, self._protocol.config)
        entries = [entry, *(later for phase in self._ahead for later in phase.entries)]
        present, *ahead = self._protocol.phases_from(self.phase.conditions, entries, tables)
        check_playable(present)
        for intervention in present.interventions:
            self.apply(intervention)
        self._enter(present)
        self._ahead = deque(ahead)
        self._schedule.append(entry)
        self._tables |= new_tables
        self.revision += 1

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.core = self.core.copy()
        twin._schedule = self._schedule.copy()
        twin._tables = self._tables.copy()
        twin._ahead = self._ahead.copy()
        twin._past_inputs = self._past_inputs.copy()
        return twin

    def _enter(self, phase: Phase) -> None:
        if self.phase.start < phase.start:
            self._past_inputs[self.phase.stimulus.input_units] = True
        self.phase = phase
