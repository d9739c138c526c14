"""Trials and observed periods, from every source that marks them."""

from datetime import UTC, datetime
from pathlib import Path

import neo
import numpy as np
import pynapple
import pynwb
import pytest
import quantities
from hypothesis import given
from hypothesis import strategies as st

from recordings import following_advice, listed, noted, read_table, stretches_of
from stdpnet import InputError, SpikeTrains, read_spikes

RESTARTING = "trial,unit,time_ms\n2,1,-200\n2,2,900\n10,1,-100.5\n10,2,1300\n"
ON_ONE_CLOCK = "trial,unit,time_ms\n1,1,100\n1,2,300\n,1,500\n2,1,700\n2,2,900\n"


def test_trials_whose_times_restart_are_laid_end_to_end():
    spikes = read_table(RESTARTING)
    assert listed(spikes) == [(-200, 1), (900, 2), (1899.5, 1), (3300, 2)]
    assert stretches_of(spikes) == [(-200, 1300, 0, "2"), (1800, 3300, 2000, "10")]
    assert "laid end to end" in repr(spikes)
    with pytest.raises(InputError, match="no clock that runs through"):
        read_table(RESTARTING, trials="ignore")


def test_trials_on_one_clock_keep_their_times():
    spikes = read_table(ON_ONE_CLOCK)
    assert spikes.times.tolist() == [100, 300, 500, 700, 900]
    assert stretches_of(spikes) == [(100, 300, 0, "1"), (500, 500, 0, ""), (700, 900, 0, "2")]
    straight = read_table(ON_ONE_CLOCK, trials="ignore")
    assert straight.stretches is None and listed(straight) == listed(spikes)
    told = read_table("trial,unit,time_ms\n1,1,100\n2,1,700\n", trials="restart")
    assert told.times.tolist() == [100, 1700]


def test_trials_numbered_within_their_condition():
    rows = [f"{c},{t},1,{time}\n" for c in "ab" for t in (1, 2) for time in (10, 50)]
    spikes = read_table("condition,trial,unit,time_ms\n" + "".join(rows))
    assert [stretch[2:] for stretch in stretches_of(spikes)] == [
        (0, "a:1"),
        (1000, "a:2"),
        (2000, "b:1"),
        (3000, "b:2"),
    ]


def test_a_clock_for_each_session_is_refused():
    rows = [f"{s},{t},1,{100 * t + time}\n" for s in (1, 2) for t in range(5) for time in (0, 50)]
    with pytest.raises(InputError, match="read one session at a time"):
        read_table("session,trial,unit,time_ms\n" + "".join(rows))


def test_conditions_that_alternate_on_one_clock_are_not_taken_to_restart():
    rows = [f"{'ab'[time // 50 % 2]},1,{time}\n" for time in range(200)]
    with pytest.raises(InputError, match="--trials restart or --trials shared"):
        read_table("condition,unit,time_ms\n" + "".join(rows))
    assert read_spikes("a.csv", trials="shared").stretches.labels.tolist() == list("abab")
    assert len(following_advice("a.csv", "trials").stretches) == 2
    assert read_spikes("a.csv", trials="ignore").times.tolist() == list(range(200))


def test_a_spike_in_two_overlapping_trials_is_refused():
    with pytest.raises(InputError, match="Two trials list the same spike"):
        SpikeTrains.from_arrays([1, 5, 5, 9], [0] * 4, "ms", [1, 1, 2, 2])
    assert len(SpikeTrains.from_arrays([1, 5, 5, 9], [0] * 4, "ms", [1, 1, 2, 2], "restart")) == 4


def test_files_share_their_trials_or_are_trials():
    Path("a.csv").write_text("trial,unit,time_ms\n1,1,10\n1,1,90\n2,1,20\n2,1,80\n")
    Path("b.csv").write_text("trial,unit,time_ms\n2,1,50\n")
    assert (1050, "b:1") in listed(read_spikes(["a.csv", "b.csv"]))
    for name in "ab":
        Path(f"{name}.csv").write_text("unit,time_ms\n1,10\n2,90\n")
    spikes = read_spikes(["a.csv", "b.csv"], trials="files")
    assert listed(spikes) == [(10, 1), (90, 2), (1010, 1), (1090, 2)]
    assert spikes.stretches.labels.tolist() == ["a", "b"]


def test_select_and_between_carry_stretches_and_notes():
    spikes = read_table(RESTARTING)
    assert stretches_of(spikes.select([1])) == stretches_of(spikes)
    late = spikes.between("0.5s", "2s")
    assert stretches_of(late) == [(500, 1300, 0, "2"), (1800, 2000, 2000, "10")]
    assert late.notes == spikes.select([1]).notes == spikes.notes
    with pytest.raises(InputError, match="between two trials"):
        spikes.between("1.4s", "1.7s")


# In whole microseconds, as edges within a nanosecond of each other count as one.
TIMES_MS = st.integers(-3_000_000, 3_000_000).map(lambda microseconds: microseconds / 1000)


@given(
    st.lists(st.tuples(TIMES_MS, st.integers(0, 3)), min_size=1, max_size=12),
    st.sampled_from(["restart", "shared"]),
)
def test_any_trials_hold_their_spikes_and_survive_neo(pairs, clock):
    times, trials = zip(*pairs, (0, 4), strict=True)
    spikes = SpikeTrains.from_arrays(times, range(len(times)), "ms", trials, clock)
    assert len(spikes) == len(times) and not (spikes.stretches.origins % 1000).any()
    again = SpikeTrains.of(spikes.to_neo())
    assert listed(again) == listed(spikes) and stretches_of(again) == stretches_of(spikes)


def write_nwb(units, trials=(), invalid=(), name="a.nwb"):
    session = pynwb.NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    if "quality" in units[0]:
        session.add_unit_column("quality", "the curator's label")
    for unit in units:
        session.add_unit(**unit)
    for start, stop in trials:
        session.add_trial(float(start), float(stop))
    for start, stop in invalid:
        session.add_invalid_time_interval(float(start), float(stop))
    with pynwb.NWBHDF5IO(name, "w") as file:
        file.write(session)
    return name


def test_nwb_spikes_outside_trials_are_kept():
    write_nwb([{"spike_times": [0.5, 1.5, 2.0, 5.5, 7.0]}], [(1, 2), (3, 4), (5, 6)])
    assert stretches_of(read_spikes("a.nwb")) == [
        (500, 1000, 0, ""),
        (1000, 2000, 0, "0"),
        (3000, 4000, 0, "1"),
        (5000, 6000, 0, "2"),
        (6000, 7000, 0, ""),
    ]
    assert read_spikes("a.nwb", trials="ignore").stretches is None
    with pytest.raises(InputError, match="--trials does not apply"):
        read_spikes("a.nwb", trials="restart")


def test_nwb_trials_that_overlap_or_never_end():
    spikes = read_spikes(write_nwb([{"spike_times": [1.5]}], [(1, 3), (2, 4), (5, np.nan)]))
    assert stretches_of(spikes) == [(1000, 2000, 0, "0"), (2000, 4000, 0, "1")]
    assert noted(spikes, "overlap") and noted(spikes, "Left out 1 trials")


def test_nwb_keeps_its_own_start_and_stop():
    spikes = read_spikes(write_nwb([{"spike_times": [2.0, 3.0], "obs_intervals": [[1.0, 9.0]]}]))
    (train,) = spikes.to_neo()
    assert (train.t_start.item(), train.t_stop.item(), spikes.stretches) == (1000, 9000, None)


def test_nwb_units_observed_at_different_times():
    units = [
        {"spike_times": [0.5, 4.5], "obs_intervals": [[0.0, 2.0], [4.0, 6.0]]},
        {"spike_times": [1.5], "obs_intervals": [[1.0, 2.0]]},
    ]
    spikes = read_spikes(write_nwb(units))
    assert [s[:2] for s in stretches_of(spikes)] == [(0, 1000), (1000, 2000), (4000, 6000)]
    assert noted(spikes, "differ in their obs_intervals")


def test_nwb_noise_is_left_out_and_other_intervals_are_named():
    units = [
        {"spike_times": [1.0, 3.5], "quality": "good"},
        {"spike_times": [2.0], "quality": "noise"},
    ]
    spikes = read_spikes(write_nwb(units, invalid=[(3, 4)]))
    assert listed(spikes) == [(1000, 0), (3500, 0)] and noted(spikes, "intervals invalid_times")
    assert len(read_spikes("a.nwb", keep_noise=True)) == 3


def test_nwb_files_with_different_trials_are_not_joined():
    names = [write_nwb([{"spike_times": [1.5]}], [(1, n)], name=f"{n}.nwb") for n in (2, 3)]
    with pytest.raises(InputError, match="different trials"):
        read_spikes(names)
    assert listed(read_spikes(names, trials="ignore")) == [(1500, "2:0"), (1500, "3:0")]


def segment(start, stop, **trains):
    made = neo.Segment()
    for name, times in trains.items():
        made.spiketrains.append(neo.SpikeTrain(times, stop, "s", t_start=start, name=name))
    return made


def test_neo_segments_that_restart():
    block = neo.Block()
    block.segments.extend([segment(0, 1.5, a=[0.1], b=[1.5]), segment(0, 1, b=[0.2], a=[])])
    for source in (block, list(block.segments), [block]):
        spikes = SpikeTrains.of(source)
        assert listed(spikes) == [(100, "a"), (1500, "b"), (2200, "b")]
        assert stretches_of(spikes) == [(0, 1500, 0, "0"), (2000, 3000, 2000, "1")]
    assert listed(SpikeTrains.of(block.segments[0].spiketrains)) == [(100, 0), (1500, 1)]
    one = SpikeTrains.of(block.segments[0])
    assert (one.start, round(one.stop), one.stretches) == (0, 1500, None)


def test_neo_segments_on_one_clock():
    spikes = SpikeTrains.of([segment(5, 6, a=[5.5]), segment(1, 3, a=[1.5, 2.5])])
    assert spikes.times.tolist() == [1500, 2500, 5500]
    assert stretches_of(spikes) == [(1000, 3000, 0, "1"), (5000, 6000, 0, "0")]
    with pytest.raises(InputError, match="segments overlap in part"):
        SpikeTrains.of([segment(1, 3, a=[1.5, 2.5]), segment(2, 4, a=[2.5, 3.5])])


def test_neo_segments_need_to_say_which_train_is_which():
    with pytest.raises(InputError, match="Annotate each train"):
        SpikeTrains.of([segment(0, 1, a=[0.1], b=[0.2]), segment(0, 1, c=[0.3])])


def test_pynapple_groups_in_memory_and_saved():
    trains = {3: pynapple.Ts(np.array([1.0, 2.0])), 8: pynapple.Ts(np.array([5.5, 5.75]))}
    group = pynapple.TsGroup(trains, pynapple.IntervalSet([0, 5], [2, 6]))
    group.save("group.npz")
    for spikes in (SpikeTrains.of(group), read_spikes("group.npz")):
        assert listed(spikes) == [(1000, 3), (2000, 3), (5500, 8), (5750, 8)]
        assert stretches_of(spikes) == [(0, 2000, 0, "0"), (5000, 6000, 0, "1")]
    whole = SpikeTrains.from_pynapple(pynapple.TsGroup(trains, pynapple.IntervalSet(0, 10)))
    assert (whole.start, whole.stop, whole.stretches) == (0, 10_000, None)


SIGNAL = neo.AnalogSignal([1.0, 2.0], "mV", sampling_period=quantities.ms)


@pytest.mark.parametrize(
    "source", [SIGNAL, [neo.Group()], None, "a.csv", [], [1.5], {1: [0.5]}, np.zeros(3)]
)
def test_other_things_are_not_spikes(source):
    with pytest.raises(InputError, match="from_arrays"):
        SpikeTrains.of(source)
