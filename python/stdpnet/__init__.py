"""Fast, exact simulation and analysis of how losing synapses shapes a network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

# Names are imported on first use, so that the command line starts at once.
_HOMES = {
    "Circuit": "circuits.circuit",
    "CoupledRun": "run.coupled",
    "InputError": "errors",
    "Run": "run.run",
    "Simulation": "run.simulation",
    "SpikeTrains": "spikes.trains",
    "StimulusTable": "spiking.stimulus_table",
    "compare": "experiments.compare.experiment",
    "count_motifs": "circuits.motifs",
    "decay": "experiments.decay.experiment",
    "drift": "experiments.drift.experiment",
    "find_patterns": "patterns.search",
    "fit": "experiments.fit.experiment",
    "load": "run.loading",
    "load_study": "experiments.study",
    "load_sweep": "experiments.sweep_results",
    "measure_activity": "activity.measure",
    "read_spikes": "run.reading",
    "resume": "run.batch",
    "simulate": "run.batch",
    "stimulus_dependent_units": "run.analysis",
    "sweep": "experiments.sweep",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from stdpnet import activity as activity
    from stdpnet import ann as ann
    from stdpnet import representations as representations
    from stdpnet.activity.measure import measure_activity as measure_activity
    from stdpnet.circuits.circuit import Circuit as Circuit
    from stdpnet.circuits.motifs import count_motifs as count_motifs
    from stdpnet.errors import InputError as InputError
    from stdpnet.experiments.compare.experiment import compare as compare
    from stdpnet.experiments.decay.experiment import decay as decay
    from stdpnet.experiments.drift.experiment import drift as drift
    from stdpnet.experiments.fit.experiment import fit as fit
    from stdpnet.experiments.study import load_study as load_study
    from stdpnet.experiments.sweep import sweep as sweep
    from stdpnet.experiments.sweep_results import load_sweep as load_sweep
    from stdpnet.patterns.search import find_patterns as find_patterns
    from stdpnet.run.analysis import stimulus_dependent_units as stimulus_dependent_units
    from stdpnet.run.batch import resume as resume
    from stdpnet.run.batch import simulate as simulate
    from stdpnet.run.coupled import CoupledRun as CoupledRun
    from stdpnet.run.loading import load as load
    from stdpnet.run.reading import read_spikes as read_spikes
    from stdpnet.run.run import Run as Run
    from stdpnet.run.simulation import Simulation as Simulation
    from stdpnet.spikes.trains import SpikeTrains as SpikeTrains
    from stdpnet.spiking.stimulus_table import StimulusTable as StimulusTable


def __getattr__(name: str) -> Any:
    if name in ("activity", "ann", "plots", "representations"):
        return import_module(f"stdpnet.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'stdpnet' has no attribute {name!r}")
    return getattr(import_module(f"stdpnet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
