"""Drives a chain of three units in order, and watches its synapses rise and fall.

python examples/own_network.py
"""

import stdpnet

pre, post = [0, 1, 1, 2], [1, 0, 2, 1]
run = stdpnet.simulate(
    wiring=(pre, post),
    inhibitory=[False, False, False],
    stim=stdpnet.StimulusTable(times=[0, 5, 10], units=[0, 1, 2]),
    stim_period="100ms",
    background_rate=0,
    duration="3s",
    probe_synapses=list(zip(pre, post, strict=True)),
    probe_interval="500ms",
    record_prunings=True,
)
print(run.probes().to_frame())
print(run.prunings().to_frame())
