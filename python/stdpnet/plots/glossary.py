"""The terms that a report uses, for a reader who does not have the manual."""

from collections.abc import Sequence

from stdpnet.experiments.labels import label
from stdpnet.run.findings import Findings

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
_CKA = (
    "centred kernel alignment. It is 1 if two sets of responses to the same stimuli have the same "
    "geometry, and near 0 if they are unrelated."
)
_DRIFT_INDEX = (
    "how far the responses to the same stimuli have turned between two measurements. It is 0 if "
    "they have not."
)
OF_STUDIES = {
    "decay": {
        "Injured": "the share of the weights that have been injured so far. Each round injures "
        "more of them.",
        "Decayed, retrained": "straight after a round's injury, and after the retraining that "
        "follows it.",
        "CKA": _CKA,
        "PC": "principal component, with the share of the variance that it explains.",
    },
    "drift": {
        "Instance": "one network. It has the same tasks and the same start under every strategy.",
        "Readout": "a task's own output layer.",
        "none": "a new task trains the hidden layers with no regard to the old tasks.",
        "lwf": "learning without forgetting. The old readouts are trained to keep their outputs.",
        "nullspace": "the hidden layers may change only in directions that hardly affect the old "
        "tasks.",
        "Interval": "the number of tasks learned between two measurements.",
        "Tuning change": "how far a unit's responses to the first task's classes have changed.",
        "Cross decoding": "the accuracy of a support vector machine (SVM) that was fitted after "
        "one task and is tested after another.",
        "Drift index": _DRIFT_INDEX,
    },
    "compare": {
        "CNN, MLP": "a convolutional network, and a multilayer perceptron.",
        "Performance": "accuracy, from 0 to 1. The spiking network's is that of a support vector "
        "machine (SVM) that tells the stimuli from its spike counts.",
        "Plasticity": "retraining or, in the spiking network, spike-timing-dependent plasticity "
        "(STDP).",
        "Sham": "the same plasticity, without the injury.",
        "Magnitude": "pruning of the smallest weights.",
        "CKA": _CKA,
        "Drift index": _DRIFT_INDEX,
    },
}


def of_a_run(findings: Findings) -> dict[str, str]:
    rule = findings["rule"]
    strength = (
        "the three levels of a plastic synapse, whose weight is A = 1, 2 or 4 times the basic one. "
        "All start as middling. Spike timing moves a variable, L, and the level changes when L "
        "leaves its band. A synapse that falls below weak is pruned."
    )
    if "strong_from" in rule:
        strength = (
            f"a plastic synapse is strong from {rule['strong_from']:.3g} mV on, and middling from "
            "half of that."
        )
    return {
        "Unit": "a model neuron, in one cell of a grid whose edges wrap round.",
        "Input unit": "an excitatory unit that gets the stimulus.",
        "Plastic synapse": "one between two excitatory units. Spike timing changes and prunes it.",
        "Weak, middling, strong": strength,
        "SI unit": "a strongly interconnected unit. Among the excitatory units that are not input "
        f"units, it has at least {rule['min_in']} incoming and {rule['min_out']} outgoing strong "
        "synapses. A further pass applies that rule again, among the units that met it.",
        "Circuit": "the strong synapses that have an SI unit at either end.",
        "Layer": "a unit's longest path from a source of the circuit, with each cycle as one node.",
        "Shuffled": "copies of the circuit that are rewired at random, and keep each unit's number "
        "of synapses. For convergence, each synapse gets a random direction instead. Their mean ± "
        "SD is given, and p is the chance of so large a gap from them.",
        "Triad motif": "one way in which three units can be connected. z is the gap from the "
        "shuffled copies, in their SDs.",
        "CV, CV2, LV": "how irregular the intervals between a unit's spikes are. Each is 0 for a "
        "clock and 1 for random (Poisson) firing.",
        "Fano factor": "the variance of a unit's spike counts over their mean. It is 1 for random "
        "firing.",
        "Avalanche": "an unbroken stretch of time bins with more spikes than a threshold.",
    }


def of_a_sweep(outcomes: Sequence[str], has_tests: bool) -> dict[str, str]:
    terms = {label(name): _OF_OUTCOMES[name] for name in outcomes if name in _OF_OUTCOMES}
    return terms | (_OF_TESTS if has_tests else {})
