"""Large searches: the screen, the memory budget, and what a negative result is worth."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

import backgrounds
from stdpnet import InputError, SpikeTrains, find_patterns
from stdpnet.patterns import mining
from stdpnet.patterns.binned import bin_spikes
from stdpnet.patterns.settings import Search
from stdpnet.plots import report
from stdpnet.run import patterns as of_runs


def listed(found):
    return {(each.units, each.delays_ms, each.count, each.p) for each in found}


@pytest.mark.parametrize("kind", backgrounds.KINDS)
def test_the_screen_keeps_planted_patterns_and_says_what_it_can_miss(kind):
    spikes = backgrounds.make(kind, 1, repeats=30)
    settings = {"group": False, "test": "analytic"}
    screened, whole = (find_patterns(spikes, screen=on, **settings) for on in (True, False))
    assert listed(screened) <= listed(whole) and listed(whole[:3]) <= listed(screened)
    assert "--no-screen" in screened.notes[0] and not whole.notes


@pytest.mark.parametrize("screened", [False, True])
def test_the_parts_of_a_search_add_up_to_the_whole(screened):
    search = Search.checked({"test": "analytic", "group": False, "max_spikes": 3})
    binned, search, _ = bin_spikes(backgrounds.with_sequence(1, 8, 0)[0], search)
    core = mining.make_core(binned, search, mining.Levels(search, 40))

    def mined(edges):
        rows = []
        for first, last in pairwise(edges):
            limits = {"most_patterns": 10**6, "most_work": 1e15}
            found = core.mine(first_pair=first, last_pair=last, screened=screened, **limits)
            rows += np.hstack([found.columns()["units"], found.columns()["delays"]]).tolist()
        return sorted(rows)

    whole = mined([0, 1600])
    assert len(whole) >= 56 and mined([*range(0, 1600, 7), 1600]) == whole


@pytest.mark.parametrize(
    ("window", "steps", "density", "least"), [(6, 200_000, 0.14, 580), (350, 1_000_000, 0.012, 10)]
)
def test_a_long_recording_is_counted_exactly(instruction_set, window, steps, density, least):
    """Its tiles are counted a part at a time."""
    generator = np.random.default_rng(1)
    on = np.zeros((3, steps + window), bool)
    on[:, :steps] = generator.random((3, steps)) < density
    units, times = np.nonzero(on)
    found = find_patterns(
        SpikeTrains.from_arrays(times, units, "ms"),
        **{"window": f"{window}ms", "jitter": "0ms", "max_spikes": 3, "min_repeats": least},
        **{"test": "none", "group": False, "keep_double_counts": True},
    )
    expected = {}
    for first in range(3):
        around = on[:, np.flatnonzero(on[first])[:, None] + np.arange(window)]
        items = around.transpose(1, 2, 0).reshape(-1, 3 * window).astype(np.float32)
        counts = np.triu(items.T @ items, 1)
        counts[: first + 1] = 0
        for second, third in zip(*np.nonzero(counts >= least), strict=True):
            expected[(first, second % 3, third % 3), (second // 3, third // 3)] = counts[
                second, third
            ]
    assert expected and {(each.units, each.delays_ms): each.count for each in found} == expected


MEASURE = """
import resource, numpy as np, stdpnet, stdpnet.patterns.search
generator = np.random.default_rng(1)
times = np.arange({spikes})[:, None] * 100 + generator.uniform(0, 100, {units})
spikes = stdpnet.SpikeTrains.from_arrays(times, np.tile(range({units}), {spikes}), "ms")
before = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
try:
    print(len(stdpnet.find_patterns(spikes, memory_mb=100, {settings})))
except stdpnet.InputError as error:
    print(error)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print((1024 * int(peak.split()[1]) - before) / 1e6)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
@pytest.mark.parametrize(
    ("units", "spikes", "settings", "outcome"),
    [
        (7, 1200, "", "1"),
        (40, 1200, "threads=8", "1"),
        (7, 1200, "group=False", "--memory-mb"),
        (20, 300, "test='none'", "--memory-mb"),
        (3, 400_000, "", "--memory-mb"),
    ],
)
def test_regular_spikes_stay_within_the_memory_budget(units, spikes, settings, outcome):
    code = MEASURE.format(units=units, spikes=spikes, settings=settings)
    printed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    result, megabytes = printed.stdout.splitlines()
    assert result == outcome or (outcome.startswith("--") and outcome in result)
    assert float(megabytes) < 100


@pytest.mark.parametrize("kind", ["poisson", "comodulated"])
def test_a_negative_result_states_the_repeats_that_would_have_been_found(kind):
    nothing = find_patterns(backgrounds.make(kind, 1, units=15), test="analytic")
    fewest = nothing.fewest_repeats[4]
    assert not nothing and f"{fewest} repeats of 4 spikes" in repr(nothing)

    def found(repeats):
        sets = (backgrounds.make(kind, seed, units=15, repeats=repeats) for seed in range(10))
        return sum(bool(find_patterns(spikes, test="analytic")) for spikes in sets)

    assert found(fewest - 4) <= 2 and found(fewest + 4) >= 9


@pytest.mark.parametrize(
    ("times", "units"), [([], []), (range(0, 9000, 7), [1] * 1286), ([1, 9, 30], [1, 2, 3])]
)
def test_a_search_that_could_find_nothing_is_no_negative_result(times, units):
    found = find_patterns(SpikeTrains.from_arrays(list(times), units, "ms"))
    assert "not a negative result" in repr(found) and "No patterns" not in repr(found)


def test_a_run_is_searched_for_25_s_or_not_at_all(small_run):
    brief = small_run.patterns(units=range(0, 900, 9), window="30ms", core_seconds=1)
    assert brief.spikes.stop - brief.spikes.start in (25_000, 50_000)
    assert "Only the last" in brief.notes[-1]
    with pytest.raises(InputError, match="core seconds"):
        small_run.patterns(units="all", core_seconds=1)


def test_the_report_says_when_it_did_not_search(small_run, monkeypatch):
    monkeypatch.setattr(of_runs, "_BRIEF_SECONDS", 1)
    monkeypatch.setattr(of_runs, "_BRIEF_SEARCHES", ((60_000, "1s"),))
    page = report(small_run, "report.html").read_text()
    assert "did not search for patterns" in page and "No patterns" not in page


def test_a_hopeless_brief_search_is_refused_before_its_spikes_are_binned(small_run, monkeypatch):
    monkeypatch.setattr("stdpnet.patterns.budget.WORK_PER_SECOND", 1)
    monkeypatch.delattr(of_runs, "find_patterns")
    with pytest.raises(InputError, match="more than a few seconds"):
        of_runs.search_briefly(small_run)
