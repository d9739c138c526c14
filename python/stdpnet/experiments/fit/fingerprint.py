"""A digest of a user's function, so that an edited one is never given the old one's outcomes."""

import hashlib
import io
import pickle
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from stdpnet.errors import InputError

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_LIBRARIES.append(Path(__file__).parents[2])


def fingerprint(function: Callable[..., Any]) -> str:
    """Of its code and of the values and functions that it names, but not of files that it reads."""
    try:
        _Describer(stream := io.BytesIO()).dump(function)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"The objective uses something that cannot be copied to a worker ({error}). Open or "
            "make that within the function."
        ) from error
    return hashlib.sha256(stream.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    """Writes code where pickle would write only its name. Nothing reads this back."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, protocol=5)
        self._described: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):  # Their order changes from process to process.
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, ModuleType):
            file = _own_file(value.__name__)
            return value.__name__, file.read_bytes() if file and file.is_file() else None
        if callable(value) and hasattr(value, "__qualname__") and not hasattr(value, "__self__"):
            is_new = id(value) not in self._described
            self._described.add(id(value))
            return value.__qualname__, _contents(value) if is_new else None
        return None


def _contents(value: Any) -> list[Any]:
    """Of a function or a class. A library's is known by its module, and by what it wraps."""
    module = getattr(value, "__module__", None)
    is_own = module == "__main__" or module not in sys.modules or _own_file(module)
    if is_own and isinstance(value, FunctionType):
        names = dict.fromkeys(_names_in(value.__code__))
        return [
            value.__code__,
            value.__defaults__,
            value.__kwdefaults__,
            [cell.cell_contents for cell in value.__closure__ or ()],
            [value.__globals__[name] for name in names if name in value.__globals__],
        ]
    if is_own and isinstance(value, type):
        members = [
            member.fget if isinstance(member, property) else getattr(member, "__func__", member)
            for name, member in vars(value).items()
            if name in ("__init__", "__call__") or not name.startswith("__")
        ]
        return [value.__bases__, members]
    return [module, getattr(value, "__wrapped__", None)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _own_file(module: str) -> Path | None:
    """The source of a module that is not an installed library."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or "site-packages" in file or any(map(Path(file).is_relative_to, _LIBRARIES)):
        return None
    return Path(file)
