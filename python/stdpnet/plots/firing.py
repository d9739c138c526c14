"""Figures of the measures of activity. Each takes a run, spikes, their file, or an `Activity`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from stdpnet.activity import Activity, measure_activity
from stdpnet.activity.bursts import PopulationRate
from stdpnet.activity.correlograms import Correlogram
from stdpnet.activity.result import LEAST_INTERVALS
from stdpnet.errors import InputError
from stdpnet.plots.style import (
    BLACK,
    BLUE,
    GREY,
    VERMILION,
    Target,
    legend,
    panels,
    say,
    scale_for_bursts,
)
from stdpnet.run.any_activity import activity_of
from stdpnet.run.run import Run

_BINS = 50
_COLUMNS = 1500

type Time = str | None


def intervals(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> list[Axes]:
    """The intervals of all units, and the units by their CV and by their Fano factor."""
    found = _measured(spikes, start, stop, units)
    pooled, cv, fano = axes = panels(ax, 3)
    histogram = found.intervals.histogram
    if histogram.counts[1:].any():
        # The first bin begins at 0, which a logarithmic axis does not have.
        edges, density = _on_log_bins(np.arange(1, len(histogram)), histogram.counts[1:])
        shares = density / histogram.width / found.intervals.intervals.sum()
        seconds = edges * histogram.width / 1000
        pooled.stairs(np.where(shares > 0, shares, np.nan), seconds, color=BLUE, baseline=None)
        _log_axes(pooled)
    else:
        say(pooled, "No intervals")
    pooled.set(xlabel="Interval (s)", ylabel="Share of intervals per ms")
    ample = found.intervals.intervals >= LEAST_INTERVALS
    _distribution(cv, found.intervals.cv[ample], "CV of intervals", "Units", 1, "Poisson")
    label = f"Fano factor in {found.fano.width:.4g} ms"
    _distribution(fano, found.fano.fano, label, "Units", 1, "Poisson")
    return axes


def correlations(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> list[Axes]:
    """Pairs of units by their correlation, and the pooled auto- and cross-correlograms."""
    found = _measured(spikes, start, stop, units)
    spread, own, others = axes = panels(ax, 3)
    sample = found.correlation.sample
    label = f"Correlation of counts in {found.correlation.width:.4g} ms"
    is_whole = len(sample.units) == found.correlation.units
    counted = f"Pairs among {len(sample.units):,} {'units' if is_whole else 'sampled units'}"
    _distribution(spread, sample.pairs, label, counted, 0, "uncorrelated")
    _correlogram(own, found.autocorrelogram, "Lag within a unit (ms)")
    _correlogram(others, found.cross_correlogram, "Lag between two units (ms)")
    return axes


def spectrum(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> Axes:
    """The power spectrum of the population's rate."""
    found = _measured(spikes, start, stop, units)
    (panel,) = panels(ax)
    inner = slice(1, -1)  # The ends have half the band of the other frequencies.
    if (power := found.spectrum.power[inner, 0]).any():
        panel.plot(found.spectrum.frequencies[inner], power, color=BLUE, lw=0.9)
        poisson = 2 * found.intervals.rate.mean() / len(found.intervals)
        panel.axhline(poisson, color=BLACK, ls=":", lw=1, label="independent Poisson")
        _log_axes(panel)
        legend(panel)
    else:
        say(panel, "Too short, or constant")
    panel.set(xlabel="Frequency (Hz)", ylabel="Power of the rate ((spikes/s)² / Hz)")
    return panel


def bursts(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> Axes:
    """The population's rate, with its bursts marked. Of a run, it shows all by default."""
    if isinstance(spikes, Run) and start is None and stop is None:
        spikes, units = measure_activity(spikes.spike_stream(units=units)), None
    found = _measured(spikes, start, stop, units).bursts
    (panel,) = panels(ax)
    population = found.population
    if len(population):
        seconds, least, greatest, usual = _envelope(population)
        panel.fill_between(seconds, least, greatest, color=BLUE, lw=0.6, step="post")
        panel.plot(seconds, usual, color=BLACK, lw=1, label="usual rate")
        label = f"bursts ({len(found):,})"
        panel.plot(found.onsets / 1000, found.peak_rates, "v", color=VERMILION, ms=4, label=label)
        scale_for_bursts(panel, population.rate)
        panel.ticklabel_format(axis="x", useOffset=False)
        legend(panel)
    else:
        say(panel, "Shorter than one bin")
    panel.set(xlabel="Time (s)", ylabel=f"Spikes/s for each unit, in {population.width:.4g} ms")
    return panel


def avalanches(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> Axes:
    """The distribution of avalanche sizes."""
    found = _measured(spikes, start, stop, units).avalanches
    (panel,) = panels(ax)
    if found.total:
        edges, density = _on_log_bins(found.size, found.count)
        middles = np.sqrt(edges[:-1] * (edges[1:] - 1))
        panel.plot(middles[density > 0], density[density > 0] / found.total, "o", color=BLUE, ms=3)
        _log_axes(panel)
    else:
        say(panel, "No avalanche begins and ends")
    counted = f"spikes beyond {found.threshold:,}" if found.threshold else "spikes"
    panel.set_xlabel(f"Avalanche size ({counted}, bins of {found.width:.3g} ms)")
    panel.set_ylabel("Probability")
    return panel


def activity_summary(
    spikes: Any, ax: Target = None, start: Time = None, stop: Time = None, units: Any = None
) -> list[Axes]:
    """All of the above, for one window."""
    found = _measured(spikes, start, stop, units)
    axes = panels(ax, 9, rows=3)
    for draw, panel in zip((bursts, spectrum, avalanches), axes, strict=False):
        draw(found, panel)
    intervals(found, axes[3:6])
    correlations(found, axes[6:])
    return axes


def _measured(spikes: Any, start: Time, stop: Time, units: Any) -> Activity:
    found = activity_of(spikes, start, stop, units)
    if not found.intervals.spikes.any():
        raise InputError("There are no recorded spikes in that window, so nothing is drawn.")
    return found


def _distribution(
    ax: Axes, values: NDArray[Any], label: str, counted: str, mark: float, meaning: str
) -> None:
    if len(known := values[~np.isnan(values)]):
        # With the mark in it, the range is wide enough for bins even if all values are alike.
        span = min(known.min(), mark - 0.01), max(known.max(), mark + 0.01)
        counts, edges = np.histogram(known, _BINS, span)
        ax.stairs(counts, edges, color=BLUE, fill=True)
        if counts.max() > 100:  # or a few unusual units would not show
            ax.set(yscale="log", ylim=(0.7, None))
            ax.yaxis.set_major_formatter("{x:,g}")
        else:
            ax.locator_params("y", integer=True)
        ax.axvline(mark, color=BLACK, ls=":", lw=1, label=meaning)
        ax.axvline(known.mean(), color=VERMILION, lw=1, label=f"mean {known.mean():.3g}")
        legend(ax)
    else:
        say(ax, "Too few spikes or units")
    ax.set(xlabel=label, ylabel=counted)


def _correlogram(ax: Axes, correlogram: Correlogram, label: str) -> None:
    if (correlogram.expected > 0).any():
        ax.axhline(1, color=GREY, lw=0.8)
        ax.plot(correlogram.lags, correlogram.ratio, color=BLUE, lw=1, drawstyle="steps-mid")
    else:
        say(ax, "Too few spikes or units")
    ax.set(xlabel=label, ylabel="Pairs of spikes, relative to chance")


def _on_log_bins(values: NDArray[Any], counts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The edges, and the count for each whole number between two. Values are 1 or more."""
    edges = np.unique(np.geomspace(1, values.max() + 1, _BINS).round())
    return edges, np.histogram(values, edges, weights=counts)[0] / np.diff(edges)


def _log_axes(ax: Axes) -> None:
    ax.set(xscale="log", yscale="log")
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.xaxis.set_minor_formatter("")


def _envelope(population: PopulationRate) -> list[NDArray[np.float64]]:
    """Seconds, the least and the greatest rate, and the usual one. NaN stands for a gap."""
    times = population.times
    width = max(population.width, float(np.ptp(times)) / _COLUMNS)
    columns = ((times - times[0]) / width + 0.25).astype(int)
    least, greatest, usual = np.full((3, columns[-1] + 1), np.nan)
    np.fmin.at(least, columns, population.rate)
    np.fmax.at(greatest, columns, population.rate)
    usual[columns] = population.usual
    return [(times[0] + width * np.arange(len(usual))) / 1000, least, greatest, usual]
