"""Runs the manual's code at a small size, and checks that the manual is complete."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer

import stdpnet
from ann_reference import write_cifar, write_idx_set
from stdpnet.cli.main import app
from stdpnet.experiments.compare.settings import CompareSettings
from stdpnet.experiments.decay.job import DecaySettings
from stdpnet.experiments.drift.job import DriftSettings

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python|toml)\n(.*?)^```", re.M | re.S)
SMALLER = {
    "--size 100": "--size 30",
    "size=100": "size=30",
    'tau_mem = "7ms"': "size = 10\nduration = '21s'",
    "size = [50, 100]": "size = [20]",
    'size = 40\nstim = "bars"\n\n[vary]': "size = 10\nduration = '2s'\n[vary]",
    "fit.toml --out slower": "fit.toml --out slower --trials 1 --workers 1",
    "seeds = 5 ": "seeds = 1 ",
    "patterns run.h5": "patterns run.h5 --start 495s",
    ".patterns()": ".patterns('495s')",
    "--out report.html": "--out report.html --no-patterns",
    "cnn decay ": "cnn decay --retrain 20 --repeats 1 --set rounds=2 --workers 1 ",
    "retrain=[1000], repeats=2": "retrain=[20], repeats=1, rounds=2, workers=1",
    "stdpnet drift ": "stdpnet drift --instances 1 --set epochs=2 --set hidden=32 ",
    "instances=3": "instances=2, epochs=2, hidden=32, workers=1",
    "stdpnet compare ": "stdpnet compare --seeds 1 --set rounds=1 --set models=cnn,mlp ",
    "stdpnet.compare(": "stdpnet.compare(seeds=1, rounds=1, size=20, development='9s', trials=4, ",
}
COMMANDS = typer.main.get_command(app)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """What the pages take the reader to have."""
    folder = tmp_path_factory.mktemp("files")
    run = stdpnet.simulate(
        size=40, stim="bars", scaling="constant_degree", seed=1, out=folder / "run.h5"
    )
    times = np.arange(40) * 0.7 + np.array([[0], [0.013], [0.053]])
    np.savetxt(folder / "spikes.txt", np.c_[np.repeat([1, 2, 3], 40), times.ravel()], "%d %.3f")
    planted = stdpnet.StimulusTable([0, 13, 53], [1, 2, 3], [200] * 3)
    run = stdpnet.simulate(
        size=30,
        scaling="constant_degree",
        stim=planted,
        stim_period="700ms",
        duration="30s",
        seed=1,
        out=folder / "planted.h5",
    )
    run.export("nwb", folder / "session.nwb", start="10s", units=[1, 2, 3])  # past the first burst
    write_cifar(folder / "data/cifar-10-batches-bin")
    for seed, name in enumerate(("mnist", "kmnist", "fashion-mnist")):
        write_idx_set(folder / "data" / name, seed)
    return folder


@pytest.mark.parametrize(
    "page", [name for name, path in PAGES.items() if BLOCK.search(path.read_text())]
)
def test_the_code_runs(page, users_files):
    text = PAGES[page].read_text()
    for large, small in SMALLER.items():
        text = text.replace(large, small)
    shutil.copytree(users_files, ".", dirs_exist_ok=True)
    if "--out run.h5" in text:
        Path("run.h5").unlink()
    blocks, names, ran = BLOCK.findall(text), {"stdpnet": stdpnet}, 0
    for code in (code for language, code in blocks if language == "toml"):
        for name in set(re.findall(r"\w+\.toml", text)) or ["schedule.toml"]:
            Path(name).write_text(code)
    if Path("schedule.toml").exists():
        assert stdpnet.simulate(config="schedule.toml", size=20).finished
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), names)
            ran += 1
        for command in re.findall(r"(?:^|&& )stdpnet (.*)", code, re.M) if language == "sh" else ():
            assert not COMMANDS.main(shlex.split(command, comments=True), standalone_mode=False), (
                command
            )
            ran += 1
    assert ran


def test_the_reference_names_every_option_and_object():
    text = PAGES["reference.md"].read_text()
    commands = dict(COMMANDS.commands)
    commands |= {f"cnn {name}": command for name, command in commands.pop("cnn").commands.items()}
    for name, command in commands.items():
        row = re.search(rf"^\| `{name}[ `][^|]*\| `([^`]*)`", text, re.M)[1].split()
        options = {
            flag for p in command.params for flag in p.opts + p.secondary_opts if "--" in flag
        }
        assert set(row) == options - {"--json", "--force"}, name
    for name in [*stdpnet.__all__, *(f"ann.{name}" for name in stdpnet.ann.__all__)]:
        assert re.search(rf"[`.]{name}\b", text), name


@pytest.mark.parametrize(
    ("page", "kinds"),
    [
        ("cnn.md", [DecaySettings, stdpnet.ann.Recipe, stdpnet.ann.Architecture]),
        ("drift.md", [DriftSettings]),
        ("compare.md", [CompareSettings]),
    ],
)
def test_every_setting_is_explained(page, kinds):
    text = PAGES[page].read_text()
    assert not [name for kind in kinds for name in kind.model_fields if f"`{name}`" not in text]


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
