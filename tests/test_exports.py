"""Exports, opened by each format's own library."""

from pathlib import Path

import h5py
import libsonata
import networkx as nx
import numpy as np
import pandas as pd
import pynwb
import pytest

import stdpnet
from helpers import assert_same_spikes, busy, cli
from stdpnet import InputError


def edges_of(synapses):
    return list(
        zip(
            synapses.pre.tolist(), synapses.post.tolist(), synapses.activation.tolist(), strict=True
        )
    )


def test_sonata_spikes(small_run):
    assert (
        cli(
            "export", small_run.path, "--to=sonata", "--out=s.h5", "--start=5s", "--stop=6s"
        ).returncode
        == 0
    )
    population, spikes = libsonata.SpikeReader("s.h5")["stdpnet"], small_run.spikes("5s", "6s")
    assert (population.sorting, population.time_units) == ("by_time", "ms")
    assert population.get() == list(zip(spikes.units.tolist(), spikes.times.tolist(), strict=True))


@pytest.mark.parametrize("to", ["sonata", "nwb", "csv"])
def test_spikes_read_back_across_pieces(small_run, to, monkeypatch):
    monkeypatch.setattr("stdpnet.runfile.schema.PIECE", 500)
    path = small_run.export(to, f"spikes.{to}", start="50s", stop="52s", units="si")
    spikes, expected = stdpnet.read_spikes(path), small_run.spikes("50s", "52s", "si")
    assert_same_spikes(
        stdpnet.SpikeTrains.from_arrays(spikes.times.round(6), spikes.units, "ms"), expected
    )


def test_nwb_is_valid(small_run):
    small_run.export("nwb", "run.nwb", start="1s", stop="3s", units=[4, 9])
    assert pynwb.validate(path="run.nwb") == []
    with pynwb.NWBHDF5IO("run.nwb") as file:
        units = file.read().units
        assert units.id[:].tolist() == [4, 9] and units.get_unit_obs_intervals(1).tolist() == [
            [1, 3]
        ]
        assert (
            units.get_unit_spike_times(1).tolist()
            == (small_run.spikes("1s", "3s", [9]).times / 1000).tolist()
        )


def test_nwb_reads_back_with_its_window(small_run):
    spikes = stdpnet.read_spikes(small_run.export("nwb", "run.nwb", start="1s", stop="3s"))
    assert (spikes.start, spikes.stop, spikes.stretches) == (1000, 3000, None)


def test_sonata_network(small_run):
    small_run.export("sonata", "network.h5", what="network", at="20s")
    nodes = libsonata.NodeStorage("network.h5").open_population("stdpnet")
    edges = libsonata.EdgeStorage("network.h5").open_population("stdpnet")
    np.testing.assert_array_equal(
        nodes.get_attribute("inhibitory", nodes.select_all()), small_run.units.inhibitory
    )

    def listed(chosen):
        columns = (
            edges.source_nodes(chosen),
            edges.target_nodes(chosen),
            edges.get_attribute("activation", chosen),
        )
        return list(zip(*(column.tolist() for column in columns), strict=True))

    expected = sorted(edges_of(small_run.synapses("20s")) + edges_of(small_run.fixed_synapses()))
    assert listed(edges.select_all()) == expected
    assert listed(edges.afferent_edges(7)) == [edge for edge in expected if edge[1] == 7]
    assert listed(edges.efferent_edges(7)) == [edge for edge in expected if edge[0] == 7]


def test_graphml_and_csv(small_run):
    circuit = small_run.circuit()
    graph = nx.read_graphml(small_run.export("graphml", "c.graphml", what="circuit"), node_type=int)
    expected = circuit.to_networkx()
    assert list(graph.edges(data=True)) == list(expected.edges(data=True))
    for node, data in expected.nodes(data=True):
        assert graph.nodes[node] | {"pos": (node % 30, node // 30)} == data
    table = pd.read_csv(small_run.export("csv", "s.csv", what="synapses", units="si"))
    assert list(table.itertuples(index=False, name=None)) == edges_of(
        circuit.synapses.touching(circuit.is_si)
    )


@pytest.mark.parametrize("to", ["sonata", "graphml", "csv"])
def test_an_empty_circuit_exports(small_run, to):
    assert small_run.export(to, "empty", what="circuit", at="0s").stat().st_size > 0


def test_failed_exports_lose_nothing(small_run):
    Path("old.csv").write_text("precious")
    for options in (
        {},
        {"force": True, "stop": "99s"},
        {"force": True, "what": "circuit", "start": "1s"},
    ):
        with pytest.raises(InputError):
            small_run.export("csv", "old.csv", **options)
    with pytest.raises(InputError, match="file of its own"):
        small_run.export("sonata", small_run.path, force=True)
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


@pytest.mark.parametrize("to", ["sonata", "nwb", "csv"])
def test_an_export_states_what_was_recorded(to, capsys):
    windows = [[100, 300], [1500, 1800]]
    quiet = {"background_rate": 0, "psp_excitatory": 0}
    inputs = busy(**quiet, duration="0s").units.is_input
    units = sorted([inputs.argmax(), inputs.argmin()])  # One fires, and one never does.
    run = busy(**quiet, record_units=units, record_windows="100ms:300ms,1.5s:1.8s")
    path = run.export(to, f"spikes.{to}")
    assert "only from 100ms to 300ms" in (said := capsys.readouterr().err) and "2 of 400" in said
    assert set(stdpnet.read_spikes(path).units) == {inputs.argmax()}
    if to != "csv":
        np.testing.assert_allclose(stdpnet.read_spikes(path).windows, windows)
        with h5py.File(path) as file:
            assert list(file["units/id" if to == "nwb" else "observed/node_ids"]) == units
    with pytest.raises(InputError, match="no synapses stored" if to == "nwb" else "--at only says"):
        run.export(to, "other", at="1s")
