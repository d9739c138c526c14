"""Joins the parts of a recording, and keeps their ids apart."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.errors import InputError
from stdpnet.spikes.labels import some
from stdpnet.spikes.options import Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.stretches import Stretches


def join(found: list[tuple[Path, Part]], options: Options) -> Part:
    """The parts are taken as recorded at the same time or, with --trials files, as trials."""
    parts = [part for _, part in found]
    names = _names(found)
    several = len(set(names)) > 1
    if options.given.get("trials") == "files" and several:
        options.take("trials")
        parts = list(map(_as_trial, parts, names, strict=True))
    else:
        parts = [_named(part, name, several) for part, name in zip(parts, names, strict=True)]
        if len(set(names)) < len(names):
            options.notes.append("The files of each NEST recorder's threads share their ids.")
        if several:
            options.notes.append(
                f"{some(dict.fromkeys(names))} were taken as recorded at the same time, each with "
                "units of its own. If they are trials of the same units, pass --trials files."
            )
    return parts[0] if len(parts) == 1 else _concatenated(parts, names, options)


def _names(found: list[tuple[Path, Part]]) -> list[str]:
    """The parts' own names if those tell them apart, and otherwise those of their files."""
    own = [part.name for _, part in found]
    if all(own) and len(set(own)) == len(own):
        return own
    paths = [Path(part.recorder) if part.recorder else path.resolve() for path, part in found]
    files = _short_names(set(paths))
    parts_in = Counter(paths)
    return [
        f"{files[path]}:{name}" if name and parts_in[path] > 1 else files[path]
        for path, name in zip(paths, own, strict=True)
    ]


def _short_names(paths: set[Path]) -> dict[Path, str]:
    if len({path.stem for path in paths}) == len(paths):
        return {path: path.stem for path in paths}
    common = os.path.commonpath([path.parent for path in paths])
    return {path: path.relative_to(common).as_posix() for path in paths}


def _named(part: Part, name: str, prefixed: bool) -> Part:
    """A part that holds one unit without an id gives the unit its name."""
    if part.units.dtype.kind == "U" and (part.units == "").all():
        return replace(part, units=np.full(len(part), name))
    if not prefixed:
        return part
    ids, places = np.unique(part.units, return_inverse=True)
    return replace(part, units=np.array([f"{name}:{unit}" for unit in ids.tolist()], str)[places])


def _as_trial(part: Part, name: str) -> Part:
    if part.windows is not None:
        raise InputError("--trials files does not apply to files with timed trials of their own.")
    trials = (np.full(len(part), name), *part.trials)
    return replace(_named(part, "0", False), trials=trials, observed=None)


def _concatenated(parts: list[Part], names: list[str], options: Options) -> Part:
    if len({len(part.trials) for part in parts}) > 1:
        raise InputError(
            f"{some(dict.fromkeys(names))} do not mark trials by the same columns. "
            "Give them the same columns, or read them one at a time."
        )
    trials = zip(*(part.trials for part in parts), strict=True)
    observed = [part.observed for part in parts if part.observed is not None]
    return Part(
        np.concatenate([part.times for part in parts]),
        _end_to_end([part.units for part in parts]),
        trials=tuple(_end_to_end(list(columns)) for columns in trials),
        windows=_common_windows(parts, names, options),
        observed=np.concatenate(observed) if observed else None,
        notes=tuple(note for part in parts for note in part.notes),
    )


def _end_to_end(labels: list[NDArray[Any]]) -> NDArray[Any]:
    """NumPy would turn signed and unsigned ids into floats."""
    if {array.dtype.kind for array in labels} == {"i", "u"}:
        return np.concatenate(labels, dtype=np.int64, casting="unsafe")
    return np.concatenate(labels)


def _common_windows(parts: list[Part], names: list[str], options: Options) -> Stretches | None:
    windows = [part.windows for part in parts if part.windows is not None]
    if any(window.origins.any() for window in windows):
        raise InputError(f"{some(names)} have no clock in common. Read them one at a time.")
    if options.given.get("trials") != "ignore" and not all(w.equals(windows[0]) for w in windows):
        raise InputError(
            f"{some(names)} mark different trials. Read them one at a time or, if they were "
            "recorded together, pass --trials ignore."
        )
    return windows[0] if windows else None
