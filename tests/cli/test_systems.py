import json
import os
import pty
import re
import shlex
import signal
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def moody(*words, diary="diary"):
    script = Path(__file__).with_name("moody.py")
    return shlex.join(map(str, [sys.executable, "-S", script, "--diary", diary, *words]))


def requests(diary="diary"):
    """The process id, index and verb of each step and reset."""
    lines = Path(diary).read_text().splitlines() if Path(diary).exists() else []
    return [line.split()[:3] for line in lines if not line.endswith("inputs")]


def resets():
    return sum(verb == "reset" for _, _, verb in requests())


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    return state.stdout.strip()[:1] not in ("", "Z")


@contextmanager
def under_way(assay, *words, served=100):
    with subprocess.Popen(
        [assay.path, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            while len(requests()) < served:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit('the cable is out')", "status 1.*the cable is out"),
        ("os.kill(os.getpid(), 9)", "signal 9|status 137"),
        ("print('!error no licence', flush=True)", "no licence"),
        ("print('checking\\na', flush=True)", "more than one line"),
        ("while True: sys.stdout.write('x' * 100_000)", "megabyte"),
        ("time.sleep(60)", "more than 1 s"),
    ],
)
def test_a_fault_is_named_and_loses_no_finished_run(assay, fault, message):
    done = assay.run("learn", "--run", moody("--fault", fault), "--run-length", 9, "--timeout", 1)
    assert done.returncode == 4
    assert re.search(message, done.stderr, re.DOTALL)
    assert re.search(r"`(reset|step [xy])` \(request 201\)", done.stderr)
    assert not is_running(requests()[0][0])
    kept = re.search(r"--log (\S+)", done.stderr)[1]
    logged = assay.json("learn", kept)
    assert (logged["runs"], logged["died"]) == (resets(), 1)
    assert "died or hung in 1 of" in done.stdout


@pytest.mark.parametrize(("then", "status"), [("pass", 0), ("os._exit(3)", 4)])
def test_what_the_system_started_is_gone_afterwards(assay, then, status):
    fault = f"print(subprocess.Popen(['sleep', '60']).pid, file=open('helper', 'w'), flush=True); {then}"
    assert assay.run("learn", "--run", moody("--fault", fault), "--budget", 300).returncode == status
    assert not is_running(Path("helper").read_text().strip())


def test_a_talkative_system_is_not_blocked_and_may_tidy_up(assay):
    command = moody("--fault", "sys.stderr.write('x' * 1_000_000)") + "; sleep 0.1; touch tidied"
    assert assay.json("learn", "--run", command, "--budget", 500)["steps"] == 500 == len(requests())
    assert sorted(os.listdir()) == ["diary", "tidied"]


def test_a_command_that_does_not_exist_is_quoted(assay):
    done = assay.run("learn", "--run", "./no-such-system")
    assert done.returncode == 4
    assert "no-such-system" in done.stderr
    assert os.listdir() == []


def test_each_instance_is_told_its_index(assay):
    command = moody("--delay", 0.001, diary="diary{index+10}")
    assert (
        assay.json("learn", "--run", command, "--jobs", 3, "--budget", 900, "--run-length", 5)["steps"] == 900
    )
    served = [requests(f"diary{10 + index}") for index in range(3)]
    assert [{index for _, index, _ in lines} for lines in served] == [{"0"}, {"1"}, {"2"}]
    assert sum(map(len, served)) == 900


def test_tcp_replies_may_come_in_pieces(assay):
    served = []

    class Echo(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            for line in self.rfile:
                served.append(line)
                for piece in (b"saw_", line.split()[-1], b"\r", b"\n"):
                    self.wfile.write(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        words = ["learn", "--connect", f"127.0.0.1:{server.server_address[1]}", "--inputs", "x,y"]
        result = assay.json(*words, "--jobs", 2, "--budget", 400, "-p", 'Pmax=? [ X "saw_y" ]')
        server.shutdown()
    assert result["steps"] == len(served) == 400
    assert result["results"][0]["value"] == pytest.approx(1, abs=0.05)
    refused = assay.run(*words)
    assert (refused.returncode, "cannot connect" in refused.stderr) == (4, True)


def test_a_killed_campaign_carries_on_from_its_log(assay):
    words = ["learn", "--budget", "2000", "--log", "runs.csv", "--run-length", "9"]
    with under_way(assay, *words, "--run", moody("--fault", "sys.stdin.read(); os._exit(0)"), served=200):
        rival = assay.run(*words, "--run", moody(diary="rival"))
        assert (rival.returncode, "in use" in rival.stderr) == (2, True)
    kept = Path("runs.csv").read_text()
    assert kept.count("\n") == resets() - 1

    assert assay.json(*words, "--run", moody(diary="second"))["steps"] == 2000
    assert Path("runs.csv").read_text().startswith(kept)
    assert 1800 < len(requests("second")) <= 1810
    assert "Nothing new was run" in assay.run(*words, "--run", moody(diary="third")).stdout
    assert requests("third") == []


@pytest.mark.parametrize(
    ("behaviour", "unanswered"), [(("--delay", 0.001), 0), (("--fault", "time.sleep(60)"), 10)]
)
def test_ctrl_c_prints_the_result_so_far(assay, behaviour, unanswered):
    words = ["learn", "--run", moody(*behaviour), "--run-length", "9", "--timeout", "100", "--json"]
    with under_way(assay, *words, served=200) as process:
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    result = json.loads(output)
    assert 0 <= len(requests()) - result["steps"] <= unanswered
    assert assay.json("learn", re.search(r"--log (\S+)", errors)[1])["steps"] == result["steps"]
    assert not is_running(requests()[0][0])


def test_a_terminal_shows_progress(assay):
    screen, terminal = pty.openpty()
    words = ["learn", "--run", moody("--delay", 0.0005), "--budget", "600", "-p", 'Pmax=? [ X "b" ]']
    subprocess.run([assay.path, *words], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert re.search(r"\d+ of at most 600 steps, \d+ states", shown)
