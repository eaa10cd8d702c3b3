"""Sends an analysis's tasks to a Dask cluster."""

import logging
import pickle
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from kranz._core import Stop, __version__
from kranz.errors import InputError, StoppedError
from kranz.runtime import Outcome, Progress, Task

_CONNECT_SECONDS, _POLL_SECONDS = 10, 0.2
_STOPS: defaultdict[str, Stop] = defaultdict(Stop)
"""On a worker, the flag of each run."""


class DaskCluster:
    """Dask runs a task again elsewhere if its worker dies."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._run = uuid.uuid4().hex
        self._pending: dict[Future[Any], Any] = {}
        self.slots = 0

    def submit(
        self, work: Callable[[Task, Stop], Outcome], task: Task, stop: Stop, /
    ) -> Future[Outcome]:
        # As bytes, Dask neither searches a task for its own objects nor hashes it.
        payload = pickle.dumps((work, task))
        outcome: Future[Outcome] = Future()
        if self._client.status != "running":
            raise self._lost()
        try:
            remote = self._client.submit(_perform, payload, self._run, __version__, pure=False)
        except (OSError, RuntimeError):
            raise self._lost() from None
        self._pending[outcome] = remote
        remote.add_done_callback(lambda _: self._settle(outcome))
        return outcome

    def _settle(self, outcome: Future[Any]) -> None:
        from distributed import KilledWorker

        remote, result = self._pending.get(outcome), None
        failure: BaseException | None = None
        try:
            result = remote and remote.result()
        except KilledWorker:
            failure = InputError("One task killed several workers. Try giving them more memory.")
        except BaseException as error:
            failure = error if remote and remote.status == "error" else self._lost()
        self._finish(outcome, result, failure)

    def _finish(self, outcome: Future[Any], result: Any, failure: BaseException | None) -> None:
        if self._pending.pop(outcome, None) is None or not outcome.set_running_or_notify_cancel():
            return
        if failure:
            outcome.set_exception(failure)
        else:
            outcome.set_result(result)

    def _lost(self) -> InputError:
        return InputError(f"Lost the scheduler at {self._address}. The same command will resume.")

    def count_slots(self) -> int:
        self.slots = sum(self._client.nthreads().values())
        return self.slots

    def stop_workers(self) -> None:
        with suppress(Exception):  # A cluster that cannot be told is running nothing for us.
            self._client.run(_set_stop, self._run, on_error="ignore")

    def watch(self, stop: Stop, closing: threading.Event) -> None:
        """Follow workers as they come and go, and pass a stop on to them."""
        while not closing.wait(_POLL_SECONDS):
            with suppress(Exception):  # The tasks report a lost scheduler.
                self.count_slots()
            if stop.is_set():
                self.stop_workers()
                if not self.slots:
                    for outcome in list(self._pending):
                        self._finish(outcome, None, StoppedError())


def _perform(payload: bytes, run: str, version: str) -> Any:
    if version != __version__:
        raise InputError(f"A worker has kranz {__version__}, but this is kranz {version}.")
    work, task = pickle.loads(payload)
    return work(task, _STOPS[run])


def _set_stop(run: str) -> None:
    _STOPS[run].set()


@contextmanager
def connect(address: str, report: Callable[[Progress], None], stop: Stop) -> Iterator[DaskCluster]:
    """Join the scheduler at `address`, and wait until it has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install kranz with its [cluster] extra."
        ) from None
    for name in ("distributed", "distributed.client"):  # They log what they also raise.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, name="kranz")
    except (OSError, ValueError) as error:
        reason = "nothing answers there" if isinstance(error, OSError) else error
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {reason}.") from None
    with client:
        cluster, closing = DaskCluster(client, address), threading.Event()
        while not cluster.count_slots():
            report(Progress("Waiting for workers", note=address))
            closing.wait(_POLL_SECONDS)
            if stop.is_set():
                raise StoppedError
        try:
            client.run(_set_stop, "")
        except ImportError:
            raise InputError(f"The workers at {address} do not have kranz installed.") from None
        watcher = threading.Thread(target=cluster.watch, args=(stop, closing), daemon=True)
        watcher.start()
        try:
            yield cluster
        finally:
            closing.set()
            if client.status == "running":
                watcher.join(1)
                cluster.stop_workers()
