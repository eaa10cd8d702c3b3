from pathlib import Path

import pytest

from kranz.cli.main import main
from kranz.commands.catalog import COMMANDS
from runs.toy import TOY


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test works in a folder of its own, which holds an input for the toy command."""
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("hello")


@pytest.fixture
def kranz(capsys, monkeypatch):
    """Runs the command line in this process, and gives its status, stdout and stderr."""
    monkeypatch.setitem(COMMANDS, "toy", TOY)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
