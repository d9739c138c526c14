"""Figures and animations. Each takes a matplotlib `ax`, and makes a new figure without one."""

from stdpnet.plots.activity import psth, raster
from stdpnet.plots.animations import activity_movie, emergence_movie, stimulus_movie
from stdpnet.plots.circuit import circuit
from stdpnet.plots.comparison import compare_development, compare_injury, compare_pruning
from stdpnet.plots.decay import decay_accuracy, decay_cka, decay_pca, decay_weights
from stdpnet.plots.drift import drift_decoding, drift_nullspace, drift_signatures, drift_tuning
from stdpnet.plots.kinds import save
from stdpnet.plots.patterns import pattern_onsets, pattern_raster
from stdpnet.plots.plasticity import levels, synapses
from stdpnet.plots.report import report
from stdpnet.plots.sweeps import sweep
from stdpnet.plots.wiring import degrees, lattice, projections, rates

__all__ = [
    "activity_movie",
    "circuit",
    "compare_development",
    "compare_injury",
    "compare_pruning",
    "decay_accuracy",
    "decay_cka",
    "decay_pca",
    "decay_weights",
    "degrees",
    "drift_decoding",
    "drift_nullspace",
    "drift_signatures",
    "drift_tuning",
    "emergence_movie",
    "lattice",
    "levels",
    "pattern_onsets",
    "pattern_raster",
    "projections",
    "psth",
    "raster",
    "rates",
    "report",
    "save",
    "stimulus_movie",
    "sweep",
    "synapses",
]
