"""The values that a run uses, once defaults are filled in and scaled to the grid's size."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.spiking.config import Config
from stdpnet.spiking.grid import connectivity
from stdpnet.spiking.rules import unused_settings
from stdpnet.times import to_ms

FIRST_ACTIVATION = 2
TOP_ACTIVATION = 4
_INHIBITORY_HEADROOM = 10
_REGROWN_ABOVE_FLOOR = 1.25
LEAST_THRESHOLD = 1e-3  # mV above rest
UNIT_LIMITS = {
    "v_rest": (-1e4, 1e4),
    "threshold": (-1e4, 1e4),
    "tau_mem": (0.1, 1e12),
    "refractory": (0, 100_000),
}
"""The parameters that each unit may have for itself."""
_TIMES = ("tau_mem", "refractory")


@dataclass(frozen=True)
class InForce:
    """The settings whose values depend on others. Times are in ms, and potentials in mV."""

    phi_excitatory: float
    psp_ee: float
    psp_ei: float
    psp_ie: float
    psp_ii: float
    tau_plus: float
    tau_minus: float
    a_plus: float
    a_minus: float
    weight_max: float
    inhibitory_weight_max: float
    regrowth_weight: float

    @property
    def psps(self) -> NDArray[np.float32]:
        """P, by whether the source is inhibitory, and then the target."""
        return np.array([[self.psp_ee, self.psp_ei], [self.psp_ie, self.psp_ii]], np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class UnitParameters(Columns):
    """By unit. Times are in ms, and potentials in mV."""

    v_rest: NDArray[np.float64]
    threshold: NDArray[np.float64]
    tau_mem: NDArray[np.float64]
    refractory: NDArray[np.float64]


def in_force(config: Config) -> InForce:
    scaled = connectivity(config)
    psp_ee = config.value_of("psp_ee") * scaled.plastic_factor
    psp_ie = config.value_of("psp_ie") * scaled.inhibitory_factor
    own_max = config.weight_max if config.is_continuous else None  # A preset may have left it.
    weight_max = _given(own_max, TOP_ACTIVATION * psp_ee)
    floor = config.prune_below * weight_max * config.is_continuous
    regrown = min(max(psp_ee, _REGROWN_ABOVE_FLOOR * floor), weight_max)
    return InForce(
        phi_excitatory=scaled.excitatory.phi,
        psp_ee=psp_ee,
        psp_ei=config.value_of("psp_ei"),
        psp_ie=psp_ie,
        psp_ii=config.value_of("psp_ii") * scaled.inhibitory_factor,
        tau_plus=config.value_of("tau_plus"),
        tau_minus=config.value_of("tau_minus"),
        a_plus=config.value_of("a_plus"),
        a_minus=config.value_of("a_minus"),
        weight_max=weight_max,
        inhibitory_weight_max=_given(config.inhibitory_weight_max, -_INHIBITORY_HEADROOM * psp_ie),
        regrowth_weight=_given(config.regrowth_weight, regrown),
    )


def values_in_force(
    config: Config, units: UnitParameters, inhibitory: NDArray[Any]
) -> dict[str, Any]:
    """For a summary. A parameter that differs within a type of unit is given as its range."""
    unused = {*unused_settings(config), *["regrowth_weight"] * (not config.regrowth_rate)}
    values = {name: value for name, value in asdict(in_force(config)).items() if name not in unused}
    for name, by_unit in units.arrays().items():
        for kind, chosen in ("excitatory", ~inhibitory), ("inhibitory", inhibitory):
            if chosen.any():
                least, greatest = float(by_unit[chosen].min()), float(by_unit[chosen].max())
                values[f"{name}_{kind}"] = least if least == greatest else [least, greatest]
    return values


def unit_parameters(
    config: Config, inhibitory: NDArray[np.bool_], own: Mapping[str, NDArray[np.float64]]
) -> UnitParameters:
    """`own` has the user's arrays."""

    def by_unit(name: str) -> NDArray[np.float64]:
        if name in own:
            return own[name]
        return np.where(inhibitory, *reversed(config.by_type(name))).astype(np.float64)

    return UnitParameters(*map(by_unit, UNIT_LIMITS))


def check_thresholds(thresholds: ArrayLike, v_rests: ArrayLike) -> None:
    """Of each unit, or of each type."""
    thresholds, v_rests = np.asarray(thresholds), np.asarray(v_rests)
    if len(low := np.flatnonzero(thresholds < v_rests + LEAST_THRESHOLD)):
        raise InputError(
            f"threshold ({thresholds[low[0]]:g}) must be above v_rest ({v_rests[low[0]]:g})."
        )


def check_unit_count(arrays: Mapping[str, NDArray[np.float64]], count: int) -> None:
    for name, values in arrays.items():
        if len(values) != count:
            raise InputError(f"{name} has {len(values):,} values, but there are {count:,} units.")


def take_unit_arrays(settings: dict[str, Any]) -> dict[str, NDArray[np.float64]]:
    """Takes out of the settings the parameters that are given unit by unit."""
    arrays = {}
    for name in UNIT_LIMITS:
        if not _is_array(settings.get(name)):
            continue
        for by_type in f"{name}_excitatory", f"{name}_inhibitory":
            if settings.get(by_type) is not None:
                raise InputError(f"{name} is given for each unit, so {by_type} has no effect.")
        arrays[name] = _checked_array(name, settings.pop(name))
    if (refractory := settings.pop("refractory", None)) is not None:
        settings.setdefault("refractory_excitatory", refractory)
        settings.setdefault("refractory_inhibitory", refractory)
    return arrays


def _is_array(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _checked_array(name: str, given: Any) -> NDArray[np.float64]:
    least, greatest = UNIT_LIMITS[name]
    kind = "whole numbers" if name == "refractory" else "numbers"
    unit = "ms" if name in _TIMES else "mV"
    refusal = InputError(
        f"{name} must be one value, or a flat array of {kind} "
        f"from {least:g} to {greatest:g} {unit}."
    )
    if name in _TIMES and all(isinstance(time, str) for time in given):
        given = [float(to_ms(time)) for time in given]
    try:
        values = np.array(given, np.float64)
    except ValueError, TypeError:
        raise refusal from None
    in_range = values.ndim == 1 and ((least <= values) & (values <= greatest)).all()
    if not in_range or (name == "refractory" and (values % 1).any()):
        raise refusal
    return values


def _given(value: float | None, default: float) -> float:
    return default if value is None else value
