"""What a run has lost and gained: units and synapses. The functions are methods of `Run`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.errors import InputError
from stdpnet.runfile import reader
from stdpnet.runfile.records import Births, Deaths, Injuries, Lifetimes, Prunings

if TYPE_CHECKING:
    from stdpnet.run.run import Run

_NEVER = np.iinfo(np.int64).max


def deaths(run: Run) -> Deaths:
    with run.held() as contents:
        died_at = reader.died_at(contents)
    dead = np.flatnonzero(died_at != _core.ALIVE)
    dead = dead[np.argsort(died_at[dead], kind="stable")]
    return Deaths(died_at[dead], dead, run.units.inhibitory[dead])


def injuries(run: Run) -> Injuries:
    with run.held() as contents:
        return Injuries(*reader.injury_table(contents).T)


def prunings(run: Run) -> Prunings:
    """By the rule alone: not the synapses that were injured, or whose units died."""
    config = run.config
    if not (config.record_prunings or (config.record_turnover and config.regrowth_rate)):
        raise InputError(f"{run.name} has no pruning times. Set record_prunings=true.")
    with run.held() as contents:
        return reader.prunings(contents)


def births(run: Run) -> Births:
    if not run.config.record_turnover:
        raise InputError(
            f"{run.name} has only the number of births, in its history. Set record_turnover=true."
        )
    with run.held() as contents:
        return reader.births(contents)


def lifetimes(run: Run) -> Lifetimes:
    with run.held() as contents:
        born, pruned, injured = births(run), reader.prunings(contents), reader.injured(contents)
        died_at, end = reader.died_at(contents), run.duration
    units = len(died_at)
    keys = born.pre * units + born.post
    pruned_at = _next_time(keys, born.times, pruned.pre * units + pruned.post, pruned.times)
    # An injured synapse is never replaced, and a dead unit grows none.
    injured_at = _next_time(keys, born.times - 1, injured.pre * units + injured.post, injured.since)
    died_at = np.where(died_at == _core.ALIVE, _NEVER, died_at)
    lost_at = np.minimum.reduce([pruned_at, injured_at, died_at[born.pre], died_at[born.post]])
    lifetime = np.minimum(lost_at, end) - born.times
    is_living = lost_at == _NEVER
    was_pruned = ~is_living & (lost_at == pruned_at)
    return Lifetimes(born.times, born.pre, born.post, lifetime, is_living, was_pruned)


def _next_time(
    keys: NDArray[Any], times: NDArray[Any], event_keys: NDArray[Any], event_times: NDArray[Any]
) -> NDArray[np.int64]:
    """For each key and time, that of the first later event with that key."""
    all_keys, all_times = np.append(event_keys, keys), np.append(event_times, times)
    order = np.lexsort([all_times, all_keys])  # At equal times, the events stay ahead.
    is_event = order < len(event_keys)
    events, asked = order[is_event], order[~is_event]
    following = np.cumsum(is_event)[~is_event]
    is_same = np.append(all_keys[events], -1)[following] == all_keys[asked]
    found = np.empty(len(keys), np.int64)
    following_times = np.append(all_times[events], _NEVER)[following]
    found[asked - len(event_keys)] = np.where(is_same, following_times, _NEVER)
    return found
