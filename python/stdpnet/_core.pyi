from collections.abc import Sequence
from enum import Enum
from typing import Any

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

class UnitParameters:
    def __init__(
        self,
        *,
        threshold: float,
        tau_mem: float,
        refractory_excitatory: int,
        refractory_inhibitory: int,
    ) -> None: ...

class Psps:
    def __init__(
        self,
        *,
        excitatory_to_excitatory: float,
        excitatory_to_inhibitory: float,
        from_inhibitory: float,
    ) -> None: ...

class BackgroundParameters:
    def __init__(self, *, probability: float, psp: float) -> None: ...

def background_events(
    seed: int, probability: float, units: int, steps: int
) -> NDArray[np.int64]: ...

class LevelRule:
    def __init__(
        self,
        *,
        tau_syn: float,
        tau_act: float,
        trace_max: float,
        band_width: float,
        band_spacing: float,
    ) -> None: ...

class Population(Enum):
    excitatory = 0
    inhibitory = 1
    all = 2

class StoreKind: ...

def fixed_store() -> StoreKind: ...
def weighted_store() -> StoreKind: ...
def generic_store(rule: LevelRule, *, log_prunings: bool) -> StoreKind: ...
def level_store(rule: LevelRule, *, log_prunings: bool) -> StoreKind: ...

class Projection:
    def __init__(
        self, *, source: Population, target: Population, store: StoreKind, delay: int = 2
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

class Tally:
    @property
    def living_by_level(self) -> list[int]: ...
    @property
    def prunings(self) -> NDArray[np.int64]: ...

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
        trace: ArrayLike,
        recent: ArrayLike,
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
    def trace(self) -> _Floats: ...
    @property
    def recent(self) -> NDArray[np.uint8]: ...

class Network:
    def __init__(
        self,
        *,
        units: UnitParameters,
        psps: Psps,
        background: BackgroundParameters,
        inhibitory: ArrayLike,
        threads: int,
        instruction_set: str,
    ) -> None: ...
    def copy(self) -> Network: ...
    def set_group(self, name: str, projections: Sequence[Projection]) -> None: ...
    def connect(self, groups: Sequence[str], synapses: Synapses) -> None: ...
    def disconnect(self, group: str, synapses: Synapses) -> None: ...
    def set_conditions(self, *, plasticity: bool, pruning: bool, noise_seed: int) -> None: ...
    def set_probes(
        self, *, interval: int, units: ArrayLike, sources: ArrayLike, targets: ArrayLike
    ) -> None: ...
    @property
    def step(self) -> int: ...
    def advance(self, steps: int, stimulus: Stimulus | None = None) -> Stretch: ...
    def synapses(
        self, group: str, first: int, last: int, *, as_stored: bool = False
    ) -> Synapses: ...
    def tally(self, *, as_stored: bool = False) -> Tally: ...
    def spike_counts(self) -> NDArray[np.int64]: ...
    def potentials(self) -> _Floats: ...
    def save(self) -> NetworkState: ...
    def restore(self, state: NetworkState) -> None: ...
