"""Measures of activity over time. Everything here takes arrays, and knows nothing of files."""

from stdpnet.activity.avalanches import find_avalanches
from stdpnet.activity.bursts import find_bursts
from stdpnet.activity.correlation import correlation_matrix, pairwise_correlation
from stdpnet.activity.correlograms import correlogram
from stdpnet.activity.counts import fano_factors
from stdpnet.activity.intervals import interval_statistics, unit_intervals
from stdpnet.activity.measure import measure_activity
from stdpnet.activity.population import population_spectrum
from stdpnet.activity.result import Activity
from stdpnet.activity.stream import SpikeStream

__all__ = [
    "Activity",
    "SpikeStream",
    "correlation_matrix",
    "correlogram",
    "fano_factors",
    "find_avalanches",
    "find_bursts",
    "interval_statistics",
    "measure_activity",
    "pairwise_correlation",
    "population_spectrum",
    "unit_intervals",
]
