"""Reading users' text files, and writing files without losing what is there."""

import errno
import itertools
import os
import sys
import tempfile
import tomllib
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from stdpnet.errors import InputError

type PathLike = str | os.PathLike[str]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


class NameTaken(InputError):
    """A file of that name exists."""


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turns a failure to read the file into advice."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def parsing(path: PathLike, kind: str) -> Iterator[None]:
    """Turns a library's failure into advice. Parsers raise errors of any type on damaged files."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if isinstance(error, KeyError) and frame.f_globals["__name__"].startswith("stdpnet."):
            raise  # No parser raised it, so the fault is ours and not the file's.
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind}: {cause}.") from error


def read_text(path: Path) -> str:
    """The text of a file in a Unicode or Western Windows encoding, compressed or not."""
    from bs4 import UnicodeDammit

    with reading(path):
        content = path.read_bytes()
    if module := COMPRESSIONS.get(path.suffix.lower()):
        with parsing(path, f"a {module} file"):
            content = import_module(module).decompress(content)
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(
            f"{path} is neither text nor a format that stdpnet reads. Export it as CSV."
        )
    return text


def read_toml(path: PathLike) -> dict[str, Any]:
    with reading(path):
        text = Path(path).read_text(encoding="utf-8-sig")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Words and times need quotes, as in "500s".'
        ) from error


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turns a failure to create the file into advice. A full disk is no fault of the input."""
    try:
        yield
    except OSError as error:
        _raise_if_full(error, path)
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def _raise_if_full(error: BaseException, path: PathLike) -> None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Make room, and repeat the command."
        raise OSError(error.errno, f"Cannot write {path}: {os.strerror(error.errno)}. {advice}")
    if error.__context__:  # A writer may fail again as it cleans up, as that of PDF does.
        _raise_if_full(error.__context__, path)


def check_writable(path: Path, force: bool, inputs: Iterable[PathLike | None] = ()) -> None:
    """Not even `force` may replace one of the `inputs` that the new file is made from."""
    with writing(path):
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        for source in filter(None, inputs):
            if path.exists() and Path(source).exists() and path.samefile(source):
                raise InputError(f"{path} is an input. The output needs a file of its own.")
        tempfile.TemporaryFile(dir=path.parent).close()
    if os.path.lexists(path) and not force:
        raise NameTaken(f"{path} exists. Choose another name, or replace it with --force.")


def paths_in(given: object) -> set[PathLike]:
    """Whatever could name a file, among arguments or settings."""
    if isinstance(given, dict):
        given = list(given.values())
    if isinstance(given, list | tuple):
        return set().union(*map(paths_in, given))
    return {given} if isinstance(given, str | os.PathLike) else set()


def numbered_names(stem: str, suffix: str) -> Iterator[Path]:
    return (Path(f"{stem}{f'-{n}' if n > 1 else ''}{suffix}") for n in itertools.count(1))


def unused_name(stem: str, suffix: str) -> Path:
    return next(name for name in numbered_names(stem, suffix) if not os.path.lexists(name))


@contextmanager
def new_file(path: PathLike, force: bool, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """Yields a scratch path that takes the file's name only once it has been written whole."""
    with new_files([Path(path)], force, list(inputs)) as [scratch]:
        yield scratch


@contextmanager
def new_files(
    paths: Sequence[Path], force: bool, inputs: Sequence[PathLike | None] = ()
) -> Iterator[list[Path]]:
    """As `new_file`, for files that belong together. None takes its name before all are whole."""
    for path in paths:
        check_writable(path, force, inputs)
    scratches = [path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}") for path in paths]
    try:
        yield scratches
        for scratch in scratches:
            _sync(scratch)
        with ExitStack() as undo:
            for scratch, path in zip(scratches, paths, strict=True):
                is_new = not os.path.lexists(path)
                publish(scratch, path, force)
                if is_new:
                    undo.callback(path.unlink)
            undo.pop_all()
    except Exception as error:
        _raise_if_full(error, paths[0])
        raise
    finally:
        for scratch in scratches:
            scratch.unlink(missing_ok=True)


def publish(draft: Path, path: Path, force: bool) -> None:
    """Gives a finished file its name, in a way that outlasts a power cut."""
    try:
        # Unlike a rename, a link cannot replace a file that another process has just made.
        os.link(draft, path)
        draft.unlink()
    except OSError:
        check_writable(path, force)
        draft.replace(path)
    with suppress(OSError):  # Some file systems cannot sync a folder.
        _sync(path.parent)


def set_aside(path: Path, reason: object) -> None:
    """Frees the name of a file that cannot be used, and keeps the file."""
    kept = unused_name(f"{path.with_suffix('')}.rejected", path.suffix)
    with suppress(FileNotFoundError):  # Another process was first.
        path.rename(kept)
        print(f"Set aside as {kept}: {reason}", file=sys.stderr)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
