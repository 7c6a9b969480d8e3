"""Exceptions, Ctrl-C, threads and clusters."""

import functools
import importlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
from datetime import timedelta
from pathlib import Path

import dask
import distributed
import numpy
import pytest
from links import LOST, Breaking, Doomed, Lethal, Link, Tracked, logged_runs

import assay


def assert_surfaces(caught):
    """Returns the runs that were kept."""
    assert "go_wrong" in [frame.name for frame in traceback.extract_tb(caught.tb)]
    return logged_runs(re.search(r'log="(.+)"', caught.value.__notes__[-1])[1])


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_exception_surfaces_and_loses_no_run(jobs):
    made = []

    def factory():
        made.append(system := Breaking())
        return system

    with pytest.raises(KeyError, match="cable") as caught:
        assay.learn(factory, jobs=jobs)
    assert len(assert_surfaces(caught)) >= sum(min(system.resets, 20) for system in made) >= 20


def test_a_campaign_carries_on_from_its_log():
    with pytest.raises(KeyError):
        assay.learn(Breaking(), log="runs.csv")
    result = assay.learn(link := Link(), log="runs.csv", budget=500)
    assert (result.steps, result.runs) == (500, 21 + link.resets)
    assert result.died == 1


def test_a_factory_makes_another_system_for_each_retry():
    result = assay.learn(Breaking, retries=100, budget=1000, run_length=3)
    assert (result.steps, result.died) == (1000, pytest.approx(result.runs / 21, abs=1))
    with pytest.raises(KeyError) as caught:
        assay.learn(Breaking, retries=2, save_model="so_far.dot")
    assert (caught.value.assay_result.runs, caught.value.assay_result.died) == (63, 3)
    assert Path("so_far.dot").exists()


def test_seeds_suit_numpy_and_children_die_of_a_broken_pipe():
    class Legacy(Link):
        reseed = staticmethod(numpy.random.seed)

    assert assay.learn(Legacy(), budget=100).steps == 100
    probe = "fate=$(sh -c 'kill -PIPE $$; echo ignored'); while read -r _; do echo ${fate:-killed}; done"
    assert assay.learn(assay.Command(probe), inputs="go", budget=20).model.outputs == ["killed"]


def test_time_and_costs_take_pythons_values():
    result = assay.learn(Link(), cost={"reset": 10, "refused": 1}, budget=500)
    assert 490 < result.cost == result.steps + 9 * result.runs <= 500
    assert "time=" in assay.learn(Link(), time=timedelta(milliseconds=50), budget=10**12).notes[0]


class Interrupting(Breaking):
    def go_wrong(self):
        self.resets = -sys.maxsize
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_result_so_far(jobs):
    with pytest.raises(assay.Interrupted) as caught:
        assay.learn(
            lambda index: Link() if index else Interrupting(), jobs=jobs, budget=10**9, log="runs.csv"
        )
    assert caught.value.result.runs == len(logged_runs("runs.csv")) >= 20


def test_ctrl_c_reaches_the_engine_and_the_gil_is_free(link_model):
    """The thread can only send its signal if the engine, which here never needs Python, lets it run."""
    has_begun = threading.Event()

    def interrupt():
        has_begun.wait()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(assay.Interrupted):
        assay.learn(
            assay.Simulation(link_model, "loss=0.3"), budget=10**9, progress=lambda _: has_begun.set()
        )


@pytest.mark.parametrize(
    "call",
    [
        'check("ring.prism", "R=? [ C<=2000000000 ]", constants="p=0.5", report="report.html")',
        'regions("ring.prism", "R<=1e9 [ C<=2000000000 ]", report="report.html")',
    ],
)
def test_ctrl_c_stops_a_solver(python, call):
    """Either call would take hours."""
    Path("ring.prism").write_text("""
        dtmc const double p; rewards s>0 : 1; endrewards
        module m s:[0..3000]; [] true -> p:(s'=mod(s+1,3000)) + 1-p:true; endmodule""")
    script = f"""
import signal, threading, assay
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    assay.{call}
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {{threading.main_thread()}}:
        thread.join()
    print(assay.check("ring.prism", "R=? [ C<=2 ]", constants="p=0.5").value)
"""
    assert python("-c", script) == "0.5\n"
    assert not Path("report.html").exists()


def test_jobs_run_side_by_side():
    together = threading.Barrier(4, timeout=60)

    class Meeting(Link):
        def reset(self):
            if self.resets == 0:
                together.wait()
            return super().reset()

    assert assay.learn(Meeting, jobs=4, budget=1000).steps == 1000


def test_each_job_has_an_index_and_a_thread_and_is_closed(tmp_path):
    result = assay.learn(functools.partial(Tracked, folder=tmp_path), jobs=3, budget=1000)
    diaries = sorted(tmp_path.glob("instance-*"))
    assert [diary.name.split("-")[1] for diary in diaries] == ["0", "1", "2"]
    assert sum(int(diary.read_text()) for diary in diaries) == result.runs


def test_progress_is_reported():
    seen = []

    class Slow(Link):
        def reset(self):
            time.sleep(0 if seen else 0.02)
            return super().reset()

    assay.learn(Slow(), budget=3000, progress=seen.append)
    assert 0 < seen[0].steps <= seen[0].steps_at_most == 3000


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with (
        # Or the cluster drops a killed worker for good, if a later test has just killed it again.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1 hour"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_an_exception_on_a_worker_surfaces_and_loses_no_run(client):
    with pytest.raises(KeyError, match="cable") as caught:
        assay.learn(Breaking, client=client, jobs=1)
    *finished, last = assert_surfaces(caught)
    assert (len(finished), last[-1]) == (20, "!died")


def test_ctrl_c_on_a_cluster_closes_the_systems(client, tmp_path):
    def interrupt(status):
        raise KeyboardInterrupt

    with pytest.raises(assay.Interrupted) as caught:
        assay.learn(
            functools.partial(Tracked, folder=tmp_path), client=client, progress=interrupt, log="runs.csv"
        )
    resets = sum(int(diary.read_text()) for diary in tmp_path.glob("instance-*"))
    assert caught.value.result.runs == len(logged_runs("runs.csv")) == resets


def test_a_killed_worker_changes_nothing(client, tmp_path):
    ask = functools.partial(assay.learn, properties=LOST, budget=3000, seed=3)
    with pytest.warns(assay.AssayWarning, match="lost with their workers"):
        result = ask(functools.partial(Doomed, folder=tmp_path), client=client, log="cluster.csv")
    assert (tmp_path / "killed").exists()
    assert result.to_dict() == ask(Link, jobs=4, log="threads.csv").to_dict()
    assert sorted(logged_runs("cluster.csv")) == sorted(logged_runs("threads.csv"))
    assert len(logged_runs("cluster.csv")) == result.runs


def test_runs_that_kill_their_worker_count(client, tmp_path):
    with pytest.warns(assay.AssayWarning, match="lost with their workers"):
        result = assay.learn(functools.partial(Lethal, folder=tmp_path), client=client, jobs=1, budget=200)
    assert len(list(tmp_path.glob("death-*"))) == 2
    assert result.died == 1


def test_a_system_that_cannot_be_imported_leaves_nothing_behind(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("import links\nclass Mine(links.Link): pass")
    monkeypatch.syspath_prepend(tmp_path)
    client.wait_for_workers(2, timeout=120)
    with pytest.raises(ModuleNotFoundError):
        assay.learn(importlib.import_module("only_here").Mine, client=client)
    assert not any("assay" in name for name in client.cluster.scheduler.worker_plugins)


def test_a_killed_client_leaves_no_system_open(client, tmp_path):
    script = f"""
import functools, os, assay, distributed, links
client = distributed.Client({client.scheduler.address!r})
assay.learn(functools.partial(links.Tracked, folder={str(tmp_path)!r}), client=client, jobs=1, budget=10**9,
            progress=lambda status: os._exit(0))"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    (diary,) = tmp_path.glob("instance-*")
    deadline = time.monotonic() + 60
    while not diary.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_adaptive_cluster_grows_from_nothing():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        with distributed.Client(cluster, set_as_default=False) as own:
            assert assay.learn(Link, client=own, budget=200).steps == 200


def test_the_scheduler_unpickles_tasks_without_assay():
    task = distributed.protocol.pickle.dumps(importlib.import_module("assay._cluster.fleet")._unpacker())
    script = "import pickle, sys; sys.modules['assay'] = None; pickle.loads(sys.stdin.buffer.read())"
    subprocess.run(
        [sys.executable, "-c", script], input=task, env=os.environ | {"PYTHONPATH": ""}, check=True
    )


def test_a_fault_in_assay_is_not_blamed_on_the_input(monkeypatch):
    monkeypatch.setattr("assay._runners.DirectRunner.inputs", lambda self: 5)
    with pytest.raises(assay.InternalError, match="fault in assay"):
        assay.learn(Link())
