"""Stimuli. Each is a pure function of the step, so a resumed run needs no stimulus state."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet._core import Purpose, uniforms
from stdpnet.errors import InputError
from stdpnet.spiking.config import SEQUENCES, Conditions
from stdpnet.spiking.stimulus_table import StimulusTable
from stdpnet.times import LONGEST_MS, format_ms

GROUPS = 10
DEFAULT_PERIOD = 2000
_ONCE = 2 * LONGEST_MS


class Events(NamedTuple):
    """Sorted by step."""

    steps: NDArray[Any]
    units: NDArray[Any]
    amplitudes: NDArray[Any]

    def split_at(self, step: int) -> tuple[Events, Events]:
        """Those before the step, and the rest."""
        cut = self.steps.searchsorted(step)
        return Events(*(part[:cut] for part in self)), Events(*(part[cut:] for part in self))


NO_EVENTS = Events(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))


def joined(parts: Iterable[Events]) -> Events:
    return Events(*map(np.concatenate, zip(NO_EVENTS, *parts, strict=True)))


def merged(first: Events, second: Events) -> Events:
    """Within a step, those of the first come first."""
    both = joined([first, second])
    order = np.argsort(both.steps, kind="stable")
    return Events(*(part[order] for part in both))


class Stimulus(ABC):
    """Presentations of `duration` steps, one every `period` steps from step 0."""

    period: int
    duration: int
    input_units: NDArray[Any]

    @property
    def plays_once(self) -> bool:
        return self.period == _ONCE

    @abstractmethod
    def label(self, index: int) -> str: ...

    @abstractmethod
    def presentation(self, index: int) -> Events:
        """With steps counted from its onset."""

    def onsets(self, start: int, stop: int) -> range:
        """The indices of the presentations that begin in a window."""
        return (
            range(-(-start // self.period), -(-stop // self.period)) if self.duration else range(0)
        )

    def events(self, start: int, stop: int) -> Events:
        parts = []
        for index in self.onsets(max(0, start - self.duration + 1), stop):
            onset = index * self.period
            steps, units, amplitudes = self.presentation(index)
            inside = slice(*steps.searchsorted([start - onset, stop - onset]))
            parts.append(Events(steps[inside] + onset, units[inside], amplitudes[inside]))
        return joined(parts)


class Table(Stimulus):
    def __init__(self, table: StimulusTable, settings: Conditions, unit_count: int) -> None:
        self.period = settings.stim_period or _ONCE
        self.duration = int(table.steps[-1]) + 1 if len(table.steps) else 0
        self.input_units = np.unique(table.units)
        if self.duration and self.input_units[-1] >= unit_count:
            raise InputError(
                f"The stimulus names unit {self.input_units[-1]}, but the network's units are "
                f"0 to {unit_count - 1}."
            )
        amplitudes = table.amplitudes
        if amplitudes is None:
            amplitudes = np.full(len(table.steps), settings.stim_amplitude, np.float32)
        self._events = Events(table.steps, table.units, amplitudes)
        self._name = settings.stim

    def label(self, index: int) -> str:
        return self._name

    def presentation(self, index: int) -> Events:
        return self._events


class BuiltIn(Stimulus):
    """Drives a share of the excitatory units, taken from the front of one seeded shuffle."""

    default_ratio = 0.1
    least_units = 1
    sets = 1

    def __init__(
        self, settings: Conditions, seed: int, inhibitory: NDArray[np.bool_], size: int
    ) -> None:
        self.period = settings.stim_period or DEFAULT_PERIOD
        self.duration = settings.stim_duration
        self.settings = settings
        self.seed = seed
        self.size = size
        self.noise_seed = settings.seed_of_noise(seed)
        self._excitatory = np.flatnonzero(~inhibitory).astype(np.uint32)
        ratio = self.default_ratio if settings.input_ratio is None else settings.input_ratio
        self.count = int(ratio * len(self._excitatory) + 0.5)
        if self.count < self.least_units:
            raise InputError(
                f"{settings.stim} needs at least {self.least_units} input units, but {ratio:.1%} "
                f"of {len(self._excitatory)} excitatory units is {self.count}. "
                "Raise size or input_ratio."
            )
        if self.sets * self.count > len(self._excitatory):
            raise InputError("With separate_letters, input_ratio can be 0.5 at most.")
        self.input_units = self._draw_inputs(seed, 0)
        self._latest: tuple[object, Events] = None, NO_EVENTS

    @abstractmethod
    def driven(self, index: int, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        """Which inputs are stimulated, as steps by inputs."""

    def varies(self) -> bool:
        return self.settings.redraw_inputs

    def label(self, index: int) -> str:
        return self.settings.stim

    def presentation(self, index: int) -> Events:
        key = index if self.varies() else self.label(index)
        latest_key, events = self._latest  # Read once, as branches in other threads share it.
        if latest_key != key:
            redraw = self.settings.redraw_inputs and index
            inputs = self._draw_inputs(self.noise_seed, index) if redraw else self.input_units
            steps, chosen = np.nonzero(self.driven(index, inputs))
            amplitudes = np.full(len(steps), self.settings.stim_amplitude, np.float32)
            events = Events(steps, inputs[chosen], amplitudes)
            self._latest = key, events
        return events

    def _draw_inputs(self, seed: int, index: int) -> NDArray[Any]:
        order = _shuffle(seed, Purpose.input_units, index, len(self._excitatory))
        return self._excitatory[order[: self.sets * self.count]]


class Bars(BuiltIn):
    def driven(self, index: int, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        return _in_turn(inputs % self.size % GROUPS, self.duration)


class Random(BuiltIn):
    def varies(self) -> bool:
        return True

    def driven(self, index: int, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        draws = uniforms(self.noise_seed, Purpose.stimulus, index, self.duration * len(inputs))
        return draws.reshape(self.duration, -1) < 1 / GROUPS


class Letters(BuiltIn):
    default_ratio = 0.05
    least_units = GROUPS

    def __init__(
        self, settings: Conditions, seed: int, inhibitory: NDArray[np.bool_], size: int
    ) -> None:
        self.sets = 2 if settings.separate_letters else 1
        super().__init__(settings, seed, inhibitory, size)

    def label(self, index: int) -> str:
        choices = self.settings.stim.split("|")
        return choices[int(uniforms(self.noise_seed, Purpose.stimulus, index, 1)[0] * len(choices))]

    def driven(self, index: int, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        first, second = tuple(self.label(index))
        half = self.duration // 2
        return np.concatenate(
            [
                _in_turn(self._groups(first), half),
                _in_turn(self._groups(second), self.duration - half),
            ]
        )

    def _groups(self, letter: str) -> NDArray[np.int64]:
        number = "AB".index(letter)
        groups = np.full((self.sets, self.count), -1)
        groups[number % self.sets] = (
            _shuffle(self.seed, Purpose.groups, number, self.count) % GROUPS
        )
        return groups.ravel()


class Classes(BuiltIn):
    """Stimuli to tell apart. Each drives its own half of the input units, in 10 groups in turn."""

    least_units = 2 * GROUPS

    def label(self, index: int) -> str:
        # Shuffled in blocks, so that all are shown equally often and none predicts the next.
        block, place = divmod(index, self.settings.stim_classes)
        order = _shuffle(self.noise_seed, Purpose.stimulus, block, self.settings.stim_classes)
        return str(order[place])

    def driven(self, index: int, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        groups = _shuffle(self.seed, Purpose.groups, int(self.label(index)), self.count)
        return _in_turn(groups % (2 * GROUPS), self.duration)


def make_stimulus(
    settings: Conditions,
    tables: Mapping[str, StimulusTable],
    seed: int,
    inhibitory: NDArray[np.bool_],
    size: int,
) -> Stimulus:
    stimulus: Stimulus
    if kind := _BUILT_IN.get(settings.stim):
        stimulus = kind(settings, seed, inhibitory, size)
    else:
        table = StimulusTable([], []) if settings.stim == "none" else tables[settings.stim]
        stimulus = Table(table, settings, len(inhibitory))
    if stimulus.duration > stimulus.period:
        raise InputError(
            f"The stimulus lasts {format_ms(stimulus.duration)}, longer than its period of "
            f"{format_ms(stimulus.period)}. Raise stim_period."
        )
    return stimulus


_BUILT_IN: dict[str, type[Bars | Random | Classes | Letters]] = dict.fromkeys(SEQUENCES, Letters)
_BUILT_IN |= {"bars": Bars, "random": Random, "classes": Classes}


@lru_cache(maxsize=2)  # Each change of a simulation draws the input units again.
def _shuffle(seed: int, purpose: Purpose, index: int, count: int) -> NDArray[np.int64]:
    """From the core's generator, because NumPy's may change between its versions."""
    return np.argsort(uniforms(seed, purpose, index, count), kind="stable")


def _in_turn(groups: NDArray[Any], steps: int) -> NDArray[np.bool_]:
    return np.asarray(np.arange(steps)[:, None] % GROUPS == groups)
