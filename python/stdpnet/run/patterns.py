"""Patterns in a file, whether it holds a run or a recording."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.patterns.budget import TooMuchWorkError, least_seconds
from stdpnet.patterns.results import Patterns
from stdpnet.patterns.search import find_patterns
from stdpnet.patterns.settings import Search
from stdpnet.run.lives import living_until, note_on_deaths
from stdpnet.run.reading import READING_OPTIONS, Paths, as_run, listed, read_spikes
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_LENGTHS_MS = (100_000, 50_000, 25_000)
"""Shorter stretches hold too few presentations for a pattern to repeat in."""
_DEFAULT_SECONDS = 75
_BRIEF_SECONDS = 8
_BRIEF_SEARCHES = ((100_000, "200ms"), (50_000, "110ms"), (25_000, "110ms"), (25_000, "50ms"))
# A run's times are exact, and each of its units is one cell.
_OF_A_RUN: dict[str, Any] = {"step": "1ms", "keep_double_counts": True}


def search_files(files: Paths, area: str | None = None, **options: Any) -> Patterns:
    paths = listed(files)
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    if run := as_run(paths, area, **reading):
        return search_run(run, **options)
    chosen = {name: options.pop(name, None) for name in ("start", "stop", "units")}
    return find_patterns(read_spikes(paths, **chosen, **reading), **options)


def search_run(
    run: Run,
    start: str | None = None,
    stop: str | None = None,
    units: Any = "si",
    **options: Any,
) -> Patterns:
    """Without a start or a stop, searches the last 100 s, or less if that would take minutes."""
    chosen = run.unit_mask(units, alive=np.ones(len(run.units), bool))
    kind = "SI units" if np.array_equal(chosen, run.unit_mask("si")) else "units"
    if start is not None or stop is not None:
        return _search_window(run, run.window(start, stop), chosen, kind, options)

    *longer, shortest = dict.fromkeys(map(run.late_window, _LENGTHS_MS))
    seconds = min(_DEFAULT_SECONDS, options.get("core_seconds", _DEFAULT_SECONDS))
    for window in longer:
        with suppress(TooMuchWorkError):
            found = _search_window(run, window, chosen, kind, options | {"core_seconds": seconds})
            break
    else:
        found = _search_window(run, window := shortest, chosen, kind, options)
    if window == run.late_window(_LENGTHS_MS[0]):
        return found
    return _noting(
        found,
        f"Only the last {format_ms(window[1] - window[0])} were searched, to save time. "
        "--start and --stop choose a longer stretch, in which rarer patterns can be found.",
    )


def search_briefly(run: Run) -> Patterns:
    """Searches the SI units in a few seconds: for shorter patterns, if need be, or not at all."""
    chosen = run.unit_mask("si")
    for length, longest in _BRIEF_SEARCHES:
        options = {"window": longest, "core_seconds": _BRIEF_SECONDS}
        if _is_hopeless(run, run.late_window(length), chosen, Search.checked(_OF_A_RUN | options)):
            continue
        with suppress(TooMuchWorkError):
            found = _search_window(run, run.late_window(length), chosen, "SI units", options)
            if (length, longest) == _BRIEF_SEARCHES[0]:
                return found
            return _noting(
                found,
                "To save time, this search covered a shorter stretch and shorter patterns than "
                "stdpnet patterns does.",
            )
    raise TooMuchWorkError(
        f"Searching the {chosen.sum():,} SI units for long enough to mean something would take "
        "more than a few seconds."
    )


def _is_hopeless(
    run: Run, window: tuple[int, int], chosen: NDArray[np.bool_], search: Search
) -> bool:
    """The search would refuse too, but only after binning and weighing millions of spikes."""
    start, stop = map(format_ms, window)
    has_fired = np.zeros_like(chosen)
    spikes = 0
    for piece in run.spike_pieces(start, stop, chosen):
        has_fired[piece.units] = True
        spikes += len(piece)
        if least_seconds(spikes, int(has_fired.sum()), search) > search.core_seconds:
            return True
    return False


def _noting(found: Patterns, note: str) -> Patterns:
    return replace(found, notes=(*found.notes, note))


def _search_window(
    run: Run,
    window: tuple[int, int],
    chosen: NDArray[np.bool_],
    kind: str,
    options: dict[str, Any],
) -> Patterns:
    start, stop = map(format_ms, window)
    shown = run.presentations
    stimulus = (shown.onsets, shown.durations) if len(shown) else None
    chosen = chosen & (living_until(run) > window[0])
    spikes = run.spikes(start, stop, chosen)
    found = find_patterns(spikes, stimulus=stimulus, **_OF_A_RUN | options)
    if deaths := note_on_deaths(run, chosen, *window):
        found = _noting(found, f"{deaths} Their patterns had less time in which to repeat.")
    return replace(found, unit_kind=kind)
