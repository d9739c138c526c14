"""What a run will need of the machine, worked out before anything is built or written."""

import shutil
import sys
import tempfile
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from stdpnet.errors import InputError
from stdpnet.files import PathLike
from stdpnet.machine import MOST_THREADS, format_bytes, memory_limit, thread_count
from stdpnet.runfile.ensemble import Ensemble
from stdpnet.runfile.schema import BYTES_A_SPIKE, COLUMNS, unit_dtype
from stdpnet.spiking.areas import Plan, naming
from stdpnet.spiking.delays import ranges_by_rule
from stdpnet.spiking.electrodes import channel_names
from stdpnet.spiking.grid import connectivity
from stdpnet.spiking.network import Network
from stdpnet.spiking.protocol import Protocol

_LARGE_FILE = 1e9
_UNITS_WORTH_A_THREAD = 2000
_INTERPRETER_BYTES = 150e6
_BYTES_A_PRUNING = 24
# The core counts a step's excitatory activations (4 at most each) and inhibitory spikes in 16 bits.
MOST_INPUTS = 16_383
MOST_PLASTIC = 4_000_000_000


@dataclass(frozen=True)
class Needs:
    """Expected synapse counts, and bytes."""

    plastic: float
    fixed: float
    memory: float
    least_disk: float
    likely_disk: float


def estimate(protocol: Protocol, threads: int, start: int = 0) -> Needs:
    """For a run's steps from `start` on."""
    config = protocol.config
    units = protocol.unit_count
    share = config.inhibitory_share if protocol.given_types is None else protocol.given_types.mean()
    if protocol.given_wiring:
        synapses = float(len(protocol.given_wiring.targets))
        from_excitatory = synapses * (1 - share)
    else:
        rule = connectivity(config)
        from_excitatory = units * (1 - share) * rule.excitatory.out_degree(config.size)
        synapses = from_excitatory + units * share * rule.inhibitory.out_degree(config.size)
    plastic = from_excitatory * (1 - share)
    fixed = synapses - plastic
    inhibitory = (synapses - from_excitatory) * (1 - share) * (config.inhibitory_rule != "none")
    for afferent in protocol.afferents:
        incoming = afferent.expected_synapses(config.size)
        learning = incoming * (1 - share) * afferent.settings.plastic
        plastic += learning
        fixed += incoming - learning

    # Bytes for each synapse, beyond those of the default model.
    delay = not (protocol.given_delays or ranges_by_rule(config)).are_one
    weight = 4 * config.is_continuous
    fixed_weight = 4 * protocol.fixed_have_weights
    sources = units + sum(len(afferent.inhibitory) for afferent in protocol.afferents)
    memory = _INTERPRETER_BYTES + (8 + delay) * (plastic + inhibitory)
    memory += 450 * units + 40 * threads * sources
    memory += (4 + fixed_weight if delay or fixed_weight else 2.3) * (fixed - inhibitory)

    id_bytes = unit_dtype(units)().itemsize
    steps = config.duration - start
    windows = config.record_windows
    recorded = steps if windows is None else min(steps, sum(end - begin for begin, end in windows))
    recorded *= units if config.record_units is None else _recorded_count(protocol)
    probed = 4 * len(config.probe_units) + 5 * len(config.probe_synapses)
    least = steps * (8 + probed / config.probe_interval + 4 * len(channel_names(config)))
    plastic_bytes = (id_bytes + 1 + weight + delay) * plastic
    inhibitory_bytes = (id_bytes + 4 + delay) * inhibitory
    fixed_bytes = (id_bytes + fixed_weight + delay) * (fixed - inhibitory)
    least += (start == 0) * (plastic_bytes + inhibitory_bytes + fixed_bytes)
    # Units fire at about the background's rate, and three times that in the first minute. About
    # half of the plastic synapses are left for each snapshot and for two checkpoints.
    rate = (
        config.background_rate / 1000 * (1 + 2 * max(0, min(steps, 60_000 - start)) / (steps or 1))
    )
    snapshots = sum(start < step <= config.duration for step in config.snapshots)
    born = config.regrowth_rate / 1000 * steps * units * (1 - share) * config.record_turnover
    prunings = plastic * (config.record_prunings or born > 0) + born
    likely = least + BYTES_A_SPIKE * recorded * rate
    likely += _BYTES_A_PRUNING * prunings + 2 * id_bytes * born
    likely += (snapshots + 2) * (plastic_bytes / 2 + inhibitory_bytes) + (4 - weight) * plastic
    return Needs(plastic, fixed, memory, least, likely)


def checkpoint_bytes(ensemble: Ensemble) -> float:
    """The most that a checkpoint and a snapshot can add to the file now."""
    return sum(map(_checkpoint_bytes, ensemble.networks.values()))


def _checkpoint_bytes(network: Network) -> float:
    id_bytes = unit_dtype(network.unit_count)().itemsize
    synapses = 29 * len(network.injured)
    for group in network.model.learning_groups:
        columns = sum(np.dtype(COLUMNS[name]).itemsize for name in network.model.columns(group))
        synapses += (3 * (id_bytes + columns) + 4) * network.core.living_as_stored(group)
    return 1e6 + 120 * network.unit_count + synapses


def free_bytes(path: PathLike | None) -> int:
    """On the disk of a run's file, or of temporary files."""
    return shutil.disk_usage(tempfile.gettempdir() if path is None else Path(path).parent).free


def blocks_by_area(plan: Plan, threads: int) -> dict[str, int]:
    """As few as let the threads share the units evenly, since each block visits every spike."""
    counts = np.array([protocol.unit_count for protocol in plan.areas.values()])
    fair_share = counts.sum() / threads
    for per_thread in 1, 2, 3, 4, 6, 8:
        blocks = np.maximum(np.rint(counts / fair_share * per_thread), 1).astype(int)
        edges = np.append(0, np.repeat(counts / blocks, blocks).cumsum()) / fair_share
        if abs(edges[:, None] - np.arange(threads + 1)).min(axis=0).max() <= 0.05:
            break
    return dict(zip(plan.areas, np.minimum(blocks, MOST_THREADS).tolist(), strict=True))


def plan_resources(
    plan: Plan, step: int, path: PathLike | None, threads: int | None, shown: bool
) -> int:
    """Refuses a run that cannot work, announces one that can, and returns its thread count."""
    units = sum(protocol.unit_count for protocol in plan.areas.values())
    threads = thread_count(threads, useful=units // _UNITS_WORTH_A_THREAD)
    blocks = blocks_by_area(plan, threads)
    each = {name: estimate(protocol, blocks[name], step) for name, protocol in plan.areas.items()}
    needs = Needs(*np.sum(list(map(astuple, each.values())), axis=0))
    needs = replace(needs, memory=needs.memory - (len(each) - 1) * _INTERPRETER_BYTES)
    if step == 0:
        for name, protocol in plan.areas.items():
            with naming(name):
                _check_network_fits(protocol, each[name])
        _check_memory("The areas have", needs, "Choose fewer or smaller ones")
    free = free_bytes(path)
    disk, room, memory = map(format_bytes, (needs.likely_disk, free, needs.memory))
    if needs.least_disk > free:
        raise InputError(
            f"{path or 'The simulation'} will take about {disk}, but its disk has {room} free. "
            "Write it elsewhere, or shorten the run."
        )
    if shown:
        print(f"Writing {path} (seed {plan.seed})", file=sys.stderr)
    if (shown and needs.likely_disk > _LARGE_FILE) or needs.likely_disk > free:
        print(
            f"At usual firing rates, this will take about {disk} of disk ({room} free) and up to "
            f"{memory} of memory. record_units and record_windows make the file smaller.",
            file=sys.stderr,
        )
    return threads


def _check_network_fits(protocol: Protocol, needs: Needs) -> None:
    size = protocol.config.size
    synapses = needs.plastic + needs.fixed
    remedy = "Choose a smaller size"
    if protocol.config.scaling != "constant_degree":
        remedy += ", or set scaling=constant_degree, under which synapses grow only with the units"
    _check_memory(f"Size {size} has", needs, remedy)
    wiring = protocol.given_wiring
    # Drawn in-degrees scatter around their mean, by far less than a tenth.
    inputs = 1.1 * synapses / protocol.unit_count
    if wiring:
        incoming = 1.1 * (synapses - len(wiring.targets)) / protocol.unit_count
        inputs = np.bincount(wiring.targets).max(initial=0) + max(incoming, 0)
    if inputs > MOST_INPUTS or needs.plastic > MOST_PLASTIC:
        raise InputError(
            f"A network may have {MOST_PLASTIC:,} plastic synapses, and {MOST_INPUTS:,} synapses "
            f"onto a unit. This one has about {needs.plastic:,.0f} and {inputs:,.0f}. {remedy}."
        )


def _check_memory(subject: str, needs: Needs, remedy: str) -> None:
    if needs.memory > (limit := memory_limit()):
        raise InputError(
            f"{subject} about {needs.plastic + needs.fixed:,.0f} synapses, needing "
            f"{format_bytes(needs.memory)} of memory, but this process can have "
            f"{format_bytes(limit)}. {remedy}."
        )


def _recorded_count(protocol: Protocol) -> int:
    """Without placing the units, which takes long on a grid that may yet be refused."""
    chosen, share = protocol.config.record_units, protocol.config.inhibitory_share
    if chosen in ("excitatory", "inhibitory"):
        return round(protocol.unit_count * (share if chosen == "inhibitory" else 1 - share))
    return len(protocol.recorded_inputs if chosen == "input" else chosen or ())
