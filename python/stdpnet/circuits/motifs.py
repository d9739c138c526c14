"""A circuit's triads, beside those of its shuffled controls."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.controls import as_rows, beside, control_count, measuring_controls
from stdpnet.circuits.triads import TRIADS, triad_census
from stdpnet.errors import InputError
from stdpnet.tables import Section, number

if TYPE_CHECKING:
    import pandas as pd

CONNECTED = {
    "021D": "fan-out",
    "021U": "fan-in",
    "021C": "chain",
    "111D": "into a mutual pair",
    "111U": "out of a mutual pair",
    "030T": "feed-forward loop",
    "030C": "cycle",
    "201": "two mutual pairs",
    "120D": "onto both of a mutual pair",
    "120U": "from both of a mutual pair",
    "120C": "cycle with a mutual pair",
    "210": "all edges but one",
    "300": "all edges",
}
"""The triads that join all three units, in words."""


class Motifs(dict[str, dict[str, Any]]):
    """For each triad: `value`, which is its count, `control_mean`, `control_sd`, `z` and `p`."""

    @classmethod
    def of(cls, census: dict[str, int], controls: list[dict[str, int]]) -> Motifs:
        motifs = cls()
        for name in TRIADS:
            # The empty triads of a large circuit are too many for a float to count exactly.
            excess = beside(0, [control[name] - census[name] for control in controls])
            mean, sd = excess["control_mean"], excess["control_sd"]
            motifs[name] = excess | {
                "value": census[name],
                "control_mean": census[name] + mean if controls else None,
                "z": (0 - mean) / sd if sd else None,
            }
        return motifs

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame.from_dict(self, orient="index").rename_axis("triad")
        return frame.astype(dict.fromkeys(frame.columns.drop("value"), float))

    def section(self) -> Section:
        """The connected triads that the circuit or a control has."""
        rows = [
            [
                f"{name} {words}",
                f"{motif['value']:,}",
                f"{_amount(motif['control_mean'])} ± {_amount(motif['control_sd'])}",
                number(motif["z"], "+.1f"),
                number(motif["p"], ".2g"),
            ]
            for name, words in CONNECTED.items()
            if (motif := self[name])["value"] or motif["control_mean"]
        ]
        if not rows:
            return Section("No three units of the circuit are connected.", [])
        if self["003"]["p"] is None:
            return Section("Triad motifs, without controls", [row[:2] for row in rows])
        return Section("Triad motifs", rows, ("", "circuit", "shuffled", "z", "p"))

    def __repr__(self) -> str:
        return str(self.section())

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))


def count_motifs(circuit: Circuit, shuffles: int | None = None, seed: int = 0) -> Motifs:
    """The 16 triads among the circuit's units, against controls that keep every degree."""
    if not isinstance(circuit, Circuit):
        raise InputError(f"Give a circuit, such as run.circuit(), not a {type(circuit).__name__}.")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**61:
        raise InputError(f"seed must be a whole number from 0 to 2^61 − 1, not {seed!r}.")
    with measuring_controls(circuit, triad_census, control_count(circuit, shuffles), seed) as wait:
        return Motifs.of(triad_census(*as_rows(circuit)), wait())


def _amount(value: float | None) -> str:
    return number(value, ",.0f" if (value or 0) >= 10 else ".2g")
