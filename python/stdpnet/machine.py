"""What this process may use of the machine."""

import math
import os
import resource
from numbers import Integral

from stdpnet import _core, cgroups
from stdpnet.errors import InputError, choose

MOST_THREADS = 256


def allowed_cores() -> int:
    return math.ceil(min([os.process_cpu_count() or 1, *cgroups.core_quotas()]))


def thread_count(asked: int | None, useful: int = MOST_THREADS) -> int:
    if asked is None:
        return max(1, min(allowed_cores(), useful, MOST_THREADS))
    if not isinstance(asked, Integral) or not 1 <= asked <= MOST_THREADS:
        raise InputError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {asked!r}.")
    return int(asked)


def instruction_set() -> str:
    """The widest that the processor has, unless STDPNET_ISA names another."""
    available = _core.instruction_sets()
    return choose("STDPNET_ISA", os.environ.get("STDPNET_ISA") or available[-1], available)


def memory_limit() -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    limits += cgroups.memory_limits()
    return min(limit for limit in limits if limit > 0)


def format_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
