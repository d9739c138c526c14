"""What a sweep found, in sentences and in small tables."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stdpnet.experiments.factors import AREA, Factor, combined, factor_of
from stdpnet.experiments.labels import amount, in_a_sentence, label
from stdpnet.tables import Section, counted, listing, number

if TYPE_CHECKING:
    from stdpnet.experiments.sweep_results import Outcomes, Sweep

ALPHA = 0.05
_FEW_SEEDS = 5
_MOST_SENTENCES = 3
_MOST_ROWS = 100
_MOST_ROWS_IN_A_TERMINAL = 30
_MOST_TESTS = 12
_MOST_MESSAGES = 5


def in_short(sweep: Sweep) -> str:
    parts: list[object] = [*findings(sweep), design(sweep), *cautions(sweep)]
    table = [summary_section(sweep, None, _MOST_ROWS_IN_A_TERMINAL)] if sweep.seeds else []
    return "\n\n".join(map(str, ["\n".join(map(str, parts)), *table]))


def findings(sweep: Sweep, outcomes: Outcomes = None) -> list[str]:
    """Of the first few outcomes, preferring those that vary."""
    if not sweep.seeds:
        return ["No run has finished, so there is no finding."]
    names = sorted(sweep.outcomes(outcomes), key=lambda name: sweep.measured[name].nunique() < 2)
    return [_finding(sweep, name) for name in names[:_MOST_SENTENCES]]


def design(sweep: Sweep) -> str:
    runs, settings = sweep.runs, [name for name in sweep.varied if name != AREA]
    seeds = counted(runs["seed"].nunique(), "seed")
    statuses = Counter(runs["status"])
    ending = f"{counted(statuses['done'], 'run')} done and {statuses['failed']:,} failed"
    ending += f", with {statuses['unfinished']:,} unfinished" * bool(statuses["unfinished"])
    if not settings:
        return f"The sweep has one condition and {seeds}: {ending}."
    count = len(factor_of(runs, settings))
    return f"The sweep varied {listing(settings)}, in {count:,} conditions with {seeds}: {ending}."


def cautions(sweep: Sweep) -> Iterator[str]:
    seeds = sweep.seeds
    if seeds == 1:
        yield (
            "One seed gives no intervals and no tests, and a difference may be that seed's alone. "
            "Raise seeds and repeat the sweep, which keeps its finished runs."
        )
    elif 1 < seeds <= _FEW_SEEDS and set(sweep.varied) - {AREA}:
        yield (
            f"With {seeds} seeds, only large differences can be told from chance, and the tests "
            "rest on the differences being normally distributed. A test without that assumption "
            f"could give no p below {2 ** (1 - seeds):.2g}."
        )
    for column, verb in ("error", "failed"), ("warnings", "warned"):
        if column not in sweep.rows:
            continue
        texts = sweep.rows.drop_duplicates([*sweep.naming_a_run, column])[column]
        messages = Counter(filter(None, texts.dropna()))
        for message, count in messages.most_common(_MOST_MESSAGES):
            yield f"{counted(count, 'run')} {verb}: {message}"
        if (more := len(messages) - _MOST_MESSAGES) > 0:
            yield f"The table's {column} column has {counted(more, 'further message')}."


def sections(sweep: Sweep, outcomes: Outcomes = None) -> list[Section]:
    if not sweep.seeds:
        return []
    tests = (_tests_section(sweep, name) for name in sweep.outcomes(outcomes))
    return [summary_section(sweep, outcomes, _MOST_ROWS), *filter(None, tests)]


def summary_section(sweep: Sweep, outcomes: Outcomes, most: int) -> Section:
    names, conditions = sweep.outcomes(outcomes), sweep.conditions
    firsts = conditions.first_rows[:most]
    done = sweep.is_done.groupby(conditions.codes).sum().tolist()[:most]
    columns = [[each.values[code] for code in each.codes[firsts]] for each in sweep.factors]
    columns.append(list(map(str, done)))
    for name in names:
        found = sweep.over_seeds(name, [conditions])[:most].to_dict("records")
        columns.append([_cell(name, *pair) for pair in zip(found, done, strict=True)])
    title = "Means over the seeds ± half of the 95% interval" if sweep.seeds > 1 else "Outcomes"
    if len(conditions) > most:
        title += f": the first {most} of {len(conditions):,} rows. summary.csv has them all."
    header = (*(each.name for each in sweep.factors), "Runs", *map(label, names))
    return Section(title, [list(row) for row in zip(*columns, strict=True)], header)


def _cell(outcome: str, point: dict[Any, Any], runs: int) -> str:
    fewer = f" (n = {point['n']})" if 0 < point["n"] < runs else ""
    return _with_margin(outcome, point["mean"], point["margin"]) + fewer


def _with_margin(outcome: str, mean: float, margin: float) -> str:
    return amount(outcome, mean) + ("" if np.isnan(margin) else f" ± {amount(outcome, margin, 2)}")


def _tests_section(sweep: Sweep, outcome: str) -> Section | None:
    tests = sweep.tests(outcome).dropna(subset="p")
    if not len(tests):
        return None
    rows = [
        [
            f"{test['setting']}: {test['first']} → {test['second']}",
            ", ".join(filter(None, [test["at"], f"area {test[AREA]}" if AREA in test else ""])),
            _with_margin(outcome, test["difference"], test["margin"]),
            f"{test['agreeing']} of {test['n']}",
            number(test["p"], ".2g"),
            number(test["p_adjusted"], ".2g"),
        ]
        for test in tests.sort_values("p", kind="stable")[:_MOST_TESTS].to_dict("records")
    ]
    header = ["Change", "At", "Difference ± half of its 95% interval", "Seeds that agree", "p"]
    header.append("p, adjusted for all the tests")
    if not any(row[1] for row in rows):
        for row in header, *rows:
            del row[1]
    shown = f"the {len(rows)} clearest of " if len(tests) > len(rows) else ""
    title = f"{label(outcome)}: {shown}{counted(len(tests), 'test')}, paired by seed"
    return Section(title, rows, tuple(header))


def _finding(sweep: Sweep, outcome: str) -> str:
    subject = label(outcome) if AREA not in sweep.varied else in_a_sentence(outcome)
    if sweep.measured[outcome].isna().all():
        return f"{label(outcome)}: no run has a value."
    tests = sweep.tests(outcome).dropna(subset="p")
    if AREA in sweep.varied:
        area = _most_varied_area(sweep, outcome)
        sweep, subject = sweep.where({AREA: area}), f"In area {area}, {subject}"
        tests = tests[tests[AREA] == area]
    points = sweep.over_seeds(outcome, [sweep.conditions]).set_index(0).dropna(subset="mean")
    means = points["mean"]
    if means.min() == means.max():
        if len(points) > 1:
            return f"{subject}: {amount(outcome, means.min())} in every condition that has a value."
        value = _with_margin(outcome, means.iloc[0], points["margin"].iloc[0])
        only = f", with a value only for {sweep.conditions.named(means.index[0])}"
        return f"{subject}: {value}{only * (len(sweep.conditions) > 1)}."
    least, most = (
        f"{amount(outcome, means.iloc[place])} ({sweep.conditions.named(means.index[place])})"
        for place in (int(means.argmin()), int(means.argmax()))
    )
    sentences = [f"{subject} ranged from {least} to {most}."]
    clear = int((tests["p_adjusted"] < ALPHA).sum())
    if (
        len(sweep.factors) > 1
        and (clear or not len(tests))
        and (effects := _effects(sweep, outcome))
    ):
        sentences.append(
            f"With the rest equal, {max(effects, key=effects.__getitem__)} mattered most."
        )
    if len(tests) == 1:
        verdict = "significant" if clear else "not significant"
        sentences.append(
            f"Paired by seed, that is {verdict} (p = {tests['p_adjusted'].iloc[0]:.2g})."
        )
    elif len(tests):
        count = {0: "None", 1: "One"}.get(clear, f"{clear:,}")
        verb = "are" if clear > 1 else "is"
        sentences.append(f"{count} of {len(tests):,} paired differences {verb} significant.")
    return " ".join(sentences)


def _most_varied_area(sweep: Sweep, outcome: str) -> str:
    areas = sweep.factors[-1]
    means = sweep.over_seeds(outcome, [areas, sweep.conditions]).groupby(0)["mean"]
    return areas.values[int((means.max() - means.min()).argmax())]


def _effects(sweep: Sweep, outcome: str) -> dict[str, float]:
    """By factor: the range of the means along it, averaged over the other settings."""

    def mean_range(factor: Factor) -> float:
        rest = combined([each for each in sweep.factors if each is not factor], len(sweep.rows))
        means = sweep.over_seeds(outcome, [rest, factor]).groupby(0)["mean"]
        return float((means.max() - means.min())[means.count() > 1].mean())

    effects = {"the case" if each.name == "case" else each.name: each for each in sweep.factors}
    return dict(pd.Series({name: mean_range(each) for name, each in effects.items()}).dropna())
