"""The same model in Brian2's C++ standalone mode, made as fast as Brian2 allows.

- Synapses are event-driven and float32. L is kept multiplied by exp(t / tau_act), so that no event
  needs an exponential or a timestamp. Traces live in the units, not in the synapses.
- The two-step delay is two variables of the target, so there is no spike queue to keep.
- Background events are drawn as gaps, not as one random number for each unit and step.
- Only the simulation loop is timed: code generation, compiling, loading and writing are left out.

Unlike stdpnet, it checks a synapse's band only at spikes, and applies simultaneous pre- and
postsynaptic spikes one after the other. Both shortcuts favour Brian2. The second changes the course
of a saturated network, so it is dropped for those.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import brian2 as b2
import numpy as np

Array = np.ndarray

UNIT_STEP = """
v = v * k_mem + arriving
arriving = sent
sent = 0
M = M * k_syn * int(M > 1e-6)
"""
BACKGROUND = """
arriving += background_psp
next_event += 1 + int(-log(1 - 0.9999999 * rand()) * mean_gap)
"""
# `scale` is exp(t / tau_act).
MOVE_LEVEL = """
up = int(L > (band_spacing * level + band_width) * scale) * int(level > 0)
down = int(L < band_spacing * level * scale) * int(level > 0)
held = up * int(level == 3)
level += up - held - down
moved = up + down
L = L * (1 - moved) + moved * (band_spacing * level + band_width * 0.5 * (1 + held)) * scale
"""
DELIVER = "sent_post += psp_plastic * (level + int(level == 3))\n"
ON_PRE = {False: "L -= M_post * scale", True: "L += (fires_post * M_pre - M_post) * scale"}
ON_POST = {False: "L += M_pre * scale", True: "L += (1 - fires_pre) * M_pre * scale"}
NOTE_FIRING = "fires = int(v >= threshold and t_in_timesteps >= ready_at)"


@dataclass(frozen=True)
class Model:
    """A network as plain arrays. `parameters` are those of stdpnet's core."""

    parameters: dict[str, float]
    inhibitory: Array
    plastic: tuple[Array, Array]
    fixed: tuple[Array, Array]
    presentation: tuple[Array, Array]
    amplitude: float
    period: int
    saturates: bool


@dataclass(frozen=True)
class Result:
    seconds: float
    spikes: int
    surviving_fraction: float


def simulate(model: Model, stops: list[int], threads: int, folder: Path) -> Result:
    """Runs to the last of `stops`, rebuilding the network from the survivors at each other one."""
    count = len(model.plastic[0])
    middle = 2 * model.parameters["band_spacing"] + model.parameters["band_width"] / 2
    units: dict[str, Array] = {}
    synapses = {
        "i": model.plastic[0],
        "j": model.plastic[1],
        "level": np.full(count, 2),
        "L": np.full(count, middle),
    }
    seconds, spikes = 0.0, 0
    for start, stop in pairwise([0, *stops]):
        if start % model.period:
            raise ValueError("rebuilds must fall on the start of a presentation")
        b2.device.reinit()
        b2.set_device("cpp_standalone", directory=str(folder))
        b2.prefs.core.default_float_dtype = np.float32
        b2.prefs.devices.cpp_standalone.openmp_threads = threads if threads > 1 else 0
        b2.defaultclock.dt = b2.ms
        b2.seed(start + 1)
        network = _build(model, units, synapses)
        network.run((stop - start) * b2.ms, namespace=_constants(model))

        seconds += b2.device._last_run_time
        spikes += int(network["monitor"].num_spikes)
        units = {
            name: getattr(network["units"], name)[:] for name in ("v", "arriving", "sent", "M")
        }
        alive = network["plastic"].level[:] > 0
        synapses = {name: getattr(network["plastic"], name)[:][alive] for name in synapses}
        synapses["L"] *= np.exp((start - stop) / model.parameters["tau_act"])
    return Result(seconds, spikes, len(synapses["i"]) / count)


def _constants(model: Model) -> dict[str, Any]:
    given = model.parameters
    return given | {
        "k_mem": np.exp(-1 / given["tau_mem"]),
        "k_syn": np.exp(-1 / given["tau_syn"]),
        "mean_gap": -1 / np.log1p(-given["background_probability"]),
        "amplitude": model.amplitude,
    }


def _build(model: Model, state: dict[str, Array], synapses: dict[str, Array]) -> b2.Network:
    given = model.parameters
    units = b2.NeuronGroup(
        len(model.inhibitory),
        """v : 1
        arriving : 1
        sent : 1
        M : 1
        fires : 1
        ready_at : integer
        pause : integer (constant)
        next_event : integer""",
        threshold="v >= threshold and t_in_timesteps >= ready_at",
        reset="v = 0; M = trace_max / k_syn; ready_at = t_in_timesteps + 1 + pause",
        events={"background": "t_in_timesteps >= next_event"},
        name="units",
    )
    units.run_regularly(UNIT_STEP + NOTE_FIRING * model.saturates, when="groups", name="unit_step")
    units.run_on_event("background", BACKGROUND)
    units.pause = np.where(
        model.inhibitory, given["refractory_inhibitory"], given["refractory_excitatory"]
    )
    gaps = np.random.default_rng(len(synapses["i"])).geometric
    units.next_event = gaps(given["background_probability"], len(units)) - 1
    units.set_states(state)

    plastic = b2.Synapses(
        units,
        units,
        "L : 1\nlevel : integer\nscale : 1 (shared)",
        on_pre=DELIVER + ON_PRE[model.saturates] + MOVE_LEVEL,
        on_post=ON_POST[model.saturates] + MOVE_LEVEL,
        delay={"pre": 0 * b2.ms, "post": 0 * b2.ms},
        name="plastic",
    )
    plastic.connect(i=synapses["i"], j=synapses["j"])
    plastic.set_states({"L": synapses["L"], "level": synapses["level"]})
    plastic.run_regularly("scale = exp((t_in_timesteps + 1) / tau_act)", name="rescale")
    network = b2.Network(units, plastic, b2.SpikeMonitor(units, name="monitor"))

    pre, post = model.fixed
    for kind, chosen in (
        ("excitatory", ~model.inhibitory[pre]),
        ("inhibitory", model.inhibitory[pre]),
    ):
        fixed = b2.Synapses(
            units, units, on_pre=f"sent_post += psp_{kind}", delay=0 * b2.ms, name=kind
        )
        fixed.connect(i=pre[chosen], j=post[chosen])
        network.add(fixed)

    steps, stimulated = model.presentation
    if len(steps):
        driven, numbers = np.unique(stimulated, return_inverse=True)
        stimulus = b2.SpikeGeneratorGroup(
            len(driven), numbers, steps * b2.ms, period=model.period * b2.ms, name="stimulus"
        )
        drive = b2.Synapses(
            stimulus, units, on_pre="arriving_post += amplitude", delay=0 * b2.ms, name="drive"
        )
        drive.connect(i=np.arange(len(driven)), j=driven)
        network.add(stimulus, drive)
    return network
