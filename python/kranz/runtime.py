"""All that an analysis knows of its surroundings: progress, cancellation and workers."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from kranz._core import Stop
from kranz.errors import StoppedError

if TYPE_CHECKING:
    from numpy.typing import NDArray

Arrays: TypeAlias = "dict[str, NDArray[Any]]"
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Progress:
    """How far a stage of the work has come. `detail` is picklable data for a live view."""

    stage: str
    done: float = 0
    total: float | None = None
    note: str = ""
    detail: object = None


class Journal(Protocol):
    """Finished pieces of a run, kept so that a killed run resumes."""

    def get(self, key: str) -> "Arrays | None": ...
    def put(self, key: str, arrays: Arrays) -> None: ...


class Cluster(Protocol):
    """Workers on other machines. They see a stop soon after it is set here."""

    @property
    def slots(self) -> int:
        """How many tasks can run at once."""

    def submit(
        self, work: Callable[[Task, Stop], Outcome], task: Task, stop: Stop, /
    ) -> Future[Outcome]: ...


def available_threads() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Runtime:
    """Passed to every analysis. A front pauses the work by blocking in `report`."""

    report: Callable[[Progress], None] = lambda progress: None
    stop: Stop = field(default_factory=Stop)
    threads: int = field(default_factory=available_threads)
    cluster: Cluster | None = None
    journal: Journal | None = None

    def raise_if_stopped(self) -> None:
        if self.stop.is_set():
            raise StoppedError

    def map(
        self, work: Callable[[Task, Stop], Outcome], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Outcome]]:
        """Yield each task with `work(task, stop)` as it finishes, on threads or on the cluster.

        Tasks are drawn lazily, and none starts after a stop. `work` and the tasks must pickle.
        """
        with ExitStack() as stack:
            pool = self.cluster or stack.enter_context(ThreadPoolExecutor(self.threads))
            running: dict[Future[Outcome], Task] = {}
            stack.callback(lambda: [future.cancel() for future in running])

            def finished() -> Iterator[tuple[Task, Outcome]]:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()

            for task in tasks:
                if self.stop.is_set():
                    break
                running[pool.submit(work, task, self.stop)] = task
                while len(running) > (2 * self.cluster.slots if self.cluster else self.threads):
                    yield from finished()
            while running:
                yield from finished()

    def map_resumably(
        self,
        work: Callable[[Task, Stop], Arrays],
        tasks: Iterable[Task],
        key: Callable[[Task], str],
    ) -> Iterator[tuple[Task, Arrays]]:
        """As `map`, but each outcome is saved under `key(task)` and never computed again."""
        journal = self.journal
        if journal is None:
            yield from self.map(work, tasks)
            return
        waiting = iter(tasks)
        for first in waiting:
            if (saved := journal.get(key(first))) is None:
                break
            yield first, saved
        else:
            return
        recalled: list[tuple[Task, Arrays]] = []

        def unfinished() -> Iterator[Task]:
            yield first
            for task in waiting:
                if (saved := journal.get(key(task))) is None:
                    yield task
                else:
                    recalled.append((task, saved))

        for task, outcome in self.map(work, unfinished()):
            if not self.stop.is_set():  # Work that a stop cut short is not finished.
                journal.put(key(task), outcome)
            yield task, outcome
        yield from recalled
