"""The field potential, in time and by frequency."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from stdpnet.plots.style import BLACK, SERIES, Target, legend, panels, say
from stdpnet.plots.timeline import mark_interventions
from stdpnet.run.run import Run
from stdpnet.spiking.electrodes import WHOLE_AREA
from stdpnet.times import format_ms

_TRACE_MS = 1000
_SPECTRUM_MS = 20_000
_MOST_CHANNELS = 6


def field(
    run: Run, ax: Target = None, start: str | None = None, stop: str | None = None
) -> list[Axes]:
    """Traces and power spectra of a window: by default of the last second, and of the last 20 s."""
    by_default = start is None and stop is None
    whole = run.field(format_ms(max(run.duration - _SPECTRUM_MS, 0)) if by_default else start, stop)
    names = whole.channels[:_MOST_CHANNELS]
    shown = replace(whole, potential=whole.potential[:, :_MOST_CHANNELS], channels=names)
    spectrum = shown.spectrum()
    traced = shown.where(shown.times > shown.times[-1] - _TRACE_MS) if by_default else shown
    others = iter(SERIES)
    colours = [BLACK if name == WHOLE_AREA else next(others) for name in names]
    labels = ["whole area" if name == WHOLE_AREA else name for name in names]

    course, power = axes = panels(ax, 2, widths=(1.8, 1))
    centred = traced.potential - traced.potential.mean(axis=0)
    gap = float(np.ptp(centred, axis=0).max()) or 1
    offsets = -gap * np.arange(len(names))
    for trace, offset, colour in zip(centred.T, offsets, colours, strict=True):
        course.plot(traced.times / 1000, trace + offset, color=colour, lw=0.6)
    course.set_yticks(offsets, labels)
    some = f" ({len(names)} of {len(whole.channels):,})" if names != whole.channels else ""
    course.set(xlabel="Time (s)", xlim=(traced.times[0] / 1000, (traced.times[-1] + 1) / 1000))
    course.set_ylabel(f"Field at row:column{some}" if run.config.electrodes else "Field")
    course.ticklabel_format(axis="x", useOffset=False)
    _draw_scale_bar(course, gap)
    mark_interventions(course, run)

    if not spectrum.power[1:].any():
        say(power, "The field is constant")
        return axes
    for density, label, colour in zip(spectrum.power.T, labels, colours, strict=True):
        # The ends have half the band of the other frequencies.
        power.loglog(spectrum.frequencies[1:-1], density[1:-1], color=colour, lw=0.9, label=label)
    window = f"{format_ms(shown.times[0])} to {format_ms(shown.times[-1] + 1)}"
    power.set(xlabel=f"Frequency (Hz), from {window}", ylabel="Power (mV² / Hz)")
    power.xaxis.set_major_formatter("{x:g}")
    legend(power, ncols=4, handlelength=1)
    return axes


def _draw_scale_bar(ax: Axes, gap: float) -> None:
    """Beside the lowest trace. All have one scale."""
    power_of_ten = 10 ** np.floor(np.log10(gap / 2))
    length = max(each * power_of_ten for each in (1, 2, 5) if each * power_of_ten <= gap / 2)
    bottom, beside = ax.get_ylim()[0], ax.get_yaxis_transform()
    ax.vlines(1.012, bottom, bottom + length, BLACK, transform=beside, clip_on=False)
    ax.text(
        1.02, bottom + length / 2, f"{length:g} mV", transform=beside, va="center", size="small"
    )
    ax.set_ylim(bottom=bottom)
