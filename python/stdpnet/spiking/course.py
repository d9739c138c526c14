"""How the parameters of the units, the background and the rule change during a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.spiking.config import FOLLOWS, Parameters
from stdpnet.spiking.model import INHIBITORY, Model
from stdpnet.spiking.parameters import (
    UNIT_LIMITS,
    check_thresholds,
    check_unit_count,
    take_unit_arrays,
    unit_parameters,
)
from stdpnet.spiking.rules import refuse_unused
from stdpnet.spiking.stores import check_rules
from stdpnet.times import format_ms, to_steps

if TYPE_CHECKING:
    from stdpnet.spiking.network import Network

CHANGEABLE = (*Parameters.model_fields, "refractory")
_LEAST_STAIRS = 100
_WITHOUT_RAMP = (
    "death_window",
    "death_until",
    "stim_amplitude",
    "stim_duration",
    "stim_period",
    "input_ratio",
)


class Ramp(NamedTuple):
    """A straight line, in stairs of one epoch or, if it is short, a hundredth of its length."""

    start: int
    stop: int
    first: Any
    last: Any

    @property
    def stair(self) -> int:
        return min(max((self.stop - self.start) // _LEAST_STAIRS, 1), _core.EPOCH)

    def value_at(self, step: int) -> Any:
        if step >= self.stop:
            return self.last
        gone = max(step - step % self.stair - self.start, 0) / (self.stop - self.start)
        return self.first + (self.last - self.first) * gone

    def next_stair(self, step: int) -> int:
        return min(step - step % self.stair + self.stair, self.stop)


@dataclass(frozen=True, eq=False)
class Course:
    """The parameters from one entry of the schedule on. As an intervention, it takes effect."""

    first: Model
    values: Mapping[str, Any]
    """By setting: the arrays with a value for each unit, and whatever has changed."""
    ramps: Mapping[str, Ramp] = field(default_factory=dict)
    has_regrown: bool = False
    """Whether regrowth has been on at any time so far, or is being ramped up."""

    def model_at(self, step: int) -> Model:
        values = self._values_at(step)
        arrays = {name: values.pop(name) for name in UNIT_LIMITS if np.ndim(values.get(name, 0))}
        config = self.first.config.model_copy(update=values)
        units = unit_parameters(config, self.first.inhibitory, arrays)
        return replace(self.first, config=config, units=units, first=self.first)

    def next_stair(self, step: int) -> int | None:
        """The first later step at which a ramp moves."""
        moving = (ramp for ramp in self.ramps.values() if step < ramp.stop)
        return min((ramp.next_stair(step) for ramp in moving), default=None)

    def after(self, entry: Mapping[str, Any], step: int) -> Course:
        """With what an entry changes, at once or over its `ramp`. That ends their earlier ramps."""
        changes = {name: entry[name] for name in CHANGEABLE if name in entry}
        length = _ramp_length(entry, changes)
        if not changes:
            return self
        before = self.model_at(step)
        wanted = self._checked(changes, before)
        ramps = {
            name: ramp
            for name, ramp in self.ramps.items()
            if step < ramp.stop and name not in wanted
        }
        if length:
            for name, last in wanted.items():
                ramps[name] = Ramp(step, step + length, _start_of_ramp(name, last, before), last)
        regrows = self.has_regrown or bool(wanted.get("regrowth_rate"))
        course = Course(self.first, {**self.values, **wanted}, ramps, regrows)
        for time in {step, *(ramp.stop for ramp in ramps.values())}:
            _check_changed_model(course.model_at(time), self.first)
        return course

    def apply(self, network: Network) -> None:
        network.follow(self, network.step)

    def _values_at(self, step: int) -> dict[str, Any]:
        values = dict(self.values)
        for name, ramp in self.ramps.items():
            value = ramp.value_at(step)
            values[name] = np.rint(value) if name.startswith("refractory") else value
        return values

    def _checked(self, changes: dict[str, Any], before: Model) -> dict[str, Any]:
        """The values that the changes come to."""
        count = len(before.inhibitory)
        by_unit = [name for name in UNIT_LIMITS if np.ndim(self.values.get(name, 0))]
        for name in by_unit:  # One value replaces each of those that the units have.
            if name in changes and not isinstance(changes[name], list):
                changes[name] = [changes[name]] * count
        arrays = take_unit_arrays(changes)
        check_unit_count(arrays, count)
        checked = Parameters.checked(changes)
        values = {name: getattr(checked, name) for name in changes}

        config = before.config.model_copy(update=values)
        refuse_unused(config, before.config, values)
        for name in values:
            followers = [follower for follower, leader in FOLLOWS.items() if leader == name]
            if followers and all(getattr(config, follower) is not None for follower in followers):
                raise InputError(
                    f"Changing {name} has no effect, as {' and '.join(followers)} have values of "
                    "their own. Change those."
                )
            if (whole := name.rpartition("_")[0]) in (*by_unit, *arrays):
                raise InputError(f"{whole} is given for each unit, so {name} has no effect.")
        return values | arrays


def first_course(model: Model, given_units: Mapping[str, Any]) -> Course:
    return Course(model, given_units, has_regrown=model.config.regrowth_rate > 0)


def _ramp_length(entry: Mapping[str, Any], changes: Mapping[str, Any]) -> int:
    if "ramp" not in entry:
        return 0
    if stepped := entry.keys() & _WITHOUT_RAMP:
        raise InputError(f"{min(stepped)} can only change at once. Give it an entry with no ramp.")
    if not changes:
        raise InputError(
            'A ramp needs a parameter to move, as in ramp = "100s" with psp_inhibitory = -4.'
        )
    return to_steps(entry["ramp"])


def _start_of_ramp(name: str, last: Any, before: Model) -> Any:
    if np.ndim(last):
        return getattr(before.units, name)
    first = before.config.value_of(name)
    if first is None:
        first = getattr(before.values, name, None)
    if first is None or last is None:
        raise InputError(f"A ramp of {name} needs a number at both ends. Set it at once.")
    return first


def _check_changed_model(model: Model, first: Model) -> None:
    check_thresholds(model.units.threshold, model.units.v_rest)
    check_rules(model.config, has_own_weights=True)
    check_regrowth(model)
    # The synapses of these kinds have weights of their own, which P only starts them at.
    weighted = {
        "psp_ee": model.config.is_continuous,
        "psp_ei": model.fixed_have_weights,
        "psp_ie": model.fixed_have_weights or INHIBITORY in model.own_learning_groups,
        "psp_ii": model.fixed_have_weights,
    }
    for name, has_weights in weighted.items():
        if has_weights and getattr(model.values, name) != getattr(first.values, name):
            free = [other for other, is_weighted in weighted.items() if not is_weighted]
            raise InputError(
                f"{name} cannot change in this run, as those synapses have weights of their own. "
                f"injure scales such weights{'; these can change: ' * bool(free)}{', '.join(free)}."
            )


def check_regrowth(model: Model) -> None:
    config = model.config
    if not config.regrowth_rate:
        return
    if config.is_continuous and model.values.regrowth_weight > model.values.weight_max:
        raise InputError(
            f"regrowth_weight ({model.values.regrowth_weight:g} mV) must not be above weight_max "
            f"({model.values.weight_max:g} mV)."
        )
    (least, greatest), (own_least, own_greatest) = model.delays_of_regrowth, model.delays.excitatory
    if not own_least <= least <= greatest <= own_greatest:
        raise InputError(
            "New synapses take their delays from the settings, and those must lie within the range "
            f"of your own. Set delay={format_ms(own_least)}:{format_ms(own_greatest)}."
        )
