"""Found patterns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.patterns.settings import Search
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.tables import Section, number
from stdpnet.times import format_ms

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Pattern:
    units: tuple[Any, ...]
    delays_ms: tuple[float, ...]
    """The median delay of each later spike from the first: one fewer than there are units."""
    jitter_ms: tuple[float, ...]
    """The SD of each delay."""
    count: int
    expected: float | None
    p: float | None
    p_adjusted: float | None
    variants: int
    """How many variants and sub-patterns it stands for, itself included."""
    stimulus_locked: bool | None
    onsets_ms: NDArray[np.float64] = field(repr=False)

    @property
    def notation(self) -> str:
        delays = ", ".join(f"{round(delay, 1):g}" for delay in self.delays_ms)
        return f"⟨{', '.join(map(str, self.units))}; {delays}⟩"


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Sequence[Pattern]):
    """The significant patterns, strongest first, and what was searched."""

    patterns: list[Pattern]
    spikes: SpikeTrains
    unit_count: int
    search: Search
    unit_kind: str = "units"

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, index: Any) -> Any:
        return self.patterns[index]

    @property
    def method(self) -> str:
        return {
            "auto": f"analytic test, then {self.search.surrogates} surrogates where in doubt",
            "analytic": "analytic test, Bonferroni-adjusted over the whole search",
            "surrogate": f"{self.search.surrogates} surrogates, adjusted over the whole search",
            "none": "no significance test",
        }[self.search.test]

    @property
    def description(self) -> str:
        search, spikes = self.search, self.spikes
        alpha = "" if search.test == "none" else f", alpha {search.alpha:g}"
        return (
            f"Searched {len(spikes):,} spikes of {self.unit_count:,} {self.unit_kind} from "
            f"{spikes.start / 1000:g} to {spikes.stop / 1000:g} s for {search.min_spikes} to "
            f"{search.max_spikes} spikes within {format_ms(search.window)}, at steps of "
            f"{search.step:g}ms ±{search.jitter_steps * search.step:g}ms, repeated at least "
            f"{search.min_repeats} times ({self.method}{alpha})."
        )

    def section(self) -> Section:
        if not self:
            return Section(
                "No patterns were found."
                + " The surrogate test is slower but more sensitive."
                * (self.search.test == "analytic"),
                [],
            )
        timed = self[0].stimulus_locked is not None
        rows = [
            [
                str(place),
                pattern.notation,
                f"{pattern.count:,}",
                *(
                    number(value, ".2g" if value and value < 10 else ".0f")
                    for value in (pattern.expected, pattern.p, pattern.p_adjusted)
                ),
                *["locked" if pattern.stimulus_locked else "free"] * timed,
            ]
            for place, pattern in enumerate(self[:_SHOWN], start=1)
        ]
        title = f"{len(self):,} pattern{'s' * (len(self) > 1)}"
        if timed:
            locked = sum(pattern.stimulus_locked is True for pattern in self)
            title += f", {locked:,} of them locked to the stimulus"
        header = (
            "",
            "⟨units; delays in ms⟩",
            "count",
            "expected",
            "p",
            "adjusted p",
            *["stimulus"] * timed,
        )
        return Section(
            title + (f". The first {_SHOWN}:" if len(self) > _SHOWN else ":"), rows, header
        )

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        searched = {
            "spikes": len(self.spikes),
            "units": self.unit_count,
            "unit_kind": self.unit_kind,
        }
        searched |= {"start_ms": self.spikes.start, "stop_ms": self.spikes.stop}
        listed = [asdict(pattern) | {"onsets_ms": pattern.onsets_ms.tolist()} for pattern in self]
        return {
            "searched": searched,
            "settings": self.search.as_written(),
            "method": self.method,
            "patterns": listed,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.patterns, columns=list(Pattern.__dataclass_fields__))

    def __repr__(self) -> str:
        return f"{self.description}\n\n{self.section()}"
