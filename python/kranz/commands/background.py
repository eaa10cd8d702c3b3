"""Work on another thread, which leaves the main one free to take Ctrl-C at once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Outcome = TypeVar("Outcome")


def run_aside(work: Callable[[], Outcome], on_interrupt: Callable[[], None]) -> Outcome:
    """Wait for `work`. The first KeyboardInterrupt only calls `on_interrupt`."""
    outcome: Future[Outcome] = Future()
    finished = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # A Rust panic is no Exception.
            outcome.set_exception(error)
        finished.set()

    threading.Thread(target=run, name="kranz", daemon=True).start()
    try:
        _wait(finished)
    except KeyboardInterrupt:
        on_interrupt()
        _wait(finished)
    return outcome.result()


def _wait(finished: threading.Event) -> None:
    while not finished.wait(0.1):  # A signal that lands on another thread does not end a wait.
        pass
