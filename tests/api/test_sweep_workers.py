"""Sweeps on real processes, and on a real Dask scheduler and workers on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import neurocomp as nc
from neurocomp.api.sweeping import workers

GRID = {"formats": ["float32", "q4.12"], "seeds": 12}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def expected():
    return nc.sweep("recurrent", **GRID, processes=1).points


def test_a_lost_process_costs_no_point_and_one_that_kills_its_worker_is_named(tmp_path):
    def job(point):
        is_first_try = not (tmp_path / point).exists()
        (tmp_path / point).touch()
        if point == "always" or (point == "once" and is_first_try):
            os._exit(1)
        return {"status": "done"}

    names = ["always", "once", "never"]
    results = list(workers.on_this_computer(job, dict(zip(names, names, strict=True)), 2))
    statuses = sorted((key, figures["status"]) for key, figures in results)
    assert statuses == [("always", "failed"), ("never", "done"), ("once", "done")]


def test_ctrl_c_keeps_the_finished_points_of_parallel_processes(tmp_path, expected):
    words = ["sweep", "recurrent", "--format", "float32,q4.12", "--seeds", "500", "--processes", "2", "-o", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    journal = tmp_path / "sweep.jsonl"
    with subprocess.Popen([sys.executable, "-m", "neurocomp", *words], start_new_session=True, **pipes) as command:
        try:
            wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= 12)
        finally:
            os.killpg(command.pid, signal.SIGINT)
        out, err = command.communicate(timeout=120)
    assert (command.returncode, "Traceback" in err, "of 1,000 points" in out) == (130, False, True), err
    resumed = nc.sweep("recurrent", **GRID, processes=1, output=tmp_path)
    assert resumed.reused >= 10
    assert resumed.points == expected


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, its process, and those of two workers."""
    processes = []

    def start(program, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1", "--no-dashboard"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(
            subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0", *words], cwd=tmp_path, **quiet)
        )

    contact = Path(tmp_path, "scheduler.json")
    try:
        start("scheduler", "--port", "0", "--scheduler-file", contact)
        for _ in range(2):
            start("worker", "--scheduler-file", contact, "--nthreads", "1", "--no-nanny")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_survives_a_lost_worker_and_the_points_a_lost_scheduler(cluster, expected, tmp_path, monkeypatch):
    address, scheduler, worker, _ = cluster
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 3)

    def killing(process):
        return lambda done, total: done == 3 and process.kill()

    assert nc.sweep("recurrent", **GRID, scheduler=address, on_point=killing(worker)).points == expected
    assert worker.wait(10) == -signal.SIGKILL

    table = {"a": range(20), "b": [0, 1] * 10}
    trainings = {"hidden": [1, 2], "epochs": 1}
    assert (
        nc.sweep(None, table, **trainings, scheduler=address).points
        == nc.sweep(None, table, **trainings, processes=1).points
    )

    with pytest.raises(nc.NeurocompError, match="was lost"):
        nc.sweep("recurrent", **GRID, scheduler=address, output=tmp_path / "out", on_point=killing(scheduler))
    resumed = nc.sweep("recurrent", **GRID, processes=1, output=tmp_path / "out")
    assert resumed.reused >= 3
    assert resumed.points == expected


def test_an_address_with_no_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 1)
    with pytest.raises(nc.NeurocompError, match="unknown address scheme"):
        nc.sweep("xor", scheduler="nonsense://")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(nc.NeurocompError, match="Cannot reach a Dask scheduler"):
            nc.sweep("xor", scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
