"""A sweep's table, summarised over its seeds and compared between its conditions."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stdpnet.errors import InputError, choose, unknown
from stdpnet.experiments import sweep_words
from stdpnet.experiments.factors import (
    AREA,
    Factor,
    as_number,
    as_text,
    combined,
    factor_of,
    factors_of,
)
from stdpnet.experiments.folder import TABLE, read_table
from stdpnet.experiments.statistics import holm, paired, summarised
from stdpnet.files import PathLike

_NOT_OUTCOMES = ("error", "warnings", "file")
_USUAL = ("surviving_fraction", "si_units", "icu", "excitatory_rate")
_IF_THEY_OCCUR = ("dead_excitatory", "dead_inhibitory", "regrown_synapses")
_MOST_VALUES_IN_ALL_PAIRS = 6
_PAIR = ["setting", "first", "second", "at"]

type Outcomes = str | Sequence[str] | None


class Sweep:
    """A *condition* is one combination of the varied settings. docs/sweeps.md has the methods."""

    def __init__(self, table: pd.DataFrame, file: Path | None = None) -> None:
        if not ({"seed", "status"} <= set(table) and len(table)):
            raise InputError(f"{file or 'That'} is not the table of a sweep with finished runs.")
        self.table = table
        self.file = file
        split = list(table).index("status")
        self.settings: list[str] = [name for name in table.columns[:split] if name != "seed"]
        """Those that the sweep gave, and `area` if its runs have areas."""
        results = [name for name in table.columns[split + 1 :] if name not in _NOT_OUTCOMES]
        # A value or a seed that is listed twice is still one run.
        self.rows = _with_failures_in_each_area(table.drop_duplicates())
        self.is_done = self.rows["status"] == "done"
        self.measured = self.rows[results].apply(pd.to_numeric, errors="coerce").astype(float)
        """The outcomes in each of the `rows`. They are NaN where a run has none."""

    @cached_property
    def varied(self) -> list[str]:
        return [name for name in self.settings if len(factor_of(self.rows, [name])) > 1]

    @cached_property
    def factors(self) -> list[Factor]:
        """What was varied. Any areas come last."""
        settings = [name for name in self.varied if name != AREA]
        areas = [factor_of(self.rows, [AREA])] if AREA in self.varied else []
        return factors_of(self.rows, settings) + areas

    @cached_property
    def conditions(self) -> Factor:
        return combined(self.factors, len(self.rows))

    @property
    def fixed(self) -> dict[str, str]:
        first = self.rows.iloc[0]
        return {name: as_text(first[name]) for name in self.settings if name not in self.varied}

    @property
    def naming_a_run(self) -> list[str]:
        return [*(name for name in self.settings if name != AREA), "seed"]

    @property
    def runs(self) -> pd.DataFrame:
        """One row for each run, however many areas it has."""
        return self.rows.drop_duplicates(self.naming_a_run)

    @property
    def seeds(self) -> int:
        """The most finished runs that a condition has."""
        return int(self.is_done.groupby(self.conditions.codes).sum().max())

    def outcomes(self, chosen: Outcomes = None) -> list[str]:
        """The names as the table spells them. By default, the main ones that some run has."""
        known = list(self.measured)
        if chosen is not None and len(chosen):
            names = [chosen] if isinstance(chosen, str) else chosen
            return list(dict.fromkeys(choose("outcome", name, known) for name in names))
        present = [name for name in known if self.measured[name].notna().any()]
        usual = [name for name in _USUAL if name in present]
        usual += ["mean_weight"] * ("rule" in self.settings and "mean_weight" in present)
        events = [name for name in _IF_THEY_OCCUR if name in present and self.measured[name].any()]
        between = [name for name in present if name.endswith("_surviving_fraction")]
        return usual + events + between or present[: len(_USUAL)]

    def where(self, values: Mapping[str, Any]) -> Sweep:
        """The runs that have these values of their settings."""
        kept = np.ones(len(self.rows), bool)
        for name, value in values.items():
            factor = factor_of(self.rows, [self.setting(name)])
            wanted = as_text(value).strip()
            codes = [code for code, text in enumerate(factor.values) if _same(text, wanted)]
            if not codes:
                raise unknown(f"value of {factor.name}", wanted, factor.values)
            kept &= np.isin(factor.codes, codes)
        if not kept.any():
            raise InputError(f"No run of this sweep has those values of {' and '.join(values)}.")
        return Sweep(self.rows[kept], self.file)

    def setting(self, name: str) -> str:
        return choose("setting of this sweep", name, [*self.settings, "seed"])

    def over_seeds(self, outcome: str, factors: Sequence[Factor]) -> pd.DataFrame:
        """As `summarised`, with the codes of the factors in the columns 0, 1 and so on."""
        columns: dict[Any, Any] = dict(enumerate(each.codes for each in factors))
        points = pd.DataFrame(columns | {"value": self.measured[outcome]})
        return summarised(points, list(columns), "value")

    def summary(self, outcomes: Outcomes = None) -> pd.DataFrame:
        """For each outcome and condition: mean, sd, n, and `margin`, half of the 95% interval."""
        settings = self.rows.loc[self.conditions.first_rows, self.varied].reset_index(drop=True)
        parts = [
            settings.assign(outcome=name).join(self.over_seeds(name, [self.conditions]).iloc[:, 1:])
            for name in self.outcomes(outcomes)
        ]
        columns = [*self.varied, "outcome", "mean", "sd", "n", "margin"]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)

    def tests(self, outcomes: Outcomes = None) -> pd.DataFrame:
        """t-tests, paired by seed, between the conditions that differ in one setting.

        `difference` is the second less the first. `p_adjusted` is Holm's, within each outcome.
        """
        pairs = pd.DataFrame(self._pairs(), columns=[*_PAIR, "one", "other"])
        one, other = (pairs.pop(name).astype(int) for name in ("one", "other"))
        if AREA in self.varied:
            areas = self.factors[-1]
            pairs[AREA] = np.array(areas.values)[areas.codes[self.conditions.first_rows[one]]]
        parts = []
        for name in self.outcomes(outcomes):
            by_seed = self.measured[name].groupby([self.conditions.codes, self.rows["seed"]])
            values = by_seed.mean().unstack().to_numpy()
            found = paired(values[one], values[other])
            found["p_adjusted"] = holm(found["p"])
            parts.append(pairs.assign(outcome=name).join(found))
        return pd.concat(parts, ignore_index=True) if parts else pairs.iloc[:0]

    def _pairs(self) -> Iterator[tuple[str, str, str, str, int, int]]:
        """A setting, two of its values, the other settings, and the two conditions' codes."""
        firsts = self.conditions.first_rows
        settings = [each for each in self.factors if each.name != AREA]
        for factor in settings:
            rest = combined([each for each in settings if each is not factor], len(self.rows))
            held = combined([each for each in self.factors if each is not factor], len(self.rows))
            along: dict[int, list[tuple[int, int]]] = defaultdict(list)
            for condition, row in enumerate(firsts):
                along[held.codes[row]].append((factor.codes[row], condition))
            for found in map(sorted, along.values()):
                chosen = [(found[0], later) for later in found[1:]]
                if len(factor) <= _MOST_VALUES_IN_ALL_PAIRS:
                    chosen = list(combinations(found, 2))
                for (first, one), (second, other) in chosen:
                    at = rest.named(rest.codes[firsts[one]])
                    yield factor.name, factor.values[first], factor.values[second], at, one, other

    def __repr__(self) -> str:
        return sweep_words.in_short(self)


def load_sweep(source: Sweep | pd.DataFrame | PathLike) -> Sweep:
    """From a sweep's folder, the table.csv in it, or the table that `stdpnet.sweep` returned."""
    if isinstance(source, Sweep):
        return source
    if isinstance(source, pd.DataFrame):
        return Sweep(source)
    file = Path(source, TABLE) if Path(source).is_dir() else Path(source)
    return Sweep(read_table(file), file)


def is_sweep(source: object) -> bool:
    """Whether it is meant as one. It may still turn out not to be."""
    if isinstance(source, Sweep | pd.DataFrame):
        return True
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    return (path / TABLE).exists() if path.is_dir() else path.name == TABLE


def _with_failures_in_each_area(table: pd.DataFrame) -> pd.DataFrame:
    """A run that did not finish has one row, which names no area."""
    if AREA not in table or table[AREA].isna().all():
        return table.reset_index(drop=True)
    areas = list(table.loc[table["status"] == "done", AREA].unique())
    lacks_area = (table["status"] != "done") & table[AREA].isna()
    named = [areas if lacks else area for area, lacks in zip(table[AREA], lacks_area, strict=True)]
    return table.assign(area=pd.Series(named, table.index, object)).explode(AREA, ignore_index=True)


def _same(text: str, wanted: str) -> bool:
    number = as_number(wanted)
    return text.lower() == wanted.lower() or (number is not None and number == as_number(text))
