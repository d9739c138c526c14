"""Reads what a run has sampled at each history_interval, with its present as the last row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.runfile import reader, schema
from stdpnet.runfile.records import History, LevelHistory, WeightHistory
from stdpnet.runfile.schema import Contents
from stdpnet.spiking.model import PLASTIC, Model
from stdpnet.spiking.parameters import TOP_ACTIVATION


def level_history(contents: Contents, model: Model, group: str) -> LevelHistory:
    levels = contents[schema.history_levels(model, group)][:]
    times = np.arange(len(levels)) * model.config.history_interval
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
    types = ~model.inhibitory, model.inhibitory
    counts = reader.spike_counts(contents, None)
    earlier = contents[schema.HISTORY_SPIKES][: len(times) - 1]
    spikes = np.vstack([earlier, [counts[mask].sum() for mask in types]])
    died_at, seen_at = reader.died_at(contents), reader.first_seen_dead(contents)
    survivals = (_survival(died_at[mask], seen_at[mask], times) for mask in types)
    alive, lived = zip(*survivals, strict=True)
    rates = _rates(np.diff(spikes.T), np.diff(lived), np.diff(times))
    born = levels.sum(axis=1) - contents[schema.HISTORY_LEVELS][:1].sum()
    return History(times, levels, rates[0], rates[1], born, *alive)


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
    contents: Contents, model: Model, model_at: Callable[[int | None], Model]
) -> WeightHistory:
    past = level_history(contents, model, PLASTIC)
    edges = np.linspace(0, model.values.weight_max, _core.WEIGHT_BINS + 1)
    if not model.config.is_continuous:
        psps = [model_at(time).values.psp_ee for time in [*past.times[:-1].tolist(), None]]
        return _level_weights(past, np.array(psps))
    if schema.END not in contents:
        return WeightHistory(past.times, contents[schema.HISTORY_WEIGHTS][:], edges)
    earlier = contents[schema.HISTORY_WEIGHTS][: len(past) - 1]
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
