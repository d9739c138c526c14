"""Reads the state_dict of a PyTorch VGG or CIFAR ResNet.

A state_dict names no pooling and no input scaling. Those follow torchvision's conventions unless
the caller says otherwise.
"""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.architecture import POOL, Architecture
from stdpnet.errors import InputError

type Tensors = dict[str, NDArray[Any]]
CIFAR_SCALING = {"mean": (0.4914, 0.4822, 0.4465), "sd": (0.2470, 0.2435, 0.2616)}
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


def _modules(tensors: Tensors, dimensions: int) -> list[str]:
    """In the order of their numbers: a safetensors file does not keep PyTorch's order."""
    names = [n[:-7] for n, t in tensors.items() if n.endswith(".weight") and t.ndim == dimensions]
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))


def _position(module: str) -> tuple[str, int | None]:
    """The Sequential that holds a module, and its place there."""
    parent, dot, last = module.rpartition(".")
    return parent + dot, int(last) if last.isdecimal() and len(last) < 9 else None


def _norm_after(convolution: str, tensors: Tensors) -> str | None:
    parent, place = _position(convolution)
    last = convolution.removeprefix(parent)
    names = [last.replace("conv", "bn"), last.replace("conv", "norm")]
    candidates = [parent + name for name in (names if place is None else [str(place + 1)])]
    return next((name for name in candidates if f"{name}.running_mean" in tensors), None)


def _with_pools(convolutions: list[str], widths: list[int], batch_norm: bool) -> list[int | str]:
    """In one Sequential, a pooling shows as a place without tensors after a ReLU."""
    layout: list[int | str] = [widths[0]]
    neighbours = pairwise(map(_position, convolutions))
    for (before, after), width in zip(neighbours, widths[1:], strict=True):
        spare = (after[1] or 0) - (before[1] or 0) - 2 - batch_norm
        if before[0] != after[0] or spare not in (0, 1):
            raise InputError(
                "The tensors' names do not show where this VGG pools. Give its layout, with M for "
                f"each max pooling, as in --set widths={','.join(map(str, widths[:2]))},M,..."
            )
        layout += [POOL] * spare + [width]
    return layout


def translate(tensors: Tensors, told: Mapping[str, Any]) -> tuple[Architecture, Tensors]:
    """The architecture, of which `told` overrides any part, and the tensors under our names."""
    left = dict(tensors)
    linears = _modules(tensors, 2)
    everything = _modules(tensors, 4)
    shortcuts = [name for name in everything if re.search("shortcut|downsample", name)]
    convolutions = [name for name in everything if name not in shortcuts]
    if not convolutions or not linears:
        raise InputError("It is no VGG or ResNet: it needs convolutions and a linear readout.")
    if empty := [name for name, tensor in tensors.items() if not tensor.size]:
        raise InputError(f"Its tensor {empty[0]} is empty.")
    nested = any(re.search(r"\d\.conv2$", name) for name in convolutions)
    family = str(told.get("family", "resnet" if nested else "vgg")).lower()
    if family == "resnet":
        stem = min(convolutions, key=lambda name: name.count("."))
        convolutions.sort(key=lambda name: name != stem)
    batch_norm = _norm_after(convolutions[0], tensors) is not None

    ours: Tensors = {}
    for kind, modules in ("conv", convolutions), ("shortcut", shortcuts), ("linear", linears):
        for number, module in enumerate(modules, 1):
            name = f"{kind}{number}"
            weight = ours[f"{name}.weight"] = left.pop(f"{module}.weight")
            bias = left.pop(f"{module}.bias", np.zeros(len(weight), np.float32))
            if bias.shape != (len(weight),):
                raise InputError(f"Its {module}.bias does not fit its {len(weight)} outputs.")
            norm = _norm_after(module, tensors)
            if kind == "linear" or norm is None:
                ours[f"{name}.bias"] = bias
                continue
            for part in _NORM_PARTS:
                if f"{norm}.{part}" in left:
                    ours[f"{name}.norm.{part}"] = left.pop(f"{norm}.{part}")
            mean = ours[f"{name}.norm.running_mean"]
            if mean.shape == bias.shape:  # batch norm subtracts it again, so it need not be kept
                ours[f"{name}.norm.running_mean"] = mean - bias
    if left:
        raise InputError(f"It has a tensor that no VGG or CIFAR ResNet has: {min(left)}.")

    widths = [len(tensors[f"{name}.weight"]) for name in convolutions]
    outputs = [len(tensors[f"{name}.weight"]) for name in linears]
    colours = ours["conv1.weight"].shape[1]
    shape: dict[str, Any] = {
        "family": family,
        "widths": widths,
        "batch_norm": batch_norm,
        "projections": bool(shortcuts),
        "grid": max(1, math.isqrt(ours["linear1.weight"].shape[1] // widths[-1])),
        "hidden": outputs[:-1],
        "classes": outputs[-1],
    } | (CIFAR_SCALING if colours == 3 else {"mean": [0] * colours, "sd": [1] * colours})
    if family == "vgg" and "widths" not in told:
        layout = _with_pools(convolutions, widths, batch_norm)
        side = min(Architecture.checked(shape | dict(told)).image_size) >> layout.count(POOL)
        shape["widths"] = layout + [POOL] * (side > 1 and side != shape["grid"])
    return Architecture.checked(shape | dict(told)), ours
