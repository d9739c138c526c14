"""The columns of a sweep's table in plain words, and how their values are written."""

import math
import re

from stdpnet.tables import number

_SETTINGS = {
    "size": "Size (cells a side)",
    "seed": "Seed",
    "case": "Case",
    "area": "Area",
    "stim": "Stimulus",
    "stim_duration": "Stimulus duration",
    "input_ratio": "Input ratio",
    "background_rate": "background_rate (events/s)",
    "rule": "Plasticity rule",
    "inhibitory_rule": "Inhibitory plasticity",
    "homeostasis": "Homeostasis",
    "target_rate": "Target rate (spikes/s)",
    "delay": "Delay",
    "conduction_speed": "Conduction speed (cells/ms)",
    "death_above": "Rate above which units die (spikes/s)",
    "regrowth_rate": "New synapses for each unit and second",
}
_OUTCOMES = {
    "spikes": "Spikes",
    "excitatory_rate": "Late excitatory rate (spikes/s)",
    "inhibitory_rate": "Late inhibitory rate (spikes/s)",
    "plastic_synapses": "Plastic synapses at the start",
    "surviving_fraction": "Plastic synapses left",
    "mean_weight": "Mean living plastic weight (mV)",
    "si_units": "Strongly interconnected (SI) units",
    "two_passes": "SI units after a second pass",
    "recurrent_core": "Units in the recurrent core",
    "neighbourhood": "Units connected to an SI unit",
    "icu": "Input units per SI unit (ICU)",
    "circuit_edges": "Synapses in the circuit",
    "layers": "Layers of the circuit",
    "convergence": "SI units' inputs per output (median)",
    "forward_share": "Circuit's synapses that point forward",
    "reciprocity": "Share of circuit's synapses with a reverse",
    "length": "Mean length of a synapse (cells)",
    "rate_si": "Rate of the SI units (spikes/s)",
    "cv": "Irregularity of intervals (CV)",
    "cv2": "Local irregularity of intervals (CV2)",
    "lv": "Local variation of intervals (LV)",
    "fano": "Fano factor of spike counts",
    "correlation": "Mean pairwise correlation",
    "synchrony": "Synchrony (0 to 1)",
    "peak_frequency": "Peak of the spectrum (Hz)",
    "bursts": "Population bursts",
    "burst_duration_ms": "Mean length of a burst (ms)",
    "burst_peak_rate": "Peak rate of the bursts (spikes/s)",
    "burst_share": "Spikes that are in bursts",
    "avalanches": "Avalanches",
    "avalanche_size": "Mean size of an avalanche (spikes)",
    "dead_excitatory": "Dead excitatory units",
    "dead_inhibitory": "Dead inhibitory units",
    "regrown_synapses": "Regrown synapses",
    "injured_synapses": "Injured synapses",
}
_OF_A_PROJECTION = {
    "synapses": "Synapses from {}",
    "surviving_fraction": "Plastic synapses from {} left",
    "mean_weight": "Mean weight from {} (mV)",
}


def label(column: str) -> str:
    """A column that has no words of its own keeps its name."""
    if found := re.fullmatch(rf"from_(.+?)_({'|'.join(_OF_A_PROJECTION)})", column):
        return _OF_A_PROJECTION[found[2]].format(found[1])
    if re.fullmatch(r"(psp|v_rest|threshold)(_\w+)?", column):
        return f"{column} (mV)"
    return (_SETTINGS | _OUTCOMES).get(column, column)


def in_a_sentence(column: str) -> str:
    words = label(column)
    return words[0].lower() + words[1:] if words[1:2].islower() else words


def is_share(outcome: str) -> bool:
    """Those are shown as percentages."""
    return outcome.endswith(("_fraction", "_share"))


def amount(outcome: str, value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return number(value)
    value *= 100 if is_share(outcome) else 1
    text = f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"
    return text + "%" * is_share(outcome)
