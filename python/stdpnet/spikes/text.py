"""Spikes as CSV."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from stdpnet.spikes.trains import SpikeTrains


def write_csv(windows: Iterable[SpikeTrains], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("time_ms,unit\n")
        for window in windows:
            # Each time and each unit is turned into text once, however many spikes share it.
            starts = np.flatnonzero(np.diff(window.times, prepend=-np.inf))
            ids, which = np.unique(window.units, return_inverse=True)
            lines = np.array([f",{unit}\n" for unit in ids.tolist()], object)[which].tolist()
            stops = [*starts[1:].tolist(), len(lines)]
            for time, start, stop in zip(
                window.times[starts].tolist(), starts.tolist(), stops, strict=False
            ):
                text = repr(time).removesuffix(".0")
                file.write(text + text.join(lines[start:stop]))
