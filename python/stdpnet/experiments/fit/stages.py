"""The three stages of a fit, on seeds that never overlap: search, re-score the leaders, test."""

import sys
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from stdpnet.errors import InputError
from stdpnet.experiments.fit.axes import in_words
from stdpnet.experiments.fit.description import MOST_SEEDS, Description, require_same_files
from stdpnet.experiments.fit.job import STOPPED, Failed, fit_job
from stdpnet.experiments.fit.scoring import RESCORING, SEARCH, STAGES, TEST, Scored, standing
from stdpnet.experiments.fit.search import Search
from stdpnet.experiments.fit.targets import OBJECTIVE, label
from stdpnet.jobs.job import Job, Outcome
from stdpnet.jobs.runner import Runner
from stdpnet.tables import number

type Script[T] = Generator[None, None, T]
"""It yields while it waits for a job."""


class _Started(NamedTuple):
    stage: str
    trial: int
    seed: int
    values: dict[str, Any]
    job: Job | InputError


class Stages:
    """Outcomes are read in the order in which their jobs began, whenever they end.

    So nothing depends on the workers, and a fit resumes by going through the stored outcomes.
    """

    def __init__(self, description: Description, runner: Runner, shown: bool) -> None:
        self._description = description
        self._budget = description.budget
        self._runner = runner
        self._shown = shown
        self._new_jobs: list[Job] = []
        self.search = Search(description)
        self.runs: list[Scored] = []
        """They are there after an interruption too."""

    def run(self, folder: Path) -> None:
        script = self._script()

        def go_on(*_: object) -> list[Job]:
            next(script, None)
            jobs, self._new_jobs = self._new_jobs, []
            return jobs

        self._runner.run(go_on(), folder, follow=go_on, isolated=False)

    def _script(self) -> Script[None]:
        yield from self._search()
        leaders = self.search.leaders(self._budget.leaders)
        winner = (yield from self._rescore(leaders)) if len(leaders) > 1 else leaders[0]
        yield from self._repeat(TEST, [winner], self._budget.test_seeds)

    def _search(self) -> Script[None]:
        """A trial is chosen from the outcomes of all that began at least a batch before it."""
        budget, search = self._budget, self.search
        may_stop = budget.stop_early
        if may_stop is None:  # An objective may look at any part of a run.
            may_stop = not self._description.objective
        under_way: deque[_Started] = deque()
        while (told := len(search.told)) < budget.trials:
            last = min(max(told + budget.batch, search.spread), budget.trials)
            for trial in range(told + len(under_way) + 1, last + 1):
                under_way.append(self._start(SEARCH, trial, trial, search.ask(), may_stop))
            search.tell((yield from self._finish(under_way.popleft(), told + 1, budget.trials)))
            is_hopeless = told + 1 == min(search.spread, budget.trials)
            if is_hopeless and all(run.error for run in search.told):
                first = search.told[0]
                raise InputError(
                    f"The first {told + 1} trials all failed. With {in_words(first.values)}: "
                    f"{first.error}"
                )

    def _rescore(self, leaders: list[Scored]) -> Script[Scored]:
        runs = yield from self._repeat(RESCORING, leaders, self._budget.rescoring_seeds)
        targets, minimises = self._description.targets, self._description.minimises

        def rank(leader: Scored) -> list[float]:
            return standing([run for run in runs if run.trial == leader.trial], targets, minimises)

        return min(leaders, key=rank)

    def _repeat(self, stage: str, trials: Iterable[Scored], seeds: int) -> Script[list[Scored]]:
        """All on the same seeds, and always to the end."""
        started = [
            self._start(stage, each.trial, repeat, each.values, may_stop=False)
            for each in trials
            for repeat in range(1, seeds + 1)
        ]
        runs = []
        for count, each in enumerate(started, 1):
            runs.append((yield from self._finish(each, count, len(started))))
        return runs

    def _start(
        self, stage: str, trial: int, repeat: int, values: dict[str, Any], may_stop: bool
    ) -> _Started:
        seed = (10 * self._budget.seed + STAGES.index(stage)) * MOST_SEEDS + repeat
        try:
            job = fit_job(self._description, values, seed, may_stop)
        except InputError as error:
            require_same_files(self._description.files)
            return _Started(stage, trial, seed, values, Failed(str(error)))
        self._new_jobs.append(job)
        return _Started(stage, trial, seed, values, job)

    def _finish(self, started: _Started, count: int, total: int) -> Script[Scored]:
        job, endings = started.job, self._runner.endings
        while (ending := endings.get(job.name) if isinstance(job, Job) else job) is None:
            yield
        known = started.stage, started.trial, started.seed, started.values
        if isinstance(ending, Outcome):
            run = Scored(*known, ending.rows[0])
        elif isinstance(ending, Failed):
            run = Scored(*known, {}, str(ending))
        elif isinstance(ending, InputError | OSError | MemoryError):
            raise ending
        else:  # It says nothing of these values, and scoring it would change the fit's course.
            raise OSError(
                f"Trial {started.trial} could not be run: {str(ending) or repr(ending)} Repeat the "
                "command to go on."
            ) from ending
        self.runs.append(run)
        if self._shown:
            print(f"{run.stage} {count}/{total}: {self._in_words(run)}", file=sys.stderr)
        return run

    def _in_words(self, run: Scored) -> str:
        description = self._description
        if run.error:
            return f"{in_words(run.values)}; failed: {run.error}"
        names = [target.name for target in description.targets]
        names += [OBJECTIVE] * description.minimises
        parts = [f"{name} {number(run.outcome(name), '.4g')}" for name in names]
        for condition in description.conditions:
            if stopped := run.outcomes.get(label(condition, STOPPED)):
                parts.append(f"{condition} stopped, {stopped}".strip())
        is_hit = bool(description.targets) and run.meets(description.targets)
        return f"{in_words(run.values)}; {', '.join(parts)}" + "; in range" * is_hit
