"""Exceptions, Ctrl-C, threads and clusters."""

import functools
import re
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

import distributed
import pytest
from links import LOST, Breaking, Doomed, Link, Tracked, logged_runs

import assay


def assert_surfaces(caught):
    """Returns the runs that were kept."""
    assert "go_wrong" in [frame.name for frame in traceback.extract_tb(caught.tb)]
    return logged_runs(re.search(r"log= ?(\S+)", caught.value.__notes__[-1])[1])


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
    assert (result.steps, result.runs) == (500, 20 + link.resets)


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
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_an_exception_on_a_worker_surfaces_and_loses_no_run(client):
    with pytest.raises(KeyError, match="cable") as caught:
        assay.learn(Breaking, client=client, jobs=1)
    assert len(assert_surfaces(caught)) == 20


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
