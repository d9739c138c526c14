"""Figures of how single synapses change."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.plots.distribution import evenly, greatest_weight, mark_thresholds, models_at
from stdpnet.plots.style import BLACK, BLUE, SERIES, VERMILION, Target, legend, panels, say
from stdpnet.plots.timeline import mark_interventions
from stdpnet.run.derived import trace_first_lives
from stdpnet.run.lives import ever_injured, living_until
from stdpnet.run.run import Run
from stdpnet.times import format_ms

_SAMPLED = 150
_SHOWN_MS = 30_000
_MOST_POINTS = 3000
_MOST_INHIBITORY = 4


class _Traces(NamedTuple):
    """`pairs` has a row for each synapse, and the others have a column."""

    pairs: NDArray[Any]
    seconds: NDArray[Any]
    value: NDArray[np.float32]
    activation: NDArray[np.uint8]

    def of(self, chosen: NDArray[np.bool_]) -> _Traces:
        columns = self.value[:, chosen], self.activation[:, chosen]
        return _Traces(self.pairs[chosen], self.seconds, *columns)

    @property
    def times(self) -> NDArray[np.int64]:
        return np.asarray(np.rint(1000 * self.seconds), np.int64)

    @property
    def drawn(self) -> slice:
        return slice(None, None, len(self.seconds) // _MOST_POINTS + 1)

    def name(self, synapse: int) -> str:
        return "{} → {}".format(*self.pairs[synapse])


def synapses(run: Run, ax: Target = None, stop: str | None = None) -> list[Axes]:
    """A potentiated synapse, a depressed one, and one that ends most nearly as it began.

    They come from the probed synapses if there are any, and otherwise from a sample. Probed
    inhibitory synapses have a panel of their own.
    """
    traces = _traces(run, stop)
    is_inhibitory = run.units.inhibitory[traces.pairs[:, 0]]
    has_plastic, has_inhibitory = not is_inhibitory.all(), bool(is_inhibitory.any())
    axes = panels(ax, 3 * has_plastic + has_inhibitory)
    if has_plastic:
        draw = _draw_weights if run.config.is_continuous else _draw_levels
        draw(axes[:3], traces.of(~is_inhibitory), run)
    if has_inhibitory:
        _draw_inhibitory(axes[-1], traces.of(is_inhibitory))
    for panel in filter(Axes.has_data, axes):
        mark_interventions(panel, run, named=False)
    return axes


def _draw_levels(axes: list[Axes], traces: _Traces, run: Run) -> None:
    first, final = traces.activation[[0, -1]]
    changes = np.count_nonzero(np.diff(traces.activation, axis=0), axis=0)
    lifetime = np.count_nonzero(traces.activation, axis=0)
    # The plainest example: few changes of level, and then the longest life.
    order = np.lexsort((-lifetime, changes, final))
    kinds = {"Potentiated": final > first, "Depressed": final < first, "Neither": final == first}
    seconds = traces.seconds[traces.drawn]
    width = max(model.config.band_width for model in models_at(run, evenly(traces.times)))
    for panel, (kind, fitting) in zip(axes, kinds.items(), strict=True):
        if (chosen := _titled(panel, kind, order[fitting[order]], traces)) is None:
            continue
        panel.plot(seconds, traces.value[traces.drawn, chosen], color=BLUE, lw=0.9)
        panel.set_ylabel("Learning variable, L", color=BLUE)
        panel.set_ylim(0, width * (4.1 if run.config.bands == "absolute" else 1.03))
        level = panel.twinx()
        level.step(seconds, traces.activation[traces.drawn, chosen], where="post", color=VERMILION)
        level.set(ylim=(-0.1, 4.4), yticks=[0, 1, 2, 4])
        level.set_ylabel("Weight factor, A", color=VERMILION)
        level.spines["top"].set_visible(False)


def _draw_weights(axes: list[Axes], traces: _Traces, run: Run) -> None:
    last_alive = np.maximum(np.count_nonzero(traces.activation, axis=0) - 1, 0)
    change = traces.value[last_alive, np.arange(len(last_alive))] - traces.value[0]
    rising = np.argsort(change)
    kinds = {
        "Most potentiated": rising[change[rising] > 0][::-1],
        "Most depressed": rising[change[rising] < 0],
        "Least changed": np.argsort(abs(change))[: np.isfinite(change).sum()],
    }
    for panel, (kind, ranked) in zip(axes, kinds.items(), strict=True):
        if (chosen := _titled(panel, kind, ranked, traces)) is None:
            continue
        seconds, weight, last = traces.seconds, traces.value[:, chosen], last_alive[chosen]
        drawn = np.r_[0 : last : last // _MOST_POINTS + 1, last]
        panel.plot(seconds[drawn], weight[drawn], color=BLUE, lw=0.9)
        mark_thresholds(panel, run, traces.times)
        if not traces.activation[-1, chosen]:
            pre, post = traces.pairs[chosen]
            fate = _fate(run, pre, post, traces.times[: last + 2][-1])
            panel.plot(seconds[last], weight[last], "x", color=BLACK, label=fate, clip_on=False)
        panel.set(ylabel="Weight (mV)", ylim=(0, 1.2 * greatest_weight(run, traces.times)))
        legend(panel, "upper left", ncols=1 if traces.activation[-1, chosen] else 2)


def _fate(run: Run, pre: int, post: int, by: int) -> str:
    """Why a synapse had been lost by a time."""
    injured = ever_injured(run)
    causes = {
        "injured": injured.since[(injured.pre == pre) & (injured.post == post)],
        "a unit died": living_until(run)[[pre, post]],
    }
    return next((name for name, at in causes.items() if (at <= by).any()), "pruned")


def _draw_inhibitory(ax: Axes, traces: _Traces) -> None:
    count = len(traces.pairs)
    for synapse, colour in zip(range(count), SERIES[:_MOST_INHIBITORY], strict=False):
        weight = traces.value[traces.drawn, synapse]
        ax.plot(traces.seconds[traces.drawn], weight, c=colour, lw=0.9, label=traces.name(synapse))
    some = f": {_MOST_INHIBITORY} of {count}" if count > _MOST_INHIBITORY else ""
    ax.set(title=f"Inhibitory{some}", xlabel="Time (s)", ylabel="Weight (mV)")
    legend(ax, "best")


def _titled(ax: Axes, kind: str, ranked: NDArray[Any], traces: _Traces) -> int | None:
    """Names the panel after the first of the ranked synapses, and returns it if there is one."""
    if not len(ranked):
        ax.set_title(kind)
        say(ax, f"None among {len(traces.pairs)} synapses")
        return None
    ax.set(title=f"{kind}: unit {traces.name(ranked[0])}", xlabel="Time (s)")
    return int(ranked[0])


def _traces(run: Run, stop: str | None) -> _Traces:
    if not run.window(None, stop)[1]:
        raise InputError("Synapses have no course to draw at 0s.")
    if probed := run.config.probe_synapses:
        pairs, probes = np.array(probed), run.probes(stop=stop)
    else:
        pairs = _sample(run)
        pre, post = pairs.T
        probes = trace_first_lives(run, pre, post, stop or format_ms(min(run.duration, _SHOWN_MS)))
    # A probe goes on to show whatever grows in a lost synapse's place, which is another synapse.
    is_lost = np.logical_or.accumulate(probes.activation == 0) & ~run.units.inhibitory[pairs[:, 0]]
    columns = np.where(is_lost, np.nan, probes.value), np.where(is_lost, 0, probes.activation)
    return _Traces(pairs, probes.times / 1000, *columns)


def _sample(run: Run) -> NDArray[np.int32]:
    generator = np.random.default_rng(0)
    share = _SAMPLED / max(int(run.history.levels[0].sum()), 1)
    sample = run.synapses("0s", lambda piece: piece.where(generator.random(len(piece)) < share))
    if not len(sample):
        raise InputError("This network has no plastic synapses.")
    return np.stack([sample.pre, sample.post], axis=1)
