import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import stdpnet
from stdpnet.cli import options

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    description: Annotated[Path, Argument(help="Settings and seeds.", metavar="SWEEP.toml")],
    out: Annotated[Path, Option(help="The folder for the runs and the tables.", metavar="DIR")],
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    table_only: Annotated[bool, Option("--table-only", help="Keep no run files.")] = False,
    report: Annotated[bool, Option(help="Write report.html into the folder.")] = True,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Run a grid or list of settings over seeds, and compare the outcomes."""
    from stdpnet.experiments.folder import TABLE, claim_extra
    from stdpnet.experiments.study import REPORT
    from stdpnet.experiments.sweep_results import Sweep

    table = stdpnet.sweep(
        description,
        out,
        workers=workers,
        scheduler=scheduler,
        keep_runs=False if table_only else None,
        force=force,
        progress=True,
    )
    results = Sweep(table, out / TABLE)
    page = None
    if report and claim_extra(out / REPORT, force, description):
        page = str(stdpnet.plots.report(results, out / REPORT, force=True))
    files = {"table": str(out / TABLE), "report": page}
    if as_json:
        tables = {"runs": table, "summary": results.summary(), "tests": results.tests()}
        options.show(True, files | {name: _records(each) for name, each in tables.items()}, None)
    else:
        print(results, "", *filter(None, files.values()), sep="\n")
    raise Exit(1 if (table["status"] == "failed").any() else 0)


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15, default_handler=str))
