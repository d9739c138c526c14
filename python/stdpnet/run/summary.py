"""How a run ended, in numbers and in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from stdpnet.run.burst import burst_in_words, opening_burst
from stdpnet.run.lives import ever_injured
from stdpnet.spiking.config import Config
from stdpnet.spiking.parameters import values_in_force
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run

_SILENT_RATE = 0.1
_SATURATED_RATE = 100
FULLY_PRUNED = 0.001
_MOST_SPARED = 0.1
"""If death and injury alone leave fewer of the plastic synapses, pruning is not to blame."""
_TELLING_DEATHS = 0.1


def summarise(run: Run, recorded: int) -> dict[str, Any]:
    """Rates are those of the run's last tenth."""
    config = run.config
    model = run.model_before(None)
    history = run.history
    end = int(history.times[-1])
    levels = history.levels[-1].tolist()
    late = (history.times > 0.9 * end)[1:]
    weights = np.diff(history.times)[late]
    excitatory, inhibitory = (
        float(np.average(rates[1:][late], weights=weights)) if end else None
        for rates in (history.excitatory_rate, history.inhibitory_rate)
    )
    born = int(history.born[-1])
    at_start = sum(levels) - born
    surviving = sum(levels[1:]) / at_start if at_start else None
    dead = run.deaths()
    summary = {
        "file": str(run.path or run.name),
        "size": config.size,
        "preset": config.preset,
        "rule": config.rule,
        "stim": config.stim,
        "seed": config.seed,
        "duration_ms": end,
        "finished": end == config.duration,
        "spikes": int(run.spike_counts().sum()),
        "recorded_spikes": recorded,
        "excitatory_rate": excitatory,
        "inhibitory_rate": inhibitory,
        "plastic_synapses": at_start,
        "regrown_synapses": born,
        "injured_synapses": len(run.injured_synapses()),
        "dead_excitatory": int((~dead.inhibitory).sum()),
        "dead_inhibitory": int(dead.inhibitory.sum()),
        "living_excitatory": int(history.excitatory_alive[-1]),
        "living_inhibitory": int(history.inhibitory_alive[-1]),
        "steered_from_ms": run.steered_from,
        "levels": levels,
        "surviving_fraction": surviving,
        "in_force": values_in_force(model.config, model.units, model.inhibitory),
        "burst": opening_burst(run),
    }
    return summary | {"warnings": _warnings(run, model.config, summary)}


def saturated_rate(config: Config) -> float:
    """Of the excitatory units: at most half of what their refractory time allows."""
    return min(_SATURATED_RATE, 500 / (1 + config.refractory_excitatory))


def _warnings(run: Run, config: Config, summary: dict[str, Any]) -> list[str]:
    if not summary["living_excitatory"]:  # No setting would bring back the firing or the synapses.
        return ["Every excitatory unit has died."] if summary["dead_excitatory"] else []
    rate, surviving = summary["excitatory_rate"], summary["surviving_fraction"]
    warnings = []
    if rate is not None and rate < _SILENT_RATE:
        warnings.append(
            f"The network ended silent{_after_deaths(summary, 'excitatory')}. Raise "
            "background_rate or background_inputs, or add a stimulus."
        )
    if rate is not None and rate > saturated_rate(config):
        scaling = "" if config.scaling == "constant_degree" else ", or set scaling=constant_degree"
        has_preset = config.is_continuous and config.preset != config.rule
        warnings.append(
            f"The network ended saturated{_after_deaths(summary, 'inhibitory')}. Make "
            f"psp_inhibitory more negative or psp_excitatory smaller{scaling}. A run of a few "
            "seconds may only be in its early burst."
            + f" preset={config.rule} is calibrated for this rule."
            * has_preset
        )
    if surviving is not None and surviving < FULLY_PRUNED:
        warnings.append(_why_none_are_left(run, summary))
    return warnings


def _dead_share(summary: dict[str, Any], kind: str) -> float:
    dead = summary[f"dead_{kind}"]
    return float(dead / max(dead + summary[f"living_{kind}"], 1))


def _after_deaths(summary: dict[str, Any], kind: str) -> str:
    share = _dead_share(summary, kind)
    return f", with {share:.1%} of its {kind} units dead" if share >= _TELLING_DEATHS else ""


def _why_none_are_left(run: Run, summary: dict[str, Any]) -> str:
    injured, inhibitory = ever_injured(run), run.units.inhibitory
    times = injured.since[~(inhibitory[injured.pre] | inhibitory[injured.post])]
    spared = (1 - _dead_share(summary, "excitatory")) ** 2
    if len(times):  # An injury finds only what pruning has left, so it is set against that.
        history = run.history
        before = history.living[history.times <= times.min()][-1]
        spared *= 1 - len(times) / max(before, 1)
    if spared >= _MOST_SPARED:
        return (
            "The network ended fully pruned. Add a stimulus, make psp_inhibitory less negative or "
            "psp_excitatory larger, or set pruning=interrupted."
        )
    causes = {"the death of units": summary["dead_excitatory"], "injury": len(times)}
    named = " and ".join(cause for cause, count in causes.items() if count)
    return f"Hardly any plastic synapses are left, after {named}."


def describe(summary: dict[str, Any]) -> str:
    stage = format_ms(summary["duration_ms"]) + ("" if summary["finished"] else " so far")
    lines = [
        f"{summary['file']}",
        "  size {size}, preset {preset}, stimulus {stim}, seed {seed}, ".format(**summary) + stage,
    ]
    if summary["duration_ms"]:
        lines.append(
            "  {spikes:,} spikes; at the end {excitatory_rate:.1f}/s in excitatory units and "
            "{inhibitory_rate:.1f}/s in inhibitory ones".format(**summary)
        )
    if summary["plastic_synapses"]:
        classes = "at A = 1", "at A = 2", "at A = 4"
        if summary["rule"] != "levels":
            classes = "weak", "middling", "strong"
        counts = map("{:,} {}".format, summary["levels"][1:], classes, strict=True)
        lines.append(
            "  {surviving_fraction:.1%} of {plastic_synapses:,} plastic synapses left: ".format(
                **summary
            )
            + ", ".join(counts)
        )
    lines += [f"  {line}" for line in _describe_events(summary)]
    if summary["burst"]:
        lines.append(f"  {burst_in_words(summary['burst'])}")
    lines.append(
        "  rule {rule}; after scaling, psp_ee {psp_ee:.3g}, psp_ei {psp_ei:.3g}, "
        "psp_ie {psp_ie:.3g} and psp_ii {psp_ii:.3g} mV".format(**summary, **summary["in_force"])
    )
    return "\n".join(lines + [f"  {warning}" for warning in summary["warnings"]])


def _describe_events(summary: dict[str, Any]) -> Iterator[str]:
    if summary["regrown_synapses"]:
        yield "{regrown_synapses:,} plastic synapses have grown, and count among those".format(
            **summary
        )
    if summary["injured_synapses"]:
        yield "{injured_synapses:,} synapses are injured".format(**summary)
    if summary["dead_excitatory"] or summary["dead_inhibitory"]:
        yield (
            "{dead_excitatory:,} excitatory and {dead_inhibitory:,} inhibitory units have died"
        ).format(**summary)
    if summary["steered_from_ms"] is not None:
        yield f"steered by hand from {format_ms(summary['steered_from_ms'])} on"
