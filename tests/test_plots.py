import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import backgrounds
import stdpnet
from helpers import busy, cli
from stdpnet import InputError, plots
from stdpnet.plots.kinds import figure
from stdpnet.plots.registry import KINDS

STILLS = [
    name
    for name, kind in KINDS.items()
    if kind.source == "run" and not (kind.movie or kind.optional)
]


def test_the_help_lists_every_kind_without_importing_matplotlib():
    command = [sys.executable, "-X", "importtime", "-m", "stdpnet", "plot", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(KINDS) <= set(re.findall(r"[\w-]+", re.sub(r"-\s+", "-", done.stdout)))
    assert "stdpnet.plots" in done.stderr and not re.search("matplotlib|numpy", done.stderr)


def test_no_file_hides_a_function_of_its_name():
    for _ in ("before", "after the files are imported"):
        assert [getattr(plots, name).__name__ for name in plots.__all__] == plots.__all__


def test_no_figure_replaces_its_input():
    run = busy(out="run.h5")
    shutil.copy("run.h5", "run.png")
    Path("sweep").mkdir()
    Path("sweep/table.csv").write_text("size,status\n")
    Path("table.png").symlink_to("sweep/table.csv")
    for source, kind, out in (
        ("run.png", "levels", "run.png"),
        (stdpnet.load("run.png"), "levels", "run.png"),
        (["run.png"], "pattern-raster", "run.png"),
        ("sweep", "sweep", "table.png"),
    ):
        with pytest.raises(InputError, match="is an input"):
            plots.save(source, kind, out, force=True)
    assert stdpnet.load("run.png").duration == run.duration


@pytest.mark.parametrize("kind", STILLS)
def test_every_still_draws_into_the_given_ax_with_labels(kind, small_run):
    canvas, (other, ax) = plt.subplots(1, 2)
    drawn = np.ravel(getattr(plots, kind)(small_run, ax=ax))
    plt.close(canvas)
    assert not other.has_data() and all(panel.figure is canvas for panel in drawn)
    assert drawn[0].has_data() and drawn[0].get_xlabel()


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_formats(suffix, start, small_run):
    assert plots.save(small_run, "levels", f"a.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("kind", "options", "frames"),
    [
        ("stimulus-movie", {"stop": "5ms"}, 5),
        ("activity-movie", {"start": "1s", "stop": "1004ms"}, 4),
        ("emergence-movie", {}, 4),
    ],
)
def test_movies(kind, options, frames, small_run):
    with Image.open(plots.save(small_run, kind, "a.gif", **options)) as movie:
        assert movie.n_frames == frames


def test_what_is_drawn_is_the_data(small_run):
    _, ax = figure(small_run, "raster", start="2s", stop="3s")
    assert sum(len(line.get_xdata()) for line in ax.lines) == len(small_run.spikes("2s", "3s"))
    _, ax = figure(small_run, "raster", start="0s", stop="60s", units="excitatory")
    inputs = small_run.spike_counts()[small_run.units.is_input]
    assert ax.images[0].get_array().mean() == pytest.approx(inputs.mean() / 60)
    _, ax = figure(small_run, "psth", units="input")
    lags, rate = ax.lines[0].get_data()
    assert rate[(lags > 0) & (lags < 200)].mean() > 2 * rate[lags < 0].mean()


def test_sweep_plot():
    plan = {
        "seeds": 2,
        "settings": {"duration": "2s"},
        "grid": {"size": [20, 10], "stim": ["bars", "none"]},
    }
    table = stdpnet.sweep(plan, "out", keep_runs=False)
    _, axes = figure(table, "sweep")
    sizes, means = axes[0].containers[0].lines[0].get_data()
    assert list(sizes) == [10, 20]
    assert list(means) == pytest.approx(
        table[table.stim == "bars"].groupby("size").surviving_fraction.mean().tolist()
    )
    assert json.loads(cli("plot", "out", "sweep", "--out=s.png", "--x=stim", "--json").stdout) == {
        "file": "s.png"
    }


@pytest.mark.parametrize(
    ("kind", "name", "options", "message"),
    [
        ("rastor", "a.png", {}, "Did you mean 'raster'"),
        ("raster", "a.gif", {}, "must end in"),
        ("drift-tuning", "a.png", {}, "of a drift result, not a run one"),
        ("levels", "a.png", {"at": "5s"}, "no use for --at"),
        ("activity-movie", "a.gif", {"start": "1s"}, "1 to 300 steps"),
    ],
)
def test_bad_requests(kind, name, options, message, small_run):
    with pytest.raises(InputError, match=message):
        plots.save(small_run, kind, name, **options)
    assert not list(Path().iterdir())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_markup_as_text():
    Path("<i>$x^$.csv").write_text("time_ms,unit\n1,1\n")
    run = busy(stim="<i>$x^$.csv", stim_period="500ms", out="<script>alert(1)<b>.h5")
    assert cli("report", run.path, "--out=report.html").returncode == 0
    page = Page("report.html")
    assert not page.tags & {"script", "i", "b", "link"}
    assert len(page.sources) >= len(STILLS) and all(
        source.startswith("data:") for source in page.sources
    )
    assert all(
        text in page.text
        for text in (run.path.name, "<i>$x^$.csv", "tau_mem", "SI units", "Firing patterns")
    )


@pytest.mark.parametrize(
    "settings", [{"duration": "0s"}, {"stim": "none", "background_rate": 0, "record_units": []}]
)
def test_reports_of_runs_with_nothing_to_show(settings):
    text = Page(plots.report(busy(**settings), "report.html")).text
    assert "no circuit" in text and "Not drawn" in text


def test_the_report_lists_and_draws_patterns(small_run, monkeypatch):
    found = stdpnet.find_patterns(backgrounds.make("poisson", 1, units=10, repeats=20))
    monkeypatch.setattr("stdpnet.plots.page.search_briefly", lambda _: found)
    page = Page(plots.report(small_run, "report.html"))
    assert found[0].notation in page.text and len(page.sources) == len(STILLS) + 2
