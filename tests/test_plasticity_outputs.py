"""Figures, findings, exports, sweeps and comparisons of runs with other rules and delays."""

import json
import re
import shutil
from pathlib import Path

import libsonata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy.sparse import csr_array

import stdpnet
from helpers import cli
from models import SMALL, small
from stdpnet import InputError, plots
from stdpnet.experiments.compare.subjects import Spiking
from stdpnet.experiments.own_arrays import began_as
from stdpnet.experiments.spiking_job import spiking_job
from stdpnet.jobs import pools
from stdpnet.plots.description import caption_of, model_in_words, settings_in_force
from stdpnet.plots.kinds import figure
from stdpnet.plots.registry import KINDS
from stdpnet.spiking.protocol import make_protocol

BRIEF = {"duration": "2s", "snapshots": ["1s"], "history_interval": "250ms"}
ADDITIVE = small("additive", "drawn", **BRIEF, strong_above=0.55)
TINY = {"size": 10, "scaling": "none", "duration": "300ms"}
THRESHOLDS = np.linspace(-45, -35, 100)


@pytest.fixture(scope="module")
def additive(tmp_path_factory):
    return stdpnet.simulate(**ADDITIVE, out=tmp_path_factory.mktemp("additive") / "run.h5")


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(pools, "run_locally", lambda *given: pools.run_here(*given[:3]))


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def pairs_of(synapses):
    return np.stack([synapses.pre, synapses.post], axis=1)


def scaled_by(factor):
    """Weights for the synapses from excitatory units, in a network of `TINY` with the seed 1."""
    inhibitory = make_protocol(TINY | {"seed": 1}).inhibitory
    return lambda pre, post: np.where(inhibitory[pre], np.nan, 0.84 * factor)


def test_the_weights_figure_is_the_data(additive):
    course, end, gone = figure(additive, "weights")[1]
    total, greatest = len(additive.synapses("0s")), additive.model.values.weight_max
    shares, edges, _ = end.patches[0].get_data()
    drawn = course.collections[0].get_array().filled(0)
    at_one_second = drawn[:, additive.fine_levels.times.searchsorted(1000)]
    for found, at in (shares, None), (at_one_second, "1s"):
        counts = np.histogram(np.minimum(additive.synapses(at).weight, edges[-1] - 1e-6), edges)[0]
        assert found == pytest.approx(100 * counts / total)
    assert gone.lines[0].get_ydata() == pytest.approx(100 - drawn.sum(axis=0))
    assert gone.lines[0].get_ydata()[-1] > 0
    assert {name: line.get_ydata()[0] for name, line in lines(course).items()} == pytest.approx(
        {"strong from 1.85 mV": 0.55 * greatest, "pruned below 0.672 mV": 0.2 * greatest}
    )


def test_no_pruning_threshold_is_marked_without_pruning():
    course = figure(stdpnet.simulate(**ADDITIVE, pruning=False), "weights")[1][0]
    assert list(lines(course)) == ["strong from 1.85 mV"]


def test_the_weights_figure_centres_each_level_on_its_weight():
    run = stdpnet.simulate(**small("levels", **BRIEF, psp_ee=1.5))
    shares, edges, _ = figure(run, "weights")[1][1].patches[0].get_data()
    weights, counts = np.unique(run.synapses().weight, return_counts=True)
    assert ((edges[1:] + edges[:-1]) / 2)[shares > 0] == pytest.approx(weights)
    assert shares[shares > 0] == pytest.approx(100 * counts / len(run.synapses("0s")))


def test_nothing_speaks_of_levels_under_a_continuous_rule(additive):
    page = plots.report(additive, "report.html", patterns=False).read_text()
    assert "Not drawn: " not in page.replace("Not drawn: No whole presentation", "")
    assert "weak, middling, strong" in page and "outgoing strong synapses" in page
    assert "The additive rule" in page and "3 to 20 ms from excitatory units" in page
    texts = [re.sub(r'src="[^"]*"', "", page), repr(additive.circuit(min_in=999))]
    for kind in "circuit", "levels", "synapses", "weights":
        texts += [text.get_text() for text in figure(additive, kind)[0].findobj(Text)]
    assert not re.findall(r"A = \d|\bL\b|by level|band_width", "\n".join(texts))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"delay": "9ms"}, "The level rule. Every delay is 9 ms. No homeostasis and no inhibitory"),
        ({"conduction_speed": 1}, "by distance, at 1 cells/ms: 2 to 9 ms from excitatory units"),
        ({"delays": lambda pre, post: 3 + pre % 2}, "given for each synapse: 3 to 4 ms"),
        (small("scaling"), "toward 10 spikes/s by synaptic scaling."),
        (small("everything"), "7 spikes/s by homeostasis of thresholds and inhibitory plasticity"),
    ],
)
def test_a_report_names_the_model(settings, words):
    assert words in model_in_words(stdpnet.simulate(**SMALL | settings, duration="0s").protocol)


def test_a_report_shows_own_arrays_in_place_of_the_settings_that_they_replace():
    protocol = stdpnet.simulate(**TINY, threshold=THRESHOLDS).protocol
    assert settings_in_force(protocol)["threshold"] == "by unit, -45 to -35 mV"
    assert model_in_words(protocol) is None


def test_single_weights_are_drawn_with_inhibitory_ones_apart():
    settings = ADDITIVE | {"inhibitory_rule": "vogels"}
    wired = stdpnet.simulate(**settings | {"duration": "0s"})
    fixed, inhibitory = wired.fixed_synapses(), wired.units.inhibitory
    learning = pairs_of(fixed.where(inhibitory[fixed.pre] & ~inhibitory[fixed.post]))[:1]
    probed = np.concatenate([learning, pairs_of(wired.synapses())[::50]])
    run = stdpnet.simulate(**settings, probe_synapses=probed)
    value = run.probes().value
    rose, fell, _, inhibition = figure(run, "synapses")[1]
    best = 1 + np.nanargmax(value[-1, 1:])
    assert rose.get_title() == "Most potentiated: unit {} → {}".format(*probed[best])
    np.testing.assert_array_equal(rose.lines[0].get_ydata(), value[:, best])
    assert rose.get_ylabel() == "Weight (mV)" and "pruned" in lines(fell)
    np.testing.assert_array_equal(inhibition.lines[0].get_ydata(), value[:, 0])
    alone = stdpnet.simulate(**small("vogels", "drawn", **BRIEF), probe_synapses=learning)
    assert len(figure(alone, "synapses")[1]) == 1
    assert "L and A" not in caption_of(KINDS["synapses"], alone)


def test_a_synapse_that_starts_at_the_top_is_not_called_potentiated():
    run = stdpnet.simulate(**TINY, seed=1, weights=scaled_by(4))
    assert figure(run, "synapses")[1][0].get_title() == "Potentiated"


def test_strong_above_gives_the_findings_of_a_run_that_had_it(additive):
    rerun = stdpnet.simulate(**ADDITIVE | {"strong_above": 0.45}).analyze(shuffles=3)
    found = additive.analyze(shuffles=3, strong_above=0.45)
    assert found | {"file": ""} == rerun | {"file": ""}
    assert found["history"] != additive.analyze(shuffles=0)["history"] and found["si_units"]
    printed = cli("analyze", additive.path, "--strong-above=0.45", "--shuffles=3", "--json").stdout
    assert json.loads(printed) == found and found["rule"]["strong_from"] == pytest.approx(1.512)
    with additive.keeping_circuit():
        assert len(additive.circuit(strong_above=0.45).edges) == found["circuit_edges"]


def test_strong_above_is_refused_with_the_reason(additive):
    with pytest.raises(InputError, match="has the level rule"):
        stdpnet.simulate(**TINY).analyze(strong_above=0.5)
    for share in 0, 1.5, float("nan"), "much":
        with pytest.raises(InputError, match="Bad strong_above"):
            additive.circuit(strong_above=share)


def test_the_mean_weight_is_that_of_the_living(additive):
    for run in additive, stdpnet.simulate(**small("levels", **BRIEF)):
        found = run.analyze("1s", shuffles=0).columns()["mean_weight"]
        assert found == pytest.approx(run.synapses("1s").weight.mean(), rel=1e-5)


def test_a_circuit_keeps_its_weights_and_delays(additive):
    circuit, living = additive.circuit(), additive.synapses().to_frame()
    graph = circuit.to_networkx()
    edges = nx.to_pandas_edgelist(graph, "pre", "post")[living.columns]
    at_si = circuit.is_si[living.pre] | circuit.is_si[living.post]
    assert edges.to_numpy().tolist() == living[at_si & (living.activation == 4)].to_numpy().tolist()
    assert edges.weight.nunique() > 1 and edges.delay.nunique() > 1


@pytest.mark.parametrize(
    ("settings", "own"),
    [
        (small("levels"), []),
        (small("levels", "drawn"), ["delay"]),
        (small("vogels"), ["weight"]),
        (small("everything", "by distance"), ["weight", "delay"]),
    ],
)
def test_exports_carry_own_weights_and_delays(settings, own):
    run = stdpnet.simulate(**settings, duration="300ms")
    synapses, columns = run.synapses().merged(run.fixed_synapses()), ["activation", *own]
    table = pd.read_csv(run.export("csv", "a.csv", what="network"))
    graph = nx.read_graphml(run.export("graphml", "a.graphml", what="network"), node_type=int)
    edges = libsonata.EdgeStorage(str(run.export("sonata", "a.h5", what="network")))
    edges = edges.open_population("stdpnet")
    reserved = [name.replace("weight", "syn_weight") for name in columns]
    assert list(table) == ["pre", "post", *columns] and edges.attribute_names == set(reserved)
    found = [graph.edges[pre, post] for pre, post in pairs_of(synapses).tolist()]
    assert list(found[0]) == columns
    for name, in_sonata in zip(columns, reserved, strict=True):
        expected = getattr(synapses, name).tolist()
        assert table[name].astype(np.float32).tolist() == expected
        assert [edge[name] for edge in found] == expected
        assert edges.get_attribute(in_sonata, edges.select_all()).tolist() == expected


def test_a_sweep_over_rules_and_delays(in_this_process):
    grid = {"rule": ["levels", "additive"], "delay": ["2ms", "2ms:20ms"]}
    table = stdpnet.sweep({"settings": TINY | {"refractory": "3ms"}, "grid": grid}, "out")
    for row in table.itertuples():
        run = stdpnet.load(Path("out", row.file))
        assert (run.config.rule, run.config.as_written()["delay"]) == (row.rule, row.delay)
        assert row.mean_weight == pytest.approx(run.synapses().weight.mean(), rel=1e-5)
    [ax] = figure("out", "sweep", x="delay", y=["mean_weight"])[1]
    delays, means = ax.containers[1].lines[0].get_data()
    assert list(delays) == grid["delay"] and list(means) == pytest.approx(
        list(table.mean_weight[2:])
    )
    assert set(table.refractory) == {"3ms"}


def test_keys_differ_when_and_only_when_the_arrays_do():
    def key(**own):
        return spiking_job(TINY | {"seed": 1} | own, Path(), keep=True).name

    fives = np.full((100, 100), 5)
    alike = [
        [key()],
        [key(threshold=THRESHOLDS), key(threshold=THRESHOLDS.tolist())],
        [key(threshold=THRESHOLDS[::-1])],
        [key(v_rest=THRESHOLDS - 30)],
        [key(delays=fives), key(delays=csr_array(fives)), key(delays=lambda pre, post: 5)],
        [key(delays=fives + 1)],
        [key(weights=scaled_by(1)), key(weights=scaled_by(1))],
        [key(weights=scaled_by(4))],
    ]
    assert all(len(set(keys)) == 1 for keys in alike)
    assert len({keys[0] for keys in alike}) == len(alike)


def test_a_run_gets_the_draw_that_its_key_has():
    generator, draws = np.random.default_rng(0), []

    def jittered(pre, post):
        draws.append(generator.integers(2, 9, len(pre)))
        return draws[-1]

    plan = {
        "settings": TINY | {"delays": jittered, "record_units": np.arange(2)},
        "grid": {"threshold": [-40, THRESHOLDS, THRESHOLDS - 1]},
    }
    table = stdpnet.sweep(plan, "out", workers=1)
    assert list(table.threshold) == [-40, "array 1", "array 2"]
    assert (set(table.delays), set(table.record_units)) == ({"jittered 1"}, {"[0, 1]"})
    for file, drawn in zip(table.file, draws, strict=True):
        run = stdpnet.load(Path("out", file))
        np.testing.assert_array_equal(run.synapses("0s").merged(run.fixed_synapses()).delay, drawn)
    assert len(figure(table, "sweep", x="threshold")[1][0].get_xticks()) == 3


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"threshold": THRESHOLDS}, {"threshold": THRESHOLDS - 1}),
        ({"weights": scaled_by(1)}, {"weights": scaled_by(4)}),
        ({"delays": lambda pre, post: 2 + pre % 2}, {"delays": lambda pre, post: 2 + post % 2}),
        ({}, {"weights": scaled_by(1)}),
    ],
)
def test_no_row_comes_from_a_run_with_other_arrays(ours, theirs, in_this_process):
    first = stdpnet.sweep({"settings": TINY | ours}, "out")
    shutil.rmtree("out/outcomes")
    path = Path("out", first.file[0])
    stdpnet.simulate(**TINY, **theirs, seed=1, out=path, force=True)
    assert stdpnet.sweep({"settings": TINY | ours}, "out", force=True).equals(first)
    assert path.with_suffix(".rejected.h5").exists()


@pytest.mark.parametrize(
    "settings",
    [
        small("everything", "by distance"),
        small("multiplicative", "one delay", psp_ee=0.37, weight_max=1.9),
        small("vogels", "drawn", weights=scaled_by(4.0001)),
        small("triplet", weights=scaled_by(1.7), delays=lambda pre, post: 5, threshold=THRESHOLDS),
        small("additive", schedule={"at": "0s", "injure": {"share": 0.5}}),
    ],
)
def test_a_jobs_own_run_is_recognised(settings):
    assert began_as(stdpnet.simulate(**settings, duration="300ms"), make_protocol(settings))


def compare(**network):
    brief = {"size": 20, "development": "1s", "retraining": "100ms", "trials": 4, "rounds": 1}
    network = {"stim_period": "50ms", "stim_duration": "40ms", "stim_classes": 2} | network
    return stdpnet.compare(models="spiking", seeds=1, sparsities=0.02, network=network, **brief)


def test_the_random_control_has_the_weights_that_were_kept(monkeypatch):
    probed, probe = [], Spiking.probe

    def note_and_probe(subject, rng):
        run = subject.simulation.run
        weights = np.concatenate([run.synapses().weight, run.injured_synapses().weight])
        probed.append((run.duration, np.sort(weights[weights > 0])))
        return probe(subject, rng)

    monkeypatch.setattr(Spiking, "probe", note_and_probe)
    thresholds = np.linspace(-42, -38, 400)
    study = compare(rule="additive", learning_rate=0.2, delay="2ms:9ms", threshold=thresholds)
    control = [time for time, _ in probed].index(1)
    np.testing.assert_allclose(probed[control][1], probed[control - 1][1], rtol=1e-6)
    assert set(study.table.method) == {"decay", "sham", "stdp", "random"}


def test_a_comparison_says_what_it_cannot_do():
    study = compare(rule="additive", learning_rate=0.2, homeostasis="threshold")
    assert study.has("pruning") and "random" not in set(study.table.method)
    assert "no randomly pruned control" in study.description
    with pytest.raises(InputError, match="delays in network must be a plain value"):
        compare(delays=lambda pre, post: 5)
    with pytest.raises(InputError, match="start at 0 mV"):
        compare(rule="additive", psp_ee=0, weight_max=1, prune_below=0)
