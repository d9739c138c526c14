"""No array or file may crash the interpreter. .ci/sanitize runs these with every access checked."""

import shutil

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import BUSY, records
from models import EVENTFUL
from stdpnet import InputError


def extremes(dtype):
    if dtype.kind == "f":
        return [np.nan, np.inf, -np.inf, -1, 0, 3e38, 1e-44]
    limits = np.iinfo(dtype)
    return [limits.min, limits.max, limits.max // 2, 0, 3, 255, 127]


def damage(file, rng):
    """Through HDF5, so that every checksum still holds and only our own checks stand guard."""
    items = []
    file.visititems(
        lambda name, item: items.append(name) if isinstance(item, h5py.Dataset) else None
    )
    name = rng.choice(
        [name for name in items if file[name].dtype.kind in "iuf" and file[name].size]
    )
    values, kind = file[name][:], rng.integers(6)
    if kind == 0:
        values = values[: rng.integers(len(values))]
    elif kind == 1:
        shapes = [np.tile(values, 2), values[..., None], -values.astype(float) - 0.5, values[::-1]]
        values = shapes[rng.integers(4)]
    elif kind == 2:
        area = file.get("areas/V2", file)
        owner, key = [
            (area, "steps"),
            (area["checkpoint"], "step"),
            (area["checkpoint"], "epoch_start"),
        ][rng.integers(3)]
        owner.attrs[key] = [-1, 0, 251, 2**62, "x", 1.5][rng.integers(6)]
        return key
    else:
        choices = np.array(extremes(values.dtype), values.dtype)
        hit = rng.random(values.shape) < rng.choice([0.01, 0.5, 1])
        values[hit] = rng.choice(choices)
    del file[name]
    file.create_dataset(name, data=values, maxshape=(None, *values.shape[1:]))
    return name


def refusals(uses, copies, seed):
    """Any other error is a fault."""
    rng, refused = np.random.default_rng(seed), 0
    for _ in range(copies):
        shutil.copy("sound.h5", "run.h5")
        with h5py.File("run.h5", "r+") as file:
            print(damage(file, rng))
        for use in uses:
            try:
                use()
            except InputError:
                refused += 1
    return refused


@pytest.mark.parametrize("bands", ["relative", "absolute"])
def test_a_damaged_run_is_refused_or_used(bands):
    with stdpnet.Simulation(**BUSY, bands=bands, out="sound.h5") as simulation:
        living = simulation.advance("200ms").run.synapses()
        simulation.injure(living.pre[::9], living.post[::9]).advance("177ms")
    uses = [
        lambda: stdpnet.load("run.h5").analyze(shuffles=3),
        lambda: stdpnet.load("run.h5").responses(),
        lambda: stdpnet.resume("run.h5", duration="520ms", threads=3),
    ]
    assert refusals(uses, 80, seed=len(bands)) > 40


def test_so_is_one_with_areas_deaths_and_regrowth():
    with stdpnet.Simulation(**EVENTFUL, out="sound.h5") as simulation:
        simulation.advance("300ms").area("V1").stimulate([1, 2]).stimulate([3], after="99ms")
        simulation.advance("77ms")
    uses = [
        lambda: records(stdpnet.load("run.h5")),
        lambda: stdpnet.resume("run.h5", duration="520ms", threads=3),
    ]
    assert refusals(uses, 20, seed=0) > 10
