"""Drives the core's search for short patterns, within limits on time and memory."""

import math
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.columns import Columns
from stdpnet.machine import instruction_set
from stdpnet.patterns import budget
from stdpnet.patterns.binned import Binned
from stdpnet.patterns.budget import NARROW, WORK_PER_SECOND, TooMuchWorkError, Work
from stdpnet.patterns.settings import Search

GATE = 1e-6
"""A pattern is extended only if it reaches this unadjusted p."""
# Bonferroni's bound is loose, so surrogates can vouch for patterns that miss it by this factor.
SURROGATE_LEVEL = 1000
_EPISODE_MS = 200
_SCREEN_ABOVE_SECONDS = 15
_SCREEN_SAMPLES = 12
_LEEWAY = 0.05
_BYTES_PER_CANDIDATE = 600
_WORK_PER_CANDIDATE = 1e6  # To describe it, or to grow it into a sequence.

type Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False, repr=False)
class Candidates(Columns):
    """Patterns of up to five spikes. Units and delays in steps are padded with -1."""

    units: NDArray[np.int32]
    delays: NDArray[np.int32]
    count: NDArray[np.uint32]
    expected: NDArray[np.float64]
    log_p: NDArray[np.float64]
    score: NDArray[np.float64]
    """ln of the Bonferroni-adjusted p, not capped at 1."""


class Levels:
    """The ln p that patterns must reach, by their number of spikes."""

    def __init__(self, search: Search, units: int) -> None:
        self.factors = np.array([search.log_hypotheses(max(size, 1), units) for size in range(6)])
        self.significant = self._adjusted_to(search.alpha)
        self.listed = self._adjusted_to(SURROGATE_LEVEL if search.passes > 1 else search.alpha)
        self.gate = max(math.log(GATE), float(self.listed[3]))

    def _adjusted_to(self, level: float) -> NDArray[np.float64]:
        return np.asarray(np.minimum(math.log(level) - self.factors, math.log(0.05)))


class _Part(NamedTuple):
    first_pair: int
    last_pair: int
    share: float
    """Of the work."""


def make_core(binned: Binned, search: Search, levels: Levels) -> _core.Miner:
    assembles = search.group and search.test != "none"
    settings = _core.MinerSettings(
        window=search.window_steps,
        jitter=search.jitter_steps,
        min_spikes=search.min_spikes,
        max_spikes=search.max_spikes,
        min_repeats=search.min_repeats,
        episode_gap=round(_EPISODE_MS / search.step),
        test=search.test != "none",
        log_listed=levels.listed.tolist(),
        log_gate=levels.gate,
        log_assembled=levels.significant.tolist() if assembles else [-math.inf] * 6,
    )
    return _core.Miner(
        offsets=binned.offsets,
        spike_steps=binned.steps,
        steps=binned.duration,
        observed=binned.observed,
        settings=settings,
        instruction_set=instruction_set(),
    )


class Miner:
    def __init__(self, binned: Binned, search: Search, work: Work, threads: int) -> None:
        """Refuses at once a search that is sure to exceed a budget."""
        self.binned = binned
        self.search = search
        self.threads, self.spare_bytes = budget.share_memory(binned, search, threads)
        budget.check_work(work.screened(0).sum(), binned, search)
        self.levels = Levels(search, len(binned.ids))
        self.core = make_core(binned, search, self.levels)
        self.screened, self._work = self._choose_screen(work)
        budget.check_work(self._work.sum(), binned, search)

    def mine(self, progress: Progress | None = None) -> Candidates:
        return self._mine(self.core, self.threads, progress)

    def best_score(self, surrogate: Binned) -> float:
        """Of other spikes of the same units, searched in the same way on this thread."""
        core = make_core(surrogate, self.search, self.levels)
        return float(self._mine(core, 1, None).score.min(initial=math.inf))

    def _choose_screen(self, work: Work) -> tuple[bool, NDArray[np.float64]]:
        search = self.search
        unscreened = work.unscreened()
        seconds = unscreened.sum() / WORK_PER_SECOND
        is_long = seconds > min(_SCREEN_ABOVE_SECONDS, search.core_seconds)
        wanted = search.test != "none" and is_long if search.screen is None else search.screen
        if not wanted or not len(unscreened):
            return False, unscreened
        # Units are sampled in proportion to their work.
        order = np.argsort(unscreened, kind="stable")
        quantiles = (np.arange(_SCREEN_SAMPLES) + 0.5) / _SCREEN_SAMPLES * unscreened.sum()
        sampled = order[unscreened[order].cumsum().searchsorted(quantiles)].tolist()
        screened = work.screened(float(np.mean(list(map(self.core.screened_share, sampled)))))
        if search.screen or screened.sum() < unscreened.sum() / 2:
            return True, screened
        return False, unscreened

    def _mine(self, core: _core.Miner, threads: int, progress: Progress | None) -> Candidates:
        most_patterns = int(self.spare_bytes / 2 / _BYTES_PER_CANDIDATE)
        most_work = self.search.core_seconds * WORK_PER_SECOND / self.search.passes

        def mine_part(part: _Part) -> _core.Harvest:
            return core.mine(
                first_pair=part.first_pair,
                last_pair=part.last_pair,
                screened=self.screened,
                most_patterns=most_patterns,
                most_work=most_work * (part.share + _LEEWAY),
            )

        parts = _divide(self._work, self.search.passes)
        found = []
        patterns = 0
        work = 0.0
        done = 0.0
        with closing(in_order(mine_part, parts, threads)) as harvests:
            for part, harvest in zip(parts, harvests, strict=True):
                found.append(harvest.columns())
                patterns += len(found[-1]["count"])
                work += harvest.work + _WORK_PER_CANDIDATE * len(found[-1]["count"])
                done += part.share
                if patterns > most_patterns:
                    raise TooMuchWorkError(
                        f"Too many patterns for --memory-mb: {patterns:,} after {done:.0%} of the "
                        f"search. {NARROW} Or lower --max-spikes."
                    )
                # The first parts may take several times their share before the whole is given up.
                if not harvest.complete or work > most_work * min(1, done + _LEEWAY):
                    raise TooMuchWorkError(
                        "Too many patterns to follow up within the budget of "
                        f"{self.search.core_seconds:,.0f} core seconds (--core-seconds). {NARROW}"
                    )
                if progress:
                    progress(done)
        columns = {name: np.concatenate([part[name] for part in found]) for name in found[0]}
        factors = self.levels.factors[(columns["units"] >= 0).sum(axis=1)]
        return _distinct(Candidates(**columns, score=columns["log_p"] + factors))


def in_order[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], threads: int
) -> Generator[Result]:
    """The results, one by one. Closing it drops the jobs that have not begun."""
    if threads == 1:
        yield from map(function, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _divide(work: NDArray[np.float64], passes: int) -> list[_Part]:
    """Parts of up to a second keep Ctrl-C alive. They do not depend on the number of threads."""
    units = len(work)
    total = max(float(work.sum()), 1)
    enough = np.clip(total / 64, 3e7 if passes == 1 else 3e8, 3e8)
    parts = []
    first = 0
    gathered = 0.0
    for unit, own in enumerate(work.tolist()):
        pieces = min(math.ceil(own / WORK_PER_SECOND), units)
        for piece in range(1, pieces + 1):
            gathered += own / pieces
            if gathered >= enough:
                last = unit * units + piece * units // pieces
                parts.append(_Part(first, last, gathered / total))
                first = last
                gathered = 0.0
    return [*parts, _Part(first, units * units, gathered / total)]


def _distinct(candidates: Candidates) -> Candidates:
    """Each pattern once, the strongest first, and of equals the longest and most frequent."""
    if len(candidates) < 2:
        return candidates
    spikes = np.hstack([candidates.delays, candidates.units])
    rows = np.unique(spikes, axis=0, return_index=True)[1]
    sizes = (candidates.units[rows] >= 0).sum(axis=1)
    counts = candidates.count[rows].astype(np.int64)
    rows = rows[np.lexsort((-counts, -sizes, candidates.score[rows]))]
    return Candidates(**{name: column[rows] for name, column in candidates.arrays().items()})
