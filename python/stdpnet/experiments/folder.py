"""An experiment's folder: each job's outcome, so that nothing is run twice, and the table."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stdpnet.errors import InputError
from stdpnet.experiments.pools import Endings
from stdpnet.files import check_writable, new_file, writing

if TYPE_CHECKING:
    import pandas as pd

TABLE = "table.csv"
OUTCOMES = "outcomes"


def claim(folder: Path, force: bool, workers: int | None, *products: str) -> None:
    """The table and the other products are ours to rewrite only in a folder that we made."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name in TABLE, *products:
            check_writable(folder / name, force or (folder / OUTCOMES).is_dir())
        (folder / OUTCOMES).mkdir(exist_ok=True)


def announced(
    endings: Endings, names: Sequence[str], total: int, folder: Path, shown: bool
) -> Generator[tuple[str, Any], None, None]:
    """Each job's name and ending, as it comes."""
    if shown:
        print(f"{len(names)} of {total} runs to do, in {folder}", file=sys.stderr)
    with closing(endings):
        for count, (number, ending) in enumerate(endings, start=1):
            if shown:
                verdict = f"failed: {ending}" if isinstance(ending, BaseException) else "done"
                print(f"{count}/{len(names)} {names[number]} {verdict}", file=sys.stderr)
            yield names[number], ending


def save_table(table: "pd.DataFrame", folder: Path) -> None:
    with new_file(folder / TABLE, force=True) as scratch:
        table.astype(object).map(_spreadsheet_text).to_csv(scratch, index=False)


def _spreadsheet_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
