"""What a report says of a run's model, settings and figures."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

from stdpnet.plots.registry import Kind
from stdpnet.run.changes import is_ever_on
from stdpnet.run.lives import regrown_by
from stdpnet.run.run import Run
from stdpnet.spiking.config import Config
from stdpnet.spiking.electrodes import channel_names
from stdpnet.spiking.protocol import Protocol
from stdpnet.spiking.rules import unused_settings
from stdpnet.tables import Section
from stdpnet.times import format_ms, to_steps

_MOST_ENTRIES = 30
_TALKS_DELAYS = "Every delay is 2 ms."
_HOMEOSTASIS = {"threshold": "homeostasis of thresholds", "scaling": "synaptic scaling"}


def model_in_words(protocol: Protocol) -> str | None:
    """The rule, the delays and the regulation. None if all three are those of the talk."""
    config = protocol.config
    delays, regulation = _delays(protocol), _regulation(config)
    rule = "The level rule."
    if config.is_continuous:
        greatest = protocol.model.values.weight_max
        rule = f"The {config.rule} rule, with weights of up to {greatest:.3g} mV."
    elif delays == _TALKS_DELAYS and not regulation:
        return None
    return f"{rule} {delays} {regulation or 'No homeostasis and no inhibitory plasticity.'}"


def turnover_in_words(config: Config) -> str | None:
    """Death and regrowth as they are at the start."""
    sentences = []
    if config.death_above is not None:
        until = (
            "" if config.death_until is None else f" Deaths end at {format_ms(config.death_until)}."
        )
        sentences.append(
            f"A unit that fires over {config.death_above:g} spikes/s for "
            f"{format_ms(config.death_window)} dies with probability "
            f"{config.death_probability:g}.{until}"
        )
    if config.regrowth_rate:
        sentences.append(f"Each excitatory unit grows {config.regrowth_rate:g} synapses/s.")
    return " ".join(sentences) or None


def schedule_as_section(config: Config) -> Section | None:
    entries = sorted(config.schedule, key=lambda entry: to_steps(entry["at"]))
    rows = [
        [
            str(entry["at"]),
            shorten(", ".join(f"{key} = {entry[key]}" for key in entry if key != "at"), 200),
        ]
        for entry in entries[:_MOST_ENTRIES]
    ]
    if len(entries) > len(rows):
        rows.append(["", f"and {len(entries) - len(rows):,} more"])
    return Section("Schedule", rows) if rows else None


def has_data_for(kind: Kind, run: Run) -> bool:
    if not kind.optional:
        return True
    has = {
        "deaths": len(run.deaths()),
        "turnover": regrown_by(run, run.duration),
        "field": channel_names(run.config),
    }
    return bool(has[kind.function])


def settings_in_force(protocol: Protocol) -> dict[str, Any]:
    """Without those that have no effect, and with the user's arrays where they replace one."""
    unused = {*unused_settings(protocol.config), *_switched_off(protocol.config)}
    settings = protocol.config.as_written()
    for name, values in protocol.given_units.items():
        unit = "mV" if name in ("v_rest", "threshold") else "ms"
        settings |= {f"{name}_excitatory": None, f"{name}_inhibitory": None}
        settings[name] = f"by unit, {values.min():.3g} to {values.max():.3g} {unit}"
    if protocol.given_delays:
        settings["delay"] = "by synapse"
    return {name: value for name, value in settings.items() if name not in unused}


def caption_of(kind: Kind, run: Run) -> str:
    caption = (run.config.is_continuous and kind.continuous_caption) or kind.caption
    is_inhibitory = run.units.inhibitory[[pre for pre, _ in run.config.probe_synapses]]
    if kind.function != "synapses" or not is_inhibitory.any():
        return caption
    if is_inhibitory.all():
        return "The weights of the probed inhibitory synapses."
    return f"{caption} The last panel has the weights of the probed inhibitory ones."


def _switched_off(config: Config) -> Iterator[str]:
    if not is_ever_on(config, "death_above"):
        yield from ("death_window", "death_probability", "death_until")
    if not is_ever_on(config, "regrowth_rate"):
        yield from ("regrowth_rate", "regrowth_weight", "record_turnover")
    if not config.electrodes:
        yield "electrode_reach"


def _delays(protocol: Protocol) -> str:
    ranges = protocol.model.delays
    if ranges.are_one:
        return f"Every delay is {ranges.excitatory[0]} ms."
    origin = "drawn at random"
    if protocol.given_delays:
        origin = "given for each synapse"
    elif speed := protocol.config.conduction_speed:
        origin = f"set by distance, at {speed:g} cells/ms"
    excitatory, inhibitory = (" to ".join(map(str, sorted(set(ends)))) for ends in ranges)
    return (
        f"Delays are {origin}: {excitatory} ms from excitatory units, and {inhibitory} ms from "
        "inhibitory ones."
    )


def _regulation(config: Config) -> str | None:
    means = [_HOMEOSTASIS[config.homeostasis]] if config.homeostasis != "none" else []
    if config.inhibitory_rule != "none":
        means.append(f"inhibitory plasticity ({config.inhibitory_rule})")
    if not means:
        return None
    return f"Regulation toward {config.target_rate:g} spikes/s by {' and '.join(means)}."
