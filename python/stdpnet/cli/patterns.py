from pathlib import Path
from typing import Annotated

from typer import Option

from stdpnet.cli import options, reading


def patterns(
    files: reading.SpikeFiles,
    window: Annotated[
        str | None,
        Option(help="The longest tested pattern, up to 1s (200ms).", metavar="TIME"),
    ] = None,
    jitter: Annotated[
        str | None, Option(help="Allowed in each delay, up to 5ms (1ms).", metavar="TIME")
    ] = None,
    step: Annotated[
        str | None,
        Option(help="The time step, such as 1/30s (the times' own grid, or 1ms).", metavar="TIME"),
    ] = None,
    min_spikes: Annotated[int | None, Option(help="In a tested pattern, 3 to 5 (3).")] = None,
    max_spikes: Annotated[int | None, Option(help="In a tested pattern, 3 to 5 (4).")] = None,
    min_repeats: Annotated[int | None, Option(help="The fewest occurrences (5).")] = None,
    test: Annotated[
        str | None, Option(help="auto (the default), analytic, surrogate or none.")
    ] = None,
    alpha: Annotated[float | None, Option(help="The chance of any false pattern (0.05).")] = None,
    surrogates: Annotated[
        int | None, Option(help="How many, for the surrogate test (199).")
    ] = None,
    seed: Annotated[int | None, Option(help="For the surrogates (0).")] = None,
    group: Annotated[bool, Option(help="Assemble patterns into whole sequences.")] = True,
    screen: Annotated[
        bool | None, Option(help="Follow up only the pairs that stand out (in long searches).")
    ] = None,
    keep_double_counts: Annotated[
        bool | None,
        Option("--keep-double-counts", help="Keep spikes that look like one cell counted twice."),
    ] = None,
    start: options.Start = None,
    stop: options.Stop = None,
    units: options.UnitChoice = None,
    area: options.Area = None,
    columns: reading.Columns = None,
    layout: reading.Layout = None,
    part: reading.Part = None,
    time_unit: reading.TimeUnit = None,
    sample_rate: reading.SampleRate = None,
    trials: reading.Trials = None,
    keep_noise: reading.KeepNoise = False,
    memory_mb: Annotated[float | None, Option(help="The search's memory budget (2000).")] = None,
    core_seconds: Annotated[float | None, Option(help="Its budget of work (14400).")] = None,
    threads: options.Threads = None,
    plot: Annotated[
        Path | None, Option(help="Draw the first sequence as a raster.", metavar="FILE")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Find repeating firing sequences. In a run, the SI units are searched."""
    chosen = options.given(**locals())
    from stdpnet.files import check_writable
    from stdpnet.run.patterns import search_files

    for own in ("as_json", "plot", "force"):
        chosen.pop(own, None)
    if plot:
        from stdpnet.plots import kinds

        # Before the search, which may take minutes.
        kinds.check_name("pattern-raster", plot)
        check_writable(plot, force, inputs=files)
    found = search_files(**chosen, progress=True)
    options.show(as_json, found.as_dict() if as_json else None, found)
    if plot:
        kinds.save(found, "pattern-raster", plot, force=force)
