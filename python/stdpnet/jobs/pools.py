"""The places where jobs run: this process, local processes, and Dask.

Each takes jobs from `waiting`, calls `finish` on them, and reports each outcome or exception.
A report may add to `waiting`. A job whose process dies is tried again, from where it stopped.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, wait
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

from stdpnet.errors import InputError, import_extra
from stdpnet.jobs.job import Ending, Job, Outcome

type Finish = Callable[[Job], Outcome]
type Report = Callable[[Job, Ending], None]

# Each worker has a core to itself, so idle library threads would only take time from the others.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


def _stop_on_cue(cue: Connection) -> None:
    """A worker stops when the parent closes its end of the pipe, or dies, and not on Ctrl-C."""

    def watch() -> None:
        cue.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def run_here(waiting: deque[Job], finish: Finish, report: Report) -> None:
    while waiting:
        job = waiting.popleft()
        try:
            ending: Ending = finish(job)
        except InputError as error:
            ending = error
        report(job, ending)


def run_locally(waiting: deque[Job], finish: Finish, report: Report, workers: int) -> None:
    """Each worker is a pool to itself, so that its death costs no other job."""
    from loky import ProcessPoolExecutor

    cue, carry_on = Pipe(duplex=False)
    start = partial(ProcessPoolExecutor, 1, initializer=_stop_on_cue, initargs=[cue])
    idle: list[Executor] = []
    running: dict[Any, tuple[Executor, Job]] = {}
    retried: set[str] = set()
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                worker = idle.pop() if idle else start(env=_ONE_THREAD)
                job = waiting.popleft()
                running[worker.submit(finish, job)] = worker, job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    idle.append(worker)
                    report(job, future.exception() or future.result())
                elif job.name in retried:
                    report(job, RuntimeError("Its process was killed, perhaps for lack of memory."))
                else:
                    retried.add(job.name)
                    waiting.appendleft(job)
    finally:
        for worker in idle:
            worker.shutdown()
        carry_on.close()
        for worker, _ in running.values():
            worker.shutdown()


def run_on_dask(waiting: deque[Job], finish: Finish, report: Report, scheduler: Any) -> None:
    """`scheduler` is an address or a Client. Dask itself reruns the jobs of a lost worker."""
    distributed = import_extra("distributed", "cluster")
    if isinstance(scheduler, str):
        try:
            client = distributed.Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        with closing(client):
            return run_on_dask(waiting, finish, report, client)
    running: dict[Any, Job] = {}
    completed = distributed.as_completed(loop=scheduler.loop)
    try:
        while waiting or running:
            while waiting:
                job = waiting.popleft()
                future = scheduler.submit(partial(finish, job), pure=False)
                running[future] = job
                completed.add(future)
            future = next(completed)
            try:
                ending = future.result()
            except Exception as error:
                ending = error
            report(running.pop(future), ending)
    finally:
        scheduler.cancel(list(running))
