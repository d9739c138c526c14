"""Saves and loads models as safetensors files: our own, the shipped ones and PyTorch's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray
from safetensors.numpy import save

from stdpnet import checksums
from stdpnet.ann.architecture import Architecture
from stdpnet.ann.cnn import CNN
from stdpnet.ann.foreign import Tensors, translate
from stdpnet.errors import InputError
from stdpnet.fields import normalise_keys
from stdpnet.files import PathLike, new_file, parsing, reading

FORMAT = 1
SHIPPED = ("vgg19", "resnet56")
type ModelSource = CNN | PathLike
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def write_tensors(
    path: PathLike, tensors: Mapping[str, NDArray[Any]], notes: dict[str, Any], force: bool
) -> None:
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    notes = {"checksum": checksums.BLANK, "format": FORMAT} | notes
    with new_file(path, force) as scratch:
        scratch.write_bytes(checksums.filled(save(contiguous, {"stdpnet": json.dumps(notes)})))


def read_tensors(path: PathLike) -> tuple[Tensors, dict[str, Any]]:
    """The floating-point tensors as float32, and our notes if the file is ours."""
    with reading(path):
        content = Path(path).read_bytes()
    with parsing(path, "a model or a checkpoint"):
        checksums.verify(content)
    try:
        stored = safetensors.deserialize(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        notes = dict(json.loads((header.get("__metadata__") or {}).get("stdpnet", "{}")))
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is not a sound safetensors file ({error}). From PyTorch, write one with "
            "safetensors.torch.save_file(model.state_dict(), path)."
        ) from error
    if notes.get("format", FORMAT) != FORMAT:
        raise InputError(f"{path} was written by a later stdpnet. Upgrade to read it.")
    tensors = {}
    for name, tensor in stored:
        if tensor["dtype"] in _TYPES:
            values = np.frombuffer(tensor["data"], _TYPES[tensor["dtype"]]).reshape(tensor["shape"])
            if tensor["dtype"] == "BF16":  # NumPy lacks it, but it is a float32's upper half
                values = (values.astype(np.uint32) << 16).view(np.float32)
            with np.errstate(all="ignore"):
                tensors[name] = values.astype(np.float32)
            if not np.isfinite(tensors[name]).all():
                raise InputError(f"The tensor {name} in {path} holds NaN or infinite values.")
    return tensors, notes


def save_model(model: CNN, path: PathLike, half: bool = False, force: bool = False) -> None:
    state = model.state()
    if half and max(np.abs(array).max() for array in state.values()) > np.finfo(np.float16).max:
        raise InputError("This model has values too large for float16. Save it without --half.")
    tensors = {name: array.astype("f2" if half else "f4") for name, array in state.items()}
    notes = {"architecture": model.architecture.as_written(), "origin": model.origin}
    write_tensors(path, tensors, notes, force)


def model_file(source: PathLike) -> Path:
    if str(source).lower() in SHIPPED and not Path(source).exists():
        return Path(__file__).parent / "shipped" / f"{str(source).lower()}.safetensors"
    return Path(source)


def load_model(source: ModelSource = "vgg19", threads: int | None = None, **layout: Any) -> CNN:
    """`layout` gives what a PyTorch file leaves open, such as `mean`, `sd` and `widths`."""
    if isinstance(source, CNN):
        return source.copy(threads)
    tensors, notes = read_tensors(model_file(source))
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
        if (shape := tensors[name].shape) != array.shape:
            raise InputError(
                f"Its {name} has shape {shape}, where its architecture needs {array.shape}."
            )
        if name.endswith("running_var") and (tensors[name] < 0).any():
            raise InputError(f"Its {name} is negative.")
    if extra := tensors.keys() - state.keys():
        raise InputError(f"Its architecture has no place for the tensor {min(extra)}.")
    return model.set_state(tensors)
