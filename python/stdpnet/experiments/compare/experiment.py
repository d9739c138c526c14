import tempfile
from pathlib import Path
from typing import Any

from stdpnet.ann.continual import Curriculum
from stdpnet.ann.images.sources import DIGITS
from stdpnet.ann.models import ModelSource
from stdpnet.ann.tasks import model_and_data
from stdpnet.errors import InputError
from stdpnet.experiments.compare.jobs import Job, network_settings
from stdpnet.experiments.compare.results import Comparison
from stdpnet.experiments.compare.settings import CompareSettings
from stdpnet.experiments.drift.tasks import check_sets, load_sets
from stdpnet.experiments.repeats import Execution, Repeat
from stdpnet.experiments.retraining import portable
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike
from stdpnet.spiking import resources
from stdpnet.spiking.protocol import make_protocol

_DEMO = {"seeds": 3, "size": 40}
_SPIKING_ONLY = {"size", "development", "retraining", "trials", "network"}
_ARTIFICIAL_ONLY = {"images", "test_images"}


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
    plan = CompareSettings.checked((_DEMO if demo else {}) | normalise_keys(settings))
    network = None
    studied: dict[str, Any] = {}
    if "spiking" in plan.models:
        protocol = make_protocol(network_settings(plan, 0)).lasting(plan.development)
        scratch = Path(tempfile.gettempdir(), "run.h5")
        resources.check_fits(protocol, resources.estimate(protocol, 1), scratch, new=True)
        protocol.check()
        if protocol.config.stim != "classes" or not protocol.config.stim_period:
            raise InputError("The comparison needs the stimulus classes, and a stim_period.")
        studied["spiking"] = protocol.config.model_dump(
            mode="json", exclude={"duration"}, exclude_defaults=True
        )
    if "cnn" in plan.models:
        network, images = model_and_data(cnn, data)
        plan.chosen(list(network.weights))
        studied["cnn"] = [network.digest(), images.digest()]
    if "mlp" in plan.models:
        check_sets(sets := load_sets(data), Curriculum(tasks=1))
        studied["mlp"] = [images.digest() for images in sets]

    repeats = []
    for model, subject in studied.items():
        unused = {"models", "seeds", "seed"} | (
            _ARTIFICIAL_ONLY if model == "spiking" else _SPIKING_ONLY
        )
        identity = plan.model_dump(mode="json", exclude=unused) | {model: subject}
        for seed in range(plan.seed, plan.seed + plan.seeds):
            job = Job(model, seed, plan, network if model == "cnn" else None, portable(data))
            repeats.append(Repeat(f"{model}-seed{seed}", identity | {"seed": seed}, job))
    notes = {
        "description": f"{plan.rounds} rounds of injury, in which an injured synapse keeps "
        f"{plan.kept:g} of "
        f"its weight. Means ± 95% intervals over {plan.seeds} seeds.",
        "demo": demo,
        "settings": plan.as_written(),
        "studied": studied,
    }
    return Execution(out, workers, scheduler, force, progress).run(Comparison, repeats, notes)
