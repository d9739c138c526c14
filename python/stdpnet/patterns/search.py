"""The search from end to end: mine, test, group and describe."""

import math
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.machine import thread_count
from stdpnet.patterns.binned import Binned, bin_spikes
from stdpnet.patterns.grouping import Group, group_candidates
from stdpnet.patterns.mining import (
    WORK_PER_SECOND,
    Candidates,
    Miner,
    Progress,
    TooMuchWorkError,
    estimate_work,
)
from stdpnet.patterns.results import Pattern, Patterns
from stdpnet.patterns.settings import Search
from stdpnet.patterns.surrogates import shifted
from stdpnet.spikes.trains import SpikeTrains

# Bonferroni's bound is loose, so surrogates can vouch for patterns that miss it by this factor.
_SURROGATE_LEVEL = 1000
_QUICK_SECONDS = 5
_RESPONSE_MS = 50
_LOCKED_Z = 3.1

Stimulus = tuple[NDArray[Any], NDArray[Any]]


def find_patterns(
    spikes: Any,
    *,
    stimulus: Stimulus | None = None,
    threads: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Patterns:
    """Finds repeating firing patterns in SpikeTrains, or in a list of Neo spike trains.

    `settings` are those of docs/patterns.md, such as `window="200ms", jitter="1ms"`. `stimulus`
    holds the onsets and durations of presentations, in ms, to mark the patterns locked to them.
    """
    search, threads = search_settings(settings), thread_count(threads)
    trains = spikes if isinstance(spikes, SpikeTrains) else SpikeTrains.from_neo(spikes)
    binned = bin_spikes(trains, search.step)
    if search.test == "auto" and not _surrogates_are_quick(binned, search):
        search = search.model_copy(update={"test": "analytic"})
    try:
        miner, candidates, adjusted = _mine_and_test(binned, search, threads, progress)
    except TooMuchWorkError:
        if search.test != "auto":
            raise
        search = search.model_copy(update={"test": "analytic"})
        miner, candidates, adjusted = _mine_and_test(binned, search, threads, progress)

    groups = group_candidates(candidates, binned, miner.core, search.group)
    if search.test != "none":
        groups.sort(key=lambda group: candidates.score[group.leader])
    found = [
        _describe(group, candidates, adjusted, binned, search, trains, stimulus) for group in groups
    ]
    return Patterns(found, trains, len(binned.ids), search)


def search_settings(given: dict[str, Any]) -> Search:
    return Search.checked({"max_spikes": 5} | given if given.get("min_spikes") == 5 else given)


def _surrogates_are_quick(binned: Binned, search: Search) -> bool:
    seconds = estimate_work(binned, search) * search.passes / WORK_PER_SECOND
    return seconds <= _QUICK_SECONDS and search.alpha * search.passes >= 1


def _mine_and_test(
    binned: Binned, search: Search, threads: int, progress: bool
) -> tuple[Miner, Candidates, NDArray[np.float64]]:
    by_surrogates = search.passes > 1
    miner = Miner(binned, search, _SURROGATE_LEVEL if by_surrogates else search.alpha, threads)
    candidates = miner.mine(_reporter("searched") if progress else None)
    bound = np.exp(np.minimum(candidates.score, 0))
    if not by_surrogates:
        return miner, candidates, bound
    # Under auto, surrogates are asked only about the patterns that the bound leaves in doubt.
    adjusted, doubted = bound.copy(), (bound > search.alpha) | (search.test == "surrogate")
    report = _reporter("of surrogates done") if progress else None
    adjusted[doubted] = _surrogate_p(candidates.score[doubted], binned, search, threads, report)
    return miner, candidates.where(adjusted <= search.alpha), adjusted[adjusted <= search.alpha]


def _surrogate_p(
    scores: NDArray[np.float64],
    binned: Binned,
    search: Search,
    threads: int,
    progress: Progress | None,
) -> NDArray[np.float64]:
    """The share of data sets, this one and its surrogates, with a pattern at least as strong."""
    generator, as_strong = np.random.default_rng(search.seed), np.ones(len(scores))
    for done in range(search.surrogates):
        hopeful = scores[as_strong <= search.alpha * (search.surrogates + 1)]
        if not len(hopeful):
            break
        surrogate = Miner(shifted(binned, search, generator), search, _SURROGATE_LEVEL, threads)
        as_strong += surrogate.mine().score.min(initial=math.inf) <= scores
        if progress:
            progress((done + 1) / search.surrogates)
    return as_strong / (search.surrogates + 1)


def _describe(
    group: Group,
    candidates: Candidates,
    adjusted: NDArray[np.float64],
    binned: Binned,
    search: Search,
    trains: SpikeTrains,
    stimulus: Stimulus | None,
) -> Pattern:
    row, times, tested = group.leader, binned.times[group.spikes], search.test != "none"
    delays = times[1:] - times[0]
    return Pattern(
        units=tuple(binned.ids[candidates.units[row, : len(times)]].tolist()),
        delays_ms=tuple(np.median(delays, axis=1).round(3).tolist()),
        jitter_ms=tuple(delays.std(axis=1).round(3).tolist()),
        count=times.shape[1],
        expected=float(candidates.expected[row]) if tested else None,
        p=math.exp(candidates.log_p[row]) if tested else None,
        p_adjusted=float(adjusted[row]) if tested else None,
        variants=group.variants,
        stimulus_locked=None if stimulus is None else _is_locked(times, stimulus, trains),
        onsets_ms=times[0],
    )


def _is_locked(times: NDArray[np.float64], stimulus: Stimulus, trains: SpikeTrains) -> bool:
    """Whether most occurrences overlap a presentation or its aftermath, beyond chance."""
    onsets, durations = (np.asarray(column, np.float64) for column in stimulus)
    order = np.argsort(onsets)
    starts = onsets[order] - (times.max(axis=0) - times[0]).mean()
    ends = np.append(-np.inf, (onsets + durations)[order] + _RESPONSE_MS)

    def share(moments: NDArray[np.float64]) -> float:
        return float((moments < ends[starts.searchsorted(moments, "right")]).mean())

    chance, observed = share(np.linspace(trains.start, trains.stop, 10_007)), share(times[0])
    return observed > 0.5 and observed - chance > _LOCKED_Z * math.sqrt(
        chance * (1 - chance) / times.shape[1]
    )


def _reporter(label: str) -> Progress:
    last = time.monotonic()

    def report(share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= 5:
            last = time.monotonic()
            print(f"{share:.0%} {label}", file=sys.stderr)

    return report
