"""The image sets of a study, and their way to its jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stdpnet.ann.images.download import PUBLISHED
from stdpnet.ann.images.imageset import ImageSet
from stdpnet.ann.images.sources import DIGITS, Source, load_images
from stdpnet.jobs.keys import input_changed

type Sources = Source | Sequence[Source | None] | None
_SETS = ("mnist", "kmnist", "fashion-mnist")


def load_sets(data: Sources) -> list[ImageSet]:
    """The digits, the three sets of the drift paper, or any that are listed."""
    if isinstance(data, Sequence) and not isinstance(data, str):
        return [load_images(source) for source in data]
    word = str(data or DIGITS).lower()
    if isinstance(data, ImageSet) or word in (DIGITS, *PUBLISHED) or word.endswith(".npz"):
        return [load_images(data or DIGITS)]
    return [load_images(data, name, alone=False) for name in _SETS]


class ImageInput:
    """Each job reads the files for itself, and must find the `sets` that went into its key."""

    def __init__(self, data: Sources, sets: list[ImageSet]) -> None:
        self.digests = [images.digest() for images in sets]
        self._data = _absolute(data)

    def read(self) -> list[ImageSet]:
        sets = load_sets(self._data)
        if [images.digest() for images in sets] != self.digests:
            raise input_changed("The images")
        return sets


def _absolute(source: Any) -> Any:
    if isinstance(source, list | tuple):
        return [_absolute(each) for each in source]
    if source is None or isinstance(source, ImageSet) or not Path(source).exists():
        return source
    return Path(source).absolute()
