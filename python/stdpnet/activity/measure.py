"""All the measures of activity together, in two passes over the spikes."""

from collections.abc import Iterator
from typing import Any

from stdpnet.activity.avalanches import AvalancheSurvey
from stdpnet.activity.bins import Binning, has_odd_frames, in_whole_frames
from stdpnet.activity.bursts import BurstTally
from stdpnet.activity.correlation import CorrelationTally
from stdpnet.activity.correlograms import PooledCorrelograms
from stdpnet.activity.counts import CountTally, trial_binning
from stdpnet.activity.intervals import IntervalTally
from stdpnet.activity.population import SpectrumTally
from stdpnet.activity.result import Activity
from stdpnet.activity.settings import Measuring
from stdpnet.activity.stream import OfSome, SpikeStream

_FRAME_ERROR = 1e-4


def measure_activity(spikes: Any, **settings: Any) -> Activity:
    """Describes a run, SpikeTrains, Neo spike trains or a pynapple TsGroup.

    `settings` are those of docs/activity.md, such as `fano_bin="50ms", correlation_bin="2ms"`.
    """
    asked = Measuring.given(**settings)
    stream = SpikeStream.of(spikes)

    intervals = IntervalTally(stream, asked)
    fano = CountTally(stream, Binning.for_setting(stream, asked, "fano_bin"))
    trials = [CountTally(stream, binning)] if (binning := trial_binning(stream)) else []
    counts = CountTally(stream, Binning.for_setting(stream, asked, "correlation_bin"))
    spectrum = SpectrumTally(stream, asked)
    bursts = BurstTally(stream, asked)
    survey = AvalancheSurvey(stream, asked)
    stream.feed(intervals, fano, *trials, counts, spectrum, bursts, survey)

    correlation = CorrelationTally(stream, counts, asked)
    correlograms = PooledCorrelograms(stream, asked, len(correlation.chosen))
    sample = OfSome(stream, correlation.chosen, correlation.products, correlograms)
    avalanches = survey.tally()
    stream.feed(correlation, sample, avalanches)

    autocorrelogram, cross_correlogram = correlograms.result()
    found = avalanches.result()
    return Activity(
        windows=stream.covered.windows,
        intervals=intervals.result(),
        fano=fano.fano_factors(),
        trial_fano=trials[0].fano_factors() if trials else None,
        correlation=correlation.result(),
        autocorrelogram=autocorrelogram,
        cross_correlogram=cross_correlogram,
        spectrum=spectrum.result(),
        bursts=bursts.result(),
        avalanches=found,
        notes=(*stream.covered.notes, *_notes_on_frames(stream, asked), *found.notes),
    )


def _notes_on_frames(stream: SpikeStream, asked: Measuring) -> Iterator[str]:
    frames = f"frames of {stream.frame:.4g} ms"
    if has_odd_frames(stream):
        yield f"The times lie on {frames}, so default bins were rounded to whole frames."
    for name in sorted(asked.model_fields_set):
        if name == "step" or name.endswith("_bin"):
            width = getattr(asked, name)
            if abs(in_whole_frames(stream, width) / width - 1) > _FRAME_ERROR:
                yield f"{name} is not whole {frames}, so units may only seem to fire together."
