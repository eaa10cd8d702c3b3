"""The process that computes for the app, so that nothing it does can hold up a key.

It reads a task and then orders on stdin, and writes progress and one outcome on stdout.
"""

import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from kranz._core import Stop
from kranz.commands.failures import explain
from kranz.errors import StoppedError
from kranz.runtime import Progress

Order = Literal["pause", "resume", "stop", "abandon"]
Task = Callable[..., Any]
"""A function that pickles, and takes `report` and `stop` by name."""
_BETWEEN_REPORTS = 0.05


@dataclass(frozen=True)
class Outcome:
    """Neither a value nor a problem means that the task was stopped with nothing to keep."""

    value: Any = None
    problem: str = ""


class Worker:
    def __init__(self) -> None:
        # Whatever else is printed, by Python or not, must stay out of the answers.
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._orders = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._sending, self._going = threading.Lock(), threading.Event()
        self._going.set()
        self._stop, self._abandoned = Stop(), False
        self._last = ("", 0.0)

    def serve(self) -> None:
        try:
            task: Task = pickle.load(self._orders)
            threading.Thread(target=self._obey, daemon=True).start()
            outcome = Outcome(task(report=self._report, stop=self._stop))
        except StoppedError:
            outcome = Outcome()
        except BaseException as error:  # A Rust panic is no Exception.
            outcome = Outcome(problem=explain(error))
        self._send(outcome)

    def _obey(self) -> None:
        """If the app vanishes, as when its terminal closes, stop and keep what there is."""
        with suppress(EOFError, OSError):
            while True:
                order: Order = pickle.load(self._orders)
                self._abandoned |= order == "abandon"
                if order in ("stop", "abandon"):
                    self._stop.set()
                if order == "pause":
                    self._going.clear()
                else:
                    self._going.set()
        self._stop.set()
        self._going.set()

    def _report(self, progress: Progress) -> None:
        stage, sent = self._last
        stale = progress.stage != stage or time.monotonic() - sent > _BETWEEN_REPORTS
        if stale or progress.detail is not None or progress.done == progress.total:
            self._last = (progress.stage, time.monotonic())
            self._send(progress)
        self._going.wait()
        if self._abandoned:
            raise StoppedError

    def _send(self, answer: Progress | Outcome) -> None:
        with self._sending, suppress(OSError):
            self._answers.write(pickle.dumps(answer))
            self._answers.flush()


def serve() -> None:
    gc.set_threshold(100_000)  # Collecting among the libraries' objects would slow their import.
    Worker().serve()
    sys.stderr.flush()
    os._exit(0)  # The thread that reads orders cannot be woken to end.


def analyse(*arguments: Any, **controls: Any) -> Any:
    """`execute`, as a task that the app can name without importing it."""
    from kranz.commands.execute import execute

    return execute(*arguments, **controls)
