"""An experiment's folder, and the table in it."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stdpnet.errors import InputError
from stdpnet.files import check_writable, new_file, paths_in, reading, writing
from stdpnet.jobs.job import OUTCOMES

TABLE = "table.csv"
SUMMARY = "summary.csv"
TESTS = "tests.csv"
_FORMULA = r"[=+\-@\t\r]"
"""A spreadsheet would run text that starts like this."""
# Version 0.2.0 did not mark its folders, but the names of its jobs show whose they are.
_JOB_NAMES = {
    "sweep": r"(size\d+|\d+areas)-seed\d+",
    "fit": r"fit-seed\d+",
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


def claim_extra(path: Path, force: bool, inputs: object) -> bool:
    """Whether a file that a sweep can do without is ours to write. If it is not, says so.

    Earlier versions did not write these, so the folder may have a user's file of the same name.
    """
    mark = path.parent / OUTCOMES / f".wrote-{path.name}"
    try:
        check_writable(path, force or mark.exists(), paths_in(inputs))
    except InputError as error:
        print(f"The sweep did not write its {path.name}. {error}", file=sys.stderr)
        return False
    with writing(mark):
        mark.touch()
    return True


def save_table(table: pd.DataFrame, folder: Path, name: str = TABLE) -> None:
    with new_file(folder / name, force=True) as scratch:
        table.replace(f"^({_FORMULA})", r"'\1", regex=True).to_csv(scratch, index=False)


def read_table(path: Path) -> pd.DataFrame:
    """What `save_table` wrote. Only an empty cell is missing, as an area may be named NA."""
    with reading(path):
        try:
            table = pd.read_csv(
                path,
                encoding="utf-8-sig",
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise InputError(f"{path} is not a sweep's table: {error}") from error
    return table.replace(f"^'({_FORMULA})", r"\1", regex=True)
