"""Models as safetensors files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray
from safetensors.numpy import save

from stdpnet.ann.network import CNN
from stdpnet.errors import InputError
from stdpnet.files import PathLike, new_file, reading, writing

FORMAT = 1
Tensors = dict[str, NDArray[Any]]
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def write_tensors(
    path: PathLike, tensors: Mapping[str, NDArray[Any]], notes: dict[str, Any], force: bool
) -> None:
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    content = save(contiguous, {"stdpnet": json.dumps({"format": FORMAT} | notes)})
    with new_file(path, force) as scratch, writing(path):
        scratch.write_bytes(content)


def read_tensors(path: PathLike) -> tuple[Tensors, dict[str, Any]]:
    """The floating-point tensors as float32, and our notes if the file is ours."""
    try:
        with reading(path):
            stored = safetensors.deserialize(Path(path).read_bytes())
            with safetensors.safe_open(path, "numpy") as file:
                notes = dict(json.loads((file.metadata() or {}).get("stdpnet", "{}")))
    except InputError:
        raise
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
    tensors = {
        name: array.astype(np.float16 if half else np.float32) for name, array in state.items()
    }
    notes = {"architecture": model.architecture.as_written(), "origin": model.origin}
    write_tensors(path, tensors, notes, force)
