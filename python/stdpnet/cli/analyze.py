from pathlib import Path
from typing import Annotated

from typer import Option

import stdpnet
from stdpnet.cli import options


def analyze(
    file: options.RunFile,
    at: options.At = None,
    area: options.Area = None,
    min_in: Annotated[int, Option(help="Incoming strong edges that an SI unit needs.")] = 3,
    min_out: Annotated[int, Option(help="Outgoing strong edges that an SI unit needs.")] = 3,
    passes: Annotated[int, Option(help="How often that test is applied.")] = 1,
    strong_above: Annotated[
        float | None,
        Option(
            help="Under a continuous rule, the share of weight_max from which a synapse is strong; "
            "the run's own by default. Under the level rule, those at A = 4 are strong."
        ),
    ] = None,
    shuffles: Annotated[
        int | None, Option(help="Shuffled controls: 199, or fewer for a large circuit.")
    ] = None,
    stimulated: Annotated[
        list[Path] | None,
        Option(
            help="A stimulated run of the same network, to find the units that need "
            "a stimulus to stay connected. Repeatable."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Describe the synapses and the circuit that pruning has left."""
    findings = stdpnet.load(file, area).analyze(
        at,
        min_in=min_in,
        min_out=min_out,
        passes=passes,
        strong_above=strong_above,
        shuffles=shuffles,
        stimulated=[stdpnet.load(path, area) for path in stimulated or ()],
    )
    options.show(as_json, findings, findings)
