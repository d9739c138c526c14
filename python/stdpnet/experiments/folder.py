"""An experiment's folder, and the table in it."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stdpnet.errors import InputError
from stdpnet.files import check_writable, new_file, paths_in, writing
from stdpnet.jobs.job import OUTCOMES

TABLE = "table.csv"
# Version 0.2.0 did not mark its folders, but the names of its jobs show whose they are.
_JOB_NAMES = {
    "sweep": r"(size\d+|\d+areas)-seed\d+",
    "decay": r"[a-z]+-\d+-repeat\d+",
    "drift": r"instance\d+",
    "compare": r"(spiking|cnn|mlp)-seed\d+",
}


def claim(folder: Path, kind: str, products: Sequence[str], force: bool, inputs: object) -> None:
    """Marks the folder as this kind of experiment's, whose `products` are then ours to rewrite."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        names = [path.name for path in (*folder.glob(f"{OUTCOMES}/*"), *folder.glob("*.h5"))]
        owners = {
            owner
            for owner, job in _JOB_NAMES.items()
            if any(re.match(rf"\.{owner}$|{job}-\w{{12}}\.", name) for name in names)
        }
        if owners and kind not in owners:
            raise InputError(f"{folder} holds the results of {min(owners)}. Choose another folder.")
        is_ours = kind in owners and (folder / OUTCOMES).is_dir()
        for name in products:
            check_writable(folder / name, force or is_ours, paths_in(inputs))
        (folder / OUTCOMES).mkdir(exist_ok=True)
        (folder / OUTCOMES / f".{kind}").touch()


def save_table(table: pd.DataFrame, folder: Path) -> None:
    with new_file(folder / TABLE, force=True) as scratch:
        # A spreadsheet would run text that starts like a formula.
        table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(scratch, index=False)
