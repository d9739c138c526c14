"""The networks' forward pass as plain float64 NumPy, and small image sets to test with."""

import gzip

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stdpnet.ann import CNN, Architecture

SHAPES = {
    "odd vgg": {"widths": "5,20,M,33,M,7,9", "image_size": (9, 11)},
    "vgg down to a pixel": {"widths": "8,M,70,M,16,M,4", "image_size": (8, 8), "hidden": "32,7"},
    "vgg without norm": {
        "widths": "6,M,18,M",
        "image_size": (12, 12),
        "batch_norm": False,
        "grid": 2,
    },
    "resnet": {"family": "resnet", "widths": "8,5,8,16,16,16,16,20,40", "image_size": (10, 10)},
    "projecting resnet": {
        "family": "resnet",
        "widths": "8,8,8,9,24",
        "image_size": (7, 7),
        "projections": True,
    },
}


def random_model(shape, seed=0, threads=2):
    """With norms of either sign, which pooling must respect."""
    rng = np.random.default_rng(seed)
    scaling = {"mean": (0.4, 0.5, 0.6), "sd": (0.2, 0.3, 0.25)}
    model = CNN(Architecture.checked(scaling | shape), threads)
    for name, array in model.state().items():
        array[:] = rng.normal(0, array[0].size ** -0.5, array.shape)
        if name.endswith("running_var"):
            array[:] = rng.uniform(0.5, 2, array.shape)
    return model


def random_images(model, count=7, seed=1):
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 256, (count, *model.architecture.image_size, 3), np.uint8)
    return images, rng.integers(0, 10, count)


def forward(shape, state, images, training=False, kinks=None):
    """`kinks` collects how near each ReLU and each pooling came to switching."""
    kinks = [] if kinks is None else kinks

    def relu(x):
        kinks.append(abs(x).min())
        return np.maximum(x, 0)

    def pool(x):
        windows = sliding_window_view(x, (2, 2), (1, 2))[:, ::2, ::2]
        *_, second, first = np.sort(windows.reshape(-1, 4)).T
        kinks.append((first - second)[first > 0].min(initial=1))
        return windows.max((4, 5))

    def convolve(name, x, stride=1):
        weight = state[f"{name}.weight"]
        margin = weight.shape[-1] // 2
        x = np.pad(x, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
        windows = sliding_window_view(x, weight.shape[2:], (1, 2))[:, ::stride, ::stride]
        z = np.tensordot(windows, weight, ((3, 4, 5), (1, 2, 3)))
        if not shape.batch_norm:
            return z + state[f"{name}.bias"]
        mean, variance = (state[f"{name}.norm.running_{part}"] for part in ("mean", "var"))
        if training:
            mean, variance = z.mean((0, 1, 2)), z.var((0, 1, 2))
        return (z - mean) / np.sqrt(variance + 1e-5) * state[f"{name}.norm.weight"] + state[
            f"{name}.norm.bias"
        ]

    x, number, shortcuts = (images / 255 - shape.mean) / shape.sd, 0, 0
    for width in shape.widths if shape.family == "vgg" else shape.widths[:1]:
        number += width != "M"
        x = pool(x) if width == "M" else relu(convolve(f"conv{number}", x))
    for number in range(2, len(shape.widths), 2) if shape.family == "resnet" else ():
        extra = shape.widths[number] - x.shape[3]
        middle = relu(convolve(f"conv{number}", x, 2 if extra else 1))
        if extra and shape.projections:
            x = convolve(f"shortcut{(shortcuts := shortcuts + 1)}", x, 2)
        elif extra:
            x = np.pad(x[:, ::2, ::2], [(0, 0)] * 3 + [(extra // 2, extra - extra // 2)])
        x = relu(x + convolve(f"conv{number + 1}", middle))

    def cells(length):
        return [
            slice(i * length // shape.grid, -(-(i + 1) * length // shape.grid))
            for i in range(shape.grid)
        ]

    x = [
        x[:, rows, columns].mean((1, 2))
        for rows in cells(x.shape[1])
        for columns in cells(x.shape[2])
    ]
    x = np.stack(x, axis=2).reshape(len(images), -1)
    for number in range(1, len(shape.hidden) + 2):
        x = (relu(x) if number > 1 else x) @ state[f"linear{number}.weight"].T
        x = x + state[f"linear{number}.bias"]
    return x


def loss(logits, labels):
    return np.mean(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(labels)), labels])


def idx_bytes(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def write_idx_set(folder, seed=0, count=200, zipped=True):
    """Ten classes, each a noisy copy of its own pattern."""
    rng, arrays = np.random.default_rng(seed), []
    patterns = rng.integers(0, 200, (10, 8, 8))
    folder.mkdir(parents=True)
    for part in "train", "t10k":
        labels = (np.arange(count) % 10).astype(np.uint8)
        images = (patterns[labels] + rng.integers(0, 56, (count, 8, 8))).astype(np.uint8)
        for name, array in ("images-idx3", images), ("labels-idx1", labels):
            content = gzip.compress(idx_bytes(array)) if zipped else idx_bytes(array)
            (folder / f"{part}-{name}-ubyte{'.gz' * zipped}").write_bytes(content)
            arrays.append(array)
    return arrays


def write_cifar(folder, count=20):
    records = np.random.default_rng(0).integers(0, 256, (6, count, 3073), np.uint8)
    records[..., 0] = np.arange(count) % 10
    folder.mkdir(parents=True)
    for name, batch in zip(
        [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"], records, strict=True
    ):
        batch.tofile(folder / f"{name}.bin")
    return records
