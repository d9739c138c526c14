"""The finer record of a run's first seconds, its burst, and how figures and reports show them."""

import shutil

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import assert_same_run, busy, text_of, unpack
from stdpnet import InputError, plots
from stdpnet.plots.kinds import figure
from stdpnet.plots.registry import KINDS
from stdpnet.runfile import early

BURSTING = {"size": 20, "stim": "bars", "seed": 1, "duration": "3s"}
AREAS = {
    "size": 10,
    "seed": 1,
    "duration": "1100ms",
    "band_width": 6,
    "areas": {"V1": {"stim": "bars"}, "V2": {}},
    "projections": [{"source": "V1", "target": "V2", "plastic": True}],
}
EVENTFUL = {
    "death_above": 200,
    "regrowth_rate": 20,
    "schedule": [{"at": "300ms", "kill": {"share": 0.1}}],
}


def fine_arrays(run):
    return [
        *run.fine_rates.arrays().values(),
        *run.fine_levels.arrays().values(),
        *run.fine_weights,
    ]


def assert_same_start(first, second):
    for ours, theirs in zip(fine_arrays(first), fine_arrays(second), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def as_written_earlier(path):
    with h5py.File(shutil.copy(path, "older.h5"), "r+") as file:
        del file["early"]
    return stdpnet.load("older.h5")


@pytest.fixture(scope="module")
def bursting(tmp_path_factory):
    return stdpnet.simulate(**BURSTING, out=tmp_path_factory.mktemp("start") / "run.h5")


@pytest.mark.parametrize("settings", [{}, {"rule": "additive"}, EVENTFUL])
def test_the_early_samples_are_those_of_a_dense_history(settings):
    run, dense = (
        stdpnet.simulate(**BURSTING | settings | {"duration": "1300ms"}, history_interval=interval)
        for interval in ("1s", "5ms")
    )
    assert list(run.history.times) == [0, 1000, 1300]
    times = run.fine_levels.times
    assert list(times) == [0, 100, 200, 250, 300, 400, 500, 750, 1000, 1250, 1300]
    np.testing.assert_array_equal(run.fine_levels.levels, dense.history.levels[times // 5])
    np.testing.assert_array_equal(run.fine_weights.counts, dense.weight_history.counts[times // 5])
    np.testing.assert_array_equal(dense.fine_rates.times, dense.history.times)

    rates, spikes, dead = run.fine_rates, run.spikes(), run.deaths()
    excitatory = ~run.units.inhibitory
    fired = np.diff(spikes.times[excitatory[spikes.units]].searchsorted(rates.times))
    alive = excitatory.sum() - dead.times[~dead.inhibitory].searchsorted(range(1300), "right")
    lived = np.add.reduceat(alive, rates.times[:-1])
    assert len(rates) == 49 and rates.excitatory_rate[1:] == pytest.approx(1000 * fired / lived)


def test_the_early_samples_change_nothing_else(monkeypatch):
    sampled = busy(**EVENTFUL)
    monkeypatch.setattr(early, "SPIKE_STEPS", ())
    monkeypatch.setattr(early, "SYNAPSE_STEPS", ())
    assert_same_run(sampled, busy(**EVENTFUL))


@pytest.mark.parametrize("pause", ["0s", "7ms", "100ms", "333ms"])
def test_the_start_is_the_same_live_branched_and_resumed(pause):
    settings = BURSTING | {"duration": "600ms", "rule": "additive"}
    whole = stdpnet.simulate(**settings)
    with stdpnet.Simulation(**settings, out="paused.h5") as simulation:
        simulation.advance(pause)
        live = fine_arrays(simulation.run)
        with simulation.branch() as branch:
            branch.advance(f"{600 - branch.run.duration}ms")
            assert_same_start(branch.run, whole)
    for ours, stored in zip(live, fine_arrays(stdpnet.load("paused.h5")), strict=True):
        np.testing.assert_array_equal(ours, stored)
    assert_same_start(stdpnet.resume("paused.h5", out="copy.h5"), whole)
    assert_same_start(stdpnet.resume("paused.h5"), whole)


def test_areas_and_their_projections_have_a_start_too():
    dense = stdpnet.simulate(**AREAS, history_interval="50ms")
    stdpnet.simulate(**AREAS | {"duration": "230ms"}, out="areas.h5")
    run = stdpnet.resume("areas.h5", duration="1100ms")
    for ours, theirs in (
        (run.projection_history("V1", "V2", fine=True), dense.projection_history("V1", "V2")),
        (run.area("V2").fine_levels, dense.area("V2").history),
    ):
        assert len(ours) == 10 and (ours.levels[1] != ours.levels[-1]).any()
        np.testing.assert_array_equal(ours.levels, theirs.levels[ours.times // 50])


def test_the_summary_names_the_burst(bursting):
    burst = bursting.summary()["burst"]
    spikes = bursting.spikes(units="excitatory")
    rates = np.bincount(spikes.times.astype(int) // 50) * 20 / 320
    assert burst["peak_rate"] == pytest.approx(rates.max()) and 300 < rates.max() < 334
    last = burst["stop_ms"] // 50
    assert burst["start_ms"] == 0 and rates[:last].min() > 50 > rates[last]
    assert (burst["stop_ms"], burst["lost_by_ms"]) == (800, 1000)
    assert burst["lost_fraction"] == bursting.history.levels[1, 0] / len(bursting.synapses("0s"))
    assert (
        "opened with a burst of 800ms that peaked at 327 spikes/s, and "
        f"{burst['lost_fraction']:.1%} of the plastic synapses were pruned by 1s"
    ) in repr(bursting)
    assert "were lost by" in repr(stdpnet.simulate(**BURSTING, death_above=200))


@pytest.mark.parametrize(
    "settings",
    [
        {"psp_excitatory": 0.1},
        {"duration": "300ms"},
        {"duration": "0s"},
        {"plasticity": False, "psp_inhibitory": 0, "duration": "1s"},
        {"schedule": [{"at": "200ms", "kill": {"share": 1}}]},
    ],
    ids=["calm", "not over", "not begun", "saturated", "killed"],
)
def test_a_run_without_a_burst_names_none(settings):
    run = stdpnet.simulate(**BURSTING | settings)
    assert run.summary()["burst"] is None and "opened with" not in repr(run)


def test_an_older_file_has_its_early_rates_from_its_spikes(bursting):
    older = as_written_earlier(bursting.path)
    np.testing.assert_array_equal(older.fine_rates.to_frame(), bursting.fine_rates.to_frame())
    assert list(older.fine_levels.times) == [0, 1000, 2000, 3000]
    assert older.summary()["burst"] == bursting.summary()["burst"]

    stdpnet.simulate(**BURSTING | {"duration": "130ms"}, out="begun.h5")
    resumed = stdpnet.resume(as_written_earlier("begun.h5").path, duration="3s")
    np.testing.assert_array_equal(resumed.fine_rates.to_frame(), bursting.fine_rates.to_frame())
    assert list(resumed.fine_levels.times[:3]) == [0, 200, 250]

    partial = stdpnet.simulate(**BURSTING, record_units=[1], out="partial.h5")
    assert partial.summary()["burst"] == bursting.summary()["burst"]
    older = as_written_earlier("partial.h5")
    assert list(older.fine_rates.times) == [0, 1000, 2000, 3000] and not older.summary()["burst"]
    assert "no finer record" in figure(older, "start")[1][0].get_title("right")


def test_early_samples_that_do_not_fit_are_damage(bursting):
    with h5py.File(shutil.copy(bursting.path, "odd.h5"), "r+") as file:
        file["early/levels"][1, 0] = 100
    with pytest.raises(InputError, match="damaged"):
        _ = stdpnet.load("odd.h5").fine_levels


def test_figures_draw_out_the_start_where_that_helps(bursting, small_run):
    _, (firing, synapses) = figure(bursting, "start")
    rates, edges, _ = firing.patches[0].get_data()
    assert firing.get_xscale() == synapses.get_xscale() == "symlog"
    assert list(edges[:3]) == [0, 0.01, 0.02] and rates.max() > 300
    assert "burst" in firing.get_legend_handles_labels()[1]

    assert figure(small_run, "levels")[1].get_xscale() == "symlog"
    assert figure(small_run, "weights")[1][0].get_xscale() == "symlog"
    assert figure(small_run, "levels", time_axis="linear")[1].get_xscale() == "linear"
    lesion = [{"at": "20s", "kill": {"share": 0.5}}]
    lesioned = busy(size=10, duration="40s", schedule=lesion)
    assert figure(lesioned, "levels")[1].get_xscale() == "linear"
    with pytest.raises(InputError, match="Choose from: linear, log"):
        figure(small_run, "levels", time_axis="square")


@pytest.mark.parametrize(
    ("change", "settings", "warning"),
    [
        ({"kill": {"share": 1}}, {}, "Every excitatory unit has died."),
        ({"kill": {"share": 0.98}}, {}, "Hardly any plastic synapses are left, after the death of"),
        ({"injure": {"share": 1}}, {}, "Hardly any plastic synapses are left, after injury."),
        ({"kill": {"share": 0.2}}, {"bands": "absolute", "tau_act": "100ms"}, "fully pruned"),
        ({"kill": {"share": 0.5}, "background_rate": 0}, {}, "% of its excitatory units dead."),
    ],
)
def test_warnings_do_not_blame_the_settings_for_a_lesion(change, settings, warning):
    run = stdpnet.simulate(
        size=20,
        seed=1,
        duration="2s",
        psp_excitatory=0.1,
        schedule=[{"at": "1ms"} | change],
        **settings,
    )
    [only] = run.summary()["warnings"]
    assert warning in only


def test_reports_open_with_their_finding(small_run, monkeypatch):
    monkeypatch.setattr("stdpnet.plots.page.KINDS", {"start": KINDS["start"]})
    summary = small_run.summary()
    text = " ".join(text_of(plots.report(small_run, "run.html", patterns=False)).split())
    assert text.startswith(
        f"small.h5 After 60s, {summary['surviving_fraction']:.1%} of the 131,630 plastic synapses "
        f"are left, and excitatory units fire at {summary['excitatory_rate']:.1f} spikes/s. The "
        f"circuit has {len(small_run.circuit().si_units)} strongly interconnected (SI) units"
    )
    assert "The run opened with a burst" in text and "ours" not in text.split()

    monkeypatch.setattr("stdpnet.plots.page.KINDS", {})
    areas = stdpnet.simulate(**AREAS)
    left = areas.summary()["projections"][0]["surviving_fraction"]
    opening = text_of(plots.report(areas, "areas.html", patterns=False)).partition("Area V1")[0]
    assert "In V2, " in opening and f"From V1 to V2, {left:.1%} of the plastic" in opening
    assert "yet to run" in text_of(plots.report(busy(duration="0s"), "0.html", patterns=False))


@pytest.mark.parametrize(
    ("kind", "finding"),
    [
        ("decay", "is 96.4% accurate. With 100% of its synapses injured, it is 18.0% accurate."),
        ("drift", "starts at 92.0%. After 2 tasks, it is 91.3% with no strategy, 91.6% with"),
        ("compare", "the CNN's accuracy goes from 96% to 10% without plasticity and 10% with"),
    ],
)
def test_a_studys_report_opens_with_its_finding(kind, finding, monkeypatch):
    monkeypatch.setattr("stdpnet.plots.page.KINDS", {})
    unpack(kind)
    assert finding in text_of(plots.report("out", "study.html")).partition("DEMO")[0]
