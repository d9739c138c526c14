import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import stdpnet
from stdpnet.cli import options


def sweep(
    description: Annotated[Path, Argument(help="Settings and seeds.", metavar="SWEEP.toml")],
    out: Annotated[Path, Option(help="The folder for the runs and table.csv.", metavar="DIR")],
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    table_only: Annotated[bool, Option("--table-only", help="Keep no run files.")] = False,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Run a grid or list of settings over seeds, and tabulate the outcomes."""
    table = stdpnet.sweep(
        description,
        out,
        workers=workers,
        scheduler=scheduler,
        keep_runs=False if table_only else None,
        force=force,
        progress=True,
    )
    failed = table[table["status"] == "failed"]
    done = table[table["status"] != "failed"]
    if "area" in table:  # A run has a row for each of its areas.
        done = done.drop_duplicates(list(table.loc[:, :"area"].columns[:-1]))
    lines = [f"{len(done)} runs done and {len(failed)} failed: {out / 'table.csv'}"]
    lines += [f"  {error}" for error in dict.fromkeys(failed.get("error", ()))]
    rows = json.loads(table.to_json(orient="records", double_precision=15, default_handler=str))
    options.show(as_json, {"table": str(out / "table.csv"), "runs": rows}, "\n".join(lines))
    raise Exit(1 if len(failed) else 0)
