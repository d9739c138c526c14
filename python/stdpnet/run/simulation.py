"""A run to drive by hand, step by step."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.run import opening
from stdpnet.run.coupled import CoupledRun
from stdpnet.run.driver import Driver
from stdpnet.run.progress import is_watched
from stdpnet.run.run import Run
from stdpnet.run.signals import HeldSignals
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.shared import SharedFile
from stdpnet.runfile.sources import LiveSource, read_only
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking import steering
from stdpnet.spiking.areas import ONLY_AREA, change_areas, choose_area, make_plan, needs_an_area
from stdpnet.spiking.injuries import Injury
from stdpnet.spiking.model import PLASTIC
from stdpnet.spiking.network import Network
from stdpnet.spiking.selection import checked_ids
from stdpnet.times import format_ms, to_steps

_NAME = "The simulation"


class Simulation:
    """It takes the settings of `simulate`.

    Without `out`, what it has recorded goes when it is closed.
    """

    def __init__(
        self,
        *,
        out: PathLike | None = None,
        force: bool = False,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        plan = make_plan(settings)
        if "duration" not in settings:
            plan = plan.lasting(0)
        with HeldSignals() as signals:
            self._drive(Driver(opening.start(plan, out, force, threads, signals)), ONLY_AREA)

    def advance(self, duration: str, progress: bool | None = None) -> Self:
        """All areas advance together."""
        steps = to_steps(duration)
        with HeldSignals() as signals:
            self._driver.advance(steps, is_watched() if progress is None else progress, signals)
        return self

    def change(self, **changes: Any) -> Self:
        """Does now what an entry of a schedule would: another `stim`, a parameter, a `ramp`...

        `areas={"V1": {...}}` holds changes for single areas.
        """
        with self._driver.turn(), HeldSignals():
            change_areas(self._ensemble.networks, self._scoped(changes))
        return self

    def kill(self, units: Any = None, **chosen: Any) -> Self:
        """Removes units and their synapses: by id, or by `centre`, `radius`, `type`, `share`."""
        if units is not None:
            with self._driver.turn():
                chosen["units"] = checked_ids(units, self._network.unit_count)
        return self.change(kill=chosen)

    def injure(
        self,
        pre: ArrayLike | None = None,
        post: ArrayLike | None = None,
        kept: ArrayLike = 0.5,
        **chosen: Any,
    ) -> Self:
        """Multiplies synapses' weights by `kept`, and freezes them for good. See `last_hits`.

        They are named by `pre` and `post`, or drawn by `share`, `synapses`, `centre` and `radius`.
        Injuring one again decays it further. A pair with no living synapse is passed over.
        """
        if chosen or pre is None or post is None:
            named = {key: ids for key, ids in {"pre": pre, "post": post}.items() if ids is not None}
            return self.change(injure=chosen | named | {"kept": kept})
        with self._driver.turn(), HeldSignals():
            self._network.apply(Injury.checked(self._network.unit_count, pre, post, kept))
        return self

    def set_potentials(self, potentials: ArrayLike, units: Any = None) -> Self:
        """V in mV, of these units or all. One at or above its threshold fires in the next step."""
        with self._driver.turn():
            steering.set_potentials(self._network, potentials, units)
        return self

    def set_thresholds(self, thresholds: ArrayLike, units: Any = None) -> Self:
        with self._driver.turn():
            steering.set_thresholds(self._network, thresholds, units)
        return self

    def stimulate(self, units: Any, amplitude: ArrayLike | None = None, after: str = "0ms") -> Self:
        """Adds a pulse for each of these units to the stimulus, by default of `stim_amplitude`."""
        with self._driver.turn():
            steering.stimulate(self._network, units, amplitude, to_steps(after))
        return self

    def branch(self, out: PathLike | None = None, force: bool = False, **changes: Any) -> Self:
        """An independent copy of the simulation as it stands, with `changes` applied."""
        with self._driver.turn(), HeldSignals():
            networks = {name: network.copy() for name, network in self._ensemble.networks.items()}
            change_areas(networks, self._scoped(changes))
            twin = object.__new__(type(self))
            twin._drive(Driver(opening.branch(networks, self._ensemble, out, force)), self._area)
        return twin

    def area(self, name: str) -> Self:
        """The same simulation, but what it reads and changes is that area's."""
        view = object.__new__(type(self))
        view.__dict__.update(self.__dict__)
        view._area = choose_area(name, self.areas, _NAME)
        return view

    @property
    def areas(self) -> list[str]:
        return [name for name in self._sources if name != ONLY_AREA]

    @property
    def time(self) -> int:
        """In ms."""
        with self._driver.turns.take():
            return self._ensemble.step

    @property
    def surviving_fraction(self) -> float:
        """The living plastic synapses that are not injured, as a share of those at the start."""
        with self._driver.turns.take():
            living = sum(self._network.core.tally(PLASTIC).living_by_level)
            return living / max(self._recorder.plastic_at_start, 1)

    @property
    def potentials(self) -> NDArray[np.float32]:
        """Each unit's V now, in mV, or NaN if it is dead. `set_potentials` changes them."""
        with self._driver.turns.take():
            return read_only(self._network.potentials())

    @property
    def thresholds(self) -> NDArray[np.float32]:
        with self._driver.turns.take():
            return read_only(self._network.thresholds())

    @property
    def alive(self) -> NDArray[np.bool_]:
        with self._driver.turns.take():
            return read_only(self._network.alive)

    @property
    def latest_spikes(self) -> SpikeTrains:
        """Those of the latest advance. Up to a million, they need not have been recorded."""
        with self._driver.turn():
            latest, died_at = self._recorder.latest, self._network.died_at
            observed = np.flatnonzero(self._network.alive | (died_at > latest.start))
            if (held := latest.trains(observed)) is not None:
                return held
            return self.run.spikes(format_ms(latest.start), format_ms(latest.stop), observed)

    @property
    def last_hits(self) -> int:
        """How many synapses the latest injury hit."""
        with self._driver.turns.take():
            if not (injuries := self._latest_injuries()):
                raise InputError("The simulation has had no injury yet.")
            return sum(hit for _, _, hit in injuries)

    @property
    def run(self) -> Run:
        """Everything so far. It follows the simulation as that advances."""
        ensemble = self._ensemble
        file = SharedFile(ensemble.path) if ensemble.path else None
        if self._area in self._sources:
            return Run(file, self._sources[self._area], self._area)
        areas = {name: Run(file, live, name) for name, live in self._sources.items()}
        return CoupledRun(file, areas, ensemble.seed)

    def close(self) -> None:
        self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            method = f"set_{name}" if hasattr(self, f"set_{name}") else "change"
            raise AttributeError(f"{name} cannot be set on a Simulation. See its {method} method.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        ensemble = self._ensemble
        if self._area in self._sources:
            parts = [f"area={self._area}"] * bool(self._area)
            parts.append(f"size={self._network.model.config.size}")
        else:
            parts = [f"areas={'+'.join(self.areas)}"]
        parts += [f"seed={ensemble.seed}", f"at {format_ms(ensemble.step)}"]
        if (injuries := self._latest_injuries()) and injuries[0][0] == ensemble.step:
            _, named, hit = np.sum(injuries, axis=0)
            parts.append(f"where an injury hit {hit:,} of {named:,} synapses")
        return f"Simulation({', '.join(parts)})"

    def _drive(self, driver: Driver, area: str) -> None:
        self._driver = driver
        self._ensemble = driver.ensemble
        self._area = area
        self._sources = {
            name: LiveSource(recorder, driver.turn)
            for name, recorder in driver.ensemble.recorders.items()
        }

    @property
    def _recorder(self) -> Recorder:
        if self._area not in self._sources:
            raise needs_an_area(self.areas, _NAME)
        return self._ensemble.recorders[self._area]

    @property
    def _network(self) -> Network:
        return self._recorder.network

    def _scoped(self, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        return changes if self._area == ONLY_AREA else {"areas": {self._area: changes}}

    def _latest_injuries(self) -> list[tuple[int, int, int]]:
        """One for each of its areas that had one at the time of the latest."""
        networks = self._ensemble.networks
        own = [networks[self._area]] if self._area in networks else networks.values()
        each = [network.injuries[-1] for network in own if network.injuries]
        return [injury for injury in each if injury[0] == max(each)[0]]
