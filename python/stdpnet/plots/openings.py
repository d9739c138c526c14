"""The few plain sentences with which the report of a run states its finding."""

from collections.abc import Iterator
from typing import Any

from stdpnet.run.burst import burst_in_words
from stdpnet.run.findings import Findings
from stdpnet.tables import counted, listing
from stdpnet.times import format_ms

_ALPHA = 0.05
_MOST_AREAS = 4
_LEAST_CORRELATION = 0.2


def of_a_run(summary: dict[str, Any], findings: Findings) -> list[str]:
    if not summary["duration_ms"]:
        return ["The network is wired, but has yet to run."]
    sentences = [f"After {format_ms(summary['duration_ms'])}, {_state(summary)}."]
    sentences += [_circuit(findings), *_orientation(findings)]
    course = list(_events(summary))
    if summary["burst"]:
        course.insert(0, f"The run {burst_in_words(summary['burst'])}.")
    return [" ".join(each) for each in (sentences, course) if each]


def of_areas(summaries: dict[str, dict[str, Any]], between: dict[str, Any]) -> list[str]:
    if not next(iter(summaries.values()))["duration_ms"]:
        return ["The areas are wired, but have yet to run."]
    states = [f"In {name}, {_state(each)}." for name, each in summaries.items()][:_MOST_AREAS]
    if len(summaries) > _MOST_AREAS:
        states.append("The other areas are in their own chapters.")
    links = [
        "From {source} to {target}, {surviving_fraction:.1%} of the plastic synapses are "
        "left.".format(**each)
        for each in between["projections"]
        if each["surviving_fraction"] is not None
    ][:_MOST_AREAS]
    if between["correlations"]:
        closest = max(between["correlations"], key=lambda each: each["correlation"])
        links.append(_correlation(**closest))
    return [" ".join(each) for each in (states, links) if each]


def _correlation(first: str, second: str, correlation: float, lag_ms: int) -> str:
    if correlation < _LEAST_CORRELATION:  # Its lag would be noise.
        return f"The areas' firing rates hardly correlate ({correlation:.2f} at most)."
    lead = f"{first if lag_ms > 0 else second} ahead by {abs(lag_ms)} ms" if lag_ms else "no lag"
    return f"The firing rates of {first} and {second} correlate at {correlation:.2f}, with {lead}."


def _state(summary: dict[str, Any]) -> str:
    firing = f"excitatory units fire at {summary['excitatory_rate']:.1f} spikes/s"
    if not summary["living_excitatory"]:
        firing = "no excitatory unit is alive"
    if summary["surviving_fraction"] is None:
        return f"there are no plastic synapses, and {firing}"
    left = "{surviving_fraction:.1%} of the {plastic_synapses:,} plastic synapses are left"
    if summary["regrown_synapses"]:
        left = (
            "the plastic synapses number {surviving_fraction:.1%} of the first {plastic_synapses:,}"
        )
    return f"{left.format(**summary)}, and {firing}"


def _circuit(findings: Findings) -> str:
    if not findings["si_units"]:
        return "There is no circuit, as no unit is strongly interconnected."
    return (
        f"The circuit has {counted(findings['si_units'], 'strongly interconnected (SI) unit')}, "
        f"with synapses to or from {counted(findings['neighbourhood'], 'other unit')}."
    )


def _orientation(findings: Findings) -> Iterator[str]:
    convergence = (findings["orientation"] or {}).get("convergence")
    if not convergence or convergence["p"] is None:
        return
    verdict = "unlike" if convergence["p"] <= _ALPHA else "much as in"
    yield (
        f"The typical SI unit has {convergence['value']:.3g} times as many inputs as outputs, "
        f"{verdict} shuffled controls (p = {convergence['p']:.2g})."
    )


def _events(summary: dict[str, Any]) -> Iterator[str]:
    counts = {
        "died": (summary["dead_excitatory"] + summary["dead_inhibitory"], "unit"),
        "regrew": (summary["regrown_synapses"], "synapse"),
        "suffered injury": (summary["injured_synapses"], "synapse"),
    }
    if events := [f"{counted(*what)} {verb}" for verb, what in counts.items() if what[0]]:
        yield f"Along the way, {listing(events)}."
