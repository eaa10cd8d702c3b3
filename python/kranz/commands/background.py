"""Work on another thread, which leaves the main one free to take Ctrl-C at once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Outcome = TypeVar("Outcome")


def run_aside(work: Callable[[], Outcome], on_interrupt: Callable[[], None]) -> Outcome:
    """Wait for `work`. A KeyboardInterrupt calls `on_interrupt`, and the wait goes on."""
    outcome: Future[Outcome] = Future()
    finished = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # A Rust panic is no Exception.
            outcome.set_exception(error)
        finished.set()

    threading.Thread(target=run, name="kranz", daemon=True).start()
    while not finished.is_set():
        try:
            finished.wait(0.1)  # A signal that lands on another thread does not end a wait.
        except KeyboardInterrupt:
            on_interrupt()
    return outcome.result()
