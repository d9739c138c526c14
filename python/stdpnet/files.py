"""Reading users' text files, and writing files without losing what is there."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turns a failure to read the file into advice."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def read_toml(path: PathLike) -> dict[str, Any]:
    with reading(path):
        text = Path(path).read_text(encoding="utf-8-sig")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Words and times need quotes, as in "500s".'
        ) from error


def check_writable(path: Path, force: bool) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises on forbidden folders)
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another one.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if os.path.lexists(path) and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


@contextmanager
def new_file(path: PathLike, force: bool) -> Iterator[Path]:
    """Yields a scratch path that takes the file's name only once it has been written whole."""
    path = Path(path)
    check_writable(path, force)
    scratch = path.with_name(f".partial-{os.getpid()}{path.suffix}")
    try:
        scratch.touch()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield scratch
        check_writable(path, force)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
