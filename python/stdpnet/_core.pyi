from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Offsets = NDArray[np.int64]
_Units = NDArray[np.uint32]
_Floats = NDArray[np.float32]

class Purpose(Enum):
    unit_types = 1
    input_units = 3
    stimulus = 5
    groups = 6
    injury = 8
    killing = 12
    projecting = 13

def uniforms(seed: int, purpose: Purpose, index: int, count: int) -> NDArray[np.float64]: ...
def instruction_sets() -> list[str]: ...

class Wiring:
    def __init__(
        self,
        *,
        side: int,
        inhibitory: ArrayLike,
        excitatory_kernel: ArrayLike,
        inhibitory_kernel: ArrayLike,
        seed: int,
    ) -> None: ...
    def draw(self, first: int, last: int, *, threads: int) -> Synapses: ...

class AreaWiring:
    def __init__(self, *, side: int, kernel: ArrayLike, seed: int) -> None: ...
    def draw(self, first: int, centres: ArrayLike) -> Synapses: ...

class DelayRule:
    @overload
    def __init__(self, *, least: int, greatest: int, seed: int) -> None: ...
    @overload
    def __init__(self, *, side: int, by_offset: ArrayLike) -> None: ...
    def between(self, pre: ArrayLike, post: ArrayLike) -> NDArray[np.uint8]: ...

class GrowthRule:
    def __init__(self, *, side: int, kernel: ArrayLike, delays: DelayRule) -> None: ...

def count_degrees(
    offsets: ArrayLike,
    targets: ArrayLike,
    activations: ArrayLike,
    *,
    from_units: ArrayLike,
    to_units: ArrayLike,
    least_activation: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def select_touching(
    offsets: ArrayLike,
    targets: ArrayLike,
    activations: ArrayLike,
    *,
    units: ArrayLike,
    least_activation: int,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8]]: ...
def look_up(
    offsets: ArrayLike,
    targets: ArrayLike,
    activations: ArrayLike,
    *,
    sought_offsets: ArrayLike,
    sought_targets: ArrayLike,
) -> NDArray[np.uint8]: ...
def count_offsets(
    offsets: ArrayLike, targets: ArrayLike, *, from_units: ArrayLike, side: int
) -> NDArray[np.int64]: ...
def find_layers(offsets: ArrayLike, targets: ArrayLike) -> tuple[NDArray[np.int64], int]: ...
def count_mutual_pairs(offsets: ArrayLike, targets: ArrayLike) -> int: ...
def count_ties(
    offsets: ArrayLike, targets: ArrayLike
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...

class EdgeDealer:
    def __init__(
        self, offsets: ArrayLike, targets: ArrayLike, classes: ArrayLike, seed: int
    ) -> None: ...
    def shuffle(self, rounds: int) -> _Units:
        """The next call overwrites the array."""

class EdgeShuffler:
    def __init__(
        self, offsets: ArrayLike, targets: ArrayLike, classes: ArrayLike, seed: int
    ) -> None: ...
    def shuffle(self, rounds: int) -> _Units: ...

def count_before(times: ArrayLike, edges: ArrayLike) -> NDArray[np.int64]: ...
def find_chosen(units: ArrayLike, is_chosen: ArrayLike) -> NDArray[np.int64]: ...

class IntervalTally:
    def __init__(
        self, *, units: int, stretch_starts: ArrayLike, width: float, lead: float, bins: int
    ) -> None: ...
    def add(self, times: ArrayLike, units: ArrayLike) -> None: ...
    @property
    def spikes(self) -> NDArray[np.float64]: ...
    @property
    def intervals(self) -> NDArray[np.float64]: ...
    @property
    def first(self) -> NDArray[np.float64]: ...
    @property
    def deviations(self) -> NDArray[np.float64]: ...
    @property
    def squared_deviations(self) -> NDArray[np.float64]: ...
    @property
    def pairs(self) -> NDArray[np.float64]: ...
    @property
    def contrasts(self) -> NDArray[np.float64]: ...
    @property
    def squared_contrasts(self) -> NDArray[np.float64]: ...
    @property
    def histogram(self) -> NDArray[np.int64]: ...

class CountTally:
    def __init__(self, units: int) -> None: ...
    def add(self, begins: ArrayLike, ends: ArrayLike, units: ArrayLike) -> NDArray[np.int64]: ...
    @property
    def spikes(self) -> NDArray[np.int64]: ...
    @property
    def squares(self) -> NDArray[np.int64]: ...

def weigh_bins(
    begins: ArrayLike, ends: ArrayLike, units: ArrayLike, weights: ArrayLike
) -> NDArray[np.float64]: ...
def correlate_counts(earlier: ArrayLike, later: ArrayLike) -> NDArray[np.float64]: ...

class ProductTally:
    def __init__(self, units: int) -> None: ...
    def add(self, begins: ArrayLike, ends: ArrayLike, units: ArrayLike) -> None: ...
    def take(self) -> NDArray[np.float64]: ...

class OwnLagTally:
    def __init__(self, *, units: int, longest_lag: int) -> None: ...
    def add(
        self, begins: ArrayLike, ends: ArrayLike, units: ArrayLike, places: ArrayLike
    ) -> None: ...
    @property
    def pairs(self) -> NDArray[np.int64]: ...

SCREEN_MISSES: float

class MinerSettings:
    def __init__(
        self,
        *,
        window: int,
        jitter: int,
        min_spikes: int,
        max_spikes: int,
        min_repeats: int,
        episode_gap: int,
        test: bool,
        log_listed: list[float],
        log_gate: float,
        log_assembled: list[float],
    ) -> None: ...

class Harvest:
    @property
    def work(self) -> float: ...
    @property
    def complete(self) -> bool: ...
    def columns(self) -> dict[str, NDArray[Any]]: ...

class Miner:
    def __init__(
        self,
        *,
        offsets: ArrayLike,
        spike_steps: ArrayLike,
        steps: int,
        observed: int,
        settings: MinerSettings,
        instruction_set: str,
    ) -> None: ...
    def mine(
        self,
        *,
        first_pair: int,
        last_pair: int,
        screened: bool,
        most_patterns: int,
        most_work: float,
    ) -> Harvest: ...
    def screened_share(self, first: int) -> float: ...
    def onsets(self, units: list[int], delays: list[int]) -> _Units: ...
    def log_p(self, units: list[int], delays: list[int]) -> float: ...
    def followers(self, onsets: ArrayLike, log_p: float) -> dict[str, NDArray[Any]]: ...

class UnitTable:
    def __init__(
        self, *, threshold: ArrayLike, tau_mem: ArrayLike, refractory: ArrayLike
    ) -> None: ...

class Psps:
    def __init__(self, *, ee: float, ei: float, ie: float, ii: float) -> None: ...

class Regulated(Enum):
    none = 0
    threshold = 1
    scaling = 2

class Homeostasis:
    def __init__(self, *, regulated: Regulated, target: float, rate: float) -> None: ...

class BackgroundParameters:
    def __init__(self, *, probability: float, psp: float) -> None: ...

class Death:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, *, above: float, window: int, probability: float, until: int) -> None: ...

class UnitModel:
    def __init__(
        self,
        *,
        table: UnitTable,
        psps: Psps,
        background: BackgroundParameters,
        homeostasis: Homeostasis,
        death: Death,
    ) -> None: ...

def background_events(
    seed: int, probability: float, units: int, stop: int, start: int = 0
) -> NDArray[np.int64]: ...

class LevelRule:
    def __init__(
        self,
        *,
        tau_plus: float,
        tau_minus: float,
        a_plus: float,
        a_minus: float,
        tau_act: float,
        band_width: float,
        band_spacing: float,
    ) -> None: ...

class AdditiveRule:
    def __init__(
        self,
        *,
        tau_plus: float,
        tau_minus: float,
        learning_rate: float,
        alpha: float,
        weight_max: float,
    ) -> None: ...

class MultiplicativeRule:
    def __init__(
        self,
        *,
        tau_plus: float,
        tau_minus: float,
        learning_rate: float,
        alpha: float,
        weight_max: float,
    ) -> None: ...

class VogelsRule:
    def __init__(
        self,
        *,
        tau_plus: float,
        tau_minus: float,
        learning_rate: float,
        alpha: float,
        weight_max: float,
    ) -> None: ...

class TripletRule:
    def __init__(
        self,
        *,
        tau_plus: float,
        tau_minus: float,
        tau_x: float,
        tau_y: float,
        a2_plus: float,
        a3_plus: float,
        a2_minus: float,
        a3_minus: float,
        weight_max: float,
    ) -> None: ...

SHORTEST_TAU: float
LONGEST_TAU: float

class WeightRange:
    def __init__(
        self,
        *,
        first: float,
        regrown: float,
        greatest: float,
        pruned_below: float,
        strong_from: float,
        counted_up_to: float,
    ) -> None: ...

class Population(Enum):
    excitatory = 0
    inhibitory = 1
    all = 2

class StoreKind: ...

def fixed_store() -> StoreKind: ...
def weighted_store() -> StoreKind: ...
def generic_store(rule: LevelRule) -> StoreKind: ...
def level_store(rule: LevelRule) -> StoreKind: ...
@overload
def continuous_store(rule: AdditiveRule, weights: WeightRange) -> StoreKind: ...
@overload
def continuous_store(rule: MultiplicativeRule, weights: WeightRange) -> StoreKind: ...
@overload
def continuous_store(rule: VogelsRule, weights: WeightRange) -> StoreKind: ...
@overload
def continuous_store(rule: TripletRule, weights: WeightRange) -> StoreKind: ...

class Projection:
    def __init__(
        self,
        *,
        source: Population,
        target: Population,
        store: StoreKind,
        least_delay: int = 2,
        greatest_delay: int = 2,
        origin: int = 0,
    ) -> None: ...

class Synapses:
    def __init__(
        self,
        *,
        offsets: ArrayLike,
        targets: ArrayLike,
        activations: ArrayLike | None = None,
        values: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        delays: ArrayLike | None = None,
    ) -> None: ...
    @property
    def offsets(self) -> _Offsets: ...
    @property
    def targets(self) -> _Units: ...
    @property
    def activations(self) -> NDArray[np.uint8]: ...
    @property
    def values(self) -> _Floats: ...
    @property
    def weights(self) -> _Floats: ...
    @property
    def delays(self) -> NDArray[np.uint8]: ...

class Stimulus:
    def __init__(self, *, steps: ArrayLike, units: ArrayLike, amplitudes: ArrayLike) -> None: ...

class Stretch:
    @property
    def spike_offsets(self) -> _Offsets: ...
    @property
    def spike_units(self) -> _Units: ...
    @property
    def potentials(self) -> _Floats: ...
    @property
    def values(self) -> _Floats: ...
    @property
    def activations(self) -> NDArray[np.uint8]: ...
    @property
    def prunings(self) -> NDArray[np.int64]: ...
    @property
    def births(self) -> NDArray[np.int64]: ...
    @property
    def deaths(self) -> int: ...
    @property
    def field(self) -> NDArray[np.float64]: ...

WEIGHT_BINS: int

class Tally:
    @property
    def living_by_weight(self) -> list[int]: ...
    @property
    def living_by_level(self) -> list[int]: ...
    @property
    def prunings(self) -> NDArray[np.int64]: ...

class RuleMemory:
    def __init__(
        self, *, target_traces: ArrayLike, source_ticks: ArrayLike, source_traces: ArrayLike
    ) -> None: ...
    @property
    def target_traces(self) -> _Floats: ...
    @property
    def source_ticks(self) -> NDArray[np.int32]: ...
    @property
    def source_traces(self) -> _Floats: ...

class NetworkState:
    def __init__(
        self,
        *,
        step: int,
        epoch_start: int,
        plasticity: bool,
        pruning: bool,
        potential: ArrayLike,
        input: ArrayLike,
        weighted_input: ArrayLike | None = None,
        ready_at: ArrayLike,
        spike_counts: ArrayLike,
        recent: ArrayLike,
        memories: Mapping[str, RuleMemory],
        threshold: ArrayLike | None = None,
        regulated_counts: ArrayLike | None = None,
        window_counts: ArrayLike | None = None,
        died_at: ArrayLike | None = None,
        flight_offsets: ArrayLike | None = None,
        flight_units: ArrayLike | None = None,
    ) -> None: ...
    @property
    def step(self) -> int: ...
    @property
    def epoch_start(self) -> int: ...
    @property
    def plasticity(self) -> bool: ...
    @property
    def pruning(self) -> bool: ...
    @property
    def potential(self) -> _Floats: ...
    @property
    def input(self) -> NDArray[np.uint32]: ...
    @property
    def weighted_input(self) -> _Floats: ...
    @property
    def ready_at(self) -> NDArray[np.int64]: ...
    @property
    def spike_counts(self) -> NDArray[np.int64]: ...
    @property
    def memories(self) -> dict[str, RuleMemory]: ...
    @property
    def threshold(self) -> _Floats: ...
    @property
    def regulated_counts(self) -> NDArray[np.int64]: ...
    @property
    def window_counts(self) -> NDArray[np.int64]: ...
    @property
    def died_at(self) -> NDArray[np.int64]: ...
    @property
    def flight_offsets(self) -> _Offsets: ...
    @property
    def flight_units(self) -> _Units: ...
    @property
    def recent(self) -> NDArray[np.uint8]: ...

class Network:
    def __init__(
        self,
        *,
        units: UnitModel,
        inhibitory: ArrayLike,
        threads: int,
        blocks: int,
        instruction_set: str,
    ) -> None: ...
    def copy(self) -> Network: ...
    def listen_to(self, area: int, inhibitory: ArrayLike) -> int: ...
    def set_group(self, name: str, projections: Sequence[Projection]) -> None: ...
    def connect(self, groups: Sequence[str], synapses: Synapses) -> None: ...
    def disconnect(self, group: str, synapses: Synapses) -> None: ...
    def set_conditions(self, *, plasticity: bool, pruning: bool, noise_seed: int) -> None: ...
    def set_unit_model(self, units: UnitModel) -> None: ...
    def set_rule(self, group: str, store: StoreKind) -> None: ...
    def set_regrowth(self, group: str, *, rate: float, rule: GrowthRule) -> None: ...
    def set_potentials(self, units: ArrayLike, potentials: ArrayLike) -> None: ...
    def shift_potentials(self, shifts: ArrayLike) -> None: ...
    def set_thresholds(self, units: ArrayLike, thresholds: ArrayLike) -> None: ...
    def kill(self, units: ArrayLike) -> None: ...
    def set_electrodes(self, sensed: Synapses) -> None: ...
    def log_prunings(self, group: str, logs: bool) -> None: ...
    def take_prunings(self) -> NDArray[np.int64]: ...
    def set_probes(
        self, *, interval: int, units: ArrayLike, sources: ArrayLike, targets: ArrayLike
    ) -> None: ...
    @property
    def step(self) -> int: ...
    def require_wired(self) -> None: ...
    def advance(self, steps: int, stimulus: Stimulus | None = None) -> Stretch: ...
    def synapses(
        self, group: str, first: int, last: int, *, as_stored: bool = False
    ) -> Synapses: ...
    def tally(self, group: str) -> Tally: ...
    def living_as_stored(self, group: str) -> int: ...
    def spike_counts(self) -> NDArray[np.int64]: ...
    def potentials(self) -> _Floats: ...
    def thresholds(self) -> _Floats: ...
    def died_at(self) -> NDArray[np.int64]: ...
    def save(self) -> NetworkState: ...
    def restore(self, state: NetworkState) -> None: ...

ALIVE: int
EPOCH: int

def advance_together(
    areas: Sequence[Network], steps: int, stimuli: Sequence[Stimulus]
) -> list[Stretch]: ...
def share_deaths(areas: Sequence[Network]) -> None: ...
