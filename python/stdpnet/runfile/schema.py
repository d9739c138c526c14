"""The names in a run file. docs/run-file.md says what each holds.

A name with an @ is an attribute of the group before it.
"""

import json
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stdpnet.errors import InputError
from stdpnet.spiking.model import PLASTIC, Model

FORMAT = "stdpnet-run"
VERSION = 3

FORMAT_VERSION = "@format_version"
STEPS = "@steps"
HEADER = "header"
# HDF5 has no checksum for text, so these are written for other programs, and not read back.
FORMAT_TEXT = "@format"
CONFIG_TEXT = "@config"
WRITER_TEXT = "@stdpnet_version"

AREAS = "areas"
"""In a run that has areas, each is a group under this one, and has all the names of a run."""
STEERED_FROM = "@steered_from"

INHIBITORY = "units/inhibitory"
DIED_AT = "units/died_at"
WAS_KILLED = "units/was_killed"
IS_INPUT = "units/is_input"
UNIT_PARAMETERS = "units/parameters"
STIMULI = "stimuli"

SPIKES = "spikes"
SPIKE_OFFSETS = "spikes/offsets"
SPIKE_UNITS = "spikes/units"
HISTORY_LEVELS = "history/levels"
HISTORY_SPIKES = "history/spikes"
HISTORY_WEIGHTS = "history/weights"
EARLY = "early"
ONSETS = "presentations/onset"
DURATIONS = "presentations/duration"
LABELS = "presentations/label"
PROBED_POTENTIAL = "probes/potential"
PROBED_VALUE = "probes/value"
PROBED_ACTIVATION = "probes/activation"
FIELD = "field"
PRUNINGS = "prunings"
BIRTH_COUNTS = "births/counts"
BIRTH_PAIRS = "births/pairs"
PULSES = "pulses"
FIXED = "synapses/fixed"
SNAPSHOTS = "synapses/plastic"
AFFERENTS = "afferents"
RECORDED = (
    *(SPIKES, "history", "presentations", "probes", FIELD, PRUNINGS, "births", PULSES),
    *(FIXED, SNAPSHOTS, AFFERENTS, EARLY),
)
"""What only ever grows. The rest describes the run's latest step."""

END = "synapses/end"
END_WEIGHTS = "synapses/end@weights"
END_PRUNINGS = "synapses/end/prunings"
INJURED = "synapses/injured"
INJURIES = "synapses/injuries"
CHECKPOINT = "checkpoint"
CHECKPOINT_ROWS = "checkpoint/synapses"
PENDING_PULSES = "checkpoint/pulses"

COLUMNS = {"activation": np.uint8, "value": np.float32, "weight": np.float32, "delay": np.uint8}
"""What rows of synapses may have, besides `offsets` and `post`."""

PIECE = 1 << 20
"""Long arrays are read and copied about this many entries at a time."""
BYTES_A_SPIKE = 2
"""On disk, or a little less where the ids are compressed."""


def area(name: str) -> str:
    return f"{AREAS}/{name}"


def snapshot(step: int) -> str:
    return f"{SNAPSHOTS}/{step}"


def spike_counts(group: str) -> str:
    return f"{group}/spike_counts"


def thresholds(group: str) -> str:
    return f"{group}/threshold"


def end_levels(group: str) -> str:
    return f"{rows(END, group)}@levels"


def fixed_rows(model: Model, group: str) -> str:
    afferent = model.afferent_of(group)
    return f"{AFFERENTS}/{afferent.settings.source}/fixed" if afferent else FIXED


def history_levels(model: Model, group: str) -> str:
    afferent = model.afferent_of(group)
    return f"{AFFERENTS}/{afferent.settings.source}/levels" if afferent else HISTORY_LEVELS


def early(history: str) -> str:
    """The rows that come between the first ones of a history. Each begins with its step."""
    return f"{EARLY}/{history.removeprefix('history/')}"


def rows(snapshot: str, group: str) -> str:
    """Where a snapshot has one of the model's learning groups."""
    return snapshot if group == PLASTIC else f"{snapshot}/{group}"


def memory(group: str) -> str:
    return f"{CHECKPOINT}/memory/{group}"


def pack_header(settings: str, **others: Any) -> NDArray[np.uint8]:
    """From the settings as JSON, and what says which of the user's arrays there are."""
    text = f'{{"settings": {settings}, {json.dumps(others).removeprefix("{")}'
    return pack_text(text)


def pack_text(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def unit_dtype(units: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if units <= 1 << 16 else np.uint32


def is_compressed(name: str, dtype: DTypeLike) -> bool:
    """Only the spikes of large grids are worth it: they shrink from 4 bytes to under 1.5."""
    return name == SPIKE_UNITS and np.dtype(dtype) == np.uint32


def bytes_on_disk(name: str, rows: NDArray[Any]) -> int:
    return BYTES_A_SPIKE * rows.size if is_compressed(name, rows.dtype) else rows.nbytes


class Array(Protocol):
    """Like a NumPy array, but read only by slices of its rows, each of which is a new copy."""

    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


class Contents(Protocol):
    """A run's arrays and attributes by name, whether they are in a file or in memory."""

    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, name: str, /) -> Any: ...
    def require(self, condition: Any, fault: str) -> None: ...


class DamagedRun(InputError):
    @classmethod
    def of(cls, path: object, cause: object) -> DamagedRun:
        return cls(f"{path} is damaged ({cause}). Restore it from a copy, or simulate it again.")
