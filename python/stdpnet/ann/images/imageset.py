"""Labelled images, split into training and test."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stdpnet.errors import InputError

MOST_CLASSES = 10_000


class Split(NamedTuple):
    images: NDArray[Any]  # (image, height, width, colour): uint8, or float32 with 1 for white
    labels: NDArray[np.int64]

    def take(self, chosen: slice | NDArray[Any]) -> Split:
        return Split(self.images[chosen], self.labels[chosen])


def as_images(images: ArrayLike, name: str = "images") -> NDArray[Any]:
    try:
        pixels = np.asarray(images)
    except ValueError as error:
        raise InputError(f"The {name} must all have one shape.") from error
    if pixels.ndim == 3:
        pixels = pixels[..., None]
    if pixels.ndim != 4 or not pixels.size or pixels.dtype.kind not in "buif":
        raise InputError(
            f"The {name} must be numbers of shape (image, height, width) or (image, height, "
            f"width, colour), not {pixels.dtype} of shape {pixels.shape}."
        )
    if pixels.shape[1] <= 4 < pixels.shape[3]:
        pixels = pixels.transpose(0, 2, 3, 1)  # PyTorch puts the colours first
    if pixels.dtype == np.uint8 or (
        pixels.dtype.kind in "ui" and 0 <= pixels.min() <= pixels.max() <= 255
    ):
        pixels = np.ascontiguousarray(pixels, np.uint8)
    else:
        with np.errstate(over="ignore"):
            pixels = np.ascontiguousarray(pixels, np.float32)
        if not np.isfinite(pixels).all():
            raise InputError(f"The {name} hold NaN or infinite values.")
    return pixels


def _checked(part: str, images: ArrayLike, labels: ArrayLike) -> Split:
    pixels, classes = as_images(images, f"{part} images"), np.asarray(labels)
    if classes.shape not in ((len(pixels),), (len(pixels), 1)):
        raise InputError(
            f"There are {len(pixels)} {part} images, but the labels have shape {classes.shape}."
        )
    if classes.dtype.kind not in "buif" or not np.isin(classes, np.arange(MOST_CLASSES)).all():
        raise InputError(f"The {part} labels must be whole numbers from 0 to {MOST_CLASSES - 1}.")
    return Split(pixels, classes.ravel().astype(np.int64))


@dataclass(frozen=True, repr=False)
class ImageSet:
    name: str
    train: Split
    test: Split
    classes: tuple[str, ...]

    @classmethod
    def from_arrays(
        cls,
        x_train: ArrayLike,
        y_train: ArrayLike,
        x_test: ArrayLike,
        y_test: ArrayLike,
        name: str = "arrays",
        classes: Sequence[str] = (),
    ) -> ImageSet:
        train, test = _checked("training", x_train, y_train), _checked("test", x_test, y_test)
        kinds = [f"{part.images.dtype} {part.images.shape[1:]}" for part in (train, test)]
        if kinds[0] != kinds[1]:
            raise InputError(f"The training images are {kinds[0]}, but the test images {kinds[1]}.")
        count = max(train.labels.max(), test.labels.max()) + 1
        if classes and count > len(classes):
            raise InputError(f"{name} has {len(classes)} classes, but a label is {count - 1}.")
        return cls(name, train, test, tuple(classes or map(str, range(count))))

    def colour_statistics(self) -> tuple[list[float], list[float]]:
        """Each colour's mean and SD, with 1 for white, from up to 10,000 training images."""
        sample = self.train.images[:: -(-len(self.train.images) // 10_000)]
        white = 255 if sample.dtype == np.uint8 else 1
        colours = np.moveaxis(sample, 3, 0)
        mean = [float(colour.mean(dtype=np.float64)) / white for colour in colours]
        return mean, [float(colour.std(dtype=np.float64)) / white or 1.0 for colour in colours]

    def digest(self) -> str:
        checksum = hashlib.sha256()
        for array in *self.train, *self.test:
            checksum.update(np.ascontiguousarray(array).data)
        return checksum.hexdigest()[:16]

    def __repr__(self) -> str:
        return (
            f"<ImageSet {self.name}: {len(self.train.labels):,} training and "
            f"{len(self.test.labels):,} test images of {self.train.images.shape[1:]}, "
            f"{len(self.classes)} classes>"
        )
