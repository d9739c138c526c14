"""Loads a model: one that ships with stdpnet, one that it saved, or one from PyTorch."""

from pathlib import Path
from typing import Any

from stdpnet.ann.architecture import Architecture
from stdpnet.ann.foreign import translate
from stdpnet.ann.network import CNN
from stdpnet.ann.storage import Tensors, read_tensors
from stdpnet.errors import InputError
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike

SHIPPED = ("vgg19", "resnet56")
ModelSource = CNN | PathLike


def load_model(source: ModelSource = "vgg19", threads: int | None = None, **layout: Any) -> CNN:
    """`layout` gives what a PyTorch file leaves open, such as `mean`, `sd` and `widths`."""
    if isinstance(source, CNN):
        return source.copy(threads)
    path = Path(source)
    if str(source).lower() in SHIPPED and not path.exists():
        path = Path(__file__).parent / "shipped" / f"{str(source).lower()}.safetensors"
    tensors, notes = read_tensors(path)
    layout = normalise_keys(layout)
    try:
        if not notes:
            architecture, tensors = translate(tensors, layout)
            written = architecture.as_written()
            unstated = [key for key in ("widths", "mean", "sd") if key not in layout]
            notes = {"origin": {"assumed": {key: written[key] for key in unstated}}}
        elif isinstance(notes.get("architecture"), dict):
            architecture = Architecture.checked(notes["architecture"] | layout)
        else:
            raise InputError(
                "It is the checkpoint of a training. Repeat that command to finish it."
            )
        model = _filled(CNN(architecture, threads), tensors)
    except InputError as error:
        raise InputError(f"Cannot load {source}. {error}") from error
    model.origin = origin if isinstance(origin := notes.get("origin"), dict) else {}
    return model


def _filled(model: CNN, tensors: Tensors) -> CNN:
    state = model.state()
    for name, array in state.items():
        if name not in tensors:
            raise InputError(f"It lacks the tensor {name}, which its architecture needs.")
        if tensors[name].shape != array.shape:
            raise InputError(
                f"Its {name} has shape {tensors[name].shape}, where its architecture needs "
                f"{array.shape}."
            )
        if name.endswith("running_var") and (tensors[name] < 0).any():
            raise InputError(f"Its {name} is negative.")
    if extra := tensors.keys() - state.keys():
        raise InputError(f"Its architecture has no place for the tensor {min(extra)}.")
    return model.set_state(tensors)
