"""The main screens, as pictures. After a deliberate change, run pytest with --snapshot-update."""

import shutil
from pathlib import Path

import pytest

from kranz.commands.catalog import COMMANDS
from kranz.tui.app import KranzApp
from kranz.tui.running import Running
from tui import invented
from tui.driving import User


def scene(*steps):
    """Each step is the keys to press, then a phrase to wait for."""

    async def play(pilot):
        user = User(pilot)
        for *keys, phrase in steps:
            await user.press(*keys)
            await user.sees(phrase)
        await pilot.pause(0.2)

    return play


def reopened(run):
    shutil.copytree(run.path, "run")
    return KranzApp(first=lambda app: app.open_run(Path("run")))


def test_home(snap_compare):
    assert snap_compare(KranzApp(), run_before=scene(["Your runs will be listed"]))


def test_data_preview(snap_compare):
    Path("t.csv").write_text("species,veins,cells,enzyme\none,1,0,\ntwo,1,1,0\nthree,0,,1\n")
    app = KranzApp(first=lambda app: app.set_up(COMMANDS["landscape"], {"table": Path("t.csv")}))
    assert snap_compare(app, run_before=scene(["one, veins: present"]))


def test_live_chains(snap_compare, monkeypatch):
    monkeypatch.setattr("kranz.tui.running.duration", lambda seconds: "9 s")
    app = KranzApp(
        first=lambda app: app.push_screen(Running("Live", invented.chains_until_stopped, print))
    )
    assert snap_compare(app, run_before=scene(["chain 4"]))


@pytest.mark.parametrize(
    ("keys", "phrase", "size"),
    [
        pytest.param((), "Predict new species", (80, 24), id="summary"),
        pytest.param(("f2", "2"), "Trait A · mean step", (80, 24), id="order-light"),
        pytest.param(("3",), "on route 1", (140, 36), id="routes-wide"),
    ],
)
def test_landscape(snap_compare, landscape_run, keys, phrase, size):
    play = scene(["Summary"], [*keys, phrase])
    assert snap_compare(reopened(landscape_run), terminal_size=size, run_before=play)


def test_genes(snap_compare, screen_run):
    assert snap_compare(reopened(screen_run), run_before=scene(["Summary"], ["2", "1 of 40 rows"]))


def test_gene_details_wide(snap_compare, screen_run):
    play = scene(["Summary"], ["2", "1 of 40 rows"], ["enter", "Elimination curve"])
    assert snap_compare(reopened(screen_run), terminal_size=(140, 36), run_before=play)
