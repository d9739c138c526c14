"""Power spectra, by Welch's method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.columns import Columns
from stdpnet.errors import InputError
from stdpnet.times import format_ms

if TYPE_CHECKING:
    import pandas as pd

SHORTEST_SEGMENT = 4
_USUAL_SEGMENT = 1000
_SAMPLES_A_SECOND = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Columns):
    frequencies: NDArray[np.float64]
    """In Hz, from 0 to 500."""
    power: NDArray[np.float64]
    """Frequencies by channels: the one-sided density, in mV² / Hz."""
    channels: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().set_axis(["frequencies", *self.channels], axis="columns")


def power_spectrum(
    signals: NDArray[Any], channels: tuple[str, ...], segment: int | None = None
) -> Spectrum:
    """`signals` have a row for each ms. Segments overlap by half, and each loses its mean."""
    from scipy.signal import welch

    length = min(_USUAL_SEGMENT, len(signals)) if segment is None else segment
    if not SHORTEST_SEGMENT <= length <= len(signals):
        raise InputError(
            f"A spectrum needs a segment of {SHORTEST_SEGMENT}ms or more that fits into the "
            f"window. This one has {format_ms(length)}, and the window {format_ms(len(signals))}."
        )
    # One channel at a time, as the segments take many times the memory of the signal.
    each = [
        welch(signal.astype(np.float64), _SAMPLES_A_SECOND, nperseg=length) for signal in signals.T
    ]
    return Spectrum(each[0][0], np.column_stack([power for _, power in each]), channels)
