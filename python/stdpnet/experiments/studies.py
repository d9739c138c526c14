"""Opens a saved study of any kind."""

import json
from pathlib import Path

import h5py
import pandas as pd

from stdpnet.errors import InputError
from stdpnet.experiments.compare.results import Comparison
from stdpnet.experiments.decay.results import Decay
from stdpnet.experiments.drift.results import Drift
from stdpnet.experiments.study import FORMAT, RESULTS, VERSION, Study
from stdpnet.files import PathLike
from stdpnet.runfile.reader import open_hdf5

_KINDS: dict[str, type[Decay | Drift | Comparison]] = {
    k.kind: k for k in (Decay, Drift, Comparison)
}


def is_study(path: PathLike) -> bool:
    if Path(path).is_dir():
        return (Path(path) / RESULTS).exists()
    with open_hdf5(Path(path)) as file:
        return str(file.attrs.get("format")) == FORMAT


def load_study(path: PathLike) -> Study:
    """From the folder of `decay`, `drift` or `compare`, or the results.h5 in it."""
    if not is_study(path):
        raise InputError(f"{path} holds no results of cnn decay, drift or compare.")
    source = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    with open_hdf5(source) as file:
        if file.attrs["format_version"] > VERSION:
            raise InputError(f"{source} was written by a later stdpnet. Upgrade to read it.")
        table = pd.DataFrame({name: _column(column) for name, column in file["table"].items()})
        arrays = {name: file["arrays"][name][:] for name in json.loads(file.attrs["arrays"])}
        notes = json.loads(file.attrs["notes"])
        return _KINDS[file.attrs["kind"]](table, arrays, notes, source.absolute().parent)


def _column(stored: h5py.Dataset) -> object:
    return stored[:].astype(str) if stored.dtype.kind == "S" else stored[:]
