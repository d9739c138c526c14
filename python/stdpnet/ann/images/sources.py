"""Finds the images that `--data` names."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from stdpnet.ann.images.cifar import TEST_BATCH, read_cifar
from stdpnet.ann.images.download import PUBLISHED, download
from stdpnet.ann.images.idx import find_parts, read_idx_set
from stdpnet.ann.images.imageset import ImageSet
from stdpnet.errors import InputError
from stdpnet.files import PathLike, reading

type Source = ImageSet | PathLike
DIGITS, DOWNLOAD = "digits", "download"
_ARRAYS = ("x_train", "y_train", "x_test", "y_test")


def load_images(
    source: Source | None = None, name: str = "cifar-10", alone: bool = True
) -> ImageSet:
    """From a folder, an .npz file, "digits", or a published set's name, which downloads it.

    `name` says which set is meant by None, by "download" and by a folder that holds several.
    Unless `alone`, it must be such a folder.
    """
    if isinstance(source, ImageSet):
        return source
    path = Path(DOWNLOAD if source is None else source)
    word = "" if source is not None and path.exists() else str(path).lower()
    if word == DIGITS:
        return _digits()
    if word == DOWNLOAD or word in PUBLISHED:
        name = name if word == DOWNLOAD else word
        path, alone = download(name), True
    if not path.exists():
        raise InputError(
            f"There is no {path}. Name a folder of images, an .npz file, {DIGITS}, or one of "
            f"these to download: {', '.join(PUBLISHED)}."
        )
    if alone and not path.is_dir():
        return _read_arrays(path)
    with reading(path):
        inner = [f for f in sorted(path.iterdir()) if f.is_dir() and _is_named(f, name)]
        for folder in *inner, *(f / "raw" for f in inner), *[path] * alone:
            if (folder / TEST_BATCH).exists():
                return read_cifar(folder)
            if folder.is_dir() and any(find_parts(folder)):
                return read_idx_set(folder)
    if not alone:
        raise InputError(
            f"{path} has no subfolder {name} with that set's files. Name the folder above the sets."
        )
    raise InputError(
        f"{path} holds no {name} folder, no CIFAR-10 batches such as {TEST_BATCH} and no IDX "
        "files. "
        "CIFAR-10 must be the binary version: the Python version is a pickle, which is unsafe to "
        "read."
    )


def _is_named(folder: Path, name: str) -> bool:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower())).removesuffix("batchesbin")

    return letters(folder.name) == letters(name)


def _read_arrays(path: Path) -> ImageSet:
    try:
        with reading(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = {key.lower(): stored[key] for key in stored if key.lower() in _ARRAYS}
    except InputError:
        raise
    except (
        ValueError,
        MemoryError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is not a sound .npz file of plain arrays: {error}") from error
    if missing := [key for key in _ARRAYS if key not in arrays]:
        raise InputError(f"{path} lacks the arrays {', '.join(missing)}.")
    x_train, y_train, x_test, y_test = (arrays[key] for key in _ARRAYS)
    return ImageSet.from_arrays(x_train, y_train, x_test, y_test, path.stem)


def _digits() -> ImageSet:
    """scikit-learn's 1,797 images of 8 × 8, of which a fixed quarter is held out."""
    from sklearn.datasets import load_digits

    stored = load_digits()
    images, held = (stored.images / 16).astype(np.float32), np.arange(len(stored.target)) % 4 == 3
    parts = images[~held], stored.target[~held], images[held], stored.target[held]
    return ImageSet.from_arrays(*parts, name=DIGITS)
