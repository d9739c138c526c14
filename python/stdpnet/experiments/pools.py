"""Runs independent jobs on local processes or on Dask, and yields each as it ends.

A job that fails yields its exception. One whose process dies is tried again, so jobs should be
able to pick up where they stopped.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import suppress
from typing import Any

from stdpnet.errors import InputError, import_extra

Job = Callable[[], Any]
Endings = Generator[tuple[int, Any], None, None]

_TRIES = 2
# Each worker has a core to itself, so idle library threads would only take time from the others.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


class _Worker:
    """One process with a pool to itself, so that its death costs no other job."""

    def __init__(self) -> None:
        from loky import ProcessPoolExecutor

        self.pool = ProcessPoolExecutor(
            1, initializer=_stop_with, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        self._pid = self.pool.submit(os.getpid)

    def interrupt(self) -> None:
        with suppress(ProcessLookupError, BrokenExecutor):
            os.kill(self._pid.result(), signal.SIGTERM)


def _stop_with(parent: int) -> None:
    """A worker takes its cue from the parent alone, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def run_locally(jobs: Sequence[Job], workers: int) -> Endings:
    waiting = deque((number, 1) for number in range(len(jobs)))
    idle: list[_Worker] = []
    running: dict[Any, tuple[_Worker, int, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                worker, (number, attempt) = idle.pop() if idle else _Worker(), waiting.popleft()
                running[worker.pool.submit(jobs[number])] = worker, number, attempt
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, number, attempt = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    idle.append(worker)
                    yield number, future.exception() or future.result()
                elif attempt < _TRIES:
                    waiting.appendleft((number, attempt + 1))
                else:
                    yield (
                        number,
                        RuntimeError("Its process was killed, perhaps for lack of memory."),
                    )
    finally:
        busy = [worker for worker, *_ in running.values()]
        for worker in busy:
            worker.interrupt()
        for worker in busy + idle:
            worker.pool.shutdown()


def run_on_dask(jobs: Sequence[Job], scheduler: Any) -> Endings:
    """`scheduler` is an address or a Client. Dask itself reruns the jobs of a lost worker."""
    distributed = import_extra("distributed", "cluster")
    owned = isinstance(scheduler, str)
    try:
        client = (
            distributed.Client(scheduler, timeout=10, set_as_default=False) if owned else scheduler
        )
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    futures = {client.submit(job, pure=False): number for number, job in enumerate(jobs)}
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                ending = future.result()
            except Exception as error:
                ending = error
            yield futures[future], ending
    finally:
        client.cancel(list(futures))
        if owned:
            client.close()
