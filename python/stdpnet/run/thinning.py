"""Copies a run with fewer of its spikes, as if only those had been recorded."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from stdpnet.errors import InputError
from stdpnet.run.coverage import Window, joined_windows, recorded_windows
from stdpnet.run.opening import new_storage
from stdpnet.run.run import Run
from stdpnet.runfile import header, schema
from stdpnet.runfile.recording import Recording
from stdpnet.runfile.sections import Section
from stdpnet.runfile.sources import FileSource
from stdpnet.spiking.areas import naming
from stdpnet.spiking.config import UNIT_GROUPS
from stdpnet.spiking.protocol import Protocol
from stdpnet.times import format_ms

_WRITTEN_ANEW = (schema.HEADER, schema.FORMAT_TEXT, schema.CONFIG_TEXT, schema.WRITER_TEXT)


def thin(
    run: Run,
    out: Path,
    force: bool,
    start: str | None,
    stop: str | None,
    units: Any,
    at: str | None,
) -> None:
    """If `run` is one area of several, the others keep all their spikes."""
    if start is None and stop is None and units is None:
        raise InputError("Say which spikes to keep, with --start, --stop or --units.")
    if at is not None and _group(units) != "si":
        raise InputError("--at only says when --units si are taken. Use --start.")
    with run.held() as held:
        if not isinstance(held, Section):
            raise InputError("An open simulation cannot be thinned. Give it an out, and close it.")
        original = held.file
        plan = header.read_plan(original)
        chosen = {_area_name(each): each for each in map(run.area, run.areas)}
        chosen = chosen or {_area_name(run): run}
        protocols = dict(plan.areas)
        for name, area in chosen.items():
            with naming(name):
                protocols[name] = _with_units(_with_window(area, start, stop), area, units, at)
        with new_storage(out, force, [run.path]) as copy:
            assert copy
            if plan.has_areas:
                copy.copy_from(original, without=[*_WRITTEN_ANEW, schema.AREAS])
                header.write_areas(copy, list(protocols), plan.seed)
            for name, protocol in protocols.items():
                section = header.section_of(copy, name, create=True)
                without = [*_WRITTEN_ANEW, *[schema.SPIKES] * (name in chosen)]
                section.copy_from(header.section_of(original, name), without)
                header.write_protocol(section, protocol)
                if name in chosen:
                    _copy_spikes(chosen[name], protocol, section)
            copy.commit()
        copy.close()


def _area_name(run: Run) -> str:
    assert isinstance(run.source, FileSource)
    return run.source.area


def _group(units: Any) -> str | None:
    return units.strip().lower() if isinstance(units, str) else None


def _with_window(run: Run, start: str | None, stop: str | None) -> Protocol:
    """The window concerns the past. Whatever `resume` adds is recorded as it would have been."""
    protocol, end = run.protocol, run.duration
    if start is None and stop is None:
        return protocol
    first, last = run.window(start, stop)
    if not (past := _clipped(recorded_windows(run), first, last)):
        raise InputError(
            f"{run.name} recorded no spikes from {format_ms(first)} to {format_ms(last)}. "
            "Choose another window."
        )
    planned = run.config.record_windows
    future = [(end, run.planned_duration)] if planned is None else list(planned)
    future = _clipped(future, end, max((stop for _, stop in future), default=end))
    return replace(
        protocol,
        config=run.config.model_copy(update={"record_windows": (*past, *future)}),
        records_extensions=planned is None or protocol.records_extensions,
    )


def _clipped(windows: list[Window], first: int, last: int) -> list[Window]:
    cut = ((max(start, first), min(stop, last)) for start, stop in windows)
    return [(start, stop) for start, stop in cut if start < stop]


def _with_units(protocol: Protocol, run: Run, units: Any, at: str | None) -> Protocol:
    if units is None or (group := _group(units)) == "all":
        return protocol
    # A unit that has died keeps the spikes of its life.
    mask = run.unit_mask(units, at, alive=np.ones(len(run.units), bool))
    run.coverage(units=mask)  # Refuses units that were not recorded.
    ids = tuple(np.flatnonzero(mask).tolist())
    setting = group if group in UNIT_GROUPS else ids
    return replace(
        protocol,
        config=protocol.config.model_copy(update={"record_units": setting}),
        recorded_inputs=ids if group == "input" else (),
    )


def _copy_spikes(run: Run, protocol: Protocol, section: Section) -> None:
    end, units = run.duration, protocol.recorded_units
    windows = joined_windows(protocol.config.record_windows, end)
    recording = Recording(section)
    # Every chunk takes its whole room on the disk, so theirs must suit what is kept.
    expected = units.sum() * sum(stop - start for start, stop in windows) / 100
    recording.start(schema.SPIKE_UNITS, schema.unit_dtype(len(units)), max(expected, 4096))
    recording.start(schema.SPIKE_OFFSETS, np.int64, max(end + 1, 1000))
    offsets, kept = (recording.series[name] for name in (schema.SPIKE_OFFSETS, schema.SPIKE_UNITS))

    def add_silence(until: int) -> None:
        bounds = [*range(len(offsets), until + 1, schema.PIECE), until + 1]
        for first, last in pairwise(bounds):
            recording.append(schema.SPIKE_OFFSETS, np.full(last - first, len(kept)))

    for start, stop in windows:
        add_silence(start)
        for piece in run.spike_pieces(format_ms(start), format_ms(stop), units):
            so_far = piece.times.searchsorted(np.arange(piece.start, piece.stop), "right")
            recording.append(schema.SPIKE_OFFSETS, len(kept) + so_far)
            recording.append(schema.SPIKE_UNITS, piece.units)
    add_silence(end)
    recording.write()
