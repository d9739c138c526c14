"""The spikes of grids whose ids need more than two bytes."""

import shutil

import h5py
import numpy as np
import pytest

import stdpnet
from helpers import assert_same_spikes, flipped
from stdpnet import InputError

UNITS = 70_000
LARGE = {"wiring": ([0], [UNITS - 1]), "inhibitory": np.zeros(UNITS), "seed": 1}


def test_plain_h5py_reads_them_from_under_two_bytes_each():
    run = stdpnet.simulate(**LARGE, duration="400ms", out="run.h5")
    with stdpnet.Simulation(**LARGE) as in_memory:
        expected = in_memory.advance("400ms").run.spikes()
    assert len(expected) > 4 * 2**16 and expected.units.max() > 2**16
    assert_same_spikes(run.spikes(), expected)
    with h5py.File("run.h5") as file:
        stored = file["spikes/units"]
        np.testing.assert_array_equal(stored[:], expected.units)
        assert stored.id.get_storage_size() < 1.6 * len(expected)


def test_a_resumed_run_fills_up_the_last_chunk():
    stdpnet.simulate(**LARGE, duration="0ms", out="parts.h5")
    for duration in "1ms", "50ms", "51ms":
        stdpnet.resume("parts.h5", duration=duration)
    copy = stdpnet.resume("parts.h5", duration="300ms", out="copy.h5")
    assert_same_spikes(copy.spikes(), stdpnet.simulate(**LARGE, duration="300ms").spikes())


def test_a_flipped_bit_among_them_is_harmless_or_refused():
    run = stdpnet.simulate(**LARGE, duration="20ms", out="run.h5")
    expected = run.spikes()
    with h5py.File("run.h5") as file:
        chunk = file["spikes/units"].id.get_chunk_info(0)
    sound = run.path.read_bytes()[chunk.byte_offset :][: chunk.size]
    refused = 0
    for damaged in [*flipped(sound, 60), *flipped(sound, 20, within=40)]:
        with run.path.open("r+b") as file:
            file.seek(chunk.byte_offset)
            file.write(damaged)
        try:
            assert_same_spikes(run.spikes(), expected)
        except InputError:
            refused += 1
    assert refused >= 70


@pytest.mark.parametrize("filters", [{}, {"compression": "gzip", "fletcher32": True}])
def test_spikes_that_were_repacked_keep_their_own_filters(filters):
    whole = stdpnet.simulate(**LARGE, duration="40ms")
    shutil.copy(stdpnet.simulate(**LARGE, duration="20ms").path, "repacked.h5")
    with h5py.File("repacked.h5", "r+") as file:
        units = file.pop("spikes/units")[:]
        file.create_dataset("spikes/units", data=units, maxshape=(None,), **filters)
    assert_same_spikes(stdpnet.resume("repacked.h5", duration="40ms").spikes(), whole.spikes())
