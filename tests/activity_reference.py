"""Spike trains to measure, and the measures written plainly, on whole arrays."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from stdpnet import SpikeTrains
from stdpnet.spikes.stretches import Stretches


def trains(times, units, windows, observed=None):
    """Of the spikes that lie within the windows."""
    times, units, windows = np.asarray(times, float), np.asarray(units), np.asarray(windows, float)
    kept = ((times[:, None] >= windows[:, 0]) & (times[:, None] < windows[:, 1])).any(axis=1)
    spikes = SpikeTrains.from_arrays(times[kept], units[kept], "ms")
    stretches = Stretches.on_one_clock(*windows.T, range(len(windows)))
    return replace(
        spikes,
        start=windows[0, 0],
        stop=windows[-1, 1],
        stretches=stretches if len(windows) > 1 else None,
        observed_units=observed,
    )


def poisson(generator, units, rate, stop, start=0):
    """Times in ms and units."""
    count = generator.poisson(units * rate * (stop - start) / 1000)
    return generator.uniform(start, stop, count), generator.integers(units, size=count)


def joined(*parts):
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def ids_of(spikes):
    return np.unique(spikes.units if spikes.observed_units is None else spikes.observed_units)


def binned(spikes, width):
    """For each stretch, a table of units by bins."""
    ids, tables = ids_of(spikes), []
    for start, stop in spikes.windows:
        table = np.zeros((len(ids), int((stop - start) / width + 1e-8)), int)
        inside = (spikes.times >= start) & (spikes.times < stop)
        for time, unit in zip(spikes.times[inside], spikes.units[inside], strict=True):
            if (column := int((time - start) / width + 1e-8)) < table.shape[1]:
                table[ids.searchsorted(unit), column] += 1
        tables.append(table)
    return tables


def intervals(spikes, unit):
    """For each stretch."""
    own = spikes.times[spikes.units == unit]
    return [np.diff(own[(own >= start) & (own < stop)]) for start, stop in spikes.windows]


def irregularity(spikes, unit):
    """CV, CV2 and LV."""
    each = intervals(spikes, unit)
    pooled = np.concatenate(each)
    contrasts = np.concatenate([np.diff(part) / (part[1:] + part[:-1]) for part in each])
    return (
        pooled.std() / pooled.mean() if len(pooled) > 1 else np.nan,
        2 * abs(contrasts).mean() if len(contrasts) else np.nan,
        3 * (contrasts**2).mean() if len(contrasts) else np.nan,
    )


def lagged_pairs(tables, longest):
    """[first unit, second unit, lag]"""
    pairs = np.zeros((len(tables[0]), len(tables[0]), 2 * longest + 1), int)
    for table in tables:
        for lag in range(min(longest + 1, table.shape[1])):
            products = table[:, : table.shape[1] - lag] @ table[:, lag:].T
            pairs[:, :, longest + lag] += products
            pairs[:, :, longest - lag] += products.T * (lag > 0)
    return pairs


def avalanches(tables, threshold):
    """The size and the bins of each, sorted."""
    found = []
    for table in tables:
        excess = table.sum(axis=0) - threshold
        runs = [list(run) for _, run in groupby(excess, lambda count: count > 0)]
        found += [(sum(run), len(run)) for run in runs[1:-1] if run[0] > 0]
    return sorted(found)
