"""The start of a run, on a logarithmic time axis."""

from matplotlib.axes import Axes

from stdpnet.errors import InputError
from stdpnet.plots.distribution import draw_levels
from stdpnet.plots.style import BLUE, PURPLE, VERMILION, Target, legend, panels
from stdpnet.plots.timeline import log_time, mark_interventions, rate_steps
from stdpnet.run.burst import opening_burst
from stdpnet.run.run import Run


def start(run: Run, ax: Target = None) -> list[Axes]:
    """The firing rates and the plastic synapses from the first 10 ms on, with any burst shaded."""
    if not run.duration:
        raise InputError("A run has no course to draw at 0s.")
    firing, synapses = axes = panels(ax, 2)
    for kind, colour in ("excitatory", BLUE), ("inhibitory", PURPLE):
        rate_steps(firing, run, kind, color=colour, label=kind)
    firing.set(ylabel="Firing rate of a living unit (spikes/s)", ylim=(0, None))
    draw_levels(synapses, run)
    burst = opening_burst(run)
    for panel in axes:
        log_time(panel, run.duration)
        if burst:
            span = burst["start_ms"] / 1000, burst["stop_ms"] / 1000
            name = "burst" if panel is firing else None
            panel.axvspan(*span, color=VERMILION, alpha=0.1, lw=0, label=name)
        legend(panel, handlelength=1.5)
        mark_interventions(panel, run, named=panel is firing)
    if run.fine_rates.times[1] > 100:
        firing.set_title("This file has no finer record", loc="right", size="small")
    return axes
