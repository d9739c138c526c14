"""The results of a study, and their HDF5 file."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import h5py
import pandas as pd
from numpy.typing import NDArray

from stdpnet.files import new_file
from stdpnet.tables import Section

FORMAT, VERSION = "stdpnet-study", 1
RESULTS, REPORT = "results.h5", "report.html"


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
    def description(self) -> str:
        demo = "DEMO: small models on scikit-learn's digits. " if self.notes["demo"] else ""
        assumed = self.notes.get("assumed")
        return f"{demo}{self.notes['description']}" + (
            f" Assumed of the model: {assumed}." if assumed else ""
        )

    def as_dict(self) -> dict[str, Any]:
        """Fit for JSON, with None for what is undefined."""
        whole = self.findings() | self.notes | {"folder": self.folder and str(self.folder)}
        plain: dict[str, Any] = json.loads(json.dumps(whole), parse_constant=lambda _: None)
        return plain

    def __repr__(self) -> str:
        return "\n\n".join([self.description, *map(str, self.sections())])

    def gathered(self, name: str, prefix: str = "") -> list[NDArray[Any]]:
        """One array from each repeat that has it, of those whose names start with `prefix`."""
        return [
            a
            for key, a in self.arrays.items()
            if key.startswith(prefix) and key.endswith(f"/{name}")
        ]

    def save(self, path: Path) -> None:
        with new_file(path, force=True) as scratch, h5py.File(scratch, "w") as file:
            file.attrs.update(format=FORMAT, format_version=VERSION, kind=self.kind)
            file.attrs.update(notes=json.dumps(self.notes), arrays=json.dumps(list(self.arrays)))
            table = file.create_group("table", track_order=True)
            for name, column in self.table.items():
                numeric = pd.api.types.is_numeric_dtype(column)
                table.create_dataset(
                    name, data=column.to_numpy(None if numeric else "S"), fletcher32=True
                )
            for name, array in self.arrays.items():
                file.create_dataset(f"arrays/{name}", data=array, fletcher32=True)
