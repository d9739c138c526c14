"""The search from end to end: clean, bin, mine, test, assemble and describe."""

import math
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.machine import thread_count
from stdpnet.patterns import budget
from stdpnet.patterns.binned import Binned, bin_spikes
from stdpnet.patterns.budget import WORK_PER_SECOND, TooMuchWorkError, Work
from stdpnet.patterns.double_counts import find_double_counts, note_on_coincidences
from stdpnet.patterns.grouping import Group, group_candidates
from stdpnet.patterns.locking import Stimulus, is_stimulus_locked, trial_latency
from stdpnet.patterns.mining import Candidates, Miner, Progress
from stdpnet.patterns.results import Pattern, Patterns
from stdpnet.patterns.sensitivity import fewest_repeats
from stdpnet.patterns.settings import Search
from stdpnet.patterns.surrogates import surrogate_p
from stdpnet.patterns.timing import measure
from stdpnet.spikes.trains import SpikeTrains

_QUICK_SECONDS = 5
_LONGEST_CHECKED_FRAME_MS = 1.5
"""On longer frames, even independent cells often fire together."""
_SCREENED = (
    "Pairs were screened first. That misses a pattern in which no later unit follows the first "
    "more often than usual, and about {:.0%} of those that are barely significant. To search "
    "every pair, pass --no-screen."
)

type Tested = tuple[Miner, Candidates, NDArray[np.float64]]


def find_patterns(
    spikes: Any,
    *,
    stimulus: Stimulus | None = None,
    threads: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Patterns:
    """Finds repeating firing sequences in SpikeTrains, Neo spike trains or a pynapple TsGroup.

    `settings` are those of docs/patterns.md, such as `window="200ms", jitter="1ms"`. `stimulus`
    holds the onsets and durations of presentations, in ms, to mark the patterns locked to them.
    """
    asked = Search.checked(settings)
    threads = thread_count(threads)
    trains = SpikeTrains.of(spikes)
    budget.check_spikes(len(trains), asked)
    trains, binned, search, notes = _prepare(trains, asked)
    miner, candidates, adjusted = _mine_and_test(binned, search, threads, progress)
    if miner.screened:
        notes.append(_SCREENED.format(_core.SCREEN_MISSES))

    # Jittered variants of a precise pattern are made of the same spikes.
    distinct: dict[str, Pattern] = {}
    for group in group_candidates(candidates, miner):
        pattern = _describe(group, (miner, candidates, adjusted), trains, stimulus)
        distinct.setdefault(repr((pattern.units, pattern.delays_ms)), pattern)
    if not search.keep_double_counts and not binned.frame:
        notes += note_on_coincidences([each.delays_ms[-1] for each in distinct.values()])
    return Patterns(
        patterns=list(distinct.values()),
        spikes=trains,
        unit_count=len(binned.ids),
        search=miner.search.model_copy(update={"screen": miner.screened}),
        fewest_repeats=fewest_repeats(miner),
        notes=(*trains.notes, *notes),
    )


def _prepare(trains: SpikeTrains, asked: Search) -> tuple[SpikeTrains, Binned, Search, list[str]]:
    """Bins the spikes, less those that were counted twice."""
    binned, search, notes = bin_spikes(trains, asked)
    if search.keep_double_counts or binned.frame > _LONGEST_CHECKED_FRAME_MS:
        return trains, binned, search, notes
    doubles = find_double_counts(trains)
    if not doubles:
        return trains, binned, search, notes
    if binned.frame:
        return trains, binned, search, [doubles.warning(), *notes]
    del binned
    cleaned = doubles.removed()
    binned, search, notes = bin_spikes(cleaned, asked)
    return cleaned, binned, search, [doubles.note(), *notes]


def _mine_and_test(binned: Binned, search: Search, threads: int, progress: bool) -> Tested:
    work = Work.of(binned, search)
    if search.test == "auto":
        seconds = work.unscreened().sum() * search.passes / WORK_PER_SECOND
        if seconds <= _QUICK_SECONDS and search.alpha * search.passes >= 1:
            with suppress(TooMuchWorkError):
                return _test(Miner(binned, search, work, threads), progress)
        search = search.model_copy(update={"test": "analytic"})
    return _test(Miner(binned, search, work, threads), progress)


def _test(miner: Miner, progress: bool) -> Tested:
    search = miner.search
    candidates = miner.mine(_reporter("searched") if progress else None)
    adjusted = np.exp(np.minimum(candidates.score, 0))
    if search.passes == 1:
        return miner, candidates, adjusted
    # Under auto, surrogates are asked only about the patterns that the bound leaves in doubt.
    doubted = (adjusted > search.alpha) | (search.test == "surrogate")
    report = _reporter("of surrogates done") if progress else None
    adjusted[doubted] = surrogate_p(candidates.score[doubted], miner, report)
    significant = adjusted <= search.alpha
    return miner, candidates.where(significant), adjusted[significant]


def _describe(
    group: Group, tested: Tested, trains: SpikeTrains, stimulus: Stimulus | None
) -> Pattern:
    miner, candidates, adjusted = tested
    binned = miner.binned
    search = miner.search
    sequence = group.sequence
    timing = measure(sequence, binned, search)
    has_test = search.test != "none"
    stimulus_locked = trial_locked = latency = None
    if stimulus is not None:
        stimulus_locked = is_stimulus_locked(timing.onsets, timing.delays[-1], stimulus, trains)
    if trains.stretches is not None and len(trains.stretches) > 1:
        within = binned.from_places(sequence.onsets)[1]
        latency = trial_latency(timing.onsets, within, trains.stretches, search.step)
        trial_locked = latency is not None
    return Pattern(
        units=tuple(binned.ids[timing.units].tolist()),
        delays_ms=tuple(timing.delays[1:].round(3).tolist()),
        jitter_ms=tuple(timing.deviations[1:].round(3).tolist()),
        participation=tuple(timing.participation.round(3).tolist()),
        count=len(timing.onsets),
        expected=sequence.expected if has_test else None,
        p=math.exp(candidates.log_p[group.strongest]) if has_test else None,
        p_adjusted=float(adjusted[group.strongest]) if has_test else None,
        variants=group.variants,
        stimulus_locked=stimulus_locked,
        trial_locked=trial_locked,
        trial_latency_ms=latency and round(latency, 3),
        onsets_ms=timing.onsets,
    )


def _reporter(label: str) -> Progress:
    last = time.monotonic()

    def report(share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= 5:
            last = time.monotonic()
            print(f"{share:.0%} {label}", file=sys.stderr)

    return report
