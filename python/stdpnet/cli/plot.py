from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stdpnet.cli import options


def plot(
    file: Annotated[Path, Argument(help="A run file, or the folder of a sweep or a study.")],
    kind: Annotated[
        str,
        Argument(
            help="circuit, levels, synapses, raster, psth, rates, degrees, projections, lattice, "
            "pattern-raster, pattern-onsets or sweep, as PNG, SVG or PDF; or stimulus-movie, "
            "activity-movie or emergence-movie, as GIF. Of a study: decay-accuracy, decay-cka, "
            "decay-pca, decay-weights, drift-tuning, drift-decoding, drift-signatures, "
            "drift-nullspace, compare-injury, compare-pruning or compare-development."
        ),
    ],
    out: options.OutFile,
    start: options.Start = None,
    stop: options.Stop = None,
    at: options.At = None,
    units: options.UnitChoice = None,
    pattern: Annotated[int | None, Option(help="Which pattern to draw, counting from 1.")] = None,
    x: Annotated[
        str | None, Option(help="A sweep's setting to plot against; size by default.")
    ] = None,
    y: Annotated[list[str] | None, Option(help="A sweep's outcome to plot. Repeatable.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw a figure or an animation."""
    from stdpnet.plots import save

    given = options.given(start=start, stop=stop, at=at, units=units, pattern=pattern, x=x, y=y)
    options.show_file(as_json, save(file, kind, out, force=force, **given))
