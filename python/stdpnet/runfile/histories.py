"""Reads what a run has sampled at each history_interval, with its present as the last row.

A *fine* history also has the samples that come between those in the first seconds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import reader, schema
from stdpnet.runfile.records import History, LevelHistory, RateHistory, WeightHistory
from stdpnet.runfile.schema import Contents
from stdpnet.spiking.model import PLASTIC, Model
from stdpnet.spiking.parameters import TOP_ACTIVATION


def early_rows(contents: Contents, name: str) -> NDArray[np.int64]:
    """Those of one of the histories, each with its step first. Older files have none."""
    if schema.early(name) in contents:
        return np.asarray(contents[schema.early(name)][:])
    return np.empty((0, 1 + contents[name].shape[1]), np.int64)


def _sampled(
    contents: Contents, model: Model, name: str, early: NDArray[np.int64] | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The times and the rows, with any early ones in their places."""
    rows = contents[name][:]
    times = np.arange(len(rows)) * model.config.history_interval
    if early is None:
        return times, rows
    times, order = np.unique(np.append(times, early[:, 0]), return_index=True)
    contents.require(times[0] == 0 and len(times) == len(rows) + len(early), "its samples overlap")
    return times, np.vstack([rows, early[:, 1:]])[order]


def level_history(contents: Contents, model: Model, group: str, fine: bool = False) -> LevelHistory:
    name = schema.history_levels(model, group)
    times, levels = _sampled(contents, model, name, early_rows(contents, name) if fine else None)
    if schema.END not in contents:
        return LevelHistory(times, levels)
    # An intervention may have changed the present since its sample.
    earlier = times < reader.steps(contents)
    living = contents[schema.end_levels(group)]
    ever = levels[0].sum() + reader.born_count(contents) * (group == PLASTIC)
    return LevelHistory(
        np.append(times[earlier], reader.steps(contents)),
        np.vstack([levels[earlier], [ever - sum(living), *living]]),
    )


def history(contents: Contents, model: Model) -> History:
    sampled = level_history(contents, model, PLASTIC)
    times, levels = sampled.times, sampled.levels
    rates = rate_history(contents, model)
    born = levels.sum(axis=1) - contents[schema.HISTORY_LEVELS][:1].sum()
    alive, _ = _lives(contents, model, times)
    return History(times, levels, rates.excitatory_rate, rates.inhibitory_rate, born, *alive)


def rate_history(
    contents: Contents, model: Model, early: NDArray[np.int64] | None = None
) -> RateHistory:
    times, spikes = _sampled(contents, model, schema.HISTORY_SPIKES, early)
    earlier = times < reader.steps(contents)
    counts = reader.spike_counts(contents, None)
    latest = counts[~model.inhibitory].sum(), counts[model.inhibitory].sum()
    times = np.append(times[earlier], reader.steps(contents))
    fired = np.diff(np.vstack([spikes[earlier], latest]).T)
    _, lived = _lives(contents, model, times)
    return RateHistory(times, *_rates(fired, np.diff(lived), np.diff(times)))


def _lives(contents: Contents, model: Model, times: NDArray[Any]) -> tuple[Any, Any]:
    """As `_survival`, each for the excitatory units and for the inhibitory ones."""
    died_at, seen_at = reader.died_at(contents), reader.first_seen_dead(contents)
    types = ~model.inhibitory, model.inhibitory
    survivals = (_survival(died_at[mask], seen_at[mask], times) for mask in types)
    alive, lived = zip(*survivals, strict=True)
    return alive, lived


def _survival(
    died_at: NDArray[Any], first_seen_dead: NDArray[Any], times: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """How many of these units are alive at each time, and the ms that they have lived in all."""
    has_died = died_at != _core.ALIVE
    deaths = np.sort(died_at[has_died])
    dead = np.sort(first_seen_dead[has_died]).searchsorted(times, "right")
    dead[-1] = len(deaths)
    alive = len(died_at) - dead
    return alive, np.append(0, deaths.cumsum())[dead] + alive * times


def _rates(spikes: NDArray[Any], lived: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """A type that has no living units has the rate 0."""
    units = np.where(lived > 0, lived / lengths, 1)
    return np.asarray(np.insert(1000 * spikes / lengths / units, 0, np.nan, axis=1))


def weight_history(
    contents: Contents, model: Model, model_at: Callable[[int | None], Model], fine: bool = False
) -> WeightHistory:
    past = level_history(contents, model, PLASTIC, fine)
    edges = np.linspace(0, model.values.weight_max, _core.WEIGHT_BINS + 1)
    if not model.config.is_continuous:
        psps = [model_at(time).values.psp_ee for time in [*past.times[:-1].tolist(), None]]
        return _level_weights(past, np.array(psps))
    early = early_rows(contents, schema.HISTORY_WEIGHTS) if fine else None
    times, counts = _sampled(contents, model, schema.HISTORY_WEIGHTS, early)
    if schema.END not in contents:
        return WeightHistory(past.times, counts, edges)
    earlier = counts[times < past.times[-1]]
    contents.require(len(earlier) == len(past) - 1, "its weights and levels have different samples")
    return WeightHistory(past.times, np.vstack([earlier, contents[schema.END_WEIGHTS]]), edges)


def _level_weights(past: LevelHistory, psps: NDArray[np.float64]) -> WeightHistory:
    """Under the level rule, a weight is A times the P of its time."""
    bins, greatest = _core.WEIGHT_BINS, psps.max()
    shares = psps / greatest if greatest else np.ones(len(psps))
    columns = (np.outer(shares, [1, 2, TOP_ACTIVATION]) * bins / TOP_ACTIVATION).astype(int)
    counts = np.zeros((len(past), bins), np.int64)
    rows = np.arange(len(past))[:, None]
    np.add.at(counts, (rows, np.minimum(columns, bins - 1)), past.levels[:, 1:])
    return WeightHistory(past.times, counts, np.linspace(0, TOP_ACTIVATION * greatest, bins + 1))
