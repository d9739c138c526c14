"""Found patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    """A firing sequence of any length. Its members are in order of delay."""

    units: tuple[Any, ...]
    delays_ms: tuple[float, ...]
    """The median delay of each later spike from the first: one fewer than there are units."""
    jitter_ms: tuple[float, ...]
    """The SD of each delay."""
    participation: tuple[float, ...]
    """For each member, the share of the occurrences in which it fired."""
    count: int
    expected: float | None
    p: float | None
    """Of its most significant part of up to `max_spikes` spikes, as is `p_adjusted`."""
    p_adjusted: float | None
    variants: int
    """How many significant short patterns were merged into it."""
    stimulus_locked: bool | None
    trial_locked: bool | None
    trial_latency_ms: float | None
    """From the trial's start to the first spike, if it is locked to that."""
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
    fewest_repeats: dict[int, int | None]
    """That the analytic test detects, by number of spikes. None where no number would do."""
    notes: tuple[str, ...]
    """What was left out, found out or assumed on the way."""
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
        search = self.search
        spikes = self.spikes
        alpha = "" if search.test == "none" else f", alpha {search.alpha:g}"
        stretches = f", in {self._stretches:,} separate stretches," if self._stretches > 1 else ""
        grown = " Each was then grown into its whole sequence." if search.group and self else ""
        return (
            f"Searched {len(spikes):,} spikes of {self.unit_count:,} {self.unit_kind} from "
            f"{spikes.start / 1000:g} to {spikes.stop / 1000:g} s{stretches} for patterns of "
            f"{search.min_spikes} to {search.max_spikes} spikes within {format_ms(search.window)}, "
            f"at steps of {search.step:.4g}ms ±{search.jitter_steps * search.step:.4g}ms, repeated "
            f"at least {search.min_repeats} times ({self.method}{alpha}).{grown}"
        )

    @property
    def _stretches(self) -> int:
        return 1 if self.spikes.stretches is None else len(self.spikes.stretches)

    def section(self) -> Section:
        if not self:
            return Section(self._negative_result(), [])
        shown = self.patterns[:_SHOWN]
        columns = {
            "": [str(place + 1) for place in range(len(shown))],
            "spikes": [str(len(pattern.units)) for pattern in shown],
            "count": [f"{pattern.count:,}" for pattern in shown],
            "expected": [_rounded(pattern.expected) for pattern in shown],
            "p": [_rounded(pattern.p) for pattern in shown],
            "adjusted p": [_rounded(pattern.p_adjusted) for pattern in shown],
        }
        title = f"{len(self):,} pattern{'s' * (len(self) > 1)}"
        if shown[0].stimulus_locked is not None:
            locked = sum(bool(pattern.stimulus_locked) for pattern in self)
            title += f", {locked:,} of them locked to the stimulus"
            columns["stimulus"] = ["locked" if each.stimulus_locked else "free" for each in shown]
        if shown[0].trial_locked is not None:
            locked = sum(bool(pattern.trial_locked) for pattern in self)
            title += f", {locked:,} of them locked to the trial's start"
            columns["trial"] = [
                f"locked at {each.trial_latency_ms:.0f} ms" if each.trial_locked else "free"
                for each in shown
            ]
        # Last, as a long sequence would push the figures out of sight.
        columns["⟨units; delays in ms⟩"] = [pattern.notation for pattern in shown]
        return Section(
            title + (f". The first {_SHOWN}:" if len(self) > _SHOWN else ":"),
            [list(row) for row in zip(*columns.values(), strict=True)],
            tuple(columns),
        )

    def _negative_result(self) -> str:
        limits = [
            f"{repeats:,} repeats of {size} spikes"
            for size, repeats in self.fewest_repeats.items()
            if repeats
        ]
        if not limits:
            return (
                "Nothing could be tested: with so few units or so short a stretch, no number of "
                "repeats would have been significant. This is not a negative result."
            )
        advice = " With surrogates, somewhat fewer may do."
        if self.search.test == "analytic":
            advice = " The slower surrogate test needs somewhat fewer."
        if self.search.min_repeats in self.fewest_repeats.values():
            advice = ""
        return (
            "No patterns were found. Among typical units, the fewest that the search could have "
            f"detected are about {', or '.join(limits)}.{advice}"
        )

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        searched = {
            "spikes": len(self.spikes),
            "units": self.unit_count,
            "unit_kind": self.unit_kind,
            "start_ms": self.spikes.start,
            "stop_ms": self.spikes.stop,
        }
        return {
            "searched": searched | ({"stretches": self._stretches} if self._stretches > 1 else {}),
            "settings": self.search.as_written(),
            "method": self.method,
            "notes": list(self.notes),
            "fewest_repeats": {str(size): least for size, least in self.fewest_repeats.items()},
            "patterns": [vars(each) | {"onsets_ms": each.onsets_ms.tolist()} for each in self],
        }

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.patterns, columns=list(Pattern.__dataclass_fields__))

    def __repr__(self) -> str:
        return "\n\n".join([self.description, *self.notes, str(self.section())])


def _rounded(value: float | None) -> str:
    return number(value, ".2g" if value and value < 10 else ".0f")
