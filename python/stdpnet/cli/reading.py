"""The options that say how to read a recording."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SpikeFiles = Annotated[
    list[Path],
    Argument(
        help="A run, or a recording: tables, NWB, SONATA, NEST, Phy, MATLAB, NumPy and more.",
        metavar="FILE...",
    ),
]
Columns = Annotated[
    str | None, Option(help="Each column of a table in order: time, unit, trial or other.")
]
Layout = Annotated[
    str | None, Option(help="Of a table: row-per-spike, row-per-unit or column-per-unit.")
]
Part = Annotated[
    str | None, Option(help="The sheets, variables, populations or units tables to read.")
]
TimeUnit = Annotated[
    str | None, Option(help="Of times whose file does not say: s, ms, us and so on.")
]
SampleRate = Annotated[float | None, Option(help="In Hz, for times given in samples.")]
Trials = Annotated[
    str | None,
    Option(
        help="ignore goes straight through them; restart or shared says what their clock "
        "does; files makes each file or sheet a trial."
    ),
]
KeepNoise = Annotated[
    bool, Option("--keep-noise", help="Keep the clusters that are labelled noise.")
]
