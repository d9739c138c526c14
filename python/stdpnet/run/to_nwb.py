"""Gathers what an NWB file holds of a run."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.graph import STRONGEST
from stdpnet.run.lives import living_until
from stdpnet.run.run import Run
from stdpnet.runfile import reader, schema
from stdpnet.spikes.nwb_writer import FieldPotential, Session, Table
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spiking.electrodes import channel_names
from stdpnet.spiking.stimuli import joined, merged
from stdpnet.times import format_ms


def session_of(
    run: Run, covered: SpikeTrains, start: str | None, stop: str | None, at: str | None
) -> Session:
    """`covered` is the run's coverage from `start` to `stop`. The SI units are those at `at`."""
    ids, window = np.asarray(covered.observed_units), run.window(start, stop)
    return Session(
        network_name=f"stdpnet-size{run.config.size}-seed{run.seed}",
        settings=run.config.model_dump_json(),
        covered=covered,
        spike_pieces=partial(run.spike_pieces, start, stop, ids),
        living_until=living_until(run)[ids],
        units=_units(run, ids, at),
        presentations=_presentations(run, covered),
        pulses=_single_pulses(run, covered),
        field=_field(run, range(*window)),
    )


def _units(run: Run, ids: NDArray[np.int64], at: str | None) -> Table:
    units, when = run.units, format_ms(run.window(None, at)[1])
    types = np.where(units.inhibitory, "inhibitory", "excitatory")
    strong = run.synapses(at, keep=lambda piece: piece.where(piece.activation == STRONGEST))
    # pynapple leaves out a column of booleans.
    is_input, is_si = np.array([units.is_input, Circuit(strong, run.units_at(at)).is_si], np.int8)
    return {
        "cell_type": ("Excitatory or inhibitory.", types[ids]),
        "row": (f"On a torus of {units.size} by {units.size} cells.", units.row[ids]),
        "column": ("On the same torus.", units.column[ids]),
        "is_input": ("1 if the stimulus drives it directly, else 0.", is_input[ids]),
        "is_si": (f"1 if it is strongly interconnected at {when}, else 0.", is_si[ids]),
    }


def _are_covered(
    covered: SpikeTrains, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Time that was not recorded would pass for a silent response."""
    begins, ends = covered.windows.T
    window = begins.searchsorted(starts, "right") - 1
    return np.asarray((window >= 0) & (stops <= ends[window]))


def _presentations(run: Run, covered: SpikeTrains) -> Table:
    shown = run.presentations
    shown = shown.where(_are_covered(covered, shown.onsets, shown.onsets + shown.durations))
    return {
        "start_time": ("The onset, in seconds.", shown.onsets / 1000),
        "stop_time": ("The end, in seconds.", (shown.onsets + shown.durations) / 1000),
        "label": ("What was presented.", shown.labels),
    }


def _single_pulses(run: Run, covered: SpikeTrains) -> Table:
    """Those given by hand, and those of a table that plays once: no onset says when they came."""
    phases = run.protocol.phases
    ends = [*(phase.start for phase in phases[1:]), run.duration]
    of_tables = joined(
        phase.stimulus.events(phase.start, end)
        for phase, end in zip(phases, ends, strict=True)
        if phase.stimulus.plays_once and phase.start < end
    )
    with run.held() as contents:
        steps, units, amplitudes = merged(of_tables, reader.pulses(contents))
    kept = _are_covered(covered, steps, steps + 1)
    return {
        "pulse_times": ("In seconds.", steps[kept] / 1000),
        "unit": ("The id of the stimulated unit.", units[kept]),
        "amplitude": ("In mV.", amplitudes[kept]),
    }


def _field(run: Run, steps: range) -> FieldPotential | None:
    config = run.config
    if not (steps and (names := channel_names(config))):
        return None
    rows, columns = np.transpose([*[(np.nan, np.nan)] * config.record_field, *config.electrodes])
    channels = {
        "label": ("The row and the column, or area for the whole grid.", np.array(names)),
        "row": ("On the units' torus. It is NaN for the whole grid.", rows),
        "column": ("On the same torus.", columns),
    }
    at_once = schema.PIECE // len(names) + 1
    pieces = (
        run.field(format_ms(first), format_ms(min(first + at_once, steps.stop))).potential
        for first in steps[::at_once]
    )
    return FieldPotential(steps, channels, pieces)
