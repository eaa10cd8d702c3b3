"""kranz as a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

TESTS = str(Path(__file__).parents[1])
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), TESTS]))
}


def start(*words, before="", **details):
    """Start `kranz`, with the toy command added, after the Python statements in `before`."""
    program = f"{before}\nfrom runs.toy import main; main()"
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, words)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT,
        **details,
    )


def finish(process):
    """The exit status, stdout and stderr."""
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in err, err
    return process.returncode, out, err


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []
