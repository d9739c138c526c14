"""The terms that a report uses, for a reader who does not have the manual."""

from collections.abc import Sequence

from stdpnet.experiments.labels import label

_OF_OUTCOMES = {
    "surviving_fraction": "those between excitatory units that live at the end, against their "
    "number at the start.",
    "si_units": "excitatory units that get no stimulus, and that end with at least 3 strong "
    "synapses from other unstimulated excitatory units and 3 to them. They make up the circuit.",
    "icu": "the stimulated units that have a synapse with an SI unit, divided by the number of SI "
    "units. A run without SI units has no value.",
    "excitatory_rate": "that of a living unit in the last tenth of the run.",
    "inhibitory_rate": "that of a living unit in the last tenth of the run.",
}
_OF_TESTS = {
    "Paired by seed": "one seed gives two conditions the same random draws, so each seed's "
    "difference is taken first, and a two-sided t-test asks whether their mean is 0.",
    "Adjusted p": "Holm's correction for all the tests of one outcome. A difference is called "
    "significant if this is under 0.05. The intervals are not adjusted.",
}


def of_a_sweep(outcomes: Sequence[str], has_tests: bool) -> dict[str, str]:
    terms = {label(name): _OF_OUTCOMES[name] for name in outcomes if name in _OF_OUTCOMES}
    return terms | (_OF_TESTS if has_tests else {})
