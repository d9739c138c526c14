"""Which of a sweep's settings goes where in a figure. None is ever averaged away."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from stdpnet.errors import InputError
from stdpnet.experiments.factors import AREA, Factor, combined, factor_of
from stdpnet.experiments.labels import label
from stdpnet.experiments.sweep_results import Outcomes, Sweep, load_sweep
from stdpnet.files import PathLike
from stdpnet.plots.style import SERIES, Target, literal, panel_grid
from stdpnet.tables import counted

_MOST_ROWS = 9
_MOST_DEFAULT_OUTCOMES = 6
_TITLE_LETTERS = 48

type Source = Sweep | pd.DataFrame | PathLike
type Where = Mapping[str, Any] | None


class Layout(NamedTuple):
    sweep: Sweep
    outcomes: list[str]
    """A column of panels for each."""
    x: Factor
    by: Factor
    """Its values are the lines of a panel, or the rows of a heat map."""
    rest: Factor
    """Its first few values get a row of panels each."""
    held: str
    """What the user has chosen with `where`."""

    def panels(self, ax: Target) -> list[list[Axes]]:
        """With titles that say what each shows."""
        grid = panel_grid(ax, min(len(self.rest), _MOST_ROWS), len(self.outcomes))
        for code, row in enumerate(grid):
            lines = list(self._notes()) if code == 0 else []
            lines += filter(None, [", ".join(filter(None, [self.held, self.rest.named(code)]))])
            title = "\n".join(fill(line, _TITLE_LETTERS) for line in lines)
            row[0].set_title(literal(title), loc="left", size="small")
        return grid

    def points(self, outcome: str) -> pd.DataFrame:
        """The statistics over seeds, beside the codes `rest`, `by` and `x`."""
        found = self.sweep.over_seeds(outcome, [self.rest, self.by, self.x])
        return found.rename(columns={0: "rest", 1: "by", 2: "x"}).query(f"rest < {_MOST_ROWS}")

    @property
    def seeds(self) -> int:
        """The most runs behind a point."""
        cells = [self.rest.codes, self.by.codes, self.x.codes]
        return int(self.sweep.is_done.groupby(cells).sum().max())

    def _notes(self) -> list[str]:
        notes = [f"Means of {self.seeds} seeds, with 95% intervals"]
        if self.seeds == 1:
            notes = ["Single runs, so there are no intervals"]
        if missing := int((self.sweep.runs["status"] != "done").sum()):
            notes.append(f"Without {counted(missing, 'failed or unfinished run')}")
        if len(self.rest) > _MOST_ROWS:
            notes.append(f"The first {_MOST_ROWS} of {len(self.rest):,} rows; see --where")
        return notes


def lay_out(
    source: Source, ax: Target, x: str | None, y: Outcomes, by: str | None, where: Where, *,
    as_map: bool,
) -> Layout:  # fmt: skip
    sweep = load_sweep(source).where(where or {})
    if not sweep.seeds:
        raise InputError("That is not the table of a sweep with finished runs.")
    given_axes = len(ax) if ax is not None and not isinstance(ax, Axes) else 0
    outcomes = sweep.outcomes(y)
    if y is None:
        outcomes = outcomes[: given_axes or _MOST_DEFAULT_OUTCOMES]
    if not outcomes:
        raise InputError("That table has no outcomes to draw.")

    by = by and sweep.setting(by)
    x = sweep.setting(x) if x else "size" if "size" in sweep.varied and by != "size" else None
    if x and x == by:
        raise InputError(f"--x and --by both name {x}. Give each a setting of its own.")
    free = _without(sweep, [x, by])
    along = factor_of(sweep.rows, [x]) if x else _take_best_axis(free, sweep)
    if by:
        across = factor_of(sweep.rows, [by])
    elif as_map:
        if not set(_names(free)) - {AREA}:
            raise InputError("A heat map needs two varied settings. Draw the kind sweep instead.")
        across = _take_best_axis(free, sweep)
    else:
        everything = combined(free, len(sweep.rows))
        fits_one_row = len(everything) <= len(SERIES) or given_axes == len(outcomes)
        across, free = (everything, []) if fits_one_row or not free else (free[-1], free[:-1])
    held = ", ".join(factor_of(sweep.rows, [sweep.setting(name)]).named(0) for name in where or {})
    return Layout(sweep, outcomes, along, across, combined(free, len(sweep.rows)), held)


def axis_label(factor: Factor) -> str:
    return literal(label(factor.name) + f" ({factor.unit})" * bool(factor.unit))


def tick_labels(factor: Factor) -> list[str]:
    if factor.numbers is not None and factor.unit:
        return [f"{number:.10g}" for number in factor.numbers]
    return [wrapped(text, 22) for text in factor.shown]


def wrapped(text: str, letters: int = 28) -> str:
    return literal(fill(text, letters, break_on_hyphens=False))


def _names(factors: Sequence[Factor]) -> list[str]:
    return [each.name for each in factors]


def _without(sweep: Sweep, taken: Sequence[str | None]) -> list[Factor]:
    """The factors that are left once these settings have their places."""
    left = ([name for name in each.settings if name not in taken] for each in sweep.factors)
    return [factor_of(sweep.rows, settings) for settings in left if settings]


def _take_best_axis(free: list[Factor], sweep: Sweep) -> Factor:
    """Numbers suit an axis better than names, and many values better than few."""
    if not free:
        return factor_of(sweep.rows, ["seed"])
    best = max(free, key=lambda each: (each.name != AREA, each.numbers is not None, len(each)))
    free.remove(best)
    return best
