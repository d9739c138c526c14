"""The CNN engine against PyTorch's CPU build: same weights, images, batch and threads.

python benchmarks/versus_torch.py [ARCHITECTURE ...]
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

import numpy as np

from timing import print_header, print_row, time_python

BATCH, BATCHES, THREADS = 128, 4, 2
PEER_MODES = ("eager", "frozen", "compiled", "bfloat16")
# Keeps freed memory, which spares PyTorch a page fault for every tensor.
PEER_MALLOC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000"
)

rng = np.random.default_rng(0)
IMAGES = rng.integers(0, 256, (BATCH * BATCHES, 32, 32, 3), np.uint8)
LABELS = rng.integers(0, 10, BATCH)


def images_per_second(job: Callable[[], object], images: int) -> float:
    job(), job()
    seconds: list[float] = []
    while sum(seconds) < 3:
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return images / median(seconds)


def ours(name: str) -> dict[str, float]:
    from stdpnet import ann
    from stdpnet.ann.images.imageset import Split
    from stdpnet.ann.parameters import SGD
    from stdpnet.ann.training import train_step

    model = ann.load_model(
        "model.safetensors", THREADS, **ann.Architecture.named(name).as_written()
    )
    optimiser, batch = SGD(model.parameters.values()), Split(IMAGES[:BATCH], LABELS)
    losses = [train_step(model, optimiser, batch, 1e-3) for _ in range(2)]
    return {
        "loss": losses[-1],
        "inference": images_per_second(lambda: model.logits(IMAGES), len(IMAGES)),
        "training": images_per_second(lambda: train_step(model, optimiser, batch, 1e-3), BATCH),
    }


def peer(name: str, mode: str) -> dict[str, float]:
    """`frozen` folds batch norm into oneDNN's convolutions, and so cannot train."""
    import torch
    from safetensors.torch import save_file

    from stdpnet.ann import Architecture
    from torch_port import Port, standardised

    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    model = Port(shape := Architecture.named(name))
    save_file(model.state_dict(), "model.safetensors")
    model = model.to(memory_format=torch.channels_last)
    batches, labels = standardised(IMAGES, shape).split(BATCH), torch.tensor(LABELS)
    optimiser = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9, fused=True)
    forward = torch.compile(model) if mode == "compiled" else model

    def step() -> float:
        optimiser.zero_grad()
        with torch.autocast("cpu", enabled=mode == "bfloat16"):
            loss = torch.nn.functional.cross_entropy(forward(batches[0]), labels)
        loss.backward()
        optimiser.step()
        return loss.item()

    found = {"loss": [step(), step()][-1], "training": 0.0}
    if mode != "frozen":
        found["training"] = images_per_second(step, BATCH)
    model.eval()
    with torch.no_grad():
        if mode == "bfloat16":
            model, batches = model.bfloat16(), [batch.bfloat16() for batch in batches]
        if mode == "compiled":
            forward = torch.compile(model, options={"freezing": True})
        elif mode != "eager":
            forward = torch.jit.optimize_for_inference(torch.jit.trace(model, batches[0]))
        found["inference"] = images_per_second(lambda: [forward(b) for b in batches], len(IMAGES))
    return found


def main(names: list[str]) -> None:
    print_header(
        "Model", "Engine", "Training, images/s", "Inference, images/s", "Second loss", "Memory"
    )
    for name in names:
        for mode in (*PEER_MODES, "stdpnet"):
            os.environ["GLIBC_TUNABLES"] = "" if mode == "stdpnet" else PEER_MALLOC
            timed = time_python(__file__, "--one", name, mode)
            found = json.loads(timed.stdout)
            speeds = (
                f"{found[job]:,.0f}" if found[job] else "" for job in ("training", "inference")
            )
            print_row(name, mode, *speeds, f"{found['loss']:.4f}", f"{timed.peak_mb:,.0f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--one", name, mode]:
            print(json.dumps(ours(name) if mode == "stdpnet" else peer(name, mode)))
        case names:
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                main(names or ["vgg19", "resnet56"])
