"""Records made of arrays of one length."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Columns:
    def arrays(self) -> dict[str, NDArray[Any]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def __len__(self) -> int:
        return len(next(iter(self.arrays().values())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} rows of {', '.join(self.arrays())})"

    def where(self, mask: NDArray[np.bool_]) -> Self:
        rows = np.flatnonzero(mask)
        return replace(self, **{name: array[rows] for name, array in self.arrays().items()})

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = {}
        for name, array in self.arrays().items():
            if array.ndim == 1:
                columns[name] = array
            else:
                columns |= {f"{name}_{number}": column for number, column in enumerate(array.T)}
        return pd.DataFrame(columns)
