"""What a colleague gets from an NWB file or a SONATA network, in the tools that they would use."""

import json
import tracemalloc
from contextlib import chdir
from pathlib import Path

import h5py
import libsonata
import numpy as np
import pandas as pd
import pynapple as nap
import pynwb
import pytest
from bmtk.utils import sonata
from bmtk.utils.sonata.config import SonataConfig
from nwbinspector import Importance, inspect_nwbfile

import stdpnet
from helpers import assert_same_spikes, busy
from stdpnet import InputError, files

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")
SONATA_FILES = ["n.h5", "n_circuit_config.json", "n_edge_types.csv", "n_node_types.csv"]


@pytest.fixture(scope="module")
def with_field(tmp_path_factory):
    return busy(
        stim="mixed",
        input_ratio=0.1,
        stim_period="400ms",
        duration="3s",
        record_windows="0s:1.3s,1.9s:3s",
        record_field=True,
        electrodes=[(2, 3.5)],
        schedule=[{"at": "1s", "kill": {"units": [5]}}],
        out=tmp_path_factory.mktemp("field") / "run.h5",
    )


def test_pynapple_has_the_units_and_a_psth(small_run):
    data = nap.load_file(small_run.export("nwb", "run.nwb", start="49s", at="20s"))
    units, shown, known = data["units"], data["stimulus_presentations"], small_run.units
    assert (
        units.cell_type.tolist() == np.where(known.inhibitory, "inhibitory", "excitatory").tolist()
    )
    assert (units.row * 30 + units.column).tolist() == list(range(900))
    assert units.is_input.tolist() == known.is_input.tolist()
    assert np.flatnonzero(units.is_si).tolist() == small_run.circuit("20s").si_units.tolist() != []
    assert shown.start.tolist() == [50, 52, 54, 56, 58] and set(shown.label) == {"bars"}

    expected = small_run.responses("49s", units="input").counts
    inputs = units[units.is_input == 1]
    # pynapple's intervals include their ends.
    counted = inputs.count(ep=nap.IntervalSet(shown.start - 0.0005, shown.end - 0.0005))
    np.testing.assert_array_equal(counted.values, expected)


def test_nwb_has_the_field_and_only_whole_presentations(with_field, monkeypatch):
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 1000)
    data = nap.load_file(with_field.export("nwb", "run.nwb", units=[4, 5, 6]))
    np.testing.assert_array_equal(data["field_potential"].values[:], with_field.field().potential)
    assert data["field_potential"].label.tolist() == ["area", "2:3.5"]
    shown = data["stimulus_presentations"]
    assert shown.start.tolist() == [0, 0.4, 0.8, 2, 2.4, 2.8]
    assert shown.label.tolist() == with_field.presentations.labels[[0, 1, 2, 5, 6, 7]].tolist()
    assert set(shown.label) == {"AB", "BA"}

    with pynwb.NWBHDF5IO(with_field.export("nwb", "late.nwb", start="2.5s")) as file:
        contents = file.read()
        field, expected = contents.acquisition["field_potential"], with_field.field("2.5s")
        np.testing.assert_allclose(field.get_timestamps(), expected.times / 1000)
        np.testing.assert_allclose(field.get_data_in_units(), expected.potential / 1000, rtol=1e-6)
        assert contents.electrodes["column"][1] == 3.5
        assert json.loads(contents.notes)["stim_period"] == "400ms"


def test_nwbinspector_finds_nothing_critical(with_field):
    path = with_field.export("nwb", "run.nwb", units=range(20))
    found = inspect_nwbfile(path, importance_threshold=Importance.BEST_PRACTICE_VIOLATION)
    assert [each.check_function_name for each in found] == ["check_subject_species_exists"]
    with pynwb.NWBHDF5IO(path) as file:
        contents = file.read()
        assert contents.experimenter is contents.institution is contents.subject.species is None


def test_nwb_has_the_pulses_that_no_presentation_times():
    table = stdpnet.StimulusTable([10, 30, 70], [1, 2, 3], [50, 51, 52])
    with stdpnet.Simulation(size=10, seed=1, stim=table) as simulation:
        run = simulation.advance("40ms").stimulate([7], 99).advance("20ms").run
        with pynwb.NWBHDF5IO(run.export("nwb", "run.nwb", start="20ms")) as file:
            pulses = file.read().stimulus["stimulus_pulses"].to_dataframe()
    assert pulses.to_numpy().tolist() == [[0.03, 2, 51], [0.04, 7, 99]]


def test_a_field_is_exported_without_spikes():
    run = busy(duration="50ms", record_units=[], record_field=True)
    assert nap.load_file(run.export("nwb", "run.nwb")).keys() == ["field_potential"]
    with pytest.raises(InputError, match="no spikes"):
        busy(duration="50ms", record_units=[]).export("nwb", "none.nwb")


def test_nwb_is_written_without_holding_the_spikes(small_run, monkeypatch):
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 50_000)
    monkeypatch.setattr("stdpnet.spikes.nwb_writer._SPIKES_AT_ONCE", 50_000)
    small_run.export("nwb", "imports.nwb", stop="10ms")
    tracemalloc.start()
    small_run.export("nwb", "run.nwb")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    spikes, read = small_run.spikes(), stdpnet.read_spikes("run.nwb")
    assert peak < 4 * len(spikes)
    assert_same_spikes(
        stdpnet.SpikeTrains.from_arrays(read.times.round(6), read.units, "ms"), spikes
    )


def opened_by_bmtk(config):
    [nodes], [edges] = SonataConfig.from_json(config).networks.values()
    file = sonata.File(
        data_files=nodes["nodes_file"],
        data_type_files=[nodes["node_types_file"], edges["edge_types_file"]],
    )
    assert edges["edges_file"] == nodes["nodes_file"]
    return file.nodes["stdpnet"], file.edges["stdpnet"]


@pytest.mark.parametrize("own", [{}, {"rule": "additive", "delay": "2ms:9ms", "band_width": 20}])
def test_bmtk_and_libsonata_open_the_network_wherever_it_is_moved(own):
    run = busy(duration="300ms", **own)
    Path("first").mkdir()
    run.export("sonata", "first/n.h5", what="network")
    assert sorted(path.name for path in Path("first").rename("moved").iterdir()) == SONATA_FILES
    synapses = run.synapses().merged(run.fixed_synapses())

    with chdir("moved"):
        nodes, edges = opened_by_bmtk("n_circuit_config.json")
    table = nodes.to_dataframe()
    assert (table.ei == "i").tolist() == run.units.inhibitory.tolist()
    assert (table.y * 20 + table.x).tolist() == list(range(400))
    assert set(table.model_type) == {"point_process"} and len(edges) == len(synapses)
    for unit in run.units.inhibitory.argmin(), run.units.inhibitory.argmax():
        found = [(e.source_node_id, e["syn_weight"], e["delay"]) for e in edges.get_target(unit)]
        onto = synapses.where(synapses.post == unit)
        np.testing.assert_allclose(found, np.c_[onto.pre, onto.weight, onto.delay], rtol=1e-6)

    circuit = libsonata.CircuitConfig.from_file("moved/n_circuit_config.json")
    assert circuit.node_population("stdpnet").size == 400
    assert circuit.edge_population("stdpnet").size == len(synapses)


def test_every_type_is_listed_as_the_guide_requires(with_field):
    with h5py.File(with_field.export("sonata", "n.h5", what="network")) as file:
        for kind in "node", "edge":
            table = pd.read_csv(f"n_{kind}_types.csv", sep=" ", index_col=f"{kind}_type_id")
            assert table.index.is_unique and set(table.population) == {"stdpnet"}
            assert set(file[f"{kind}s/stdpnet/{kind}_type_id"][:]) <= set(table.index)
    with_field.export("sonata", "empty.h5", what="synapses", units=[])
    assert len(opened_by_bmtk("empty_circuit_config.json")[1]) == 0


@pytest.mark.parametrize("taken", SONATA_FILES)
def test_no_file_of_a_network_is_replaced_without_force(with_field, taken):
    Path(taken).write_text("precious")
    with pytest.raises(InputError, match=f"{taken} exists"):
        with_field.export("sonata", "n.h5", what="synapses")
    with pytest.raises(InputError, match="no synapses stored"):
        with_field.export("sonata", "n.h5", what="synapses", at="1s", force=True)
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]
    with_field.export("sonata", "n.h5", what="synapses", force=True)
    assert sorted(map(str, Path().iterdir())) == SONATA_FILES
    assert Path(taken).read_bytes() != b"precious"


def test_a_name_that_is_taken_meanwhile_leaves_none_of_the_files():
    names = [Path("a"), Path("b")]
    with pytest.raises(InputError, match="b exists"), files.new_files(names, False) as scratches:
        for path in *scratches, names[1]:
            path.write_text(path.name)
    assert [path.read_text() for path in Path().iterdir()] == ["b"]
