"""The bytes that a plastic synapse takes, by the resident memory at two in-degrees.

    python benchmarks/memory.py

All units are excitatory, so all synapses are plastic. Each network runs in a process of its own,
without pruning, and is measured after two epochs. What does not grow with the synapses cancels
out. Needs Linux with glibc.
"""

import ctypes
import json
import resource
import sys
from pathlib import Path
from typing import Any

from timing import print_header, print_row, time_python

# The PSP is so small that both networks fire at the background's rate.
SETTINGS = {"size": 100, "seed": 1, "inhibitory_share": 0, "psp_ee": 0.001, "pruning": False}
SETTINGS |= {"alpha_excitatory": 0}
IN_DEGREES = 1000, 4000
STEPS = 500
RULES = "additive", "multiplicative", "triplet"
TARGETS = {"2ms": 8, "2ms:20ms": 10}
"""The most bytes, by delay."""


def resident_bytes() -> int:
    ctypes.CDLL(None).malloc_trim(0)  # Hands back what wiring has used and freed.
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def measure(settings: dict[str, Any]) -> tuple[int, int]:
    """The synapses, and the process's bytes."""
    from stdpnet.spiking.network import Network
    from stdpnet.spiking.protocol import make_protocol

    protocol = make_protocol(settings)
    network = Network(protocol, threads=1)
    network.wire(protocol.wiring(1))
    network.begin_due_phase()
    while network.step < STEPS:
        network.advance(STEPS)
    resident = resident_bytes()
    return sum(len(piece.targets) for piece in protocol.wiring(1)), resident


def measure_apart(rule: str, delay: str, in_degree: int) -> list[int]:
    own = {"rule": rule, "delay": delay, "phi_excitatory": in_degree / SETTINGS["size"] ** 2}
    return json.loads(time_python(__file__, "--child", json.dumps(SETTINGS | own)).stdout)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(measure(json.loads(sys.argv[2]))))
    else:
        print_header("Rule", "Delay", "Synapses", "Memory", "Bytes a synapse", "Target")
        for rule in RULES:
            for delay, target in TARGETS.items():
                (few, less), (many, more) = (measure_apart(rule, delay, k) for k in IN_DEGREES)
                print_row(
                    rule,
                    delay,
                    f"{few / 1e6:.0f} M, {many / 1e6:.0f} M",
                    f"{less / 1e6:.0f} MB, {more / 1e6:.0f} MB",
                    f"{(more - less) / (many - few):.2f}",
                    target,
                )
