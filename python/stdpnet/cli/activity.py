from pathlib import Path
from typing import Annotated

from typer import Option

from stdpnet.cli import options, reading


def activity(
    files: reading.SpikeFiles,
    start: options.Start = None,
    stop: options.Stop = None,
    units: options.UnitChoice = None,
    area: options.Area = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            help="step, fano_bin, correlation_bin, lag, segment, burst_bin, burst_factor, "
            "avalanche_bin, avalanche_threshold, sample or seed, as in fano_bin=50ms. Repeatable.",
            metavar="KEY=VALUE",
        ),
    ] = None,
    columns: reading.Columns = None,
    layout: reading.Layout = None,
    part: reading.Part = None,
    time_unit: reading.TimeUnit = None,
    sample_rate: reading.SampleRate = None,
    trials: reading.Trials = None,
    keep_noise: reading.KeepNoise = False,
    plot: Annotated[Path | None, Option(help="Draw all the measures.", metavar="FILE")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Measure intervals, correlations, rhythms, bursts and avalanches. In a run, at its end."""
    chosen = options.given(**locals())
    from stdpnet.activity.settings import Measuring
    from stdpnet.files import check_writable
    from stdpnet.run.any_activity import activity_of

    for own in ("files", "assignments", "plot", "force", "as_json"):
        chosen.pop(own, None)
    if plot:
        from stdpnet.plots import kinds

        kinds.check_name("activity-summary", plot)
        check_writable(plot, force, inputs=files)
    found = activity_of(files, **chosen, **options.settings(assignments, Measuring))
    options.show(as_json, found.as_dict(), found)
    if plot:
        kinds.save(found, "activity-summary", plot, force=force)
