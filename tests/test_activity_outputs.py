"""Activity in runs, commands, figures, the report and sweeps."""

import json
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from activity_reference import poisson
from helpers import BUSY, busy, cli
from stdpnet import InputError, SpikeTrains, measure_activity, plots
from stdpnet.activity.result import OUTCOMES
from stdpnet.plots.kinds import figure


def numbers(found):
    summary = found if isinstance(found, dict) else found.as_dict()
    return {name: value for name, value in summary.items() if name != "notes"}


def test_a_run_is_measured_late_and_as_its_spikes_are(small_run):
    found = small_run.activity()
    assert numbers(found) == numbers(measure_activity(small_run.spikes("30s")))
    assert "only the end of the run" in repr(found)
    assert numbers(small_run.analyze(shuffles=0, history=False)["activity"]) == numbers(found)
    earlier = small_run.analyze("20s", shuffles=0, history=False)
    assert numbers(earlier["activity"]) == numbers(small_run.activity("10s", "20s"))
    assert "Activity of 900 units from 10 to 20 s" in repr(earlier)
    assert small_run.analyze("0s", shuffles=0)["activity"] is None


def test_the_whole_run_has_its_opening_burst(small_run):
    found = measure_activity(small_run)
    assert numbers(found) == numbers(small_run.activity(start="0s"))
    assert found.bursts.onsets[0] <= 20 and found.bursts.peak_rates[0] > 200
    np.testing.assert_array_equal(found.intervals.spikes, small_run.spike_counts())


def test_only_what_was_recorded_is_measured():
    whole = busy()
    some = busy(record_units=[3, 5, 300], record_windows=["0s:500ms", "1200ms:1900ms"])
    assert numbers(some.activity()) == numbers(whole.activity("1200ms", "1900ms", [3, 5, 300]))
    both = measure_activity(some)
    assert (both.as_dict()["duration_ms"], both.trial_fano) == (1200, None)
    assert (both.intervals.intervals == both.intervals.spikes - 2).all()
    assert "only 3 of 400 units" in repr(both)
    with pytest.raises(InputError, match="Not all spikes"):
        some.activity("0s", "1500ms")
    for nothing in ({"record_units": []}, {"record_windows": []}):
        findings = busy(**nothing).analyze(shuffles=0)
        assert findings["activity"] is findings.columns()["cv"] is None


def test_units_that_die_within_the_window_are_left_out():
    with stdpnet.Simulation(**BUSY) as simulation:
        run = simulation.advance("1500ms").kill(range(100)).advance("500ms").run
        found = run.activity()
        assert found.intervals.unit.tolist() == list(range(100, 400))
        assert numbers(found) == numbers(measure_activity(run.spikes("1s", None, range(100, 400))))
        assert "died before the window's end are left out (100)" in repr(found)
        assert len(run.activity("1s", "1500ms").intervals) == 400
        assert len(run.activity("1600ms").intervals) == 300
        simulation.kill(range(400)).advance("10ms")
        assert run.analyze(shuffles=0)["activity"]["units"] == 0


def test_the_command_reads_recordings_and_draws():
    times, units = poisson(np.random.default_rng(0), 5, 20, 5000)
    np.savetxt("spikes.txt", np.c_[units, times], "%d %.3f")
    reading = {"columns": "unit,time", "time_unit": "ms"}
    spikes = stdpnet.read_spikes("spikes.txt", start="1s", units="1,2,4", **reading)
    options = "--columns unit,time --time-unit ms --start 1s --units 1,2,4 --set fano_bin=50ms"
    done = cli("activity", "spikes.txt", *options.split(), "--json", "--plot", "all.png")
    assert json.loads(done.stdout) == measure_activity(spikes, fano_bin="50ms").as_dict()
    assert Path("all.png").read_bytes().startswith(b"\x89PNG")
    refused = cli("activity", "spikes.txt", "--set", "fano=1s")
    assert refused.returncode == 2 and "fano_bin" in refused.stderr


def test_figures_show_the_measures(small_run):
    found = small_run.activity("50s", units="inhibitory")
    rate, power, sizes, _, cv, _, _, own, _ = figure(found, "activity-summary")[1]
    assert rate.get_xlim()[0] > 49
    np.testing.assert_array_equal(power.lines[0].get_ydata(), found.spectrum.power[1:-1, 0])
    assert sizes.lines[0].get_ydata()[0] == (found.avalanches.sizes == 1).mean()
    assert cv.lines[1].get_xdata()[0] == pytest.approx(found.as_dict()["cv"])
    np.testing.assert_array_equal(own.lines[1].get_ydata(), found.autocorrelogram.ratio)
    assert figure(small_run, "bursts")[1].lines[1].get_xdata()[0] < 0.1


def test_figures_take_files_and_few_spikes(small_run):
    assert plots.save(small_run.path, "spectrum", "run.svg", start="58s", units="input").exists()
    Path("spikes.csv").write_text("unit,time_ms\n$a^$,1\n")
    assert plots.save("spikes.csv", "activity-summary", "few.svg").exists()
    spikes = SpikeTrains.from_arrays([1, 2, 50, 900], [0, 1, 0, 0], "ms")
    assert plots.save(spikes, "avalanches", "arrays.svg").exists()
    with pytest.raises(InputError, match="no recorded spikes"):
        plots.save(busy(record_units=[]), "intervals", "none.png")


def test_the_report_has_activity_and_motifs(small_run, monkeypatch):
    kinds = {name: plots.KINDS[name] for name in ("activity-summary", "intervals")}
    monkeypatch.setattr("stdpnet.plots.page.KINDS", kinds)
    page = plots.report(small_run, "report.html", patterns=False).read_text()
    assert "030T feed-forward loop" in page and "Activity of 900 units from 30 to 60 s" in page
    assert page.count("data:image/png") == 1


def test_a_sweeps_columns_do_not_depend_on_keeping_its_runs():
    plan = {
        "settings": {"size": 20, "duration": "2s", "stim": "bars"},
        "cases": [{}, {"record_windows": ["0s:100ms", "300ms:900ms"]}, {"record_units": []}],
    }
    kept = stdpnet.sweep(plan, "kept", workers=1)
    bare = stdpnet.sweep(plan, "bare", workers=1, keep_runs=False)
    assert kept.drop(columns="file").equals(bare.drop(columns="file"))
    run = stdpnet.load(Path("kept", kept.file[0]))
    summary = run.activity().as_dict()
    known = [name for name in OUTCOMES if summary[name] is not None]
    assert kept.loc[0, known].tolist() == [summary[name] for name in known]
    assert kept.cv.notna().tolist() == [True, True, False]
    assert kept.motif_030T[0] == stdpnet.count_motifs(run.circuit(), 0)["030T"]["value"]
