"""The arrays beside a script, and the text by which the script refers to them."""

from collections.abc import Iterable
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from stdpnet.run.to_brian2.inputs import Piece


def literal(number: Any, unit: str = "") -> str:
    """The shortest text that gives a number back at its own precision."""
    text = str(number).removesuffix(".0")
    return f"{text} * {unit}" if unit else text


def is_uniform(values: NDArray[Any]) -> bool:
    return bool((values == values[:1]).all())


class Archive:
    """An .npz file that is written array by array."""

    def __init__(self, file: ZipFile) -> None:
        self._file = file

    def put(self, name: str, values: NDArray[Any]) -> str:
        """Gives the expression that loads them."""
        with self._file.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, values, allow_pickle=False)
        return f'arrays["{name}"]'

    def quantity(self, name: str, values: NDArray[Any], unit: str = "") -> str:
        """Values that are all alike are written into the script instead."""
        if is_uniform(values):
            return literal(values[0], unit)
        stored = self.put(name, values)
        if values.dtype == np.float32:  # Or NumPy would multiply by the unit in float32.
            stored += ".astype(float)"
        return f"{stored} * {unit}" if unit else stored

    def put_pieces(self, name: str, pieces: Iterable[Piece]) -> None:
        for number, piece in enumerate(pieces):
            for column, values in zip(("ms", "index"), piece, strict=True):
                narrow = values.astype(np.min_scalar_type(values.max(initial=0)))
                self.put(f"{name}_{number}_{column}", narrow)
