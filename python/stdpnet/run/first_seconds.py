"""The spike counts of a run's first seconds, whichever version wrote its file."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from stdpnet.run.coverage import recorded_windows
from stdpnet.runfile import early, histories, schema
from stdpnet.times import format_ms

if TYPE_CHECKING:
    from stdpnet.run.run import Run


def spike_samples(run: Run, contents: schema.Contents) -> NDArray[np.int64]:
    """Rows of a step, and the excitatory and the inhibitory spikes before it."""
    stored = histories.early_rows(contents, schema.HISTORY_SPIKES)
    return np.vstack([stored, _counted_from_spikes(run, stored[:, 0])])


def _counted_from_spikes(run: Run, stored: NDArray[np.int64]) -> NDArray[np.int64]:
    """The early samples that an older file lacks, as far as it recorded every spike."""
    start, stop = min(recorded_windows(run), default=(0, 0))
    due = (step for step in early.SPIKE_STEPS if early.is_due(step, early.SPIKE_STEPS, run.config))
    steps = np.setdiff1d([step for step in due if step <= stop], stored).astype(np.int64)
    if start or not len(steps) or not run.recorded_units.all():
        return np.empty((0, 3), np.int64)
    counts = np.zeros((len(steps), 2), np.int64)
    inhibitory = run.units.inhibitory
    for piece in run.spike_pieces("0s", format_ms(steps[-1])):
        for column, times in enumerate((piece.times, piece.times[inhibitory[piece.units]])):
            counts[:, column] += times.searchsorted(steps)
    return np.column_stack([steps, counts[:, 0] - counts[:, 1], counts[:, 1]])
