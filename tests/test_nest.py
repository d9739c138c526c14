"""Optional: the frozen network against NEST, where it is installed."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

import stdpnet
from reference import V_ROUNDING

pytestmark = pytest.mark.skipif(find_spec("nest") is None, reason="NEST is not installed")

SPARSE = {"size": 30, "scaling": "none", "stim": "bars", "seed": 1, "duration": "2500ms"}
NETWORKS = {
    "strong inputs": SPARSE,
    # No input reaches the threshold alone, so spikes depend on the leak and on the synapses.
    "weak inputs": SPARSE | {"background_rate": 100, "background_inputs": 20, "stim_amplitude": 25},
    # Units fire in consecutive steps, so input arrives both at a spike and just after one.
    "saturated": SPARSE | {"size": 20, "scaling": "constant_degree", "duration": "300ms"},
}


def compare_with_nest(settings):
    import nest_port

    every_unit = np.arange(settings["size"] ** 2)
    run = stdpnet.simulate(**settings | nest_port.FROZEN, probe_units=every_unit)
    return run.path, *nest_port.unmatched(run.spikes(), nest_port.simulate(settings).spikes)


@pytest.mark.parametrize("name", NETWORKS)
def test_spike_for_spike_until_rounding_decides_one(name):
    # NEST crashes in a process that has loaded the other tests' libraries.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        path, steps, units = apart.submit(compare_with_nest, NETWORKS[name]).result()
    run = stdpnet.load(path)
    assert len(run.spikes().times) > 10_000

    if len(steps):
        # NEST's float64 may fall on the other side of the threshold, and the runs then part.
        potentials = run.probes().potential[steps[0], units[steps == steps[0]]]
        np.testing.assert_allclose(potentials, run.config.threshold, rtol=0, atol=V_ROUNDING)
