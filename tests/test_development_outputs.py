"""Analyses, figures, exports, commands and sweeps of runs with death, regrowth and areas."""

import json
import shlex
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import typer

import stdpnet
from helpers import BUSY
from models import small
from stdpnet import InputError, plots
from stdpnet.activity.spectrum import power_spectrum
from stdpnet.cli.main import app
from stdpnet.plots.development import survival_curve
from stdpnet.plots.kinds import figure
from stdpnet.plots.registry import KINDS

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TINY = small("levels", threads=1, background_rate=25)
AREAS = """
size = 10
scaling = "none"
input_ratio = 0.2
duration = "1s"
seed = 1

[areas.V1]
stim = "bars"

[areas.V2]
size = 20
scaling = "constant_degree"

[[projections]]
source = "V1"
target = "V2"
plastic = true
"""
COMMANDS = typer.main.get_command(app)


@pytest.fixture
def command(capsys):
    def run(line):
        capsys.readouterr()
        assert not COMMANDS.main(shlex.split(line), standalone_mode=False)
        return capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    return stdpnet.simulate(
        **BUSY,
        duration="3s",
        stim_period="500ms",
        snapshots=["1s", "1750ms"],
        regrowth_rate=10,
        record_field=True,
        electrodes=["3:4"],
        schedule=[
            {"at": "1200ms", "injure": {"share": 0.1, "synapses": "all"}},
            {"at": "1500ms", "kill": {"centre": [5, 5], "radius": 5}},
            {"at": "2s", "ramp": "500ms", "psp_excitatory": 1},
            {"at": "2600ms", "kill": {"share": 0.1}},
        ],
        threads=1,
        out=tmp_path_factory.mktemp("eventful") / "run.h5",
    )


@pytest.fixture(scope="module")
def coupled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coupled")
    (folder / "areas.toml").write_text(AREAS)
    return stdpnet.simulate(config=folder / "areas.toml", threads=1, out=folder / "areas.h5")


@pytest.mark.parametrize("at", ["1s", "1750ms", None])
def test_findings_are_as_of_their_snapshot(eventful, at):
    found, living, alive = (
        eventful.analyze(at, shuffles=3),
        eventful.synapses(at),
        eventful.alive_at(at),
    )
    json.dumps(found, allow_nan=False)
    inhibitory, first = eventful.units.inhibitory, eventful.synapses("0s")
    born = (eventful.births().times <= found["at_ms"]).sum()
    assert found["regrown_synapses"] == born > 0 and sum(found["levels"]) == len(first) + born
    assert found["surviving_fraction"] == len(living) / len(first)
    assert found["dead_inhibitory"] == (~alive & inhibitory).sum()
    assert (found["dead_excitatory"] > 0) == (found["injured_synapses"] > 0) == (at != "1s")
    assert found["degrees"]["k_in"]["mean"] == len(living) / (alive & ~inhibitory).sum()
    assert found["rates"]["inhibitory"] == eventful.rates(at)[alive & inhibitory].mean()
    assert found["mean_weight"] == pytest.approx(living.weight.mean())
    spared = first.where(alive[first.pre] & alive[first.post])
    offsets = (np.subtract(divmod(spared.pre, 20), divmod(spared.post, 20)) + 10) % 20 - 10
    length = found["projections"]["length"]
    assert length["initial"] == pytest.approx(np.hypot(*offsets).mean()) and length["p"] is None
    for past in found["history"]:
        assert past["si_units"] == len(eventful.circuit(f"{past['at_ms']}ms").si_units)


def test_the_strong_line_follows_weight_max():
    schedule = [{"at": "600ms", "weight_max": 2}]
    settings = small("additive", duration="1s", snapshots=["500ms"], schedule=schedule, threads=1)
    run = stdpnet.simulate(**settings)
    found = run.analyze(strong_above=0.6, shuffles=0)
    assert found["rule"]["strong_from"] == pytest.approx(1.2)
    assert found["history"][1]["si_units"] == len(run.circuit("500ms", strong_above=0.6).si_units)
    _, (course, end, _) = figure(run, "weights")
    assert course.lines[0].get_ydata()[[0, -1]] == pytest.approx([2.52, 1.5])
    assert end.lines[0].get_ydata()[0] == 1.5


def test_figures_and_responses_count_the_living(eventful):
    units, later = eventful.units, eventful.alive_at("1750ms")
    _, ax = figure(eventful, "degrees", at="1750ms")
    assert ax.collections[0].get_array().sum() == (later & ~units.inhibitory).sum()
    _, ax = figure(eventful, "raster", start="1400ms", stop="1600ms")
    dots = sum(len(line.get_xdata()) for line in ax.lines if line.get_label() != "death")
    assert dots == len(eventful.spikes("1400ms", "1600ms"))

    _, ax = figure(eventful, "psth", start="900ms", stop="2400ms", units="inhibitory")
    lags, rate = ax.lines[0].get_data()
    times = eventful.spikes("900ms", "2400ms", "inhibitory").times
    fired = np.isin(times, np.add.outer([1000, 1500, 2000], lags[lags >= 0])).sum()
    lived = units.inhibitory.sum() + 2 * (later & units.inhibitory).sum()
    assert rate[lags >= 0].sum() / 1000 == pytest.approx(fired / lived)

    for stop, alive in ("1s", True), ("2400ms", later):
        assert eventful.responses(stop=stop).counts.shape[1] == (~units.is_input & alive).sum()


def test_the_new_figures_draw_the_data(eventful):
    dead, lives = eventful.deaths(), eventful.lifetimes()
    _, (course, excitatory, _) = figure(eventful, "deaths")
    assert course.lines[1].get_ydata()[-1] == pytest.approx(100 - dead.inhibitory.sum() / 0.8)
    cells = excitatory.images[1].get_array().ravel()
    assert cells.count() == (~dead.inhibitory).sum()
    assert (1000 * cells[dead.units[~dead.inhibitory]] == dead.times[~dead.inhibitory]).all()
    assert [text.get_text() for text in course.texts] == [
        "injure",
        "kill",
        "psp_excitatory",
        "kill",
    ]

    _, (living, flows, _) = figure(eventful, "turnover")
    first, then = eventful.synapses("0s"), eventful.synapses("1s")
    regrown = living.lines[2].get_ydata()
    assert regrown[-1] == lives.is_living.sum()
    never_pruned = (
        len(first)
        - np.isin(
            first.pre * 400 + first.post,
            (p := eventful.prunings()).pre[p.times <= 1000] * 400 + p.post[p.times <= 1000],
        ).sum()
    )
    assert regrown[1] == len(then) - never_pruned
    assert flows.patches[0].get_data().values.sum() == len(lives)

    _, (_, power) = figure(eventful, "field", start="1s")
    assert (power.lines[1].get_ydata() == eventful.field("1s").spectrum().power[1:-1, 1]).all()


def test_survival_allows_for_those_still_living():
    generator = np.random.default_rng(1)
    true, seen_for = (
        np.ceil(generator.exponential(100, 20_000)),
        generator.integers(200, size=20_000),
    )
    ages, share = survival_curve(np.minimum(true, seen_for), true <= seen_for)
    np.testing.assert_allclose(share[:150], np.exp(-ages[:150] / 100), atol=0.015)


def test_a_spectrum_has_the_frequency_and_the_variance_of_its_signal(eventful):
    wave = 5 + 3 * np.sin(2 * np.pi * 40 * np.arange(4000) / 1000)
    spectrum = power_spectrum(wave[:, None], ("a",), 500)
    assert spectrum.frequencies[spectrum.power.argmax()] == 40
    assert 2 * spectrum.power.sum() == pytest.approx(wave.var())
    assert list(eventful.field().spectrum("200ms").to_frame()) == ["frequencies", "area", "3:4"]
    with pytest.raises(InputError, match="fits into the window"):
        eventful.field("2s").spectrum("2s")


@pytest.mark.parametrize(
    ("rule", "kill"),
    [
        ("levels", {"at": "0s", "kill": {"share": 1}}),
        ("additive", {"at": "300ms", "kill": {"type": "excitatory"}}),
        ("vogels", {"at": "300ms", "kill": {"type": "inhibitory"}}),
    ],
)
def test_nothing_fails_when_all_of_a_type_are_dead(rule, kill):
    extras = {"regrowth_rate": 20, "record_field": True, "stim_period": "400ms", "threads": 1}
    run = stdpnet.simulate(**small(rule, duration="800ms", schedule=[kill], **extras))
    found = run.analyze(shuffles=3)
    json.dumps(found, allow_nan=False)
    assert found["rates"][kill["kill"].get("type", "input")] is None and "Dead" in repr(found)
    refused = set()
    for name in (name for name, kind in KINDS.items() if kind.source == "run" and not kind.movie):
        try:
            canvas, _ = figure(run, name)
        except InputError:
            refused.add(name)
        else:
            if KINDS[name].optional:
                canvas.draw_without_rendering()
    assert refused == ({"raster", "psth"} if rule == "levels" else set())
    assert not run.patterns(units="inhibitory", window="20ms", test="analytic")
    for to in "graphml", "sonata":
        run.export(to, f"network.{to}", what="network")
    assert len(nx.read_graphml("network.graphml")) == run.units.alive.sum()


def test_exports_leave_out_the_dead_and_keep_the_injured(eventful, capsys):
    edges = pd.read_csv(eventful.export("csv", "network.csv", what="network"))
    injured = eventful.injured_synapses()
    assert len(edges) == len(eventful.synapses()) + len(eventful.fixed_synapses()) + len(injured)
    np.testing.assert_allclose(edges.weight[edges.activation == 0], injured.weight, rtol=1e-6)
    graph = eventful.circuit("1750ms").to_networkx(whole=True)
    assert list(graph) == np.flatnonzero(eventful.unit_mask("excitatory", "1750ms")).tolist()

    window = {"start": "2500ms", "stop": "2700ms"}
    eventful.export("csv", "spikes.csv", **window)
    dying = eventful.deaths().where(eventful.deaths().times == 2600).units
    assert f"{len(dying)} of the units died" in capsys.readouterr().err
    pytest.importorskip("pynwb")
    with h5py.File(eventful.export("nwb", "spikes.nwb", **window)) as file:
        ids, stops = file["units/id"][:], file["units/obs_intervals"][:, 1]
    assert len(ids) == eventful.alive_at("2500ms").sum()
    np.testing.assert_array_equal(stops, np.where(np.isin(ids, dying), 2.6, 2.7))


def test_deaths_within_a_search_make_no_patterns():
    alone = {"wiring": ([], []), "inhibitory": [False] * 24, "background_rate": 20, "seed": 1}
    kills = [{"at": "2s", "kill": [0, 1]}, {"at": "8s", "kill": list(range(2, 14))}]
    run = stdpnet.simulate(**alone, duration="40s", schedule=kills, threads=1)
    found = run.patterns("5s", units="all", window="30ms", test="analytic", threads=1)
    assert not found and found.unit_count == 22
    assert any(note.startswith("12 of the units died") for note in found.notes)


def assert_traced_as_probed(run):
    traced, probed = (
        run.trace_synapses(*np.transpose(run.config.probe_synapses), interval="1ms"),
        run.probes(),
    )
    np.testing.assert_array_equal(traced.activation, probed.activation)
    np.testing.assert_allclose(traced.value, probed.value, atol=1e-4)
    assert np.isnan(traced.value[-1]).any() and np.isfinite(traced.value[-1]).any()


def some_pairs(run):
    first = run.synapses("0s")
    return np.c_[first.pre, first.post][::17]


@pytest.mark.parametrize(
    ("rule", "delays", "changes"),
    [
        ("levels", "no delay", {"band_width": 8, "tau_act": "1s", "a_minus": 2.4}),
        ("threshold", "drawn", {"tau_plus": "20ms", "psp_excitatory": 1}),
        ("scaling", "one delay", {"weight_max": 2.5, "target_rate": 30, "prune_below": 0.1}),
        ("triplet", "drawn", {"learning_rate": 0.02, "tau_x": "50ms"}),
    ],
)
def test_traces_follow_changes_deaths_injuries_and_steering(rule, delays, changes):
    settings = small(rule, delays, threads=1, background_rate=25, death_above=90)
    with stdpnet.Simulation(**settings) as unprobed:
        pairs = some_pairs(unprobed.run)
    with stdpnet.Simulation(**settings, probe_synapses=pairs) as simulation:
        simulation.set_potentials(0, np.arange(0, 100, 3)).advance("133ms")
        simulation.change(ramp="300ms", **changes).advance("170ms").kill(share=0.1)
        simulation.stimulate(np.arange(30)).advance("200ms").injure(share=0.2)
        simulation.change(plasticity=False).advance("50ms").change(plasticity=True).advance("300ms")
        assert_traced_as_probed(simulation.run)


def test_traces_in_an_area_and_with_regrowth():
    whole = TINY | {
        "duration": "1s",
        "projections": {"source": "A", "target": "B", "plastic": True},
    }

    def area(**own):
        return stdpnet.simulate(**whole, areas={"A": {}, "B": {"regrowth_rate": 20} | own}).area(
            "B"
        )

    unprobed = area()
    pairs, born = some_pairs(unprobed), unprobed.births()
    regrows = np.isin(pairs @ [100, 1], born.pre * 100 + born.post)
    assert_traced_as_probed(area(probe_synapses=pairs[~regrows]))
    with pytest.raises(InputError, match="grew again at"):
        unprobed.trace_synapses(*pairs.T)
    with pytest.raises(InputError, match="without record_turnover"):
        area(record_turnover=False).trace_synapses(*pairs.T)


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ({"kill": [3]}, "kill"),
        ({"ramp": "50ms", "threshold": -45}, "a change of threshold"),
        ({"regrowth_rate": 50}, "a change of regrowth_rate"),
        ({"injure": {"share": 0.5, "synapses": "inhibitory"}}, "an injury of fixed synapses"),
    ],
)
def test_brian2_refuses_what_it_cannot_repeat_but_not_the_time_before(entry, name):
    injury = {"at": "50ms", "injure": {"share": 0.3}}
    run = stdpnet.simulate(**TINY, duration="300ms", schedule=[injury, entry | {"at": "100ms"}])
    with pytest.raises(InputError, match=f"cannot repeat {name}, .* --stop 100ms"):
        run.export("brian2", "model.py")
    run.export("brian2", "model.py", stop="100ms")
    stdpnet.simulate(**TINY, duration="100ms", schedule=[injury]).export("brian2", "plain.py")
    with np.load("model.npz") as ours, np.load("plain.npz") as plain:
        assert list(ours) == list(plain) and all((ours[n] == plain[n]).all() for n in plain)


def test_brian2_refuses_turnover_steering_and_projections(coupled):
    for name in "death_above", "regrowth_rate":
        with pytest.raises(InputError, match=f"cannot repeat {name}"):
            stdpnet.simulate(**TINY, duration="50ms", **{name: 9}).export("brian2", "model.py")
    with stdpnet.Simulation(**TINY) as simulation, pytest.raises(InputError, match="steering"):
        simulation.advance("9ms").stimulate([1]).advance("9ms").run.export("brian2", "model.py")
    with pytest.raises(InputError, match="projection from V1 to V2"):
        coupled.area("V2").export("brian2", "model.py")
    assert coupled.area("V1").export("brian2", "model.py").exists()


def test_flags_and_dotted_names_combine_with_a_file_of_areas(command):
    Path("areas.toml").write_text(AREAS)
    printed = command(
        "simulate --config areas.toml --size 20 --duration 100ms --seed 4 --out a.h5 --json "
        "--set areas.v2.electrodes=5:5,12:12 --set death_above=200 --set projections.alpha=0.1 "
        "--set schedule.at=50ms --set schedule.kill=3,5"
    )
    run, summary = stdpnet.load("a.h5"), json.loads(printed.out)
    assert "The size of V2 stays" in printed.err and summary["seed"] == 4
    assert [area["size"] for area in summary["areas"].values()] == [20, 20]
    assert run.area("V2").field().channels == ("5:5", "12:12") and run.projections[0].alpha == 0.1
    assert run.area("V1").config.stim == "bars" and not run.area("V1").units.alive[[3, 5]].any()
    for options, message in (
        ("--set areas.V3.size=20", "Unknown area 'V3'"),
        ("--set kill.share=0.1", "belongs in the schedule"),
        ("--set projections.2.alpha=0", "one of 1 entries"),
    ):
        with pytest.raises(InputError, match=message):
            command(f"simulate --config areas.toml {options}")
    Path("areas.toml").write_text(AREAS.replace('stim = "bars"', "size = 10"))
    with pytest.raises(InputError, match="every area has its own"):
        command("simulate --config areas.toml --size 30")


def test_resume_aims_changes_at_an_area(coupled, command):
    printed = command(
        f"resume {coupled.path} --duration 1100ms --out b.h5 --area V2 --set kill.share=0.25 "
        "--set injure.share=0.1 --set ramp=50ms --set psp_inhibitory=-1"
    )
    one, other = stdpnet.load("b.h5", "V1"), stdpnet.load("b.h5", "V2")
    assert (len(one.deaths()), len(other.deaths())) == (0, 100) and "V1 to V2" in printed.out
    assert other.config_at("1025ms").psp_inhibitory == pytest.approx(-1.9)
    assert len(other.injuries()) == 1 and not one.config.schedule


def test_commands_take_an_area_or_ask_for_one(coupled, command):
    path, second = coupled.path, coupled.area("V2")
    whole = json.loads(command(f"analyze {path} --shuffles 0 --json").out)
    assert whole["areas"]["V2"] == json.loads(
        command(f"analyze {path} --shuffles 0 --area v2 --json").out
    )
    assert whole["projections"][0]["synapses"] == len(coupled.projection("V1", "V2"))
    at_first = coupled.analyze("0s")
    assert at_first["projections"][0]["surviving_fraction"] == 1 and "Area V2" in repr(at_first)
    for line in (
        f"export {path} --to csv --out a.csv",
        f"plot {path} levels --out a.png",
        f"patterns {path} --units 1,2,3 --test analytic",
    ):
        with pytest.raises(InputError, match="Choose one with --area V1"):
            command(line)
        command(f"{line} --area V2")
    assert (
        len(pd.read_csv("a.csv"))
        == len(stdpnet.read_spikes(path, area="V2"))
        == len(second.spikes())
    )
    with pytest.raises(InputError, match="--area is for a run"):
        stdpnet.read_spikes("a.csv", area="V2")
    with pytest.raises(InputError, match="whole run with areas"):
        plots.save(path, "areas", "b.png", area="V2")


def test_the_report_has_a_chapter_for_each_area(coupled, eventful, monkeypatch):
    monkeypatch.setattr("stdpnet.plots.page.KINDS", {k: KINDS[k] for k in ("deaths", "areas")})
    page = plots.report(coupled.path, "areas.html", patterns=False).read_text()
    assert all(text in page for text in ("Between the areas", "Area V1", "Area V2", "V1 to V2"))
    assert page.count("<img") == 1 and "Not drawn" not in page
    page = plots.report(eventful, "one.html", patterns=False).read_text()
    assert page.count("<img") == 1 and "grows 10 synapses/s" in page and "ramp = 500ms" in page


def test_the_correlation_finds_a_delay_and_not_a_shared_lesion():
    quiet = {"size": 20, "seed": 1, "psp_excitatory": 0, "psp_inhibitory": 0, "threads": 1}
    lesion = [{"at": "1s", "kill": {"share": 0.7}}]
    apart = stdpnet.simulate(**quiet, duration="2s", areas={"A": {}, "B": {}}, schedule=lesion)
    assert apart.summary()["correlations"][0]["correlation"] < 0.25
    link = {"source": "A", "target": "B", "psp": 5, "alpha": 1, "delay": "12ms"}
    joined = stdpnet.simulate(**quiet, duration="2s", areas={"A": {}, "B": {}}, projections=link)
    _, (_, _, ax) = figure(joined, "areas")
    lags, correlation = ax.lines[0].get_data()
    assert lags[correlation.argmax()] == joined.summary()["correlations"][0]["lag_ms"]
    assert 12 <= lags[correlation.argmax()] <= 15


def test_a_sweep_varies_death_and_regrowth_and_resumes_its_runs():
    settings = {key: value for key, value in TINY.items() if key not in ("seed", "threads")}
    entry = {"at": "100ms", "death_above": 500, "kill": {"share": 0.5}}
    description = {
        "settings": settings | {"duration": "500ms", "death_window": "20ms", "schedule": [entry]},
        "grid": {"regrowth_rate": [8], "schedule": {"kill": {"share": [0.1, 1]}}},
    }
    table = stdpnet.sweep(description, "out", workers=1)
    assert list(table.dead_excitatory + table.dead_inhibitory) == [10, 100]
    assert list(table["schedule.kill.share"]) == [0.1, 1] and pd.isna(table.excitatory_rate[1])
    assert table.regrown_synapses[0] == len(stdpnet.load(f"out/{table.file[0]}").births()) > 0
    for outcome in Path("out/outcomes").glob("*.json"):
        outcome.unlink()
    pd.testing.assert_frame_equal(stdpnet.sweep(description, "out", workers=1), table)
    assert not list(Path("out").glob("*rejected*"))


def test_a_sweep_has_a_row_for_each_run_and_area(coupled, command):
    settings = AREAS.replace("seed = 1", "").replace("[areas", "[settings.areas")
    settings = settings.replace("[[projections", "[[settings.projections")
    Path("sweep.toml").write_text(f"[settings]{settings}[grid]\nprojections.alpha = [0.3, 0.1, 7]")
    assert COMMANDS.main(
        shlex.split("sweep sweep.toml --out out --workers 1"), standalone_mode=False
    )
    table = pd.read_csv("out/table.csv")
    assert (
        list(table.status) == ["done"] * 4 + ["failed"] and list(table.area[:4]) == ["V1", "V2"] * 2
    )
    assert table.spikes[1] == coupled.area("V2").summary()["spikes"] != table.spikes[3]
    assert table.from_V1_synapses[1] == len(coupled.projection("V1", "V2"))
    _, (ax,) = figure(table, "sweep", x="projections.alpha", y=["spikes"])
    assert len(ax.containers) == 2
    for outcome in Path("out/outcomes").glob("*.npz"):
        outcome.unlink()
    assert list(stdpnet.sweep("sweep.toml", "out", workers=1).spikes[:4]) == list(table.spikes[:4])
    assert not list(Path("out").glob("*rejected*"))
    bare = stdpnet.sweep("sweep.toml", "bare", workers=1, keep_runs=False)
    assert list(bare.spikes[:4]) == list(table.spikes[:4]) and not list(Path("bare").glob("*.h5"))


@pytest.mark.parametrize(
    "network", [{"death_above": 99}, {"regrowth_rate": 1}, {"areas": {"A": {}}}]
)
def test_the_comparison_refuses_what_it_cannot_measure(network):
    with pytest.raises(InputError, match=f"cannot have {next(iter(network))}"):
        stdpnet.compare(out="out", models="spiking", size=20, network=network)
