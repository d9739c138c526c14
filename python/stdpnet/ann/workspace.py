"""The threads and the scratch memory of one network."""

import math
import weakref
from collections import defaultdict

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
        self._free: dict[int, list[memoryview]] = defaultdict(list)

    def take_threads(self) -> None:
        numba.set_num_threads(min(self.threads, CONFIG.NUMBA_NUM_THREADS))

    def empty(self, *shape: int) -> Floats:
        size = math.prod(shape)
        # Blocks come in powers of two. The one dropped last is the likeliest to be in the cache.
        power = (size - 1).bit_length()
        free = self._free[power]
        block = free.pop() if free else aligned_zeros(1 << power).data
        array = np.frombuffer(block, np.float32, size)
        weakref.finalize(array, free.append, block)
        return array.reshape(shape)
