from functools import partial
from typing import Any

from stdpnet.ann.continual import Curriculum
from stdpnet.ann.images.sources import DIGITS
from stdpnet.ann.storage import ModelSource
from stdpnet.ann.workflows import model_and_data
from stdpnet.errors import InputError
from stdpnet.experiments.compare import job
from stdpnet.experiments.compare.results import Comparison
from stdpnet.experiments.compare.settings import CompareSettings
from stdpnet.experiments.compare.treatments import has_random_control
from stdpnet.experiments.conduct import Jobs, conduct
from stdpnet.experiments.drift.tasks import check_sets
from stdpnet.experiments.image_input import ImageInput, load_sets
from stdpnet.experiments.own_arrays import own_arrays
from stdpnet.experiments.retraining import Retraining
from stdpnet.experiments.spiking_job import stimulus_key
from stdpnet.fields import Settings, normalise_keys
from stdpnet.files import PathLike
from stdpnet.jobs.keys import against_baseline, make_key
from stdpnet.jobs.runner import Runner
from stdpnet.run import resources
from stdpnet.run.changes import is_ever_on
from stdpnet.spiking import areas
from stdpnet.spiking.protocol import Protocol, make_protocol

_DEMO = {"seeds": 3, "size": 40}
_SPIKING_ONLY = {"size", "development", "retraining", "trials", "network"}
_ARTIFICIAL_ONLY = {"images", "test_images"}
_NO_CONTROL = (
    " The spiking network has no randomly pruned control, as that would lack the thresholds or the "
    "inhibition that the network has learnt, or what its schedule has changed."
)


def compare(
    data: PathLike | None = None,
    out: PathLike | None = None,
    *,
    cnn: ModelSource | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    force: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Comparison:
    """Puts the spiking network, the CNN and the MLP through one injury schedule.

    `data` is a folder that holds CIFAR-10, mnist, kmnist and fashion-mnist, or "download".
    Without it, this is a demo on the digits. See docs/compare.md.
    """
    data = data or DIGITS
    demo = str(data).lower() == DIGITS
    plan = CompareSettings.checked((_DEMO if demo else {}) | normalise_keys(settings)).storable()
    caution = ""
    studied: dict[str, Any] = {}
    work = {}
    if "spiking" in plan.models:
        protocol = _checked_network(plan)
        studied["spiking"] = _defining(protocol)
        caution = "" if has_random_control(protocol.config) else _NO_CONTROL
        work["spiking"] = partial(job.spiking, studied["spiking"].get("stimuli"))
    if "cnn" in plan.models:
        network, images = model_and_data(cnn, data)
        plan.chosen(list(network.weights))
        source = ImageInput([data], [images])
        studied["cnn"] = [network.digest(), *source.digests, *_unstated(retraining=Retraining())]
        work["cnn"] = partial(job.cnn, network, source)
    if "mlp" in plan.models:
        check_sets(sets := load_sets(data), Curriculum(tasks=1))
        source = ImageInput(data, sets)
        defaults = _unstated(curriculum=Curriculum(), retraining=Retraining())
        studied["mlp"] = source.digests + defaults
        work["mlp"] = partial(job.mlp, source)

    jobs: Jobs = {}
    for model, subject in studied.items():
        unused = _ARTIFICIAL_ONLY if model == "spiking" else _SPIKING_ONLY
        shared = plan.model_dump(mode="json", exclude={"models", "seeds", *unused})
        for seed in range(plan.seed, plan.seed + plan.seeds):
            seeded = partial(work[model], plan.model_copy(update={"seed": seed}))
            jobs[f"{model}-seed{seed}"] = shared | {model: subject, "seed": seed}, seeded
    notes = {
        "description": f"{plan.rounds} rounds of injury, in which an injured synapse keeps "
        f"{plan.kept:g} of its weight. Means ± 95% intervals over {plan.seeds} seeds.{caution}",
        "demo": demo,
        "settings": plan.as_written(),
        "studied": studied,
    }
    runner = Runner(workers, scheduler, progress)
    return conduct(Comparison, jobs, notes, out, force, runner, inputs=[cnn, data, plan.network])


def _checked_network(plan: CompareSettings) -> Protocol:
    """Refuses a spiking network that cannot be studied."""
    if plan.network_settings().keys() & {"areas", "projections"}:
        raise InputError("The comparison studies one grid, so its network cannot have areas.")
    protocol = make_protocol(plan.network_settings() | {"seed": 0}).lasting(plan.development)
    resources.plan_resources(areas.Plan.of(protocol), step=0, path=None, threads=1, shown=False)
    protocol.check()
    if protocol.config.stim != "classes" or not protocol.config.stim_period:
        raise InputError("The comparison needs the stimulus classes, and a stim_period.")
    for name in "death_above", "kill", "regrowth_rate":
        if is_ever_on(protocol.config, name):
            raise InputError(
                f"The comparison's network cannot have {name}. Its measures follow the same units "
                "throughout, and count the share of their first synapses that is lost."
            )
    if protocol.config.is_continuous and plan.sparsities and _has_weightless_synapses(protocol):
        raise InputError(
            "The randomly pruned control scales each plastic synapse's first weight, so none may "
            "start at 0 mV. Raise those weights, or set sparsities=[]."
        )
    return protocol


def _has_weightless_synapses(protocol: Protocol) -> bool:
    wiring, inhibitory = protocol.given_wiring, protocol.inhibitory
    if not wiring or wiring.weights is None:
        return not protocol.model.values.psp_ee
    return not wiring.weights[~inhibitory[wiring.pre] & ~inhibitory[wiring.targets]].all()


def _defining(protocol: Protocol) -> dict[str, Any]:
    settings = against_baseline("spiking", protocol.config)
    settings.pop("duration", None)
    if protocol.config_file and (arrays := own_arrays(protocol)):  # Any others are in `network`.
        settings["arrays"] = make_key("", arrays)
    return settings | ({"stimuli": stimulus_key(protocol)} if protocol.tables else {})


def _unstated(**defaults: Settings) -> list[dict[str, Any]]:
    """The defaults that a model learns by are no setting of the study, but belong in its key."""
    return [found for part in defaults if (found := against_baseline(part, defaults[part]))]
