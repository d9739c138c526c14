"""Gathers the circuit analyses of a run, or of several runs of one network."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.circuits.circuit import Circuit
from stdpnet.circuits.graph import STRONGEST, Synapses
from stdpnet.circuits.projections import (
    compare_projections,
    offset_counts,
    offset_counts_among_living,
)
from stdpnet.circuits.rates import rate_relations
from stdpnet.circuits.shape import finding_shape
from stdpnet.errors import InputError
from stdpnet.run.activity import late_summary
from stdpnet.run.findings import Findings
from stdpnet.run.lives import injured_at, regrown_by
from stdpnet.run.run import Run
from stdpnet.times import format_ms


def analyze(
    run: Run,
    at: str | None,
    shuffles: int | None,
    history: bool,
    stimulated: Sequence[Run],
    **rule: Any,
) -> Findings:
    circuit = run.circuit(at, **rule)
    with finding_shape(circuit, shuffles, seed=0) as wait_for_shape:
        findings = _without_orientation(run, circuit, at, stimulated)
        for time in run.snapshots if history else ():
            if time < findings["at_ms"]:
                findings["history"].append(_past(run, circuit, time, rule.get("strong_above")))
        findings |= wait_for_shape()
    if run.config.is_continuous:
        share = float(rule.get("strong_above") or run.config.strong_above)
        strong_from = share * run.model_before(run.snapshot_step(at)).values.weight_max
        findings["rule"] |= {"strong_above": share, "strong_from": strong_from}
    return findings


def _without_orientation(
    run: Run, circuit: Circuit, at: str | None, stimulated: Sequence[Run]
) -> Findings:
    step = run.window(None, at)[1]
    living = circuit.synapses
    units = circuit.units
    excitatory = units.living_excitatory
    initial = offset_counts_among_living(run.synapse_pieces("0s"), units)
    total = int(initial.sum()) if units.alive.all() else sum(map(len, run.synapse_pieces("0s")))
    regrown = regrown_by(run, step)
    degrees = {"k_in": circuit.k_in[excitatory], "k_out": circuit.k_out[excitatory]}
    earlier = [time for time in run.snapshots if time < step]
    return Findings(
        file=str(run.path or run.name),
        at_ms=step,
        plastic_synapses=total,
        regrown_synapses=regrown,
        injured_synapses=len(injured_at(run, at)),
        dead_excitatory=int((~units.alive & ~units.inhibitory).sum()),
        dead_inhibitory=int((~units.alive & units.inhibitory).sum()),
        levels=[total + regrown - len(living), *_by_activation(living.activation).tolist()],
        surviving_fraction=len(living) / total if total else None,
        mean_weight=_mean_weight(living, run.model_before(run.snapshot_step(at)).values.psp_ee),
        rule={"min_in": circuit.min_in, "min_out": circuit.min_out, "passes": circuit.passes},
        si_units=len(circuit.si_units),
        one_pass=len(circuit.after_passes(1)),
        two_passes=len(circuit.after_passes(2)),
        recurrent_core=len(circuit.recurrent_core),
        neighbourhood=len(circuit.neighbourhood),
        icu=circuit.icu,
        circuit_edges=len(circuit.edges),
        degrees={name: _spread(values) for name, values in degrees.items()},
        rates_since_ms=earlier[-1] if earlier else None,
        rates=rate_relations(circuit, run.rates(at)) if earlier else None,
        projections=compare_projections(offset_counts([living], units), initial, regrown > 0),
        orientation=None,
        motifs=None,
        activity=late_summary(run, step),
        history=[],
        stimulus_dependent_units=stimulus_dependent_units(run, stimulated).tolist()
        if stimulated
        else None,
    )


def _mean_weight(plastic: Synapses, psp: float) -> float | None:
    if not len(plastic):
        return None
    if plastic.own_weight is None:  # Their weights would take four more bytes each.
        return psp * float(plastic.activation.mean())
    return float(plastic.own_weight.mean(dtype=np.float64))


def _spread(values: NDArray[np.int64]) -> dict[str, float] | None:
    if not len(values):
        return None
    return {
        "mean": float(values.mean()),
        "median": float(np.median(values)),
        "max": int(values.max()),
    }


def _by_activation(activations: NDArray[np.uint8]) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(activations == each) for each in (1, 2, STRONGEST)])


def _past(run: Run, final: Circuit, time: int, strong_above: float | None) -> dict[str, Any]:
    """The final circuit's units and edges as they were at an earlier snapshot."""
    weight_max = run.model_before(time).values.weight_max
    synapses_of_si_units = 0
    edges_by_activation = np.zeros(3, np.int64)

    def tally_and_keep_strong(piece: Synapses) -> Synapses:
        nonlocal synapses_of_si_units, edges_by_activation
        if strong_above is not None:
            piece = piece.classed(float(strong_above) * weight_max)
        among_others = int(piece.degrees(~final.is_si, ~final.is_si).k_out.sum())
        synapses_of_si_units += len(piece) - among_others
        edges_by_activation += _by_activation(piece.activation_of(final.edges.alongside(piece)))
        return piece.where(piece.activation == STRONGEST)

    strong = run.synapses(format_ms(time), keep=tally_and_keep_strong)
    units = run.units_at(format_ms(time))
    then = Circuit(strong, units, final.min_in, final.min_out, final.passes)
    return {
        "at_ms": time,
        "si_units": len(then.si_units),
        "final_si_units_among_them": int((then.is_si & final.is_si).sum()),
        "synapses_of_final_si_units": synapses_of_si_units,
        "final_edges_by_activation": edges_by_activation.tolist(),
    }


def stimulus_dependent_units(unstimulated: Run, stimulated: Iterable[Run]) -> NDArray[np.int64]:
    """The units that end with no plastic synapse without a stimulus, but with both incoming and
    outgoing ones under every stimulus. The input units and the dead of any run are left out.
    """
    runs = list(stimulated)
    if not runs:
        raise InputError("Name at least one stimulated run to compare with.")
    if unstimulated.units.is_input.any():
        raise InputError(f"{unstimulated.name} had a stimulus. The first run must have none.")
    alone = unstimulated.synapses()
    found = unstimulated.units.candidates & (alone.in_degree == 0) & (alone.out_degree == 0)
    wiring = unstimulated.synapses("0s")
    for run in runs:
        other = run.synapses("0s")
        if not (
            np.array_equal(other.offsets, wiring.offsets)
            and np.array_equal(other.post, wiring.post)
        ):
            raise InputError(
                f"{run.name} and {unstimulated.name} are different networks. "
                "Simulate both with the same size, wiring settings and seed."
            )
        synapses = run.synapses()
        found &= run.units.candidates & (synapses.in_degree > 0) & (synapses.out_degree > 0)
    return np.flatnonzero(found)
