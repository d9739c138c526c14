"""The results of a study, and their HDF5 file."""

import fnmatch
import io
import json
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet import checksums
from stdpnet.errors import InputError
from stdpnet.files import PathLike, new_file, parsing, reading
from stdpnet.tables import Section

FORMAT = "stdpnet-study"
VERSION = 1
RESULTS = "results.h5"
REPORT = "report.html"
# Each kind's module imports this one, so it is imported only when a file needs it.
_CLASSES = {"decay": "Decay", "drift": "Drift", "compare": "Comparison", "fit": "Fit"}


@dataclass(frozen=True, eq=False, repr=False)
class Study(ABC):
    table: pd.DataFrame
    """One row for each measurement."""
    arrays: dict[str, NDArray[Any]]
    """What does not fit in the table, as "repeat/name"."""
    notes: dict[str, Any]
    """The settings, and what was studied."""
    folder: Path | None = None

    kind: ClassVar[str]
    title: ClassVar[str]
    caveats: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def sections(self) -> list[Section]: ...

    @abstractmethod
    def findings(self) -> dict[str, Any]: ...

    @property
    def opening(self) -> list[str]:
        """What it found, in a few paragraphs."""
        return []

    @property
    def description(self) -> str:
        demo = "DEMO: small models on scikit-learn's digits. " if self.notes["demo"] else ""
        assumed = self.notes.get("assumed")
        caution = f" Assumed of the model: {assumed}." if assumed else ""
        return f"{demo}{self.notes['description']}{caution}"

    def as_dict(self) -> dict[str, Any]:
        """Fit for JSON, with None for what is undefined."""
        whole = self.findings() | self.notes | {"folder": self.folder and str(self.folder)}
        plain: dict[str, Any] = json.loads(json.dumps(whole), parse_constant=lambda _: None)
        return plain

    def __repr__(self) -> str:
        return "\n\n".join([*self.opening, self.description, *map(str, self.sections())])

    def gathered(self, name: str, prefix: str = "") -> list[NDArray[Any]]:
        """One array from each repeat that has it, of those whose names start with `prefix`."""
        return [self.arrays[key] for key in fnmatch.filter(self.arrays, f"{prefix}*/{name}")]

    def save(self, path: Path) -> None:
        """The checksum lies in the user block, which HDF5 leaves alone."""
        stream = io.BytesIO()
        with h5py.File(stream, "w", userblock_size=512) as file:
            file.attrs.update(format=FORMAT, format_version=VERSION, kind=self.kind)
            file.attrs.update(notes=json.dumps(self.notes), arrays=json.dumps(list(self.arrays)))
            table = file.create_group("table", track_order=True)
            for name, column in self.table.items():
                is_numeric = pd.api.types.is_numeric_dtype(column)
                values = (
                    column.to_numpy() if is_numeric else np.strings.encode(column.to_numpy(str))
                )
                table.create_dataset(name, data=values, fletcher32=True)
            for name, array in self.arrays.items():
                file.create_dataset(f"arrays/{name}", data=array, fletcher32=True)
        stream.seek(0)
        stream.write(checksums.BLANK.encode())
        with new_file(path, force=True) as scratch:
            scratch.write_bytes(checksums.filled(stream.getvalue()))


def is_study(path: PathLike) -> bool:
    if Path(path).is_dir():
        return (Path(path) / RESULTS).exists()
    with reading(path), Path(path).open("rb") as stream:
        if stream.read(len(checksums.MARK)) == checksums.MARK:  # HDF5 can hang on a damaged file.
            return True
        with suppress(OSError, KeyError, RuntimeError), h5py.File(stream) as file:
            return str(file.attrs.get("format")) == FORMAT
    return False


def load_study(path: PathLike) -> Study:
    """From the folder of `fit`, `decay`, `drift` or `compare`, or the results.h5 in it."""
    if not is_study(path):
        raise InputError(f"{path} holds no results of fit, cnn decay, drift or compare.")
    source = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    with parsing(source, "a study's results"):
        checksums.verify(content := source.read_bytes())
    with parsing(source, "a study's results"), h5py.File(io.BytesIO(content)) as file:
        kind = file.attrs["kind"]
        if file.attrs["format_version"] > VERSION or kind not in _CLASSES:
            raise InputError(f"{source} was written by a later stdpnet. Upgrade to read it.")
        table = pd.DataFrame()
        for name, column in file["table"].items():
            table[name] = np.strings.decode(column[:]) if column.dtype.kind == "S" else column[:]
        arrays = {name: file["arrays"][name][:] for name in json.loads(file.attrs["arrays"])}
        notes = json.loads(file.attrs["notes"])
    study: type[Study] = getattr(import_module(f"{__package__}.{kind}.results"), _CLASSES[kind])
    return study(table, arrays, notes, source.absolute().parent)
