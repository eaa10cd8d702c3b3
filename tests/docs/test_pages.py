"""The manual is true: its commands run, its links lead somewhere, and its reference is current."""

import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from docs import reference
from kranz.commands.published import DATA_SETS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install kranz or run this very suite.
SET_UP = re.compile(r"^(python3 \.ci/|pip |git |cd kranz$).*$", re.MULTILINE)


def blocks_of(page):
    """Each runnable block, as its language and its code."""
    text = page.read_text(encoding="utf-8")
    fenced = re.findall(r"^```(sh|bash|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    blocks = [(language, SET_UP.sub("", code)) for language, code in fenced]
    return [(language, code) for language, code in blocks if code.strip()]


@pytest.fixture
def environment(tmp_path):
    """`kranz` on the path, and a mirror that refuses, so that nothing is downloaded."""
    program = tmp_path / "bin" / "kranz"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m kranz "$@"\n')
    program.chmod(0o755)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        yield os.environ | {
            "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
            "KRANZ_CACHE": str(tmp_path / "cache"),
            "KRANZ_MIRROR": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "MPLBACKEND": "agg",
        }


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.name)
def test_the_commands_run(page, environment, tmp_path, request):
    blocks = blocks_of(page)
    if any("fetch" in code for _, code in blocks):
        (tmp_path / "cache").mkdir()
        for name in DATA_SETS:
            (tmp_path / "cache" / name).symlink_to(request.getfixturevalue("real_data") / name)
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    # A page's shell blocks run first, in one shell; then its Python blocks, in one interpreter.
    for program, languages in (["bash", "-ec"], "sh bash"), ([sys.executable, "-c"], "python"):
        script = "\n".join(code for language, code in blocks if language in languages)
        done = subprocess.run(
            [*program, script],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    current = reference.PAGE.read_text(encoding="utf-8") == reference.render()
    assert current, "Run `python tests/docs/reference.py`."
