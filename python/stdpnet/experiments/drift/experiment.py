from typing import Any

from stdpnet.experiments.drift.instance import DriftSettings, Instance
from stdpnet.experiments.drift.results import Drift
from stdpnet.experiments.drift.tasks import DEMO, Sources, check_sets, is_demo, load_sets
from stdpnet.experiments.repeats import Execution, Repeat
from stdpnet.experiments.retraining import portable
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike


def drift(
    data: Sources = None,
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    force: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Drift:
    """Has an MLP learn tasks in turn, and measures how the first one's code moves.

    `data` is a folder that holds mnist, kmnist and fashion-mnist, "download", or a list of image
    sets. Without it, this is a demo on permuted digits. See docs/drift.md.
    """
    plan = DriftSettings.checked(normalise_keys(settings))
    sets = load_sets(data)
    if is_demo(sets):
        plan = DriftSettings.checked(DEMO | normalise_keys(settings))
    check_sets(sets, plan)
    identity = plan.model_dump(exclude={"instances"}) | {
        "data": [images.digest() for images in sets]
    }
    repeats = [
        Repeat(f"instance{n}", identity | {"instance": n}, Instance(portable(data), plan, n))
        for n in range(plan.instances)
    ]
    notes = {
        "description": f"An MLP learns {plan.tasks} {plan.ways}-way tasks from "
        f"{', '.join(images.name for images in sets)}. Means ± 95% intervals over "
        f"{plan.instances} instances.",
        "demo": is_demo(sets),
        "settings": plan.as_written(),
        "data": identity["data"],
    }
    return Execution(out, workers, scheduler, force, progress).run(Drift, repeats, notes)
