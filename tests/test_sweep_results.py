"""Summaries, tests, figures and reports of sweeps. Most tables are made up, so nothing is run."""

import json
import re
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import stats

import stdpnet
from helpers import text_of, unpack
from stdpnet import InputError, load_sweep, plots
from stdpnet.cli.main import app
from stdpnet.experiments.folder import save_table
from stdpnet.experiments.statistics import holm
from stdpnet.jobs import pools
from stdpnet.plots.kinds import figure

CUBE = {
    "background_rate": [8, 4, 16],
    "tau_act": ["60s", "500ms", "5s"],
    "stim": ["AA", "AB", "BA"],
}


def made_up(grid, seeds=3, cases=({},)):
    """si_units is 100 times the condition's number, plus 10 times the seed, plus noise."""
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    table = pd.DataFrame(
        case | point | {"seed": seed}
        for case, point in product(cases, points)
        for seed in range(1, seeds + 1)
    )
    noise = np.random.default_rng(1).random(len(table))
    return table.assign(
        status="done", si_units=table.index // seeds * 100 + 10 * table.seed + noise
    )


def failing(table, rows):
    table = table.assign(error=None)
    table.loc[rows, ["status", "si_units", "error"]] = "failed", np.nan, "<b>No room</b>"
    return table


def test_a_summary_has_students_interval_for_each_condition():
    table = failing(made_up(CUBE), [0, 3, 4, 5])
    summary = load_sweep(pd.concat([table, table[9:12]])).summary()
    assert list(summary.n) == [2, 0] + [3] * 25
    conditions = table[6:].groupby(list(CUBE), sort=False)
    for row, (_, runs) in zip(summary[2:].itertuples(), conditions, strict=True):
        low, high = stats.ttest_1samp(runs.si_units, 0).confidence_interval()
        assert (row.mean - row.margin, row.mean + row.margin) == pytest.approx((low, high))
        assert [getattr(row, name) for name in CUBE] == list(runs.iloc[0][list(CUBE)])


def test_tests_are_paired_by_seed_whatever_the_order_of_the_rows():
    table = failing(made_up(CUBE, seeds=4), [0])
    tests = load_sweep(table.sample(frac=1, random_state=1)).tests()
    assert len(tests) == 81 and tests.p.notna().all()
    [test] = tests.query(
        "setting == 'tau_act' and first == '5s' and second == '60s' "
        "and at == 'background_rate 8, stim AA'"
    ).itertuples()
    first, second = (
        table[table.tau_act == tau].query("background_rate == 8 and stim == 'AA' and seed > 1")
        for tau in ("5s", "60s")
    )
    expected = stats.ttest_rel(second.si_units, first.si_units)
    assert (test.n, test.agreeing, test.p) == (3, 3, pytest.approx(expected.pvalue))
    assert test.difference + test.margin == pytest.approx(expected.confidence_interval().high)
    assert tests.p_adjusted.min() == pytest.approx(81 * tests.p.min())


def test_holms_correction():
    adjusted = holm(pd.Series([0.04, 0.01, np.nan, 0.03, 0.005, 0.9]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, np.nan, 0.09, 0.025, 0.9])


def test_few_seeds_give_no_false_certainty():
    same_each_time = made_up({"stim": ["AA", "AB", "BA"]}, seeds=2).assign(
        si_units=[0, 0, 1, 1, 0, 0]
    )
    assert list(load_sweep(same_each_time).tests().p) == [0.5, 1, 0.5]
    assert "no p below 0.5" in repr(load_sweep(same_each_time))
    alone = load_sweep(made_up(CUBE, seeds=1))
    assert alone.tests().p.isna().all() and alone.summary().margin.isna().all()
    assert "One seed" in repr(alone) and "significant" not in repr(alone)


def test_settings_that_vary_together_are_one_case():
    cases = [{"rule": "levels"}, {"rule": "additive", "learning_rate": 0.01}]
    table = made_up({"delay": ["2ms", "2ms:20ms"]}, cases=cases)
    tests = load_sweep(table).tests()
    assert tests[["setting", "first", "second", "at"]].to_numpy().tolist()[::2] == [
        ["case", "rule levels", "rule additive, learning_rate 0.01", "delay 2ms"],
        ["delay", "2ms", "2ms:20ms", "rule levels"],
    ]
    with_a_hole = load_sweep(made_up(CUBE)[3:])
    assert [each.name for each in with_a_hole.factors] == list(CUBE)
    many = load_sweep(made_up({"size": range(80, 0, -10)})).tests()
    assert (set(many["first"]), len(many)) == ({"10"}, 7)


def test_a_stored_table_gives_what_the_one_in_memory_does():
    grid = {"pruning": [True, False], "stim": ["=1+1", "NA"], "tau.x": [None, 7], "a": ["[0, 1]"]}
    table = made_up(grid)
    save_table(table, Path())
    pd.testing.assert_frame_equal(load_sweep(".").tests(), load_sweep(table).tests())
    assert load_sweep(".").fixed == {"a": "[0, 1]"}
    assert len(load_sweep(".").where({"pruning": "TRUE", "tau.x": "default"}).rows) == 6


def test_areas_are_never_compared_or_pooled():
    table = made_up({"size": [10, 20, 30], "area": ["V1", "V2"]})
    table = failing(table.drop([15, 16, 17]), [12, 13, 14])
    table.loc[12:, "area"] = None
    results = load_sweep(table)
    assert list(results.summary().n) == [3, 3, 3, 3, 0, 0]
    tested = results.tests().dropna(subset="p")
    assert list(tested.area) == ["V1", "V2"] and set(tested.setting) == {"size"}
    assert "6 runs done and 3 failed" in repr(results) and repr(results).startswith("In area V")


def test_every_condition_of_a_cube_has_a_point_and_a_cell_of_its_own():
    table = made_up(CUBE)
    means = table.groupby(list(CUBE)).si_units.mean()
    _, panels = figure(table, "sweep", x="tau_act")
    for panel, rate in zip(panels, [4, 8, 16], strict=True):
        assert panel.get_title("left").endswith(f"background_rate {rate}")
        assert (panel.get_xlabel(), panel.get_xscale()) == ("tau_act (s)", "log")
        for line, stim in zip(panel.containers, CUBE["stim"], strict=True):
            x, y = line.lines[0].get_data()
            assert list(x) == [0.5, 5, 60] and line.get_label() == f"stim {stim}"
            assert list(y) == pytest.approx([means[rate, t, stim] for t in ("500ms", "5s", "60s")])
    _, panels = figure(failing(table, [0, 1, 2, 3]), "sweep-map")
    assert len({panel.images[0].get_clim() for panel in panels}) == 1
    cells = panels[0].images[0].get_array()
    assert cells[0, 2] == pytest.approx(means[16, "500ms", "AA"]) and cells.mask[2, 1]
    assert sum("n = 2" in text.get_text() for text in panels[1].texts) == 1
    _, [panel] = figure(table, "sweep", where={"tau_act": "5000ms"})
    assert panel.get_title("left").endswith("tau_act 5s") and len(panel.containers) == 3


def test_a_figure_says_what_it_leaves_out():
    table = made_up({name: [1, 2, 3, 4] for name in "abcd"}, seeds=1)
    _, panels = figure(failing(table, [5]), "sweep")
    notes = panels[0].get_title("left")
    assert len(panels) == 9 and "first 9 of 16 rows" in notes
    assert "no intervals" in notes and "1 failed" in notes


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("sweep", {"x": "tau_ac"}, "Did you mean 'tau_act'"),
        ("sweep", {"y": "si_unit"}, "Did you mean 'si_units'"),
        ("sweep", {"x": "stim", "by": "stim"}, "both name stim"),
        ("sweep", {"where": {"background_rate": 5}}, "Choose from: 4, 8, 16"),
        ("sweep-map", {"where": {"stim": "AA", "tau_act": "5s"}}, "needs two varied settings"),
        ("levels", {}, "draw sweep or sweep-map"),
    ],
)
def test_bad_requests(kind, options, message):
    with pytest.raises(InputError, match=message):
        plots.save(made_up(CUBE), kind, "a.png", **options)


def test_a_report_opens_with_the_finding_and_keeps_text_as_text():
    table = failing(made_up({"stim": ["<i>", "$a$"], "size": [10, 20]}, seeds=6), [0])
    text = text_of(plots.report(table, "a.html"))
    assert re.match(
        r"\s*A sweep\s*Strongly interconnected \(SI\) units ranged from 40.\d \(stim <i>, size 10\)"
        r" to 33\d \(stim \$a\$, size 20\). With the rest equal, stim mattered most. 4 of 4 paired",
        text,
    )
    assert "1 run failed: <b>No room</b>" in text and "Not drawn" not in text
    assert Path("a.html").read_text().count("<img") == 2
    assert "No run has finished" in text_of(plots.report(failing(table, table.index), "b.html"))


def test_the_command_writes_tables_and_a_report_but_keeps_a_users_files(monkeypatch, capsys):
    monkeypatch.setattr(pools, "run_locally", lambda *given: pools.run_here(*given[:3]))
    unpack("sweep")

    def command(line):
        assert not typer.main.get_command(app).main(shlex.split(line), standalone_mode=False)
        return capsys.readouterr()

    command("report out --y spikes --out out/report.html")
    own = Path("out/report.html").read_text()
    assert "Spikes ranged from" in own and "4 runs done and 0 failed" in own
    Path("out/tests.csv").write_text("precious")
    printed = command("sweep sweep.toml --out out --json")
    assert "did not write its tests.csv" in printed.err and not json.loads(printed.out)["report"]
    assert (Path("out/report.html").read_text(), Path("out/tests.csv").read_text()) == (
        own,
        "precious",
    )
    assert "Plastic synapses left ranged from" in command("sweep sweep.toml --out out --force").out
    assert "Plastic synapses left ranged from" in text_of("out/report.html")
    assert "did not" not in command("sweep sweep.toml --out out --no-report").err
    stored = pd.read_csv("out/summary.csv").query("outcome == 'spikes'")
    assert stored["mean"].iloc[0] == (2627 + 2731) / 2
    expected = stdpnet.load_sweep("out").tests().p
    np.testing.assert_allclose(pd.read_csv("out/tests.csv").p, expected)
    Path("empty").mkdir()
    with pytest.raises(InputError, match="not the folder of a sweep or a study"):
        plots.report("empty", "c.html")
