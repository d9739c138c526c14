"""The summary of activity as a small table, from the numbers of `Activity.as_dict`."""

from typing import Any

from stdpnet.tables import Section, number

type Summary = dict[str, Any]


def activity_section(summary: Summary) -> Section:
    window = f"from {_seconds(summary['start_ms'])} to {_seconds(summary['stop_ms'])} s"
    if summary["stretches"] > 1:
        window += f", in {summary['stretches']:,} stretches"
    title = f"Activity of {_counted(summary['units'], 'unit')} {window}"
    notes = [["Note", note] for note in summary["notes"]]
    if not summary["spikes"]:
        return Section(title, [["Spikes", "none"], *notes])
    rows = {
        "Spikes": _spikes(summary),
        "Intervals": _intervals(summary),
        "Fano factor": _fano(summary),
        "Pairwise correlation": _correlation(summary),
        "Synchrony": _synchrony(summary),
        "Spectrum": _spectrum(summary),
        "Bursts": _bursts(summary),
        "Avalanches": _avalanches(summary),
    }
    return Section(title, [*map(list, rows.items()), *notes])


def _spikes(summary: Summary) -> str:
    silent = f"; {summary['silent_units']:,} silent" if summary["silent_units"] else ""
    return f"{summary['spikes']:,}, or {number(summary['rate'])}/s for each unit{silent}"


def _intervals(summary: Summary) -> str:
    if not summary["cv_units"]:
        return "too few in any unit"
    means = ", ".join(f"{name.upper()} {number(summary[name])}" for name in ("cv", "cv2", "lv"))
    return f"{means} (means of {_counted(summary['cv_units'], 'unit')})"


def _fano(summary: Summary) -> str:
    text = f"{number(summary['fano'])} in {_bins(summary['fano_bin_ms'])}"
    if summary["trials"]:
        text += (
            f"; {number(summary['trial_fano'])} across {summary['trials']:,} trials, in the first "
            f"{summary['trial_ms'] / 1000:.3g} s of each"
        )
    return text


def _correlation(summary: Summary) -> str:
    if summary["correlation"] is None:
        return "needs two units whose counts vary"
    spread = "" if summary["correlation_sd"] is None else f", SD {summary['correlation_sd']:.2g}"
    return f"mean {summary['correlation']:.3g}{spread}, in {_bins(summary['correlation_bin_ms'])}"


def _synchrony(summary: Summary) -> str:
    if summary["synchrony"] is None:
        return "n/a"
    chance = summary["correlation_units"] ** -0.5
    return f"{summary['synchrony']:.3g} ({chance:.3g} if independent, 1 if all fire alike)"


def _spectrum(summary: Summary) -> str:
    peak = summary["peak_frequency"]
    return "no peak beyond chance" if peak is None else f"most power at {peak:.3g} Hz"


def _bursts(summary: Summary) -> str:
    if summary["bursts"] is None:
        return "needs one whole bin"
    if not summary["bursts"]:
        return f"none beyond chance and {summary['burst_factor']:g} times the usual rate"
    first = f"{_seconds(summary['first_burst_ms'])} s"
    length = f"{summary['burst_duration_ms']:,.0f} ms"
    when = (
        f"one at {first}, of {length}"
        if summary["bursts"] == 1
        else f"{summary['bursts']:,}, of {length} on average"
    )
    return (
        f"{when}, up to {summary['burst_peak_rate']:.3g} spikes/s, with "
        f"{summary['burst_share']:.1%} of the spikes"
    )


def _avalanches(summary: Summary) -> str:
    threshold = summary["avalanche_threshold"]
    counted = f"spikes beyond {threshold:,}" if threshold else "spikes"
    definition = f"{counted} in {_bins(summary['avalanche_bin_ms'])}"
    if not summary["avalanches"]:
        return f"none that begins and ends ({definition})"
    return (
        f"{summary['avalanches']:,}, of mean size {summary['avalanche_size']:,.1f} and up to "
        f"{summary['largest_avalanche']:,} ({definition})"
    )


def _seconds(ms: float) -> str:
    return f"{round(ms) / 1000:.13g}"


def _bins(width: float) -> str:
    return f"bins of {width:.4g} ms"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
