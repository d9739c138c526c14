"""The one list of the kinds of figure, in the order in which a report shows them."""

from typing import Literal, NamedTuple


class Kind(NamedTuple):
    function: str
    module: str
    """The file in this folder that holds the function. No function may share a file's name."""
    source: Literal[
        "run", "areas", "spikes", "patterns", "sweep", "fit", "decay", "drift", "compare"
    ]
    inches: tuple[float, float]
    caption: str
    movie: bool = False
    continuous_caption: str | None = None
    """For a run with continuous weights, if the other caption speaks of levels."""
    optional: bool = False
    """A report leaves it out if the run or the sweep has nothing of the kind."""
    grows: bool = False
    """The `inches` are those of one panel, and the data decide how many there are."""
    reported: bool = True
    """Not so if a report shows the same in another figure or in a table."""


_ENTRIES = (
    Kind("start", "opening_seconds", "run", (12, 3.6),
         "The whole run, with its first moments drawn out: the firing rates, and the plastic "
         "synapses by strength, as shares of those at the start."),
    Kind("circuit", "emergence", "run", (14, 3.6),
         "Each dot is one of the final strongly interconnected (SI) units, at up to four times. "
         "Boxes count their partners, and the synapses with them. A partner may be both a source "
         "and a target. A forward synapse leads to a later layer."),
    Kind("synapses", "plasticity", "run", (12, 3.6),
         "Single synapses, named for where they end: the probed ones, or a sample over the first "
         "30 s at most. When L leaves its band, A steps up or down, and at A = 0 the synapse is "
         "pruned.",
         continuous_caption="The weights of single synapses, named for how they change: the probed "
         "ones, or a sample over the first 30 s at most."),
    Kind("raster", "activity", "run", (7, 3.6),
         "Spikes around the last presentation, or at the end of the recording."),
    Kind("psth", "activity", "run", (7, 3.6),
         "The mean living unit's firing rate around the onsets of the stimulus."),
    Kind("rates", "wiring", "run", (9, 3.6),
         "Living excitatory units' firing rates since the snapshot before, against their "
         "numbers of synapses."),
    Kind("degrees", "wiring", "run", (5, 3.6),
         "The living excitatory units' incoming synapses against their outgoing ones."),
    Kind("levels", "distribution", "run", (5, 3.6),
         "Plastic synapses by strength, as shares of those at the start.",
         continuous_caption="Weak, middling and strong plastic synapses, as shares of those at the "
         "start."),
    Kind("projections", "wiring", "run", (9, 3.6),
         "The share of the plastic synapses left, by their length and direction. Survivors "
         "cluster, so the intervals are too narrow for a test."),
    Kind("weights", "distribution", "run", (12, 3.6),
         "The weights of the living plastic synapses over time and at the end, and the synapses "
         "that are gone. All are shares of those at the start.",
         continuous_caption="The weights of the living plastic synapses over time and at the end, "
         "and the synapses that are gone, as shares of those at the start. Pruning comes every "
         "250 ms, so a weight can be under its line until then."),
    Kind("lattice", "wiring", "run", (12, 3.6),
         "The units, and the wiring at the start."),
    Kind("deaths", "development", "run", (12, 3.6),
         "The living units of each type over time, and where and when the others died.",
         optional=True),
    Kind("turnover", "development", "run", (12, 3.6),
         "The living plastic synapses, their births and losses, and the survival of the regrown "
         "ones. Those still living at the end count for as long as they were seen.",
         optional=True),
    Kind("field", "potentials", "run", (12, 3.6),
         "The field potential over the last second, each trace less its mean, and its power "
         "spectrum by Welch's method.", optional=True),
    Kind("motifs", "triads", "run", (10, 6),
         "The circuit's connected triads, against its shuffled controls.", reported=False),
    Kind("activity_summary", "firing", "spikes", (13, 9.6),
         "Activity in the window at the top left. Top: the population's rate, its spectrum and its "
         "avalanches. Middle: intervals and counts of single units. Bottom: pairs of units, and "
         "correlograms pooled over them."),
    Kind("intervals", "firing", "spikes", (12, 3.6),
         "Intervals between spikes, and the units by CV and by Fano factor.", reported=False),
    Kind("correlations", "firing", "spikes", (12, 3.6),
         "Pairs of units by their correlation, and the pooled correlograms.", reported=False),
    Kind("spectrum", "firing", "spikes", (5, 3.6),
         "The power spectrum of the population's rate.", reported=False),
    Kind("bursts", "firing", "spikes", (9, 3.6),
         "The population's rate, with its bursts marked.", reported=False),
    Kind("avalanches", "firing", "spikes", (5, 3.6),
         "The distribution of avalanche sizes.", reported=False),
    Kind("areas", "coupling", "areas", (12, 3.6),
         "Each area's firing rate, the survival of the plastic projections, and the "
         "cross-correlation of the areas' population rates."),
    Kind("stimulus_movie", "animations", "run", (5, 3.6),
         "The stimulated units.", movie=True),
    Kind("activity_movie", "animations", "run", (5, 3.6),
         "The firing units.", movie=True),
    Kind("emergence_movie", "animations", "run", (5, 3.6),
         "The emerging circuit.", movie=True),
    Kind("pattern_raster", "patterns", "patterns", (7, 3.6),
         "Spikes around the occurrences of the first pattern, sorted by delay."),
    Kind("pattern_onsets", "patterns", "patterns", (7, 3.6),
         "When the first pattern occurred."),
    Kind("sweep", "sweeps", "sweep", (3.9, 3.3),
         "The outcomes against what was varied. A point that rests on fewer seeds than the others "
         "has their number, n, beside it.", grows=True),
    Kind("sweep_map", "sweeps", "sweep", (4.3, 3.3),
         "The mean outcomes against two settings at once. A grey cell has no value.",
         optional=True, grows=True),
    Kind("fit_winner", "fit", "fit", (3, 3),
         "The winner on each seed, with the target in green. Only the new seeds played no part in "
         "choosing it. Beside them are their mean and its 95% interval.", grows=True),
    Kind("fit_settings", "fit", "fit", (3.4, 2.6),
         "Which settings matter: each outcome against each setting, with a dot for each trial. "
         "Above it is the setting's share of the outcome's variance over all that was searched, as "
         "a Gaussian process estimates it. Settings that act together each get that share.",
         grows=True),
    Kind("fit_search", "fit", "fit", (7, 3.6),
         "The course of the search. Each trial ran on one seed, so the best of them are partly "
         "lucky."),
    Kind("decay_accuracy", "decay", "decay", (14, 3.6),
         "Accuracy after each decay and each retraining, as mean ± SD. The dotted line is chance."),
    Kind("decay_cka", "decay", "decay", (14, 9.36),
         "CKA between the layers of the healthy and the injured model, grey where undefined. "
         "Below, each layer with itself, as mean ± SD."),
    Kind("decay_pca", "decay", "decay", (12, 6.84),
         "One layer's responses to test images in the first repeat. Each panel has principal "
         "components of its own."),
    Kind("decay_weights", "decay", "decay", (10, 3.6),
         "Whether each layer's largest weights end each round where they were in health."),
    Kind("drift_tuning", "drift", "drift", (10, 8.64),
         "Tuning of the last hidden layer to the first task. Units that were silent at first are "
         "left out, and white rows have fallen silent."),
    Kind("drift_decoding", "drift", "drift", (12, 3.6),
         "SVMs fitted after one task and tested after each, beside the model's own readout with "
         "its 95% interval."),
    Kind("drift_signatures", "drift", "drift", (12, 3.6),
         "Three signatures of drift, with 95% intervals."),
    Kind("drift_nullspace", "drift", "drift", (5, 3.6),
         "The share of the squared drift that the first readout can see, with 95% intervals."),
    Kind("compare_injury", "comparison", "compare", (14, 7.2),
         "Injury, with 95% intervals. The sham has the same plasticity and no injury, and is "
         "drawn at the share that the others have in the same round."),
    Kind("compare_pruning", "comparison", "compare", (14, 7.2),
         "Pruning by STDP or by magnitude, against random removal, with 95% intervals. For the "
         "spiking network, health is the end of its development."),
    Kind("compare_development", "comparison", "compare", (12, 3.6),
         "The spiking network as it develops, with 95% intervals."),
)  # fmt: skip
KINDS = {kind.function.replace("_", "-"): kind for kind in _ENTRIES}
