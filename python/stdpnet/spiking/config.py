"""Every setting of a run, with its default and limits. docs/settings.md explains each one."""

import secrets
from collections.abc import Mapping
from functools import reduce
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from stdpnet.errors import InputError, choose
from stdpnet.fields import (
    AnyCase,
    Delays,
    Listed,
    Milliseconds,
    Millivolts,
    OrOff,
    Paired,
    Position,
    Seed,
    Settings,
    Share,
    Steps,
    UnitId,
    lower_case,
    normalise_keys,
)
from stdpnet.spiking.presets import DEFAULT_PRESET, PRESETS
from stdpnet.spiking.rules import CONTINUOUS_RULES, refuse_switched_off, refuse_unused
from stdpnet.times import format_ms, to_steps

SEQUENCES = ("AA", "BB", "AB", "BA", "AB|BA")
STIMULI = ("none", "bars", "random", "classes", *SEQUENCES)
LARGEST_SIZE = 10_000
MOST_ELECTRODES = 4096

TimeConstant = Annotated[Milliseconds, Field(ge=0.1)]
Amount = Annotated[float, Field(ge=0, le=1e4)]
Inhibition = Annotated[float, Field(ge=-1e4, le=0)]
GreatestWeight = Annotated[float, Field(ge=1e-6, le=1e4)]
UnitGroup = Literal["excitatory", "inhibitory", "input"]
UNIT_GROUPS = get_args(UnitGroup)
_Ids = Annotated[tuple[UnitId, ...], Listed]

FOLLOWS = {
    **{
        f"{name}_{kind}": name
        for name in ("v_rest", "threshold", "tau_mem")
        for kind in ("excitatory", "inhibitory")
    },
    **dict.fromkeys(("psp_ee", "psp_ei"), "psp_excitatory"),
    **dict.fromkeys(("psp_ie", "psp_ii"), "psp_inhibitory"),
    **dict.fromkeys(("tau_plus", "tau_minus"), "tau_syn"),
    **dict.fromkeys(("a_plus", "a_minus"), "trace_max"),
}
"""The settings that, while they are None, have the value of another."""


def is_word(units: Any) -> bool:
    return isinstance(units, str) and units.strip().isalpha()


def as_group(units: Any) -> Any:
    """The group that a word names, or None for all. Anything else stays as it is."""
    if not is_word(units):
        return units
    if lower_case(units) == "si":
        raise InputError(
            "The SI units are known only once the run has ended. Record the excitatory units, "
            "and then use: stdpnet thin RUN --units si --out FILE"
        )
    group = choose("group of units", units, [*UNIT_GROUPS, "all"])
    return None if group == "all" else group


class StimulusSettings(Settings):
    stim: str = "none"
    """One of STIMULI, or the name of a user's table."""
    stim_duration: Steps = Field(200, ge=1, le=100_000)
    stim_period: Steps | None = Field(None, ge=1)
    """By default 2 s, while a user's table plays once."""
    stim_amplitude: Millivolts = 60
    stim_time_unit: Annotated[Literal["us", "ms", "s"], AnyCase] | None = None
    input_ratio: Share | None = None
    """By default 10% for bars and 5% for sequences."""
    redraw_inputs: bool = False
    separate_letters: bool = False
    stim_classes: int = Field(5, ge=2, le=1000)


class Conditions(StimulusSettings):
    """What a schedule, a branch or a live simulation may switch."""

    plasticity: bool = True
    pruning: Annotated[
        bool, BeforeValidator(lambda value: lower_case(value) == "continuous" or value)
    ] = True
    noise_seed: Seed | None = None
    """Of the background and of random stimuli; by default `seed`."""

    def seed_of_noise(self, seed: int) -> int:
        return seed if self.noise_seed is None else self.noise_seed

    def after(self, entry: Mapping[str, Any]) -> Self:
        """With what a schedule's entry changes."""
        if fixed := entry.keys() & _FIXED:
            raise InputError(
                f"{min(fixed)} cannot change during a run. The stimulus can, and so can the "
                "parameters of the units, the background and the rule."
            )
        return self.changed(**{key: entry[key] for key in entry.keys() & Conditions.model_fields})


class Parameters(Settings):
    """Of the units, the background and the rules. These may change too, at once or as a ramp."""

    v_rest: Millivolts = -78
    v_rest_excitatory: Millivolts | None = None
    v_rest_inhibitory: Millivolts | None = None
    threshold: Millivolts = -40
    threshold_excitatory: Millivolts | None = None
    threshold_inhibitory: Millivolts | None = None
    tau_mem: TimeConstant = 15
    tau_mem_excitatory: TimeConstant | None = None
    tau_mem_inhibitory: TimeConstant | None = None
    refractory_excitatory: Steps = Field(2, le=100_000)
    refractory_inhibitory: Steps = Field(1, le=100_000)
    psp_excitatory: Amount = 0.84
    psp_inhibitory: Inhibition = -2.8
    psp_ee: Amount | None = None
    psp_ei: Amount | None = None
    psp_ie: Inhibition | None = None
    psp_ii: Inhibition | None = None
    background_rate: float = Field(10, ge=0, le=1000)
    background_inputs: float = Field(100, ge=0, le=1e4)
    background_psp: Millivolts = 0.84

    tau_syn: TimeConstant = 14
    tau_plus: TimeConstant | None = None
    tau_minus: TimeConstant | None = None

    tau_act: Milliseconds = Field(11_000, ge=100)
    trace_max: Amount = 2
    a_plus: Amount | None = None
    a_minus: Amount | None = None
    band_width: float = Field(20, ge=1e-2, le=1e6)

    learning_rate: Share = 0.01
    depression_ratio: Amount = 1.05
    weight_max: GreatestWeight | None = None
    prune_below: float = Field(0.05, ge=0, lt=1)

    a2_plus: Amount = 0
    a3_plus: Amount = 1
    a2_minus: Amount = 1
    a3_minus: Amount = 0
    tau_x: TimeConstant = 101
    tau_y: TimeConstant = 114

    inhibitory_learning_rate: Share = 0.001
    inhibitory_weight_max: GreatestWeight | None = None
    tau_inhibitory: TimeConstant = 20
    homeostasis_rate: Share = 0.005
    target_rate: float = Field(10, gt=0, le=1000)

    death_above: Annotated[Annotated[float, Field(ge=0, le=1000)] | None, OrOff] = None
    death_window: Steps = Field(50, ge=1)
    death_probability: Share = 0.1
    death_until: Annotated[Steps | None, OrOff] = None
    regrowth_rate: float = Field(0, ge=0, le=1000)
    regrowth_weight: Amount | None = None

    def value_of(self, name: str) -> Any:
        """That of the setting or, if it has none, of the one that it follows."""
        own = getattr(self, name)
        return getattr(self, FOLLOWS[name]) if own is None and name in FOLLOWS else own


class Config(Parameters, Conditions):
    """Times are held in ms, which are steps; potentials in mV; rates in events per second."""

    shorthands = ("refractory",)

    preset: str
    seed: Seed
    size: int = 100
    duration: Steps = 500_000

    inhibitory_share: Share = 0.2
    scaling: Annotated[Literal["talk", "none", "constant_degree"], AnyCase] = "constant_degree"
    alpha_excitatory: Share = 0.6
    sigma_excitatory: float = Field(10, ge=1e-3, le=1e6)
    phi_excitatory: Share = 0.02
    alpha_inhibitory: Share = 0.2
    sigma_inhibitory: float = Field(75, ge=1e-3, le=1e6)
    phi_inhibitory: Share = 0
    delay: Delays = (2, 2)
    conduction_speed: float | None = Field(None, ge=1e-3, le=1e6)
    """In cells a ms."""

    rule: Annotated[Literal["levels", "additive", "multiplicative", "triplet"], AnyCase] = "levels"
    bands: Annotated[Literal["relative", "absolute"], AnyCase] = "relative"
    strong_above: float = Field(0.75, gt=0, le=1)
    inhibitory_rule: Annotated[Literal["none", "vogels"], AnyCase] = "none"
    homeostasis: Annotated[Literal["none", "threshold", "scaling"], AnyCase] = "none"

    pruning_until: Steps | None = None
    schedule: Annotated[tuple[dict[str, Any], ...], Listed] = ()
    """Each entry holds a time `at`, and the conditions and interventions that begin then."""

    snapshots: Annotated[tuple[Steps, ...], Listed] = (0, 50_000, 200_000)
    history_interval: Steps = Field(1000, ge=1)
    record_units: Annotated[_Ids | UnitGroup | None, BeforeValidator(as_group)] = None
    record_windows: Annotated[tuple[Annotated[tuple[Steps, Steps], Paired], ...], Listed] | None = (
        None
    )
    record_prunings: bool = False
    probe_units: Annotated[tuple[UnitId, ...], Listed] = ()
    probe_synapses: Annotated[tuple[Annotated[tuple[UnitId, UnitId], Paired], ...], Listed] = ()
    probe_interval: Steps = Field(1, ge=1)
    record_turnover: bool = True
    record_field: bool = False
    electrodes: Annotated[tuple[Position, ...], Listed] = Field((), max_length=MOST_ELECTRODES)
    electrode_reach: float = Field(5, ge=0.25, le=LARGEST_SIZE)
    """In cells."""

    @field_validator("size")
    @classmethod
    def _check_size(cls, size: int) -> int:
        if size < 10 or size % 10 or size > LARGEST_SIZE:
            raise ValueError(f"The grid's side must be a multiple of 10, from 10 to {LARGEST_SIZE}")
        return size

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.homeostasis == "scaling" and not self.is_continuous:
            raise ValueError(
                "homeostasis=scaling needs continuous weights, and the level rule has only three. "
                f"Set homeostasis=threshold, or rule={'|'.join(CONTINUOUS_RULES)}"
            )
        for start, stop in self.record_windows or ():
            if start >= stop:
                raise ValueError(f"The record window from {format_ms(start)} must end later")
        if any("at" not in entry for entry in self.schedule):
            raise InputError('Each schedule entry needs a time, as in at = "250s".')
        reduce(Conditions.after, self.timeline(), self.first_conditions())
        return self

    @property
    def is_continuous(self) -> bool:
        return self.rule in CONTINUOUS_RULES

    def by_type(self, name: str) -> tuple[float, float]:
        """A parameter of the excitatory units, and of the inhibitory ones."""
        return self.value_of(f"{name}_excitatory"), self.value_of(f"{name}_inhibitory")

    def first_conditions(self) -> Conditions:
        return Conditions.model_construct(
            **{name: getattr(self, name) for name in Conditions.model_fields}
        )

    def timeline(self) -> list[dict[str, Any]]:
        """The schedule in order of time, from an entry at 0s on."""
        entries: list[dict[str, Any]] = [{"at": "0s"}]
        if self.pruning_until is not None:
            entries.append({"at": format_ms(self.pruning_until), "pruning": False})
        return sorted([*entries, *self.schedule], key=lambda entry: to_steps(entry["at"]))


_FIXED = Config.model_fields.keys() - {*Conditions.model_fields, *Parameters.model_fields}


def draw_seed() -> int:
    return secrets.randbelow(2**31)


def resolve(settings: Mapping[str, Any]) -> Config:
    """Lays the settings over their preset, and draws a seed if there is none."""
    given = normalise_keys(settings)
    preset = choose("preset", given.get("preset") or DEFAULT_PRESET, PRESETS)
    values = PRESETS[preset] | given | {"preset": preset}
    if values.get("seed") is None:
        values["seed"] = draw_seed()
    is_interrupted = lower_case(values.get("pruning")) == "interrupted"
    config = Config.checked(values | {"pruning": True} if is_interrupted else values)
    refuse_unused(config, Config.checked(PRESETS[preset] | {"preset": preset, "seed": 0}), given)
    refuse_switched_off(config, given)
    if not is_interrupted or config.pruning_until is not None:
        return config
    if not config.duration:
        raise InputError("Interrupted pruning needs a duration, or a time in pruning_until.")
    return config.changed(pruning_until=format_ms(config.duration // 2))
