"""Refuses a run that the script would not repeat."""

from collections.abc import Iterator

from stdpnet.errors import InputError
from stdpnet.run.changes import changed_parameters, turnover_at_start
from stdpnet.run.lives import ever_injured
from stdpnet.run.run import Run
from stdpnet.times import format_ms, to_steps


def last_acting_step(run: Run, stop: int) -> int:
    """A snapshot comes before what the schedule does at its step. The run's end comes after."""
    return stop if stop == run.duration else stop - 1


def refuse_unrepeatable(run: Run, stop: int) -> None:
    step, feature = min(_unrepeatable(run), default=(stop + 1, ""))
    if step > last_acting_step(run, stop):
        return
    before = min(step, run.duration - 1)
    remedy = f" --stop {format_ms(before)} exports the time before." if before else ""
    raise InputError(
        f"The Brian2 script cannot repeat {feature}, which {run.name} has from {format_ms(step)} "
        f"on.{remedy}"
    )


def _unrepeatable(run: Run) -> Iterator[tuple[int, str]]:
    """Each feature that the script lacks, with the step at which it begins."""
    for afferent in run.model.afferents:
        yield 0, f"the {afferent.settings}"
    for name in turnover_at_start(run.config):
        yield 0, name
    for entry in run.config.schedule:
        for name in changed_parameters(entry):
            yield to_steps(entry["at"]), f"a change of {name}"
        if "kill" in entry:
            yield to_steps(entry["at"]), "kill"
    injured, inhibitory = ever_injured(run), run.model.inhibitory
    if len(fixed := injured.where(inhibitory[injured.pre] | inhibitory[injured.post])):
        yield int(fixed.since.min()), "an injury of fixed synapses"
    if run.steered_from is not None:
        yield run.steered_from, "steering by hand"
