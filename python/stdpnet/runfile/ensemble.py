"""The areas of one run, which advance in step and are saved in one commit."""

from collections.abc import Mapping
from contextlib import ExitStack

from stdpnet.runfile import header, schema
from stdpnet.runfile.recorder import Recorder
from stdpnet.runfile.storage import Storage
from stdpnet.spiking.areas import ONLY_AREA
from stdpnet.spiking.network import advance_together, begin_due_phases


class Ensemble:
    """A run without areas has one, which has no name."""

    def __init__(
        self, recorders: Mapping[str, Recorder], storage: Storage | None, seed: int
    ) -> None:
        self.recorders = recorders
        self.networks = {name: recorder.network for name, recorder in recorders.items()}
        self.seed = seed
        self.path = storage.path if storage else None
        self.is_open = True
        self._storage = storage
        self._listed = list(self.networks.values())

    @property
    def step(self) -> int:
        return self._listed[0].step

    @property
    def duration(self) -> int:
        return self._listed[0].duration

    @property
    def unit_count(self) -> int:
        return sum(network.unit_count for network in self._listed)

    @property
    def byte_count(self) -> int:
        return sum(recorder.recording.byte_count for recorder in self.recorders.values())

    @property
    def held_bytes(self) -> int:
        return sum(recorder.recording.held_bytes for recorder in self.recorders.values())

    def last_at_least(self, steps: int) -> None:
        for network in self._listed:
            network.duration = max(network.duration, steps)

    def advance(self, stop: int) -> None:
        """Takes one stretch toward a step. It ends early where something is sampled or changes."""
        recorders = self.recorders.values()
        stop = min(stop, *(recorder.next_stop() for recorder in recorders))
        for recorder, stretch in zip(recorders, advance_together(self._listed, stop), strict=True):
            recorder.record(stretch)
        begin_due_phases(self._listed)

    def save(self) -> None:
        """Commits everything so far, with a checkpoint to resume from."""
        have_written = [recorder.write() for recorder in self.recorders.values()]
        if self._storage is None or not any(have_written):
            return
        if ONLY_AREA not in self.recorders:
            header.write_areas(self._storage, list(self.recorders), self.seed)
            self._storage.put(schema.STEPS, self.step)
        self._storage.commit()

    def close(self) -> None:
        """Leaves the file as it was last saved."""
        self.is_open = False
        with ExitStack() as closing:
            if self._storage:
                closing.callback(self._storage.close)
            for recorder in self.recorders.values():
                closing.callback(recorder.close)
