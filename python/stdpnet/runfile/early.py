"""When a run is sampled in its first seconds, between the rows of its history."""

from bisect import bisect_right

from stdpnet.spiking.config import Config

_END_MS = 5000
SPIKE_STEPS = (*range(10, 100, 10), *range(100, 1000, 25), *range(1000, _END_MS + 1, 250))
# The engine has the levels ready every 250 ms. At any other step, it must first bring a copy of
# every synapse up to date, so there are few of those.
SYNAPSE_STEPS = (100, 200, 300, 400, *range(250, _END_MS + 1, 250))


def is_due(step: int, steps: tuple[int, ...], config: Config) -> bool:
    return step <= _END_MS and step in steps and step % config.history_interval > 0


def next_steps(step: int) -> tuple[int, ...]:
    """The first later one, if there is any. Synapses are counted only where spikes are too."""
    return SPIKE_STEPS[bisect_right(SPIKE_STEPS, step) :][:1]
