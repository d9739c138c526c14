"""All the measurements of one model with one seed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np

from stdpnet.ann.continual import Curriculum, Learner
from stdpnet.ann.images.sources import Source, load_images
from stdpnet.ann.network import CNN
from stdpnet.experiments.compare import protocols
from stdpnet.experiments.compare.settings import NETWORK, CompareSettings
from stdpnet.experiments.compare.subjects import Artificial, Spiking, Subject
from stdpnet.experiments.drift.tasks import (
    DEMO,
    Sources,
    draw_tasks,
    first_of_each,
    is_demo,
    load_sets,
)
from stdpnet.experiments.repeats import Outcome
from stdpnet.experiments.retraining import Retraining
from stdpnet.fields import normalise_keys
from stdpnet.run.stepwise import Simulation


def network_settings(plan: CompareSettings, seed: int) -> dict[str, Any]:
    return (
        NETWORK
        | {"size": plan.size}
        | normalise_keys(plan.network)
        | {"seed": seed, "snapshots": ()}
    )


@dataclass(frozen=True)
class Job:
    model: str
    seed: int
    plan: CompareSettings
    cnn: CNN | None = None
    data: Sources = None

    def __call__(self, outcome: Outcome, threads: int) -> Iterator[None]:
        rng, plan = np.random.default_rng(self.seed), self.plan
        if self.model == "spiking":
            with Simulation(threads=1, **network_settings(plan, self.seed)) as network:
                early = list(protocols.development(network, plan, rng))
                outcome.rows = self._rows(
                    Spiking(network, plan.retraining, plan.trials), early, rng
                )
        else:
            subject = self._cnn(self.cnn.copy(threads)) if self.cnn else self._mlp(rng)
            outcome.rows = self._rows(subject, protocols.pruning(subject, plan, rng), rng)
        yield

    def _rows(
        self, subject: Subject, others: Iterable[protocols.Measurement], rng: np.random.Generator
    ) -> list[protocols.Row]:
        healthy, job = subject.probe(rng), {"model": self.model, "seed": self.seed}
        # Only the CNN has layers to confine an injury to.
        plan = self.plan if self.cnn else self.plan.changed(layers=())
        measured = chain(protocols.injury(subject, plan, rng), others)
        return [job | condition | protocols.scores(probe, healthy) for condition, probe in measured]

    def _cnn(self, model: CNN) -> Artificial:
        data = load_images(cast(Source, self.data))
        test = first_of_each(data.test, max(2, self.plan.test_images // len(data.classes)))
        return Artificial(
            model, data.train, test, min(self.plan.images, len(data.train.labels)), Retraining()
        )

    def _mlp(self, rng: np.random.Generator) -> Artificial:
        sets = load_sets(self.data)
        curriculum = Curriculum.checked({"tasks": 1} | (DEMO if is_demo(sets) else {}))
        [(train, test)] = draw_tasks(sets, curriculum, rng)
        learner = Learner(train.images.shape[1], curriculum, rng)
        learner.learn(train, rng)
        test = first_of_each(test, self.plan.test_images // curriculum.ways)
        how = Retraining(rate=curriculum.rate, batch=curriculum.batch)
        return Artificial(learner.model, train, test, min(self.plan.images, len(train.labels)), how)
