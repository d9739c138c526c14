"""Turns stored rows into synapses."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.graph import Synapses, Usual
from stdpnet.runfile.reader import Rows
from stdpnet.spiking.injuries import Injured
from stdpnet.spiking.model import Model


def as_synapses(
    pieces: Iterable[Rows], model: Model, others: Synapses | None = None
) -> Iterator[Synapses]:
    """Each piece also gets those of the `others` that have its sources."""
    least_delays = np.array([least for least, _ in model.delays], np.uint8)
    usual = Usual(model.inhibitory, model.values.psps, least_delays)
    last = 0
    for rows in pieces:
        first, last = last, last + len(rows.offsets) - 1
        piece = Synapses(
            pre=np.arange(first, last, dtype=np.int32).repeat(np.diff(rows.offsets)),
            post=rows.post.astype(np.int32),
            activation=np.ones(len(rows.post), np.uint8)
            if rows.activation is None
            else rows.activation,
            unit_count=len(model.inhibitory),
            own_weight=rows.weight,
            own_delay=rows.delay,
            usual=usual,
        )
        yield piece if others is None else piece.merged(others.of_sources(first, last))


def intact(
    pieces: Iterable[Synapses], alive: NDArray[np.bool_], injured: Injured
) -> Iterator[Synapses]:
    """Without the synapses of the dead, and the injured ones."""
    if alive.all() and not len(injured):
        yield from pieces
        return
    injured_keys = np.append(injured.pre * len(alive) + injured.post, len(alive) ** 2)
    for piece in pieces:
        keys = piece.pre.astype(np.int64) * len(alive) + piece.post
        is_injured = injured_keys[injured_keys.searchsorted(keys)] == keys
        yield piece.where(alive[piece.pre] & alive[piece.post] & ~is_injured)
