"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])

prange = numba.prange
CONFIG: Any = numba.config
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def helper(function: Function, inline: bool = False) -> Function:
    """Called by kernels alone. It cannot allocate, so its array views cost no reference counts."""
    options: dict[str, Any] = _OPTIONS | {
        "_nrt": False,
        "no_cpython_wrapper": True,
        "forceinline": inline,
    }
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    return helper(function, inline=True)


def kernel(function: Function, parallel: bool = False) -> Function:
    """Called from Python, and kept in Numba's cache wherever that can be written."""
    compiled = numba.njit(parallel=parallel, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def parallel_kernel(function: Function) -> Function:
    return kernel(function, parallel=True)


@helper
def share_of(count: int, shard: int, shards: int, each: int) -> tuple[int, int]:
    """A thread's range of items, when `count` groups of `each` are shared out whole."""
    return count * shard // shards * each, count * (shard + 1) // shards * each
