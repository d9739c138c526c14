"""Keeping fewer spikes: by recording a group of units, or by thinning a run afterwards."""

import shutil
import tarfile
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import BUSY, assert_same_run, assert_same_spikes, busy, cli
from stdpnet import InputError

DATA = Path(__file__).parent / "data"
EVENTFUL = {
    "snapshots": ["1s"],
    "probe_units": [3],
    "record_field": True,
    "record_prunings": True,
    "regrowth_rate": 1,
    "schedule": [{"at": "600ms", "kill": {"units": [5, 6]}, "injure": {"share": 0.1}}],
}


def stored(path):
    """Every array and attribute in the file."""
    with h5py.File(path) as file:
        names = ["/"]
        file.visit_links(names.append)
        items = {name: file[name] for name in names}
        return {
            name: (dict(item.attrs), item[()] if isinstance(item, h5py.Dataset) else None)
            for name, item in items.items()
        }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return busy(**EVENTFUL, out=tmp_path_factory.mktemp("whole") / "whole.h5")


@pytest.mark.parametrize("group", ["excitatory", "inhibitory", "input"])
def test_a_group_is_recorded_and_thinning_gives_the_same_file(whole, group):
    recorded = busy(**EVENTFUL, record_units=f" {group.title()}")
    assert recorded.config.record_units == group
    assert_same_spikes(recorded.spikes(), whole.spikes(units=group))
    with pytest.raises(InputError, match="not recorded"):
        recorded.spikes(units=~recorded.recorded_units)
    np.testing.assert_equal(stored(whole.thin("thin.h5", units=group).path), stored(recorded.path))


def test_the_recorded_inputs_are_those_of_the_whole_schedule_and_then_stay():
    table = stdpnet.StimulusTable([250], [7], [99])
    run = busy(duration="300ms", record_units="input", schedule=[{"at": "200ms", "stim": table}])
    inputs = run.units.is_input
    assert inputs[7] and inputs.sum() > 30 and (run.recorded_units == inputs).all()
    longer = stdpnet.resume(run.path, duration="400ms", out="b.h5", stim="bars", input_ratio=0.5)
    assert longer.units.is_input.sum() > 150 and (longer.recorded_units == inputs).all()
    assert inputs[longer.spikes().units].all()


def test_groups_are_probed_and_given_on_the_command_line():
    arguments = "--size=10", "--duration=9ms", "--out=run.h5", "--set=probe_units=inhibitory"
    assert cli("simulate", *arguments, "--set=record_units=excitatory").returncode == 0
    run = stdpnet.load("run.h5")
    assert run.config.probe_units == tuple(np.flatnonzero(run.units.inhibitory))
    assert run.probes().potential.shape == (9, 20) and run.recorded_units.sum() == 80
    assert busy(duration="0s", record_units="all").config.record_units is None


@pytest.mark.parametrize("setting", ["record_units", "probe_units"])
@pytest.mark.parametrize(
    ("group", "reason"),
    [("SI", "stdpnet thin"), ("exitatory", "Did you mean 'excitatory'"), ("input", "Set a stim")],
)
def test_groups_that_cannot_be_recorded(setting, group, reason):
    with pytest.raises(InputError, match=reason):
        stdpnet.simulate(size=10, duration="1ms", **{setting: group})
    assert not list(Path().iterdir())


def test_a_thinned_run_is_one_that_recorded_no_more(whole, monkeypatch):
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 300)
    before = whole.path.read_bytes()
    thinned = whole.thin("thin.h5", start="500ms", stop="1.5s", units=[1, 5, 9])
    recorded = busy(**EVENTFUL, record_windows="500ms:1.5s", record_units=[1, 5, 9])
    ours, theirs = stored(thinned.path), stored(recorded.path)
    assert ours.pop("header") and theirs.pop("header")
    np.testing.assert_equal(ours, theirs)
    assert thinned.config == recorded.config and whole.path.read_bytes() == before
    assert thinned.spikes().windows.tolist() == [[500, 1500]]
    with pytest.raises(InputError, match="Not all spikes"):
        thinned.spikes(start="0s", stop="1s")
    thinned.verify()


def test_the_command_keeps_the_si_units_in_a_smaller_file(small_run):
    done = cli("thin", small_run.path, "--out=thin.h5", "--units=si", "--start=50s")
    assert (done.returncode, done.stdout) == (0, "thin.h5\n")
    thinned = stdpnet.load("thin.h5")
    assert_same_spikes(thinned.spikes(), small_run.spikes("50s", units="si"))
    saved = small_run.path.stat().st_size - thinned.path.stat().st_size
    assert thinned.finished and saved > 1.9 * (len(small_run.spikes()) - len(thinned.spikes()))
    assert thinned.circuit().icu == small_run.circuit().icu
    early = small_run.thin("early.h5", units="si", at="20s")
    assert early.config.record_units == tuple(small_run.circuit("20s").si_units)


def test_thinning_holds_few_spikes_at_a_time(small_run, monkeypatch):
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 20_000)
    monkeypatch.setattr("stdpnet.runfile.recording._HELD_BYTES", 100_000)
    small_run.thin("imports.h5", stop="1ms")
    tracemalloc.start()
    thinned = small_run.thin("thin.h5", start="1ms")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * len(thinned.spikes())  # They take two bytes each even in the file.


def test_a_resumed_run_records_the_same_units_from_there_on(whole):
    longer = busy(**EVENTFUL, duration="3s")
    whole.thin("thin.h5", start="1s", stop="1.5s", units="inhibitory")
    stdpnet.resume("thin.h5", duration="2.5s")
    resumed = stdpnet.resume("thin.h5", duration="3s")
    assert resumed.spikes().windows.tolist() == [[1000, 1500], [2000, 3000]]
    assert_same_spikes(resumed.spikes("2s"), longer.spikes("2s", units=resumed.recorded_units))
    np.testing.assert_array_equal(resumed.synapses().post, longer.synapses().post)


def test_an_unfinished_run_keeps_the_windows_that_are_still_to_come():
    windows = "0s:100ms,200ms:400ms,500ms:600ms"
    with stdpnet.Simulation(**BUSY, duration="1s", record_windows=windows, out="a.h5") as live:
        live.advance("300ms")
        with pytest.raises(InputError, match="open simulation"):
            live.run.thin("b.h5", start="50ms")
    with pytest.raises(InputError, match="recorded no spikes from 100ms to 200ms"):
        stdpnet.load("a.h5").thin("b.h5", start="100ms", stop="200ms")
    stdpnet.load("a.h5").thin("b.h5", start="50ms", stop="250ms")
    kept = "50ms:100ms,200ms:250ms,300ms:400ms,500ms:600ms"
    assert_same_run(stdpnet.resume("b.h5", duration="2s"), busy(record_windows=kept))


def test_all_areas_or_one_are_thinned():
    settings = {
        "areas": {"A": {"stim": "bars"}, "B": {"size": 20}},
        "projections": [{"source": "A", "target": "B", "plastic": True}],
    } | {"size": 10, "seed": 1, "duration": "300ms"}
    run = stdpnet.simulate(**settings)
    recorded = stdpnet.simulate(**settings, record_units="inhibitory")
    np.testing.assert_equal(
        stored(run.thin("all.h5", units="inhibitory").path), stored(recorded.path)
    )

    assert run.area("B").thin("one.h5", start="200ms").spikes().start == 200
    resumed = stdpnet.resume("one.h5", duration="400ms")
    longer = stdpnet.simulate(**settings | {"duration": "400ms"})
    assert_same_run(resumed.area("A"), longer.area("A"))
    assert_same_spikes(resumed.area("B").spikes(), longer.area("B").spikes("200ms"))
    with pytest.raises(InputError, match="In area A"):
        run.thin("bad.h5", units=[150])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_file_is_thinned_into_the_present_format(version):
    with tarfile.open(DATA / f"0.2.0/run-{version}.tar.xz") as archive:
        archive.extractall(filter="data")
    [path] = Path().rglob("*.h5")
    old = stdpnet.load(path)
    thinned = old.thin("thin.h5", units="excitatory")
    assert stored("thin.h5")["/"][0]["format_version"] == 3
    assert_same_spikes(thinned.spikes(), old.spikes(units="excitatory"))
    np.testing.assert_equal(thinned.injuries().arrays(), old.injuries().arrays())
    duration = f"{old.duration + 300}ms"
    ours, theirs = (stdpnet.resume(each, duration=duration) for each in ("thin.h5", path))
    assert_same_spikes(ours.spikes(), theirs.spikes(units="excitatory"))


def test_what_a_user_has_added_is_kept(whole):
    with h5py.File(shutil.copy(whole.path, "run.h5"), "r+") as file:
        file["mine/notes"], file["mine/rates"] = "by eye", np.arange(3)
        file.attrs["day"] = 4
    ours = stored(stdpnet.load("run.h5").thin("thin.h5", stop="1s").path)
    assert (ours["mine/notes"][1], ours["/"][0]["day"]) == (b"by eye", 4)
    assert ours["mine/rates"][1].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "Say which spikes"),
        ({"start": "3s"}, "has no window"),
        ({"start": "1s", "stop": "1s"}, "recorded no spikes"),
        ({"units": [400]}, "units 0 to 399"),
        ({"units": "excitatory"}, "were not recorded"),
        ({"units": "inhibitory", "at": "1s"}, "--at only"),
        ({"start": "1s", "force": False}, "old.h5 exists"),
        ({"start": "1s", "out": "thin.h5"}, "is an input"),
    ],
)
def test_refusals_lose_nothing(whole, options, reason):
    run = whole.thin("thin.h5", units="inhibitory")
    Path("old.h5").write_text("precious")
    with pytest.raises(InputError, match=reason):
        run.thin(**{"out": "old.h5", "force": True} | options)
    assert Path("old.h5").read_text() == "precious" and len(list(Path().iterdir())) == 2


def test_damage_is_not_copied(whole):
    with h5py.File(whole.path) as file:
        place = file["synapses/fixed/post"].id.get_chunk_info(0).byte_offset
    damaged = bytearray(whole.path.read_bytes())
    damaged[place] ^= 1
    Path("run.h5").write_bytes(damaged)
    with pytest.raises(InputError, match=r"run\.h5 is damaged"):
        stdpnet.load("run.h5").thin("thin.h5", start="1s")
    assert list(Path().iterdir()) == [Path("run.h5")]
