"""Whole journeys through the app, with the real analyses."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np

from kranz.commands.catalog import COMMANDS
from kranz.samples import sample_path
from tui.driving import using


def write_staircase(path):
    """Species that gained four traits in one order, with a few cells unknown."""
    rows = [["1"] * gained + ["0"] * (4 - gained) for gained in (0, 1, 1, 2, 2, 3, 3, 4) * 2]
    rows[3][2] = rows[6][0] = "?"
    lines = [f"plant {at},{','.join(row)}" for at, row in enumerate(rows)]
    Path(path).write_text("\n".join(["species,first,second,third,fourth", *lines]))


async def test_from_a_table_to_a_figure_and_a_prediction():
    write_staircase("plants.csv")
    async with using() as user:
        await user.press("o", "p", "enter")
        await user.sees("16 species, 4 traits")
        await user.press("enter")
        await user.sees("Summary", "The order of 4 traits")
        await user.press("2")
        await user.sees("first · mean step")
        await user.press("e", "enter")
        await user.sees("Save as")
        await user.press("enter")
        await user.sees("Saved acquisition.png")
        await user.press("c")
        await user.click_on("Copy")
        line = user.app.clipboard
        await user.press("n")
        await user.sees("predict:")
        await user.paste("plants.csv")
        await user.press("ctrl+r")
        await user.sees("Summary", "predict ·")
        fitted, predicted = user.app.made
    assert Path("acquisition.png").read_bytes().startswith(b"\x89PNG")
    assert fitted.table("order")["trait"].to_list() == ["first", "second", "third", "fourth"]
    assert predicted.table("predictions").height == 2
    assert shlex.split(line) == ["kranz", "landscape", str(Path.cwd() / "plants.csv"), "--batch"]


async def test_an_unconverged_run_says_so_and_runs_longer_in_its_folder():
    write_staircase("plants.csv")
    values = {"table": Path("plants.csv"), "max_draws": 50}
    async with using(lambda app: app.set_up(COMMANDS["landscape"], values)) as user:
        await user.sees("16 species")
        await user.press("enter")
        await user.sees("UNCONVERGED", "Resume, or run for longer")
        await user.press("l")
        await user.until(lambda: len(user.app.made) == 2)
        short, longer = user.app.made
    assert longer.path == short.path
    assert longer.manifest["settings"]["max_draws"] == 100


async def test_from_alignments_to_a_gene_and_the_order_of_its_substitutions():
    Path("genes").mkdir()
    for path in sorted(sample_path("alignments").glob("*.fasta"))[:2]:
        shutil.copy(path, "genes")
    values = {"paths": [Path("genes")], "splits": 5, "lineage_splits": 10, "permutations": 19}
    async with using(lambda app: app.set_up(COMMANDS["screen"], values)) as user:
        await user.sees("2 alignments", "lineages")
        await user.press("enter")
        await user.sees("Summary", "Genes")
        genes = user.app.made[0].table("genes")["gene"]
        await user.press("2")
        await user.sees("1 of 2 rows")
        await user.press("enter", "]")
        await user.sees(f"{genes[0]} · lineage_accuracy", "Class and lineage")
        await user.press("escape", "n")
        await user.sees("classify:")
        assert user.app.screen.fields["gene"].value == genes[0]
        await user.press("escape", "down", "o")
        await user.sees("substitutions ·", "Order")
        assert user.app.made[1].manifest["settings"]["genes"] == [genes[1]]


async def test_scored_measurements_lead_to_the_landscape_form():
    random = np.random.default_rng(1)
    kinds = {"C3": (0, 0), "C4": (9, 9), "": (9, 0)}
    lines = [
        f"plant {mark}{at},{mark},{a + random.random():.2f},{b + random.random():.2f}"
        for mark, (a, b) in kinds.items()
        for at in range(4)
    ]
    Path("m.csv").write_text("\n".join(["species,type,width,activity", *lines]))
    async with using() as user:
        await user.press("o", "m", "enter")
        await user.sees("4 species to score, 4 C3 and 4 C4 controls")
        await user.press("enter")
        await user.sees("Summary")
        await user.press("n")
        await user.sees("landscape:", "A trait table: 4 species, 2 traits")
    assert json.loads(Path(".state/app.json").read_text())["recent"] == [
        str(user.app.made[0].path.resolve())
    ]


async def test_published_data_open_from_the_cache_with_their_credit(real_data, monkeypatch):
    shutil.copytree(real_data / "c4-traits", "cache/c4-traits")
    monkeypatch.setenv("KRANZ_CACHE", str(Path("cache").resolve()))
    async with using() as user:
        await user.click_on("c4-traits")
        await user.sees("37 species, 16 traits, 59% unknown", "Williams")
