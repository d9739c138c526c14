"""Calls a function under the Python that $NEST_PYTHON names, since NEST has no wheel for ours.

That Python needs only NEST and NumPy. The function's module lies in this folder, cannot import
stdpnet, and belongs in ruff's `per-file-target-version`, as does this file. Arguments and results
are whatever JSON holds, with arrays anywhere among them. A function that is timed times itself.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

PYTHON = os.environ.get("NEST_PYTHON")
MISSING = "Set NEST_PYTHON to a Python that has nest-simulator."
# Unless they are pinned, NEST's threads can share a core, and then wait for each other.
_ENVIRONMENT = {"OMP_PROC_BIND": "true", "PYNEST_QUIET": "1"}


def call(module: str, function: str, /, **arguments: Any) -> Any:
    if not PYTHON:
        sys.exit(MISSING)
    with tempfile.TemporaryDirectory() as scratch:
        request, answer = Path(scratch, "request.npz"), Path(scratch, "answer.npz")
        _save(request, arguments)
        # -E keeps out our PYTHONPATH, whose packages are built for another version.
        command = [PYTHON, "-E", __file__, module, function, request, answer]
        subprocess.run(command, env=os.environ | _ENVIRONMENT, check=True)
        return _load(answer)


def _serve(module: str, function: str, request: str, answer: str) -> None:
    result = getattr(import_module(module), function)(**_load(Path(request)))
    _save(Path(answer), result)


def _save(path: Path, content: Any) -> None:
    arrays = {}

    def reference(array: np.ndarray) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = array
        return {"$array": name}

    outline = json.dumps(content, default=reference)
    np.savez(path, outline=outline, allow_pickle=False, **arrays)


def _load(path: Path) -> Any:
    with np.load(path) as arrays:
        return json.loads(
            arrays["outline"].item(),
            object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item,
        )


if __name__ == "__main__":
    _serve(*sys.argv[1:])
