"""Animations of the stimulus, the activity and the emerging circuit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from stdpnet.errors import InputError
from stdpnet.plots.activity import last_presentation, recorded
from stdpnet.plots.emergence import CircuitDrawing
from stdpnet.plots.style import BLACK, Group, Target, draw_grid, legend, panels, unit_groups
from stdpnet.run.lives import living_until
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_MOST_FRAMES = 300


def stimulus_movie(
    run: Run, ax: Target = None, start: str | None = None, stop: str | None = None
) -> FuncAnimation:
    """The stimulated units, step by step: by default the first 40 ms of the first presentation."""
    onsets, by_default = run.presentations.onsets, start is None and stop is None
    if not len(onsets) and (by_default or run.steered_from is None):
        raise InputError(f"{run.name} had no stimulus.")
    if by_default:
        start, stop = format_ms(onsets[0]), format_ms(min(onsets[0] + 40, run.duration))
    steps = _frames(range(*run.window(start, stop)))
    times, units, _ = run.stimulus(start, stop)
    lives = times < living_until(run)[units]
    groups = [Group("stimulated", BLACK, np.arange(len(run.units)))]
    return _grid_movie(ax, run.config.size, groups, steps, times[lives], units[lives])


def activity_movie(
    run: Run, ax: Target = None, start: str | None = None, stop: str | None = None
) -> FuncAnimation:
    """The firing units, step by step: by default 60 ms around the last presentation's onset."""
    steps = _frames(last_presentation(run, start, stop, 60))
    start, stop, chosen = recorded(run, steps, "all")
    spikes = run.spikes(start, stop, chosen)
    groups = unit_groups(run, chosen)
    title = f"Firing, of {chosen.sum():,}\nrecorded units"
    return _grid_movie(ax, run.config.size, groups, steps, spikes.times, spikes.units, title)


def emergence_movie(run: Run, ax: Target = None, at: str | None = None) -> FuncAnimation:
    """The final circuit, with a frame for each snapshot."""
    drawing = CircuitDrawing(run, at)
    (panel,) = panels(ax)

    def show(time: int) -> None:
        panel.clear()
        drawing.draw(panel, time)
        drawing.add_legend(panel, columns=3)

    return _animate(panel, show, drawing.times, max(150, 4000 // len(drawing.times)))


def _frames(steps: range) -> range:
    if not 0 < len(steps) <= _MOST_FRAMES:
        raise InputError(f"A movie shows 1 to {_MOST_FRAMES} steps. Set both --start and --stop.")
    return steps


def _grid_movie(
    ax: Target,
    size: int,
    groups: list[Group],
    steps: range,
    times: Any,
    units: Any,
    title: str = "",
) -> FuncAnimation:
    (panel,) = panels(ax)
    image, cells = draw_grid(panel, size, groups)
    legend(panel, "beside", handlelength=0.8, title=title, title_fontsize="small")

    def show(step: int) -> None:
        cells[:, 3] = np.isin(np.arange(size**2), units[times == step])  # the opacity
        image.set_data(cells.reshape(size, size, 4))
        panel.set_title(f"{step / 1000:.3f} s")

    return _animate(panel, show, steps, 150)


def _animate(panel: Axes, show: Callable[[int], Any], frames: Any, frame_ms: int) -> FuncAnimation:
    figure = panel.get_figure(root=True)
    assert figure is not None
    # Laid out once, so that the frames stand still.
    show(frames[0])
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    return FuncAnimation(figure, show, frames, interval=frame_ms)
