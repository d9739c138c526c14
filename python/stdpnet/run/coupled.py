"""A run of several areas, and the projections between them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.run import between
from stdpnet.run.findings import CoupledFindings
from stdpnet.run.run import Run
from stdpnet.runfile import histories
from stdpnet.runfile.records import LevelHistory
from stdpnet.runfile.schema import Contents
from stdpnet.runfile.shared import SharedFile
from stdpnet.spiking.afferents import Afferent, ProjectionSettings
from stdpnet.spiking.areas import choose_area, needs_an_area


@dataclass(frozen=True, eq=False, repr=False)
class ProjectionSynapses(Columns):
    """Sorted by `pre`, a unit of the source area, and then by `post`, one of the target area."""

    pre: NDArray[np.int32]
    post: NDArray[np.int32]
    plastic: NDArray[np.bool_]
    activation: NDArray[np.uint8]
    weight: NDArray[np.float32]
    """In mV."""
    delay: NDArray[np.uint8]
    """In ms."""


class CoupledRun(Run):
    """Whatever concerns units or synapses is asked of one `area`, which is a whole `Run`."""

    def __init__(self, file: SharedFile | None, areas: Mapping[str, Run], seed: int) -> None:
        super().__init__(file)
        self._areas = areas
        self._first = next(iter(areas.values()))
        self._seed = seed

    @property
    def areas(self) -> list[str]:
        return list(self._areas)

    def area(self, name: str) -> Run:
        return self._areas[choose_area(name, self.areas, self.name)]

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def planned_duration(self) -> int:
        return self._first.planned_duration

    @property
    def projections(self) -> list[ProjectionSettings]:
        return [each.settings for run in self._areas.values() for each in run.model.afferents]

    def projection(self, source: str, target: str, at: str | None = None) -> ProjectionSynapses:
        """Its living synapses at one of the target's `snapshots`; the end by default."""
        afferent, onto = self._afferent(source, target), self.area(target)
        with onto.held():
            step = onto.snapshot_step(at)
            parts = [_read_group(onto, afferent, group, step) for group in afferent.groups]
            pre, post, *rest = map(np.concatenate, zip(*parts, strict=True))
            order = np.lexsort([post, pre])
            synapses = ProjectionSynapses(*(column[order] for column in (pre, post, *rest)))
            lives = self.area(source).alive_before(step)[synapses.pre]
            return synapses.where(synapses.plastic | lives & onto.alive_at(at)[synapses.post])

    def projection_history(self, source: str, target: str, fine: bool = False) -> LevelHistory:
        """`fine` adds the samples of the first seconds, as in `fine_levels`."""
        afferent, onto = self._afferent(source, target), self.area(target)
        if not afferent.settings.plastic:
            raise InputError(f"The {afferent.settings} is fixed, so it has no history.")
        with onto.held() as contents:
            return histories.level_history(contents, onto.model, afferent.plastic_group, fine)

    def summary(self) -> dict[str, Any]:
        with self.held():
            return between.summarise(self)

    def analyze(
        self, at: str | None = None, *, stimulated: Sequence[Run] = (), **options: Any
    ) -> CoupledFindings:
        """The findings of each area, and what passes between them."""
        with self.held():
            areas = {
                name: run.analyze(
                    at, stimulated=[each.area(name) for each in stimulated], **options
                )
                for name, run in self._areas.items()
            }
            return CoupledFindings(
                file=str(self.path or self.name),
                at_ms=self.window(None, at)[1],
                areas=areas,
                **between.between_areas(self, at),
            )

    def __repr__(self) -> str:
        return between.describe(self.summary())

    def held(self) -> AbstractContextManager[Contents]:
        return self._first.held()

    def check(self) -> None:
        for run in self._areas.values():
            run.check()

    def verify(self) -> None:
        for run in self._areas.values():
            run.verify()

    @property
    def source(self) -> NoReturn:
        raise needs_an_area(self.areas, self.name)

    def _afferent(self, source: str, target: str) -> Afferent:
        source = choose_area(source, self.areas, self.name)
        for afferent in self.area(target).model.afferents:
            if afferent.settings.source == source:
                return afferent
        raise InputError(f"{self.name} has no projection from {source} to {target}.")


def _read_group(run: Run, afferent: Afferent, group: str, step: int | None) -> list[NDArray[Any]]:
    """The columns of `ProjectionSynapses`."""
    is_plastic = group == afferent.plastic_group
    pieces = list(run.source.learning_rows(group, step) if is_plastic else run.fixed_rows(group))
    degrees = np.concatenate([np.diff(rows.offsets) for rows in pieces])
    pre = np.arange(len(degrees), dtype=np.int32).repeat(degrees)

    def column(name: str, usual: Any) -> NDArray[Any]:
        if getattr(pieces[0], name) is None:
            return np.broadcast_to(usual, pre.shape)
        return np.concatenate([getattr(rows, name) for rows in pieces])

    post = column("post", None).astype(np.int32)
    activation = column("activation", np.uint8(1))
    model = run.model_before(step)
    psps = model.values.psps[0, model.inhibitory[post].view(np.uint8)]
    weight = column("weight", activation * psps)
    delay = column("delay", np.uint8(afferent.settings.delay[0]))
    return [pre, post, np.full(len(pre), is_plastic), activation, weight, delay]
