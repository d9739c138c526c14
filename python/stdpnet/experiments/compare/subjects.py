"""The three models behind one interface, so that each treatment is written once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.images.imageset import Split
from stdpnet.ann.model import Model
from stdpnet.experiments.compare.settings import CompareSettings
from stdpnet.experiments.retraining import Retraining, injure, retrain, sizes_of
from stdpnet.representations import decode
from stdpnet.run.simulation import Simulation
from stdpnet.times import format_ms

type Masks = Mapping[str, NDArray[np.bool_]]


class Probe(NamedTuple):
    responses: NDArray[Any]
    labels: NDArray[Any]
    performance: float
    shuffled: float


@dataclass
class Artificial:
    model: Model
    train: Split
    test: Split
    images: int
    how: Retraining

    def sizes(self) -> dict[str, int]:
        return sizes_of(self.model)

    def copy(self) -> Self:
        return replace(self, model=self.model.copy())

    def injure(self, injured: Masks, kept: float) -> None:
        injure(self.model, injured, kept)

    def adapt(self, rng: np.random.Generator) -> None:
        retrain(self.model, self.train, min(self.images, len(self.train.labels)), self.how, rng)

    def probe(self, rng: np.random.Generator) -> Probe:
        logits, features = self.model.respond(self.test.images)
        guesses = logits.argmax(axis=1)
        labels = self.test.labels
        shuffled = np.mean(guesses == rng.permutation(labels))
        return Probe(features, labels, float(np.mean(guesses == labels)), float(shuffled))


class Spiking:
    """Its synapses are the plastic ones that were alive when it was made."""

    def __init__(self, simulation: Simulation, plan: CompareSettings) -> None:
        self.simulation = simulation
        self.plan = plan
        self.synapses = simulation.run.synapses()

    def sizes(self) -> dict[str, int]:
        return {"plastic": len(self.synapses)}

    def copy(self) -> Self:
        return type(self)(self.simulation.branch(), self.plan)

    def injure(self, injured: Masks, kept: float) -> None:
        chosen = self.synapses.where(injured["plastic"])
        self.simulation.injure(chosen.pre, chosen.post, kept)

    def adapt(self, rng: np.random.Generator) -> None:
        self.simulation.advance(format_ms(self.plan.retraining), progress=False)

    def probe(self, rng: np.random.Generator) -> Probe:
        """Each has noise of its own: shared noise would make any two networks look alike."""
        config = self.simulation.run.config
        length = (self.plan.trials + 2) * config.stim_classes * (config.stim_period or 0)
        with self.simulation.branch(plasticity=False, seed=int(rng.integers(2**62))) as frozen:
            frozen.advance(format_ms(length), progress=False)
            shown = frozen.run.responses(format_ms(self.simulation.time))
        by_class = [np.flatnonzero(shown.labels == label) for label in np.unique(shown.labels)]
        trials = np.concatenate([places[-self.plan.trials :] for places in by_class])
        counts = shown.counts[trials]
        labels = shown.labels[trials]
        score = partial(decode, counts, labels, int(rng.integers(2**62)))
        return Probe(counts, labels, score(), score(shuffled=True))


type Subject = Artificial | Spiking
"""`sizes` counts its synapses by layer, and `adapt` is a spell of plasticity. `probe` leaves it as
it was, and always has the same labels in the same order."""
