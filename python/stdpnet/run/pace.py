"""Cuts a run into short stretches, and between them saves it and watches its disk."""

import errno
import time

from stdpnet.machine import format_bytes
from stdpnet.run.resources import checkpoint_bytes, free_bytes
from stdpnet.runfile.ensemble import Ensemble
from stdpnet.times import format_ms

_STRETCH_SECONDS = 0.1
_CHECKPOINT_SECONDS = 20
_CHECKPOINT_SHARE = 0.03
_CHECKPOINT_BYTES_A_SECOND = 200e6
_BYTES_BETWEEN_LOOKS = 1 << 18


class DiskNearlyFull(OSError):
    """The run has been saved, and can go on once there is room."""


class Pace:
    def __init__(self, ensemble: Ensemble, checkpoint_seconds: float | None = None) -> None:
        """Checkpoints come every 20 s of wall time by default, or more rarely if they are slow."""
        self._ensemble = ensemble
        self._checkpoint_seconds = checkpoint_seconds
        self._checkpoint_cost = checkpoint_bytes(ensemble) / _CHECKPOINT_BYTES_A_SECOND
        self._saved_at = time.monotonic()
        self._stretch = 2
        self._last_look = ensemble.step, ensemble.byte_count
        self._growth = 0
        self._bytes_a_step = 0.0
        self._is_short_of_disk = False

    def take_stretch(self, stop: int) -> None:
        ensemble = self._ensemble
        self._require_room(stop)
        start = ensemble.step
        began = time.monotonic()
        ensemble.advance(min(stop, start + self._stretch))
        ended = time.monotonic()

        # Stretches are kept short in wall time, so that signals are seen. Activity can rise
        # steeply from a quiet start, hence the cap on their growth.
        fitting = (ensemble.step - start) * _STRETCH_SECONDS / max(ended - began, 1e-6)
        self._stretch = 2 * max(1, int(min(fitting / 2, self._stretch, 50_000)))

        interval = self._checkpoint_seconds
        if interval is None:
            interval = max(_CHECKPOINT_SECONDS, self._checkpoint_cost / _CHECKPOINT_SHARE)
        if ended - self._saved_at >= interval:
            ensemble.save()
            self._saved_at = time.monotonic()
            self._checkpoint_cost = self._saved_at - ended

    def _require_room(self, stop: int) -> None:
        """Stops while there is still room for a checkpoint."""
        ensemble = self._ensemble
        step = ensemble.step
        last_step, last_bytes = self._last_look
        if (growth := ensemble.byte_count - last_bytes) >= _BYTES_BETWEEN_LOOKS:
            self._last_look = step, ensemble.byte_count
            self._growth = growth
            self._bytes_a_step = growth / max(step - last_step, 1)
        elif not self._is_short_of_disk:
            return
        free = free_bytes(ensemble.path)
        next_growth = min(3 * self._growth, self._bytes_a_step * (stop - step))
        needed = ensemble.held_bytes + next_growth + checkpoint_bytes(ensemble)
        self._is_short_of_disk = free < needed
        if self._is_short_of_disk:
            ensemble.save()
            rest = format_bytes(self._bytes_a_step * (stop - step) + checkpoint_bytes(ensemble))
            raise DiskNearlyFull(
                errno.ENOSPC,
                f"Stopped at {format_ms(step)}, as the disk has only {format_bytes(free)} free. At "
                f"its present firing rate, the run needs {rest} more to reach {format_ms(stop)}",
            )
