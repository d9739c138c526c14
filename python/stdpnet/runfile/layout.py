"""Names and record types shared by the writer and the reader. docs/run-file.md is the manual."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import h5py
from numpy.typing import NDArray

from stdpnet.errors import InputError

FORMAT = "stdpnet-run"
VERSION = 1
INJURED_VERSION = 2
"""Marks a run with injured synapses, which a reader of version 1 would resume without them."""

FIXED = "synapses/fixed"
SNAPSHOTS = "synapses/plastic"
END = "synapses/end"
INJURED = "synapses/injured"
CHECKPOINT = "checkpoint"

PIECE = 1 << 20
"""Synapses move between the core and the file in pieces of about this many."""


class Rows(NamedTuple):
    """The synapses of consecutive sources, as compressed sparse rows. Offsets start at 0."""

    offsets: NDArray[Any]
    post: NDArray[Any]
    activation: NDArray[Any] | None = None
    value: NDArray[Any] | None = None


def source_ranges(offsets: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """Splits the sources into runs that hold about a piece of synapses each."""
    first, sources = 0, len(offsets) - 1
    while first < sources:
        last = int(offsets.searchsorted(int(offsets[first]) + PIECE, "right")) - 1
        last = min(max(last, first + 1), sources)
        yield first, last
        first = last


def is_run(file: h5py.File) -> bool:
    return str(file.attrs.get("format")) == FORMAT


def check_format(file: h5py.File, path: Path) -> None:
    if not is_run(file):
        raise InputError(f"{path} is an HDF5 file, but not a stdpnet run.")
    if file.attrs["format_version"] > INJURED_VERSION:
        raise InputError(
            f"{path} has format version {file.attrs['format_version']}, and this stdpnet reads up "
            f"to {INJURED_VERSION}. Upgrade stdpnet."
        )


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """HDF5 and the core report a bad file through many kinds of exception."""
    try:
        yield
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        if "signature not found" in str(error):
            raise InputError(f"{path} is not a stdpnet run: it is not an HDF5 file.") from error
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or simulate it again."
        ) from error
