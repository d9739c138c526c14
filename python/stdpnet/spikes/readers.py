"""Chooses the reader for each file of a recording."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

from stdpnet.errors import InputError
from stdpnet.files import parsing, reading
from stdpnet.spikes import neuroscope, phy, vendors
from stdpnet.spikes.excel import read_workbook
from stdpnet.spikes.hdf5 import open_hdf5
from stdpnet.spikes.joining import join
from stdpnet.spikes.labels import some
from stdpnet.spikes.matlab import read_matlab
from stdpnet.spikes.numpy_files import read_npy, read_npz
from stdpnet.spikes.nwb import read_nwb
from stdpnet.spikes.options import Options
from stdpnet.spikes.part import Part
from stdpnet.spikes.sonata import read_sonata
from stdpnet.spikes.text import read_text_file
from stdpnet.spikes.trains import SpikeTrains
from stdpnet.spikes.trials import CLOCKS, arrange_trials

type Reader = Callable[[Path, Options], list[Part]]

_BY_SUFFIX: dict[str, Reader] = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_matlab,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    **dict.fromkeys(vendors.FILE_READERS, vendors.read_vendor),
}
_REFUSED = {
    (".pkl", ".pickle"): "a pickle, which can run code when opened. Save its spikes as .npz or CSV",
    (".xls", ".xlsb", ".ods"): "a spreadsheet in a format that is not read. Save it as .xlsx",
    (".zip", ".tar", ".tgz", ".7z"): "an archive. Unpack it, and name its files",
    (".pl2", ".smrx", ".nex5", ".spk", ".mcd"): (
        "in a format that needs its vendor's software. Export its spikes as CSV or .nex"
    ),
    (".spikes",): "from Open Ephys. Read it with Neo, and pass the block to SpikeTrains.of",
    (".parquet", ".feather", ".json"): "in a format that is not read. Save its spikes as CSV",
}
# Read one by one, the arrays in these folders would lose their units.
_REFUSED_FOLDERS = {
    "spikes.times.npy": "an ALF folder. Save its times and clusters in one .npz",
    "numpysorting_info.json": "a SpikeInterface sorting. Export it to Phy or NWB",
}


def read_recording(paths: list[Path], **given: Any) -> SpikeTrains:
    """Reads the files as parts of one recording. An option that none of them uses is refused."""
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Name each spike file once.")
    options = Options.checked(**given)
    sources = {source.resolve(): source for path in paths for source in _sources(path)}
    found = [(path, part) for path in sources.values() for part in _read(path, options)]
    if not any(len(part) for _, part in found):
        left_out = [note for note in options.notes if note.startswith("Left out")]
        raise InputError(" ".join([f"There are no spikes in {some(paths)}.", *left_out]))
    part = join(found, options)
    spikes = _with_trials(part.noting(*options.notes), options)
    options.refuse_unused(paths[0] if len(paths) == 1 else "each of the files")
    return spikes


def _with_trials(part: Part, options: Options) -> SpikeTrains:
    choice = options.given.get("trials")
    if part.trials:
        if choice != "files":
            options.take("trials")
        clock = choice if choice in CLOCKS else None
        part = arrange_trials(part, clock, if_unclear="shared" if choice == "ignore" else None)
    spikes = SpikeTrains.from_part(part)
    if spikes.stretches is None:
        return spikes
    if choice in ("ignore", "restart" if spikes.stretches.origins.any() else "shared"):
        options.take("trials")
    return spikes.without_trials() if choice == "ignore" else spikes


def _sources(path: Path) -> list[Path]:
    """What is read for a path that the user names, which may be one file of a set."""
    with reading(path):
        path.stat()
        if phy.stands_for_folder(path) or path.name in _REFUSED_FOLDERS:
            return [path.parent]
        if path.is_dir() and not (path / phy.TIMES).exists():
            shanks = {neuroscope.times_file(file) for file in path.iterdir()}
            return sorted(filter(None, shanks)) or [path]
        return [neuroscope.times_file(path) or path]


def _read(path: Path, options: Options) -> list[Part]:
    suffix = path.suffix.lower()
    with reading(path):
        if path.is_dir():
            return _read_folder(path, options)
        for suffixes, problem in _REFUSED.items():
            if suffix in suffixes:
                raise InputError(f"{path} is {problem}.")
        if neuroscope.times_file(path):
            return neuroscope.read_neuroscope(path, options)
        if suffix in _BY_SUFFIX:
            return _BY_SUFFIX[suffix](path, options)
        return _read_hdf5(path, options) if h5py.is_hdf5(path) else read_text_file(path, options)


def _read_folder(folder: Path, options: Options) -> list[Part]:
    if (folder / phy.TIMES).exists():
        return phy.read_phy(folder, options)
    if "NeuralynxIO" in (vendors.FILE_READERS.get(f.suffix.lower()) for f in folder.iterdir()):
        return vendors.read_vendor(folder, options)
    for name, problem in _REFUSED_FOLDERS.items():
        if (folder / name).exists():
            raise InputError(f"{folder} is {problem}.")
    inner = sorted(path.parent for path in folder.glob(f"*/{phy.TIMES}"))
    remedy = f"Name {some(inner)} instead." if inner else "For other formats, name the files."
    raise InputError(f"{folder} is not a folder of Phy, Neuroscope or Neuralynx. {remedy}")


def _read_hdf5(path: Path, options: Options) -> list[Part]:
    with parsing(path, "an NWB or SONATA file of spikes"), open_hdf5(path) as file:
        if "nwb_version" in (*file.attrs, *file) or "units/spike_times_index" in file:
            return read_nwb(file, options)
        if isinstance(file.get("spikes"), h5py.Group):
            return read_sonata(file, options)
        raise InputError(
            f"{path} holds {some(f'/{name}' for name in file) or 'nothing'}, not spikes as NWB or "
            "SONATA has them. Name the spike file, or save the times and the unit ids as .npz."
        )
