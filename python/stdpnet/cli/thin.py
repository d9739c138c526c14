import stdpnet
from stdpnet.cli import options


def thin(
    file: options.RunFile,
    out: options.OutFile,
    start: options.Start = None,
    stop: options.Stop = None,
    units: options.UnitChoice = None,
    at: options.At = None,
    area: options.Area = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Copy a run with only the spikes of a window or of some units."""
    stdpnet.load(file, area).thin(out, start=start, stop=stop, units=units, at=at, force=force)
    options.show_file(as_json, out)
