"""The compiled kernels after an upgrade, across a fork and on several threads."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ann_reference import SHAPES, random_images, random_model
from stdpnet.ann import kernels
from stdpnet.ann.images.imageset import Split
from stdpnet.ann.parameters import SGD
from stdpnet.ann.training import train_step

CALLER = """
from kernels.callee import value
from kernels.jit import kernel

@kernel
def call():
    return value()

print(call(), len(call.stats.cache_hits))
"""
CALLEE = "from kernels.jit import helper\nvalue = helper(lambda: {})"


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-B", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def trained_digest(name):
    model = random_model(SHAPES[name])
    optimiser = SGD(model.parameters.values())
    for seed in range(20):
        train_step(model, optimiser, Split(*random_images(model, seed=seed)), 0.01)
    return model.digest()


def test_the_cache_serves_until_a_called_function_changes():
    Path("kernels").mkdir()
    shutil.copy(Path(kernels.__file__).with_name("jit.py"), "kernels")
    Path("kernels/caller.py").write_text(CALLER)
    for value, hits in ("1", "0"), ("1", "1"), ("2", "0"):
        Path("kernels/callee.py").write_text(CALLEE.format(value))
        assert python("-m", "kernels.caller") == [value, hits]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_pool_trains_as_its_parent_does():
    expected = list(map(trained_digest, SHAPES))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(trained_digest, SHAPES).get(timeout=200) == expected


@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_threads_each_train_their_own_model(layer):
    """The workqueue is what Numba has without OpenMP or TBB. A process chooses only once."""
    python(__file__, NUMBA_THREADING_LAYER=layer)


if __name__ == "__main__":
    with ThreadPoolExecutor(len(SHAPES)) as pool:
        assert list(pool.map(trained_digest, SHAPES)) == list(map(trained_digest, SHAPES))
