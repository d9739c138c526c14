"""Gathers what the template needs to know of a run."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from stdpnet import __version__
from stdpnet.circuits.graph import Synapses
from stdpnet.errors import InputError
from stdpnet.files import new_files
from stdpnet.run.run import Run
from stdpnet.run.to_brian2.archive import Archive, is_uniform, literal
from stdpnet.run.to_brian2.injuries import Blow, injuries_until
from stdpnet.run.to_brian2.inputs import Pulses, background_pieces, piece_length
from stdpnet.run.to_brian2.limits import refuse_unrepeatable
from stdpnet.spiking.model import INHIBITORY, Model
from stdpnet.spiking.protocol import Phase
from stdpnet.times import format_ms

_IMPORTED = ("brian2", "numpy", "pathlib")
_SWITCHES = ("plasticity", "pruning")
_LEAST_DELAY = 2
# Brian2 has its own uses for two of our names.
_UNIT_PARAMETERS = {
    "v_rest": ("v_rest", "mV"),
    "threshold": ("v_threshold", "mV"),
    "tau_mem": ("tau_mem", "ms"),
    "refractory": ("t_refractory", "ms"),
}


class Parameter(NamedTuple):
    name: str
    dimension: str
    value: str
    is_shared: bool
    changes: bool


def write_script(run: Run, out: Path, force: bool, stop: str | None) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    if out.suffix != ".py":
        raise InputError(f"A Brian2 script needs a name that ends in .py, which {out} does not.")
    if out.stem in _IMPORTED:
        raise InputError(f"A script named {out.name} would import itself. Choose another name.")
    if not (steps := run.window(None, stop)[1]):
        raise InputError("A script that stops at 0s has nothing to simulate. Export a longer run.")
    refuse_unrepeatable(run, steps)
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"literal": literal, "quoted": ascii}
    template = templates.get_template("script.jinja")
    with (
        new_files([out, out.with_suffix(".npz")], force, [run.path]) as [script, arrays],
        ZipFile(arrays, "w", ZIP_DEFLATED, compresslevel=1) as file,
    ):
        script.write_text(template.render(_parts(run, steps, Archive(file))), encoding="utf-8")


def _parts(run: Run, stop: int, archive: Archive) -> dict[str, Any]:
    protocol = run.protocol
    model, config = protocol.model, protocol.config
    phases = [phase for phase in protocol.phases if phase.start < stop]
    plastic, fixed = run.synapses("0s"), run.fixed_synapses("0s")
    blows = injuries_until(run, stop, plastic, fixed)
    for number, blow in enumerate(blows):
        archive.put(f"injury_{number}_synapses", blow.synapses.astype(np.int32))
        archive.put(f"injury_{number}_kept", blow.kept)

    archive.put("excitatory", ~model.inhibitory)
    learns = model.inhibitory[fixed.pre] & ~model.inhibitory[fixed.post]
    learns &= INHIBITORY in model.learning_groups
    groups = {"plastic": plastic, "inhibitory": fixed.where(learns), "fixed": fixed.where(~learns)}

    if has_background := bool(config.background_rate):
        archive.put_pieces("background", background_pieces(protocol, stop))
    pulses = Pulses(protocol, stop)
    stimulus = None
    if len(pulses.units):
        archive.put_pieces("stimulus", pulses.pieces())
        archive.put("stimulus_unit", pulses.units)
        stimulus = {
            "names": list(dict.fromkeys(phase.conditions.stim for phase in phases)),
            "amplitude": archive.quantity("stimulus_amplitude", pulses.amplitudes, "mV"),
        }

    switches = {
        name: int(getattr(phases[0].conditions, name))
        for name in _SWITCHES
        if not all(getattr(phase.conditions, name) for phase in phases)
    }
    return {
        "version": __version__,
        "source": run.name,
        "config": config,
        "values": model.values,
        "unit_count": protocol.unit_count,
        "parameters": _unit_parameters(model, archive),
        "fixed_have_weights": model.fixed_have_weights,
        **{name: _group(name, synapses, model, archive) for name, synapses in groups.items()},
        "has_background": has_background,
        "stimulus": stimulus,
        "piece": piece_length(protocol),
        "switches": switches,
        "has_injuries": bool(blows),
        "schedule": _schedule(phases, blows, stop),
        "stop": stop,
        "our_spikes": run.spike_counts(format_ms(stop)).sum() if stop in run.snapshots else None,
    }


def _unit_parameters(model: Model, archive: Archive) -> list[Parameter]:
    parameters = []
    for ours, values in model.units.arrays().items():
        name, unit = _UNIT_PARAMETERS[ours]
        by_type = values[~model.inhibitory], values[model.inhibitory]
        if all(map(is_uniform, by_type)) and not is_uniform(values):
            choices = ", ".join(literal(each[0]) for each in by_type)
            value = f'np.where(arrays["excitatory"], {choices}) * {unit}'
        else:
            value = archive.quantity(name, values, unit)
        changes = ours == model.config.homeostasis
        dimension = "volt" if unit == "mV" else "second"
        is_shared = is_uniform(values) and not changes
        parameters.append(Parameter(name, dimension, value, is_shared, changes))
    return parameters


def _group(name: str, synapses: Synapses, model: Model, archive: Archive) -> dict[str, str] | None:
    """Brian2 refuses a group that has no synapses."""
    if not len(synapses):
        return None
    group = {end: archive.put(f"{name}_{end}", getattr(synapses, end)) for end in ("pre", "post")}
    if (synapses.delay > _LEAST_DELAY).any():
        group["delay"] = archive.quantity(f"{name}_delay", synapses.delay, "ms")
    if name == "plastic" and not model.config.is_continuous:
        levels = np.minimum(synapses.activation, 3)
        group["level"] = archive.quantity("plastic_level", levels)
    elif name != "fixed" or model.fixed_have_weights:
        group["weight"] = archive.quantity(f"{name}_weight", synapses.weight, "mV")
    return group


def _schedule(phases: list[Phase], blows: list[Blow], stop: int) -> list[tuple[int, list[str]]]:
    """The steps at which the script pauses, each with the statements that it then runs."""
    statements = defaultdict(list)
    for before, phase in pairwise(phases):
        for name in _SWITCHES:
            if (is_on := getattr(phase.conditions, name)) != getattr(before.conditions, name):
                statements[phase.start].append(f"{name} = {is_on:d}")
    for number, blow in enumerate(blows):
        statements[blow.step].append(f"injure({number})")
    return [(step, statements[step]) for step in sorted({*statements, stop})]
