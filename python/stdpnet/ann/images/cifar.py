"""CIFAR-10's binary batches: a label byte, then 32 × 32 bytes each of red, green and blue."""

from pathlib import Path

import numpy as np

from stdpnet.ann.images.imageset import ImageSet, Split
from stdpnet.errors import InputError
from stdpnet.files import reading

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
TEST_BATCH = "test_batch.bin"
_RECORD = 1 + 3 * 32 * 32


def read_batch(path: Path) -> Split:
    with reading(path):
        content = np.fromfile(path, np.uint8)
    if not content.size or content.size % _RECORD:
        raise InputError(
            f"{path} is truncated or is no CIFAR-10 batch: its {content.size:,} bytes are not a "
            f"whole number of {_RECORD:,}-byte images. Download it again."
        )
    records = content.reshape(-1, _RECORD)
    if records[:, 0].max() >= len(CLASSES):
        raise InputError(f"{path} is no CIFAR-10 batch: it has the label {records[:, 0].max()}.")
    images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return Split(images, records[:, 0].astype(np.int64))


def read_cifar(folder: Path) -> ImageSet:
    paths = [folder / f"data_batch_{number}.bin" for number in range(1, 6)] + [folder / TEST_BATCH]
    batches = [read_batch(path) for path in paths]
    sizes = [len(batch.labels) for batch in batches[:5]]
    if min(sizes) < max(sizes):
        short = paths[sizes.index(min(sizes))]
        raise InputError(f"{short} is truncated: it holds {min(sizes):,} of {max(sizes):,} images.")
    images = np.empty((sum(sizes), 32, 32, 3), np.uint8)
    np.concatenate([batch.images for batch in batches[:5]], out=images)
    labels = np.concatenate([batch.labels for batch in batches[:5]])
    return ImageSet.from_arrays(images, labels, *batches[5], "cifar-10", CLASSES)
