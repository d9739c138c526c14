"""Which outcomes a fit can aim at, and which of them cost extra to measure."""

from functools import cache

from stdpnet.activity.result import OUTCOMES
from stdpnet.experiments.spiking_job import PROJECTION_OUTCOMES, measure
from stdpnet.run.simulation import Simulation
from stdpnet.spiking.areas import Plan

ALWAYS_SHOWN = ("excitatory_rate", "surviving_fraction", "si_units")
_FROM_CONTROLS = ("_control_mean", "_control_sd", "_p", "_z")


def columns_of(plan: Plan) -> dict[str, list[str]]:
    """The numeric columns of a sweep's table, by area."""
    return {
        area: _of_every_run()
        + [
            f"from_{afferent.settings.source}_{name}"
            for afferent in protocol.afferents
            for name in PROJECTION_OUTCOMES
        ]
        for area, protocol in plan.areas.items()
    }


def needs_spikes(column: str) -> bool:
    return column in OUTCOMES


def needs_controls(column: str) -> bool:
    return column.endswith(_FROM_CONTROLS)


@cache
def _of_every_run() -> list[str]:
    """Read off a tiny run that has a circuit, so that no second list of them can fall behind."""
    with Simulation(size=10, stim="bars", seed=1, threads=1) as simulation:
        [row] = measure(simulation.advance("300ms", progress=False).run, shuffles=2)
    return [name for name, value in row.items() if not isinstance(value, str)]
