"""How kernels are compiled."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

prange = numba.prange
CONFIG: Any = numba.config
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("[!.]*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:12]

# The right to use Numba's threads. Its own pool aborts if two threads enter it at once, and
# OpenMP's does not survive a fork, so a forked child never gets that right.
_POOL = threading.Lock()
os.register_at_fork(after_in_child=lambda: _POOL.acquire(blocking=False))


def helper[Function: Callable[..., Any]](function: Function, inline: bool = False) -> Function:
    """Called by kernels alone. It cannot allocate, so its array views cost no reference counts."""
    options: dict[str, Any] = _OPTIONS | {
        "_nrt": False,
        "no_cpython_wrapper": True,
        "forceinline": inline,
    }
    return cast(Function, numba.njit(**options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    return helper(function, inline=True)


def kernel[Function: Callable[..., Any]](function: Function, parallel: bool = False) -> Function:
    """Called from Python, and kept in Numba's cache wherever that can be written."""
    # The cache sees a kernel's name and own file, but neither its options nor what it calls.
    renamed = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    renamed.__qualname__ += f"_{'parallel' if parallel else 'serial'}_{_VERSION}"
    compiled = numba.njit(parallel=parallel, **_OPTIONS)(renamed)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def parallel_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Runs on Numba's threads if they are free, and otherwise on the caller's, to the same bits."""
    parallel, serial = kernel(function, parallel=True), kernel(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not _POOL.acquire(blocking=False):
            return serial(*arguments)
        try:
            return parallel(*arguments)
        finally:
            _POOL.release()

    return cast(Function, run)


@helper
def share_of(count: int, shard: int, shards: int, each: int) -> tuple[int, int]:
    """A thread's range of items, when `count` groups of `each` are shared out whole."""
    return count * shard // shards * each, count * (shard + 1) // shards * each
