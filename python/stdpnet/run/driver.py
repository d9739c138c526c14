"""Takes a run's areas forward for whichever threads ask, and saves them when it goes."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from stdpnet.errors import InputError
from stdpnet.run.pace import DiskNearlyFull, Pace
from stdpnet.run.progress import Progress
from stdpnet.run.signals import HeldSignals
from stdpnet.run.turns import Turns
from stdpnet.runfile.ensemble import Ensemble
from stdpnet.runfile.latest import LatestSpikes


class Driver:
    """Simulations and their runs refer to it, and so keep it open."""

    def __init__(self, ensemble: Ensemble, checkpoint_seconds: float | None = None) -> None:
        self.ensemble = ensemble
        self.turns = Turns()
        self.close = weakref.finalize(self, _save_and_close, ensemble, self.turns)
        self._pace = Pace(ensemble, checkpoint_seconds)
        self._goal = 0
        """The step that the advances under way in all threads add up to."""

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keeps other threads from the networks, and refuses once they are closed."""
        with self.turns.take():
            if not self.ensemble.is_open:
                raise InputError("This simulation is closed. stdpnet.resume continues a saved one.")
            yield

    def advance(self, steps: int, shown: bool, signals: HeldSignals) -> None:
        """Other threads get their turn between stretches. A signal ends it early."""
        ensemble = self.ensemble
        with self.turn():
            stop = self._goal = max(self._goal, ensemble.step) + steps
            ensemble.last_at_least(stop)
            for recorder in ensemble.recorders.values():
                recorder.latest = LatestSpikes(ensemble.step)
            progress = Progress(ensemble, stop) if shown else None
        try:
            with progress or nullcontext():
                while ensemble.step < stop and not signals.received:
                    with self.turn():
                        self._take_stretch(stop)
                        if progress:
                            progress.update()
        finally:
            with self.turns.take():
                self._goal -= max(stop - ensemble.step, 0)

    def _take_stretch(self, stop: int) -> None:
        try:
            if self.ensemble.step < stop:  # Another thread may have got there meanwhile.
                self._pace.take_stretch(stop)
        except DiskNearlyFull:
            raise
        except Exception:
            self.ensemble.close()  # What has been recorded may be behind the networks.
            raise


def _save_and_close(ensemble: Ensemble, turns: Turns) -> None:
    if turns.is_inherited:
        return
    with turns.take(), HeldSignals():
        if ensemble.is_open:
            try:
                ensemble.save()
            finally:
                ensemble.close()
