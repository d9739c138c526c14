"""The course of a fit, with a formula in place of the simulator."""

import json
import math
import random
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stdpnet
from stdpnet import InputError, plots
from stdpnet.experiments.fit import stages
from stdpnet.experiments.fit.axes import read_axis
from stdpnet.experiments.fit.description import read_description
from stdpnet.experiments.fit.job import Failed
from stdpnet.experiments.fit.scoring import Scored, verdict
from stdpnet.experiments.fit.targets import Target
from stdpnet.jobs import pools
from stdpnet.jobs.job import Job
from stdpnet.jobs.keys import make_key
from stdpnet.times import to_ms

DESCRIPTION = {
    "settings": {"size": 10, "stim": "bars"},
    "vary": {"background_rate": [2, 15], "tau_act": ["5s", "60s"], "stim_amplitude": [40, 80]},
    "targets": {"excitatory_rate": [4.5, 5.5], "surviving_fraction": [0.09, 0.11]},
}
BRIEF = {"trials": 16, "batch": 3, "leaders": 2, "rescoring_seeds": 2, "test_seeds": 3}


def formula(values, seed):
    """About 1% of the space meets the targets, and stim_amplitude has no effect."""
    noise = 1 + 0.03 * np.random.default_rng(seed).normal(size=2)
    surviving = float(to_ms(values["tau_act"])) / 300_000
    rate = values["background_rate"] * (0.8 + surviving)
    return {"excitatory_rate": rate * noise[0], "surviving_fraction": surviving * noise[1]}


def use_model(monkeypatch, model):
    """Returns the list of the seeds that get run."""
    ran = []

    def fit_job(description, values, seed, may_stop):
        def work(outcome, threads):
            outcome.rows = [model(values, seed)]
            ran.append(seed)

        return Job(f"fit-seed{seed}-{make_key(json.dumps(values))}", work, memory=1)

    monkeypatch.setattr(stages, "fit_job", fit_job)
    return ran


@pytest.fixture
def ran(monkeypatch):
    return use_model(monkeypatch, formula)


def fit(out="out", description=DESCRIPTION, **options):
    return stdpnet.fit(description, out, workers=1, **BRIEF | options)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_model(monkeypatch, formula)
        return stdpnet.fit(DESCRIPTION, tmp_path_factory.mktemp("fit"), workers=1)


def test_the_default_budget_finds_a_narrow_target(found):
    assert found.met and found.opening[0].startswith("The targets were met.")
    truth = pd.DataFrame(formula(found.fitted, seed) for seed in range(100)).mean()
    assert 4.5 < truth["excitatory_rate"] < 5.5 and 0.09 < truth["surviving_fraction"] < 0.11
    best = tomllib.loads((found.folder / "best.toml").read_text())
    assert best == DESCRIPTION["settings"] | found.fitted == found.settings()


def test_the_winner_is_reported_on_seeds_that_played_no_part(found):
    table = pd.read_csv(found.folder / "table.csv")
    seeds = table.groupby("stage", sort=False)["seed"]
    assert seeds.size().to_dict() == {"search": 48, "rescoring": 20, "test": 10}
    assert seeds.nunique().tolist() == [48, 5, 10] and table["seed"].nunique() == 63
    whole = found.as_dict()
    rates = [formula(found.fitted, seed)["excitatory_rate"] for seed in whole["test_seeds"]]
    reported = whole["targets"]["excitatory_rate"]
    assert reported["mean"] == pytest.approx(np.mean(rates))
    assert reported["interval"] == pytest.approx(stats.ttest_1samp(rates, 0).confidence_interval())
    assert reported["share_of_seeds"] == np.mean([4.5 <= rate <= 5.5 for rate in rates])


def test_it_tells_which_settings_matter(found):
    shares = found.notes["importance"]
    assert shares["excitatory_rate"]["background_rate"] > 0.85
    assert shares["surviving_fraction"]["tau_act"] > 0.9
    assert max(each["stim_amplitude"] for each in shares.values()) < 0.02


def test_the_report_opens_with_the_finding(found):
    stored = stdpnet.load_study(found.folder)
    assert stored.as_dict() == found.as_dict() and repr(stored) == repr(found)
    page = plots.report(found.folder, "report.html").read_text()
    assert re.search(r"</h1>\s*<p[^>]*>The targets were met", page)
    assert page.count("<img") == 3 and "Not drawn" not in page


def test_a_trial_that_was_lucky_on_its_seed_does_not_win(monkeypatch):
    def lucky(values, seed):
        is_lucky = seed == 1_000_001
        return {"excitatory_rate": 5 if is_lucky else values["background_rate"] ** 2 / 20}

    use_model(monkeypatch, lucky)
    found = fit(description=DESCRIPTION | {"targets": {"excitatory_rate": [4, 6]}}, leaders=4)
    assert found.table["distance"][0] == 0 and 1 in set(found.stage("rescoring")["trial"])
    assert found.notes["trial"] != 1 and found.met


def test_targets_that_cannot_be_met_are_reported_as_missed(ran):
    targets = {"excitatory_rate": [0, math.inf], "surviving_fraction": [0.5, 0.6]}
    found = fit(description=DESCRIPTION | {"targets": targets})
    assert not found.met
    assert "The targets were NOT met: it missed surviving_fraction." in repr(found)
    assert "an end of the range of tau_act" in repr(found).replace("background_rate and ", "")
    assert "NOT met" in Path("out/best.toml").read_text()
    shares = [each["share_of_seeds"] for each in found.as_dict()["targets"].values()]
    assert shares == [1, 0]


def test_a_mean_in_range_is_not_enough():
    target = Target("", "", "si_units", 40, 60)
    assert not verdict(target, [0, 100, 0, 100]).met
    assert not verdict(target, [50, math.nan, math.nan]).met
    assert verdict(target, [35, 45, 55, 65]).met
    assert verdict(Target("", "", "icu", 0.1, 0.1), [0.1] * 3).met


def test_neither_the_order_of_endings_nor_an_interruption_changes_the_result(ran, monkeypatch):
    undisturbed = fit("undisturbed")
    needed = len(ran)
    ran.clear()
    shuffler = random.Random(0)

    def in_any_order(waiting, finish, report):
        for _ in range(7):
            if not waiting:
                return
            shuffler.shuffle(waiting)
            job = waiting.pop()
            report(job, finish(job))
        raise KeyboardInterrupt

    monkeypatch.setattr(pools, "run_here", in_any_order)
    for _ in range(needed // 7):
        with pytest.raises(KeyboardInterrupt):
            fit()
        assert not Path("out/best.toml").exists()
    assert fit().table.equals(undisturbed.table)
    assert len(ran) == needed
    assert not fit("other", seed=2, trials=1).table["seed"].isin(ran[:needed]).any()


def test_a_changed_fit_needs_force_and_reuses_what_still_applies(ran):
    fit(trials=4)
    before = Path("out/best.toml").read_text()
    with pytest.raises(InputError, match="holds a fit with other settings"):
        fit(trials=6)
    assert Path("out/best.toml").read_text() == before
    ran.clear()
    assert fit(trials=6, force=True).table.equals(fit("fresh", trials=6).table)
    assert ran.count(1_000_001) == 1 and ran.count(1_000_005) == 2


def test_no_result_of_the_old_fit_outlasts_the_start_of_a_new_one(ran, monkeypatch):
    fit(description=DESCRIPTION | {"conditions": {"old": {}}}, trials=1)
    assert Path("out/best-old.toml").exists()

    def full_disk(values, seed):
        raise OSError("No room.")

    use_model(monkeypatch, full_disk)
    with pytest.raises(OSError, match="No room"):
        fit(force=True, seed=2)
    assert [path.name for path in Path("out").iterdir()] == ["outcomes"]


def test_the_files_of_others_are_safe(ran):
    Path("out").mkdir()
    Path("out/best.toml").write_text("mine")
    with pytest.raises(InputError, match=r"best\.toml exists"):
        fit()
    Path("swept/outcomes").mkdir(parents=True)
    Path("swept/outcomes/.sweep").touch()
    with pytest.raises(InputError, match="holds the results of sweep"):
        fit("swept", force=True)
    assert not ran and Path("out/best.toml").read_text() == "mine"


def test_the_search_keeps_away_from_failures(monkeypatch):
    def fragile(values, seed):
        if values["stim_amplitude"] > 55:
            raise Failed("=Refused: 2 × too much.")
        return formula(values, seed)

    use_model(monkeypatch, fragile)
    found = fit(trials=30)
    failed = found.stage("search")["status"] == "failed"
    assert failed[:12].mean() > 0.5 > failed[12:].mean() and found.met
    assert "=Refused: 2 × too much." in repr(stdpnet.load_study("out"))
    assert "'=Refused" in Path("out/table.csv").read_text()


def test_an_objective_is_minimised_among_those_that_meet_the_targets(monkeypatch):
    def model(values, seed):
        return formula(values, seed) | {"objective": -values["background_rate"]}

    use_model(monkeypatch, model)
    description = DESCRIPTION | {"targets": {"excitatory_rate": [0, 8]}}
    found = fit(description=description, objective=len, trials=30)
    assert found.met and 8 < found.fitted["background_rate"] < 10
    assert found.as_dict()["objective"]["mean"] == pytest.approx(-found.fitted["background_rate"])


@pytest.mark.parametrize(
    ("name", "given", "values"),
    [
        ("background_rate", [2, 15], [2, 6.33, 15]),
        ("tau_act", ["5s", "1min"], ["5s", "23.3s", "60s"]),
        ("tau_mem", ["5ms", "6ms"], ["5ms", "5.333ms", "6ms"]),
        ("refractory_excitatory", ["1ms", "5ms"], ["1ms", "2ms", "5ms"]),
        ("schedule.at", ["1ms", "5ms"], ["1ms", "2ms", "5ms"]),
        ("stim_classes", [2, 10], [2, 5, 10]),
        ("areas.V2.size", [20, 60], [20, 30, 60]),
        ("learning_rate", {"range": [1e-4, 0.1], "log": True}, [1e-4, 1e-3, 0.1]),
        ("input_ratio", {"range": [0.1, 0.75], "step": 0.1}, [0.1, 0.3, 0.7]),
        ("stim", ["bars", "AB"], ["bars", "bars", "AB"]),
        ("delay", ["2ms", "2ms:20ms"], ["2ms", "2ms", "2ms:20ms"]),
        ("pruning", [True, False], [True, True, False]),
        ("background_rate", [1, 5, 9], [1, 5, 9]),
        ("background_rate", {"choices": [1, 9]}, [1, 1, 9]),
    ],
)
def test_ranges_and_choices(name, given, values):
    axis = read_axis(name, given)
    assert [axis.value_at(position) for position in (0, 1 / 3, 1)] == values
    assert [axis.value_at(axis.position_of(value)) for value in values] == values
    assert read_axis(name, axis.as_written()) == axis


def test_a_far_end_does_not_weaken_the_near_one():
    for high in 1000, math.inf:
        offsets = list(map(Target("", "", "si_units", 20, high).offset, [0, 10, 20, 25, 500]))
        assert offsets == [5, 3, 1, 0, 0]
    assert list(map(Target("", "", "si_units", 0, 4).offset, [0, 4, 6])) == [0, 1, 3]


def test_of_two_empty_runs_the_one_that_lasted_longer_is_closer():
    targets = [Target("bars", "", "si_units", 20, math.inf)]
    late, early = (
        Scored("search", 1, 1, {}, {"bars.si_units": 0, "bars.severity": severity})
        for severity in (0.2, 0.9)
    )
    assert late.distance(targets) < early.distance(targets)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vary": {"backround_rate": [2, 15]}}, "Did you mean 'background_rate'"),
        ({"vary": {"tau_act": [5, 60]}}, "5 is not a time"),
        ({"vary": {"tau_act": ["5s", 60]}}, "60 is not a time"),
        ({"vary": {"background_rate": [15, 2]}}, "lower end"),
        ({"vary": {"background_rate": [2, math.inf]}}, "not a finite number"),
        ({"vary": {"background_rate": 5}}, r"One value goes in \[settings\]"),
        ({"vary": {"background_rate": {"range": [0, 5], "log": True}}}, "above 0"),
        ({"vary": {"background_rate": {"range": [1, 5], "logs": True}}}, "Did you mean 'log'"),
        ({"vary": {"stim": ["bars", "rendom", "AB"]}}, "Did you mean 'random'"),
        ({"vary": {"learning_rate": [0.1, 0.2]}}, "has no effect"),
        ({"vary": {"seed": [1, 9]}}, "at the top"),
        ({"vary": {}}, r"needs a setting under \[vary\]"),
        ({"targets": {}}, r"needs an outcome under \[targets\]"),
        ({"targets": {"si_unit": [1, 2]}}, "Did you mean 'si_units'"),
        ({"targets": {"warnings": [1, 2]}}, "Unknown target"),
        ({"targets": {"objective": [1, 2]}}, "Unknown target"),
        ({"targets": {"bars": {"si_units": [1, 2]}}}, r"Unknown target 'bars\.si_units'"),
        ({"targets": {"si_units": 5}}, "a range of two numbers"),
        ({"targets": {"si_units": [math.nan, 5]}}, "lower end"),
        ({"conditions": {"a": {"stim": "rendom"}}}, "In the condition a: Unknown stimulus"),
        ({"conditions": {"a": {"tau_act": "9s"}}}, r"both \[vary\] and \[conditions\]"),
        ({"conditions": {"a/b": {}}}, "cannot name a condition"),
        ({"conditions": [{"stim": "bars"}]}, "must be a table"),
        ({"settings": {"size": 10, "duration": "0s"}}, "duration above 0s"),
        ({"settings": {"delays": len}}, "best.toml could not hold"),
        ({"size": 10}, r"belongs under \[settings\]"),
        ({"trails": 10}, "Did you mean 'trials'"),
        ({"test_seeds": 1}, "Bad test_seeds"),
    ],
)
def test_a_slip_is_refused_before_anything_is_made(change, message):
    with pytest.raises(InputError, match=message):
        stdpnet.fit(DESCRIPTION | change, "out")
    assert not Path("out").exists()


def test_a_target_stands_for_every_condition_and_area_that_it_does_not_name():
    description = {
        "settings": {
            "size": 10,
            "areas": {"V1": {}, "V2": {}},
            "projections": [{"source": "V1", "target": "V2"}],
        },
        "vary": {"projections": {"alpha": [0.1, 0.5]}},
        "conditions": {"on": {"areas": {"V1": {"stim": "bars"}}}, "off": {}},
        "targets": {"on": {"icu": [1, 2]}, "V1.layers": [1, 2], "off.from_V1_synapses": [1, 2]},
    }
    names = [target.name for target in read_description(description, None, {}).targets]
    assert names == [
        *("on.V1.icu", "on.V2.icu", "on.V1.layers", "off.V1.layers", "off.V2.from_V1_synapses")
    ]


def test_the_example_is_a_valid_fit():
    example = read_description(Path(__file__).parents[1] / "examples/fit.toml", None, {})
    assert (len(example.axes), len(example.targets), example.fixed["size"]) == (3, 2, 40)
