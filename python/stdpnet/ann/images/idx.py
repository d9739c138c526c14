"""IDX files, as MNIST and its relatives come, plain or gzipped."""

import gzip
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.images.imageset import ImageSet
from stdpnet.errors import InputError
from stdpnet.files import reading

PARTS = ("train-images", "train-labels", "t10k-images", "t10k-labels")
MOST_BYTES = 2**32
_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: Path) -> NDArray[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    truncated = InputError(f"{path} is truncated or damaged. Download it again.")
    try:
        with reading(path), opener(path, "rb") as file:
            magic = file.read(4)
            if (
                len(magic) < 4
                or magic[:2] != b"\0\0"
                or magic[2] not in _TYPES
                or not 0 < magic[3] < 5
            ):
                raise InputError(f"{path} is not an IDX file of images or labels.")
            sizes = file.read(4 * magic[3])
            if len(sizes) < 4 * magic[3]:
                raise truncated
            shape, kind = np.frombuffer(sizes, ">u4").tolist(), np.dtype(_TYPES[magic[2]])
            size = math.prod(shape) * kind.itemsize
            if not 0 < size <= MOST_BYTES:
                raise InputError(
                    f"{path} claims {size:,} bytes. It may hold from 1 to {MOST_BYTES:,}."
                )
            content = bytearray()  # in pieces, as a damaged header may claim far too much
            while len(content) <= size and (piece := file.read(1 << 24)):
                content += piece
    except (EOFError, zlib.error) as error:
        raise truncated from error
    if len(content) != size:
        raise truncated
    return np.frombuffer(content, kind).reshape(shape)


def find_parts(folder: Path) -> list[Path | None]:
    """Some tools unpack train-images-idx3-ubyte as train-images.idx3-ubyte."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return [next((f for f in files if f.name.lower().startswith(part)), None) for part in PARTS]


def read_idx_set(folder: Path) -> ImageSet:
    arrays = []
    for part, path in zip(PARTS, find_parts(folder), strict=True):
        if path is None:
            raise InputError(f"{folder} lacks its IDX file {part}-*.")
        arrays.append(read_idx(path))
    return ImageSet.from_arrays(arrays[0], arrays[1], arrays[2], arrays[3], folder.resolve().name)
