"""Writes a run's spikes or synapses in other programs' formats."""

from pathlib import Path
from typing import TYPE_CHECKING

from stdpnet.errors import choose
from stdpnet.files import new_file
from stdpnet.spikes.sonata import write_sonata

if TYPE_CHECKING:
    from stdpnet.run.results import Run


def export(
    run: "Run", to: str, out: Path, force: bool, start: str | None = None, stop: str | None = None
) -> Path:
    choose("format", to, ["sonata"])
    with new_file(out, force) as scratch:
        write_sonata(run.spike_pieces(start, stop), scratch)
    return out
