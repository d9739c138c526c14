"""How the steps alone speed up with threads, without building or recording.

    python benchmarks/threads.py [SIZE ...] [--threads N ...]

By default it doubles the threads up to the number of cores. The sizes are 100, 300 and 1000.
"""

import argparse
import time

from stdpnet.machine import allowed_cores
from stdpnet.spiking.network import Network
from stdpnet.spiking.protocol import make_protocol
from timing import print_header, print_row

STEPS = {100: 500_000, 300: 20_000, 1000: 1000}
UNIT_STEPS_A_STRETCH = 10_000_000


def take_steps(size: int, threads: int) -> tuple[float, bytes]:
    """The seconds that they take, and each unit's count of spikes."""
    protocol = make_protocol({"size": size, "stim": "bars", "seed": 1})
    network = Network(protocol, threads)
    network.wire(protocol.wiring(threads))
    network.begin_due_phase()
    start = time.perf_counter()
    while network.step < STEPS[size]:
        network.advance(min(STEPS[size], network.step + UNIT_STEPS_A_STRETCH // size**2))
    return time.perf_counter() - start, network.core.spike_counts().tobytes()


if __name__ == "__main__":
    doubling = [2**power for power in range(allowed_cores().bit_length())]
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=list(STEPS))
    parser.add_argument("--threads", type=int, nargs="+", default=doubling)
    arguments = parser.parse_args()
    print_header("Size", "Length", "Threads", "Steps", "Speed-up")
    for size in arguments.sizes:
        first = None
        for threads in arguments.threads:
            seconds, counts = take_steps(size, threads)
            first = first or (seconds, counts)
            assert counts == first[1], "The thread count changed the spikes."
            length = f"{STEPS[size] / 1000:g} s"
            print_row(size, length, threads, f"{seconds:.2f} s", f"{first[0] / seconds:.2f}×")
