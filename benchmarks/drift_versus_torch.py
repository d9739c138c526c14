"""One instance of the drift experiment against PyTorch: same tasks, weights and batches.

python benchmarks/drift_versus_torch.py DATA_DIR

Instances are independent, so both sides do best with one on each core, and one thread is timed.
The best of three runs counts; MKL, which is far behind, runs once.
The analyses are left out, as they would be the same code on both sides.
"""

import copy
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from stdpnet.ann.continual import STRATEGIES, Learner
from stdpnet.ann.training import batches
from stdpnet.experiments.drift.job import DriftSettings, phases_by_strategy
from stdpnet.experiments.drift.tasks import Task, draw_tasks
from stdpnet.experiments.image_input import load_sets
from timing import print_header, print_row

PLAN = DriftSettings()
type Product = Callable[[Tensor, Tensor], Tensor]


def by_onednn(x: Tensor, weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], "")


class Peer:
    """Backpropagates by hand, which is faster than autograd. `product` is x @ weight.T."""

    def __init__(self, inputs: int, product: Product) -> None:
        state = Learner(inputs, PLAN, np.random.default_rng([PLAN.seed, 0, 1])).model.state()
        self.weights, self.biases = (
            [torch.tensor(state[f"linear{n}.{part}"]).contiguous() for n in (1, 2, 3)]
            for part in ("weight", "bias")
        )
        self.product, self.covariances, self.projections = product, [0, 0], []

    def forward(self, x: Tensor) -> list[Tensor]:
        outputs = [x]
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            out = self.product(outputs[-1], weight).add_(bias)
            outputs.append(out.relu_() if layer < 2 else out)
        return outputs

    def backward(self, outputs: list[Tensor], g: Tensor) -> list[Tensor]:
        found = [g]
        for layer in 2, 1:
            g = self.product(found[0], self.weights[layer].T)
            found.insert(0, torch.ops.aten.threshold_backward(g, outputs[layer], 0))
        return found

    def errors(self, logits: Tensor, labels: Tensor, task: int) -> Tensor:
        g, own = torch.zeros_like(logits), slice(task * PLAN.ways, (task + 1) * PLAN.ways)
        g[:, own] = logits[:, own].softmax(1) - functional.one_hot(labels, PLAN.ways)
        return g

    def soft(self, logits: Tensor, task: int) -> Tensor:
        old = logits[:, : task * PLAN.ways].unflatten(1, (task, PLAN.ways))
        return (old / PLAN.temperature).softmax(2).flatten(1)

    def learn(self, x: Tensor, labels: Tensor, task: int, lwf: bool) -> None:
        rng, parameters = np.random.default_rng([PLAN.seed, 0, 2, task]), self.weights + self.biases
        pseudo_labels = self.soft(self.forward(x)[-1], task) if lwf else x
        optimiser = torch.optim.SGD(parameters, PLAN.rate, PLAN.momentum, fused=True)
        for _ in range(PLAN.epochs):
            for chosen in map(torch.from_numpy, batches(rng.permutation(len(x)), PLAN.batch)):
                outputs = self.forward(x.index_select(0, chosen))
                g = self.errors(outputs[-1], labels[chosen], task)
                if lwf:
                    g[:, : task * PLAN.ways] = (
                        self.soft(outputs[-1], task) - pseudo_labels[chosen]
                    ) * PLAN.temperature
                for layer, gradient in enumerate(self.backward(outputs, g.div_(len(chosen)))):
                    if layer < len(self.projections):
                        gradient = self.product(gradient, self.projections[layer])
                    self.weights[layer].grad = self.product(gradient.T, outputs[layer].T)
                    self.biases[layer].grad = gradient.sum(0)
                optimiser.step()

    def protect(self, x: Tensor, labels: Tensor, task: int) -> None:
        outputs, self.projections = self.forward(x), []
        for layer, g in enumerate(
            self.backward(outputs, self.errors(outputs[-1], labels, task))[:2]
        ):
            covariance = (g.T @ g).double()
            self.covariances[layer] = self.covariances[layer] + covariance / covariance.trace()
            variances, directions = torch.linalg.eigh(self.covariances[layer])
            free = directions[:, variances.cumsum(0) <= PLAN.nullspace_variance * variances.sum()]
            self.projections.append((free @ free.T).float())


def theirs(tasks: list[Task], product: Product) -> dict[str, float]:
    data = [
        [(torch.tensor(part.images) / 255, torch.tensor(part.labels)) for part in task]
        for task in tasks
    ]
    start, final = Peer(data[0][0][0].shape[1], product), {}
    start.learn(*data[0][0], 0, False)
    for strategy in STRATEGIES:
        peer = copy.deepcopy(start)
        for task in range(1, len(tasks)):
            if strategy == "nullspace":
                peer.protect(*data[task - 1][0], task - 1)
            peer.learn(*data[task][0], task, strategy == "lwf")
            logits = [peer.forward(test[0])[-1] for _, test in data[: task + 1]]
        final[strategy] = (
            (logits[0][:, : PLAN.ways].argmax(1) == data[0][1][1]).float().mean().item()
        )
    return final


def ours(tasks: list[Task]) -> dict[str, float]:
    return {name: phases[-1].accuracy[0] for name, phases in phases_by_strategy(tasks, PLAN, 0)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    drawn = draw_tasks(load_sets(sys.argv[1]), PLAN, np.random.default_rng([PLAN.seed, 0, 0]))
    ours([Task(task.test, task.test) for task in drawn[:2]])  # loads the kernels
    engines = {
        "PyTorch, MKL": lambda: theirs(drawn, functional.linear),
        "PyTorch, oneDNN": lambda: theirs(drawn, by_onednn),
        "stdpnet": lambda: ours(drawn),
    }
    print_header("Engine", "Time", *(f"First task at the end: {name}" for name in STRATEGIES))
    seconds, accuracies = dict.fromkeys(engines, np.inf), {}
    with threadpool_limits(1):
        for engine in [
            *engines,
            *list(engines)[1:] * 2,
        ]:  # in turn, as a shared machine's pace varies
            began = time.perf_counter()
            accuracies[engine] = [f"{accuracy:.1%}" for accuracy in engines[engine]().values()]
            seconds[engine] = min(seconds[engine], time.perf_counter() - began)
    for engine in engines:
        print_row(engine, f"{seconds[engine]:.1f} s", *accuracies[engine])
