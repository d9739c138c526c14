import html
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np

import stdpnet

COMMAND = [sys.executable, "-m", "stdpnet"]
# Fires densely and moves levels within a second, so that short tests see everything happen.
BUSY = {
    "preset": "circuits",
    "size": 20,
    "stim": "bars",
    "scaling": "constant_degree",
    "band_width": 6,
    "seed": 1,
}


def cli(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def local_dask(**size):
    from distributed import Client

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return Client(processes=False, set_as_default=False, **local, **size)


def unpack(name, folder="."):
    """What version 0.2.0 stored."""
    with tarfile.open(Path(__file__).parent / "data" / "0.2.0" / f"{name}.tar.xz") as archive:
        archive.extractall(folder)


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", Path(page).read_text().partition("<body>")[2]))


def flipped(content, count, within=None):
    """Copies of the bytes, each with one seeded bit flipped."""
    for bit in np.random.default_rng(0).integers(8 * (within or len(content)), size=count):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        yield damaged


def busy(**settings):
    return stdpnet.simulate(**BUSY | {"duration": "2s"} | settings)


def contents(run):
    """Everything that two equal runs must share."""
    spikes, shown = run.spikes(), run.presentations
    arrays = [spikes.times, spikes.units, run.history.levels, run.history.excitatory_rate]
    arrays += [shown.onsets, shown.labels, run.units.is_input, run.fixed_synapses().post]
    for at in run.snapshots:
        synapses = run.synapses(f"{at}ms")
        arrays += [synapses.pre, synapses.post, synapses.activation, run.spike_counts(f"{at}ms")]
    return arrays


def assert_same_run(first, second):
    for ours, theirs in zip(contents(first), contents(second), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def assert_same_spikes(first, second):
    np.testing.assert_array_equal(first.times, second.times)
    np.testing.assert_array_equal(first.units, second.units)


def records(run):
    """All that a run with any features hands out, by name."""
    with run.held():
        return _records(run)


def _records(run):
    found = {}

    def note(name, record):
        arrays = record.arrays() if hasattr(record, "arrays") else record._asdict()
        found.update({f"{name}.{column}": array for column, array in arrays.items()})

    for name in run.areas:
        found |= {f"{name}.{key}": array for key, array in records(run.area(name)).items()}
    for each in run.projections if run.areas else ():
        for at in *(f"{step}ms" for step in run.area(each.target).snapshots[1:-1]), None:
            note(f"{each} at {at}", run.projection(each.source, each.target, at))
        if each.plastic:
            note(str(each), run.projection_history(each.source, each.target))
    if run.areas:
        return found

    config, spikes = run.config, run.spikes()
    found |= {"spike times": spikes.times, "spike units": spikes.units}
    for name in "history", "weight_history", "presentations", "units":
        note(name, getattr(run, name))
    methods = ["deaths", "injuries", "injured_synapses", "lifetimes", "stimulus"]
    methods += ["prunings"] * config.record_prunings
    methods += ["probes"] * bool(config.probe_units or config.probe_synapses)
    methods += ["field"] * bool(config.record_field or config.electrodes)
    for name in methods:
        note(name, getattr(run, name)())
    for at in *(f"{step}ms" for step in run.snapshots[1:-1]), None:
        for name in "synapses", "fixed_synapses":
            synapses = getattr(run, name)(at)
            note(f"{name} at {at}", synapses)
            found[f"weights of {name} at {at}"] = synapses.weight
        for name in "thresholds", "spike_counts", "alive_at":
            found[f"{name} at {at}"] = getattr(run, name)(at)
    return {name: np.array(array) for name, array in found.items()}


def assert_same_records(first, second):
    """Of two runs, or of their `records`, to the bit."""
    first, second = (each if isinstance(each, dict) else records(each) for each in (first, second))
    assert first.keys() == second.keys()
    for name, array in first.items():
        np.testing.assert_array_equal(array, second[name], err_msg=name)
