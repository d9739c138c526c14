"""Runs the jobs that a folder has no outcome for."""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError
from stdpnet.jobs import pools
from stdpnet.jobs.job import Ending, Job
from stdpnet.machine import allowed_cores, memory_limit
from stdpnet.run.progress import is_watched

type Follow = Callable[[Job, Ending], Iterable[Job]]


class Runner:
    """Where jobs run: on a Dask `scheduler`, or else locally. It never changes an outcome."""

    def __init__(self, workers: int | None, scheduler: Any, progress: bool | None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be 1 or more, not {workers}.")
        self.workers = workers
        self.scheduler = scheduler
        self.shown = is_watched() if progress is None else progress
        self.endings: dict[str, Ending | None] = {}
        """By job name, and None until it ends. They are there after an interruption too."""

    def run(
        self, jobs: Iterable[Job], folder: Path, follow: Follow | None = None, isolated: bool = True
    ) -> None:
        """A failure stops no other job, and a name is run only once.

        `follow` is told of each ending, stored or new, and returns further jobs to run. Unless the
        jobs are `isolated`, a lone local worker is this process, which saves starting another.
        """
        waiting: deque[Job] = deque()
        ended = count(1)

        def submit(jobs: Iterable[Job]) -> None:
            offered = deque(jobs)
            while offered:
                if (job := offered.popleft()).name in self.endings:
                    continue
                if (stored := job.outcome(folder)).finished:
                    self.endings[job.name] = stored
                    next(ended)
                    offered.extend(follow(job, stored) if follow else ())
                else:
                    self.endings[job.name] = None
                    waiting.append(job)

        def report(job: Job, ending: Ending) -> None:
            self.endings[job.name] = ending
            verdict = f"failed: {ending}" if isinstance(ending, BaseException) else "done"
            self._say(f"{next(ended)}/{len(self.endings)} {job.name} {verdict}")
            submit(follow(job, ending) if follow else ())

        submit(sorted(jobs, key=lambda job: -job.effort))
        self._say(f"{len(waiting)} of {len(self.endings)} jobs to do, in {folder}")
        if not waiting:
            return
        workers = self.workers or _affordable_workers(waiting)
        if not follow:
            workers = min(workers, len(waiting))
        alone = workers == 1 and self.scheduler is None
        finish = partial(Job.finish, folder=folder, threads=None if alone else 1)
        if self.scheduler is not None:
            pools.run_on_dask(waiting, finish, report, self.scheduler)
        elif alone and not isolated:
            pools.run_here(waiting, finish, report)
        else:
            pools.run_locally(waiting, finish, report, workers)

    def _say(self, line: str) -> None:
        if self.shown:
            print(line, file=sys.stderr)


def _affordable_workers(jobs: Iterable[Job]) -> int:
    """A job that cannot fit at all is refused at once, and so holds no memory."""
    limit = memory_limit()
    largest = max((job.memory for job in jobs if job.memory <= limit), default=limit)
    return min(allowed_cores(), int(limit // largest))
