"""A real Dask scheduler and workers, on loopback."""

import json
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import kranz as library
from kranz.commands import cluster
from kranz.report.folder import open_run
from runs.processes import ENVIRONMENT, finish, lines_of, start, wait_until


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        contact = folder / "scheduler.json"
        self.scheduler = self.launch("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def launch(self, program, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *words]
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [*command, *quiet], cwd=self.folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL
        )
        self.processes.append(process)
        return process

    def add_worker(self):
        return self.launch("worker", self.address, "--nthreads", "1", "--no-nanny")


@pytest.fixture
def dask(tmp_path):
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_a_killed_worker_a_stop_and_a_lost_scheduler(dask, kranz):
    workers = [dask.add_worker(), dask.add_worker()]
    diary, remote = Path("diary").absolute(), ["--scheduler", dask.address]
    words = ["toy", "in.txt", "--pieces", 60, "--diary", diary]

    process = start(*words, *remote, "--seconds", 0.1, "--out", "remote")
    wait_until(lambda: len(lines_of(diary)) >= 3)
    doomed = next(one for one in workers if lines_of(diary)[0].endswith(f" {one.pid}"))
    doomed.kill()
    assert finish(process)[0] == 0
    assert {int(line.split()[1]) for line in lines_of(diary)} == {one.pid for one in workers}
    kranz(*words, "--out", "local")
    assert Path("remote/values.csv").read_bytes() == Path("local/values.csv").read_bytes()

    # A stop reaches a task that would otherwise run for an hour.
    process = start(*words, *remote, "--seconds", 3600, "--out", "stopped")
    wait_until(Path("diary.started").exists)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 130
    assert open_run("stopped").status == "interrupted"

    diary.unlink()
    process = start(*words, *remote, "--seconds", 0.1, "--out", "cut")
    wait_until(lambda: len(lines_of(diary)) >= 5)
    dask.scheduler.terminate()
    status, _, err = finish(process)
    assert status == 2 and "Lost the scheduler" in err
    assert kranz(*words, "--out", "cut")[0] == 0
    assert Path("cut/values.csv").read_bytes() == Path("local/values.csv").read_bytes()


def test_the_analyses_give_the_same_results_there(dask, monkeypatch):
    dask.add_worker()
    sent, submit = [], cluster.DaskCluster.submit
    monkeypatch.setattr(
        cluster.DaskCluster, "submit", lambda *task: sent.append(1) or submit(*task)
    )
    table = library.simulate("network", species=10, traits=3, missing=0.2)["traits"]
    genes = sorted(library.sample_path("alignments").iterdir())[:2]
    for analyse in (
        partial(library.infer_order, table, min_ess=100, validate=True),
        partial(library.screen_genes, genes, splits=10, lineage_splits=10, permutations=99),
    ):
        sent.clear()
        here, there = analyse().tables, analyse(scheduler=dask.address).tables
        assert sent and here.keys() == there.keys()
        assert [name for name in here if not here[name].equals(there[name])] == []


def test_an_address_where_nothing_answers(kranz, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        status, _, err = kranz(
            "toy", "in.txt", "--scheduler", "{}:{}".format(*silent.getsockname())
        )
    assert status == 2 and "Cannot reach a Dask scheduler" in err
