"""The threads and the scratch memory of one network."""

import math
import weakref

import numba
import numpy as np

from stdpnet.ann.kernels.jit import CONFIG, Floats
from stdpnet.ann.kernels.lanes import LANES
from stdpnet.machine import thread_count

USEFUL_THREADS = 16  # each takes its share of a batch, and holds a gradient of its own


def aligned_zeros(*shape: int) -> Floats:
    """Starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    block = np.zeros(size + LANES, np.float32)
    start = -block.ctypes.data // 4 % LANES
    return block[start : start + size].reshape(shape)


class Workspace:
    """Reuses an array's memory once it is dropped: fresh pages cost more than a layer's work."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads, useful=USEFUL_THREADS)
        self._free: list[memoryview] = []

    def take_threads(self) -> None:
        numba.set_num_threads(min(self.threads, CONFIG.NUMBA_NUM_THREADS))

    def empty(self, *shape: int) -> Floats:
        size = math.prod(shape)
        # The block dropped last is the likeliest to be in the cache.
        for place in reversed(range(len(self._free))):
            if size <= len(self._free[place]) <= 2 * size:
                block = self._free.pop(place)
                break
        else:
            block = aligned_zeros(size).data
        array = np.frombuffer(block, np.float32, size)
        weakref.finalize(array, self._free.append, block)
        return array.reshape(shape)
