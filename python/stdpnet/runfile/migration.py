"""The one place that knows older formats.

Versions 1 and 2 have the arrays of version 3, except for its header: they keep the settings and
the stimuli's names in text attributes. Their chunk indexes have no checksums, so a run that is
continued is first copied into a new file. Their checkpoints have one trace for each unit, which
serves it as a source and as a target. They list the injured synapses, but not the injuries.
"""

from itertools import count, takewhile

import numpy as np

from stdpnet.runfile import schema
from stdpnet.runfile.sections import Section
from stdpnet.spiking.model import PLASTIC

_TRACE = "checkpoint/trace"
_RECENT = "checkpoint/recent"


def is_old(storage: Section) -> bool:
    return bool(storage[schema.FORMAT_VERSION] < schema.VERSION)


def bring_up_to_date(storage: Section) -> None:
    """In memory only, so that reading never changes a file."""
    if is_old(storage):
        groups = takewhile(storage.__contains__, (f"{schema.STIMULI}/{n}" for n in count()))
        names = [storage[f"{group}@name"] for group in groups]
        storage.stand_ins[schema.HEADER] = schema.pack_header(
            storage[schema.CONFIG_TEXT], stimuli=names
        )
        if schema.INJURED in storage:
            steps, hits = np.unique(storage[f"{schema.INJURED}/since"][:], return_counts=True)
            storage.stand_ins[schema.INJURIES] = np.column_stack([steps, hits, hits])


def bring_checkpoint_up_to_date(storage: Section) -> None:
    """Apart from the rest, as it takes a while and only a run that is continued needs it."""
    if _TRACE not in storage:
        return
    trace = np.abs(storage[_TRACE][:])
    fired = np.unpackbits(storage[_RECENT][:], bitorder="little").reshape(len(trace), -1)
    after_last_spike = (fired.shape[1] - fired[:, ::-1].argmax(axis=1)) * fired.any(axis=1)
    memory = {"target_traces": trace, "source_traces": trace, "source_ticks": after_last_spike}
    for name, values in memory.items():
        storage.stand_ins[f"{schema.memory(PLASTIC)}/{name}"] = values
