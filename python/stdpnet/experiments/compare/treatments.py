"""What is done to a subject. Each measurement becomes one row of the table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stdpnet.experiments.compare.settings import CompareSettings
from stdpnet.experiments.compare.subjects import Artificial, Probe, Spiking, Subject
from stdpnet.fields import lower_case, normalise_keys
from stdpnet.representations import cka, drift_index
from stdpnet.run.changes import changed_parameters
from stdpnet.run.simulation import Simulation
from stdpnet.spiking.config import Config
from stdpnet.times import format_ms

type Row = dict[str, Any]
type Measurements = Iterator[tuple[Row, Probe]]
_DEVELOPMENT_PROBES = 10


def _condition(experiment: str, method: str, plasticity: bool, share: float) -> Row:
    return {"experiment": experiment, "method": method, "plasticity": plasticity, "share": share}


def _drift(first: Probe, second: Probe) -> float:
    return float(drift_index([first.responses, second.responses], first.labels)[0, 1])


def scores(probe: Probe, healthy: Probe) -> Row:
    chance = 1 / len(np.unique(probe.labels))
    margin = healthy.performance - chance
    return {
        "performance": probe.performance,
        "shuffled": probe.shuffled,
        "chance": chance,
        "relative_performance": (probe.performance - chance) / margin if margin > 0 else np.nan,
        "similarity": cka(healthy.responses, probe.responses),
        "drift": _drift(healthy, probe),
        "activity": float(probe.responses.mean()),
    }


def injury(healthy: Subject, plan: CompareSettings, rng: np.random.Generator) -> Measurements:
    """The sham has the plasticity without the injury. Its `share` is that of the same round."""
    onsets = plan.onsets(healthy.sizes(), rng)
    start = healthy.probe(rng)
    for method, plasticity in ("decay", False), ("decay", True), ("sham", True):
        subject = healthy.copy()
        yield _condition("injury", method, plasticity, 0.0), start
        for done in range(1, plan.rounds + 1):
            if method == "decay":
                subject.injure({name: onset <= done for name, onset in onsets.items()}, plan.kept)
            if plasticity:
                subject.adapt(rng)
            yield _condition("injury", method, plasticity, plan.share(done)), subject.probe(rng)


def pruning(healthy: Artificial, plan: CompareSettings, rng: np.random.Generator) -> Measurements:
    """Removes the smallest weights of the whole network, or as many at random."""
    layers = healthy.sizes()
    weights = np.concatenate([weight.values.ravel() for weight in healthy.model.weights.values()])
    by_size = np.abs(weights).argsort(kind="stable").argsort()
    ends = np.cumsum(list(layers.values()))[:-1]
    for method, rank in ("magnitude", by_size), ("random", rng.permutation(len(weights))):
        for share in plan.sparsities:
            removed = np.split(rank < round(share * len(rank)), ends)
            subject = healthy.copy()
            subject.injure(dict(zip(layers, removed, strict=True)), kept=0)
            yield _condition("pruning", method, False, share), subject.probe(rng)
            subject.adapt(rng)
            yield _condition("pruning", method, True, share), subject.probe(rng)


def development(
    network: Simulation, plan: CompareSettings, rng: np.random.Generator
) -> Measurements:
    """Develops the network, and probes it at even times and as it reaches each sparsity."""
    newborn = Spiking(network.advance("1ms", progress=False).branch(), plan)
    sparsities = sorted(set(plan.sparsities))
    previous = None
    stride = 20
    for tenth in range(1, _DEVELOPMENT_PROBES + 1):
        stop = plan.development * tenth // _DEVELOPMENT_PROBES
        while network.time < stop:
            lost = 1 - network.surviving_fraction
            steps = min(stride, stop - network.time)
            now = 1 - network.advance(format_ms(steps), progress=False).surviving_fraction
            while sparsities and now >= sparsities[0]:
                yield from _against_random(Spiking(network, plan), newborn, sparsities.pop(0), rng)
            # Strides shorten as the next sparsity nears, so that it is not overshot.
            to_go = sparsities[0] - now if sparsities else np.inf
            halfway = to_go / max(now - lost, 1e-9) * steps / 2
            stride = int(np.clip(halfway, 20, min(2 * stride, stop + 20)))
        probe = Spiking(network, plan).probe(rng)
        since = np.nan if previous is None else _drift(previous, probe)
        when = {"time_s": stop / 1000, "drift_since_last": since}
        yield _condition("development", "stdp", True, 1 - network.surviving_fraction) | when, probe
        previous = probe


def has_random_control(config: Config) -> bool:
    """It would lack the pruned network's learnt thresholds or inhibition, or scheduled changes."""
    if any(changed_parameters(entry) or _injures_fixed(entry) for entry in config.schedule):
        return False
    return config.homeostasis != "threshold" and config.inhibitory_rule == "none"


def _injures_fixed(entry: Row) -> bool:
    injury = normalise_keys(entry.get("injure", {}))
    return lower_case(injury.get("synapses", "plastic")) not in ("plastic", "ee")


def _against_random(
    pruned: Spiking, newborn: Spiking, share: float, rng: np.random.Generator
) -> Measurements:
    """The control keeps as many synapses with the same weights, but chosen at random."""
    when = {"time_s": pruned.simulation.time / 1000}
    yield _condition("pruning", "stdp", True, share) | when, pruned.probe(rng)
    if not has_random_control(pruned.simulation.run.config):
        return
    first = newborn.synapses
    weights = rng.permutation(
        np.pad(pruned.synapses.weight, (0, len(first) - len(pruned.synapses)))
    )
    factors = np.divide(
        weights, first.weight, out=np.zeros(len(first)), where=first.weight > 0, dtype=float
    )
    control = newborn.copy()
    control.simulation.injure(first.pre, first.post, factors)
    yield _condition("pruning", "random", False, share), control.probe(rng)
