"""Holds back Ctrl-C and SIGTERM until a run can stop with its file in order."""

import signal
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any, Self

_GRACE_SECONDS = 0.5


class HeldSignals:
    """On leaving the block, a signal that arrived goes to the handler that it was meant for."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._received_at = 0.0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self.received:
            signal.raise_signal(self.received)
            raise KeyboardInterrupt  # The handler returned, but the work was cut short.

    def watched[T](self, pieces: Iterator[T]) -> Iterator[T]:
        """Work with nothing to save yet may finish if it is nearly done, and is ended if not."""
        for piece in pieces:
            if self.received and time.monotonic() > self._received_at + _GRACE_SECONDS:
                raise KeyboardInterrupt
            yield piece

    def _hold(self, number: int, _: FrameType | None) -> None:
        if not self.received:
            self.received = number
            self._received_at = time.monotonic()
