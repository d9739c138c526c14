"""The exported Brian2 script, which is run if Brian2 is installed."""

import ast
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import stdpnet
from helpers import cli
from models import DELAYS, RULES, small
from stdpnet import _core, files
from stdpnet.errors import InputError
from stdpnet.run.to_brian2 import inputs

needs_brian2 = pytest.mark.skipif(not find_spec("brian2"), reason="Brian2 is not installed")
# The other targets would spend a minute compiling each script.
UNDER_NUMPY = """
import brian2, runpy, sys
brian2.prefs.codegen.target = "numpy"
runpy.run_path(sys.argv[1], run_name="__main__")
"""
BRIEF = {"duration": "750ms", "background_rate": 25, "threads": 1}
SCHEDULE = [
    {"at": "133ms", "plasticity": False, "noise_seed": 5},
    {"at": "301ms", "plasticity": True, "pruning": False, "stim": "random"},
    {"at": "500ms", "pruning": True, "injure": {"share": 0.2, "kept": 0.6}},
]
# Each kind of plasticity occurs with and without delays, as "everything" holds three of them.
CASES = [
    ("levels", "no delay", {}),
    ("vogels", "drawn", {"schedule": SCHEDULE}),
    ("threshold", "no delay", {"bands": "absolute", "tau_act": "2s", "inhibitory_rule": "vogels"}),
    ("additive", "no delay", {"homeostasis": "scaling", "homeostasis_rate": 0.03}),
    ("scaling", "by distance", {}),
    ("multiplicative", "no delay", {}),
    ("triplet", "no delay", {}),
    ("everything", "one delay", {"schedule": SCHEDULE}),
]
if os.environ.get("BRIAN2_EVERY_CASE"):
    CASES += [(rule, delays, {}) for rule in RULES for delays in DELAYS]


def run_script(path="model.py"):
    done = subprocess.run(
        [sys.executable, "-c", UNDER_NUMPY, path], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr
    return done.stdout


def switch_on(name):
    path = Path("model.py")
    path.write_text(path.read_text().replace(f"{name} = False", f"{name} = True"))


def on_first_synapses(first, later):
    """The later synapses' weights in the places of the first, and 0 elsewhere."""
    weights = np.zeros((first.unit_count,) * 2)
    weights[later.pre, later.post] = later.weight
    return weights[first.pre, first.post]


def assert_reproduced(run, stop=None, stem="model"):
    ours, theirs = run.spikes(stop=stop), stdpnet.read_spikes(f"{stem}-spikes.npz")
    assert len(ours) > 100
    np.testing.assert_array_equal(theirs.times, ours.times)
    np.testing.assert_array_equal(theirs.units, ours.units)

    first, fixed, types = run.synapses("0s"), run.fixed_synapses(stop), run.units.inhibitory
    expected = {"plastic_weight": on_first_synapses(first, run.synapses(stop))}
    assert not np.allclose(expected["plastic_weight"], first.weight)
    if not run.config.is_continuous:
        expected["plastic_level"] = np.minimum(run.synapses(stop).activation_of(first), 3)
    if len(injured := run.injured_synapses()):
        expected["injured_weight"] = on_first_synapses(first, injured)
    if run.config.inhibitory_rule == "vogels":
        expected["inhibitory_weight"] = fixed.weight[types[fixed.pre] & ~types[fixed.post]]
    if run.config.homeostasis == "threshold":
        expected["threshold"] = run.thresholds(stop)
    with np.load(f"{stem}-end.npz") as end:
        assert set(end) == set(expected)
        for name, values in expected.items():
            np.testing.assert_allclose(end[name], values, rtol=0, atol=2e-4, err_msg=name)


@pytest.fixture
def run():
    return stdpnet.simulate(**small("levels", **BRIEF), out="run.h5")


@needs_brian2
@pytest.mark.parametrize(("rule", "delays", "more"), CASES)
def test_spike_for_spike_and_weight_for_weight(rule, delays, more):
    run = stdpnet.simulate(**small(rule, delays, **BRIEF | more))
    run.export("brian2", "model.py")
    assert run_script().count(f"{len(run.spikes()):,}") == 2
    assert_reproduced(run)


@needs_brian2
def test_a_users_own_network_stimulus_and_injuries_in_pieces(monkeypatch):
    monkeypatch.setattr(inputs, "_LONGEST_PIECE", 330)
    generator = np.random.default_rng(1)
    types = np.arange(60) % 5 == 0
    pre, post = np.nonzero((generator.random((60, 60)) < 0.3) & ~np.eye(60, dtype=bool))
    pulses = np.sort(generator.integers(90, size=200)), generator.integers(8, size=200)
    own = {
        "wiring": (pre, post),
        "inhibitory": types,
        "weights": np.where(types[pre], -1, 1) * generator.uniform(0.5, 3, len(pre)),
        "delays": generator.integers(2, 65, len(pre)),
        "threshold": generator.normal(-45, 2, 60),
        "v_rest": generator.normal(-75, 2, 60),
        "tau_mem": generator.uniform(5, 30, 60),
        "refractory": generator.integers(4, size=60),
        "stim": (*pulses, generator.uniform(-10, 50, 200)),
        "stim_period": "200ms",
    }
    settings = RULES["multiplicative"] | own | {"seed": 1, "background_rate": 25}
    with stdpnet.Simulation(**settings, snapshots=["600ms"], out="run.h5") as simulation:
        some = simulation.advance("120ms").run.synapses()
        simulation.injure(some.pre[::7], some.post[::7], kept=1.3).advance("140ms")
        for kept in 0.5, 0.7:
            injury = {"pre": some.pre[1::7], "post": some.post[1::7], "kept": kept}
            simulation.change(injure=injury).advance("100ms")
        simulation.advance("300ms")
    Path("elsewhere").mkdir()
    stdpnet.load("run.h5").export("brian2", "elsewhere/a.b.py", stop="600ms")
    run_script("elsewhere/a.b.py")
    assert_reproduced(stdpnet.load("run.h5"), "600ms", "elsewhere/a.b")


@needs_brian2
def test_fresh_noise_for_units_without_synapses():
    alone = {"wiring": ([], []), "inhibitory": [False] * 400, "seed": 1}
    run = stdpnet.simulate(**alone | BRIEF)
    run.export("brian2", "model.py")
    switch_on("FRESH_NOISE")
    Path("model.py").write_text("import brian2; brian2.seed(1)\n" + Path("model.py").read_text())
    run_script()
    ours, theirs = run.spikes(), stdpnet.read_spikes("model-spikes.npz")
    assert len(theirs) == pytest.approx(len(ours), rel=0.08)
    assert np.isin(theirs.times * 400 + theirs.units, ours.times * 400 + ours.units).mean() < 0.05


@needs_brian2
@pytest.mark.skipif(not os.environ.get("BRIAN2_EVERY_CASE"), reason="Compiling takes minutes")
@pytest.mark.parametrize("rule", ["vogels", "everything"])
def test_standalone(rule):
    run = stdpnet.simulate(**small(rule, "drawn", **BRIEF, schedule=SCHEDULE))
    run.export("brian2", "model.py")
    switch_on("STANDALONE")
    run_script()
    assert_reproduced(run)


def test_the_background_is_stored_in_pieces_up_to_the_stop(monkeypatch):
    monkeypatch.setattr(inputs, "_EVENTS_A_PIECE", 250)
    run = stdpnet.simulate(**small("levels", **BRIEF, schedule=SCHEDULE))
    run.export("brian2", "model.py", stop="420ms")
    with np.load("model.npz", allow_pickle=False) as arrays:
        pieces = [[arrays[f"background_{n}_{part}"] for part in ("ms", "index")] for n in range(5)]
        assert "background_5_ms" not in arrays and "injury_0_kept" not in arrays
    before, after = (_core.background_events(seed, 0.025, 100, 420) for seed in (1, 5))
    expected = np.r_[before[before[:, 0] < 133], after[after[:, 0] >= 133]]
    np.testing.assert_array_equal(np.hstack(pieces).T, expected)


def test_the_script_has_only_what_the_model_uses(run):
    assert cli("export", run.path, "--to", "brian2", "--out", "model.py").stdout == "model.py\n"
    text = Path("model.py").read_text()
    assert len(text.splitlines()) < 170
    for absent in "eta *", "homeostasis", "injure", "plasticity", ".delay", "learning_rate":
        assert absent not in text


def test_names_stay_text():
    name = "a\"\"\"'''\nraise SystemExit\r{x}\\é"
    Path(f"{name}.csv").write_text("time_ms,unit\n3,4\n")
    trees = []
    for stim, out in (([3], [4]), "plain.h5"), (f"{name}.csv", f"{name}.h5"):
        run = stdpnet.simulate(**small("levels", **BRIEF, stim=stim), out=out)
        trees.append(ast.dump(ast.parse(run.export("brian2", f"{out}.py").read_text())))
    assert trees[0] == trees[1]
    assert ascii(f"{name}.csv") in Path(f"{name}.h5.py").read_text()


@pytest.mark.parametrize(
    ("out", "options", "reason"),
    [
        ("model.py", {"what": "spikes"}, "no --what"),
        ("model.py", {"units": [0]}, "no --units"),
        ("model.py", {"at": "0s"}, "no --at"),
        ("model.py", {"start": "0s"}, "no --start"),
        ("model.py", {"stop": "0s"}, "nothing to simulate"),
        ("model.py", {"stop": "2s"}, "has no window"),
        ("model.npz", {}, r"ends in \.py"),
        ("brian2.py", {}, "import itself"),
    ],
)
def test_refusals(run, out, options, reason):
    with pytest.raises(InputError, match=reason):
        run.export("brian2", out, **options)
    assert list(Path().iterdir()) == [Path("run.h5")]


@pytest.mark.parametrize("name", ["model.py", "model.npz"])
def test_neither_file_is_replaced_without_force(run, name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} exists"):
        run.export("brian2", "model.py")
    assert Path(name).read_text() == "mine" and len(list(Path().iterdir())) == 2
    run.export("brian2", "model.py", force=True)
    assert Path(name).stat().st_size > 1000


@pytest.mark.parametrize("suffix", [".py", ".npz"])
def test_a_failure_leaves_nothing(run, monkeypatch, suffix):
    def interrupt(path):
        if path.suffix == suffix:
            raise KeyboardInterrupt

    monkeypatch.setattr(files, "_sync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run.export("brian2", "model.py")
    assert list(Path().iterdir()) == [Path("run.h5")]


@pytest.mark.parametrize("recording", [{}, {"record_windows": ["50ms:70ms"], "record_units": [3]}])
def test_a_second_injury_by_hand_is_refused(recording):
    with stdpnet.Simulation(**small("additive", background_rate=25), **recording) as simulation:
        some = simulation.advance("100ms").run.synapses()
        simulation.injure(some.pre, some.post, kept=4).advance("200ms")
        simulation.run.export("brian2", "once.py")
        simulation.injure(some.pre, some.post, kept=0.1).advance("200ms")
        with pytest.raises(InputError, match="injured more than once"):
            simulation.run.export("brian2", "twice.py")
        simulation.run.export("brian2", "before.py", stop="100ms")
    assert sorted(path.name for path in Path().iterdir()) == [
        "before.npz",
        "before.py",
        "once.npz",
        "once.py",
    ]
