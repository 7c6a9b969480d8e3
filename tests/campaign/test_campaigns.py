"""Deaths, old logs, shared seeds, and what a campaign leaves behind."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

LOST = ["-p", 'P<=0.1 [ F<=1 "lost" ]', "--labels", "lost"]
MODEL = """mdp
const double loss;
module link
  s : [0..2];
  [send] s=0 -> loss:(s'=1) + 1-loss:(s'=2);
  [wait] s=0 -> true;
endmodule
label "lost" = s=1;
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("link.prism").write_text(MODEL)


def link(loss, death=0, seed="1+start"):
    script = Path(__file__).with_name("link.py")
    return ["--run", shlex.join(map(str, [sys.executable, "-S", script, loss, death, seed]))]


def simulated(loss):
    return ["--simulate", "link.prism", "--const", f"loss={loss}"]


def verdict(findings):
    return findings["results"][0]["verdict"]


def method(name, loss):
    if name == "model":
        return ["--model", "link.prism", "--simulate", "link.prism", "--truth", f"loss={loss}"]
    return simulated(loss) + (["--workload", "send=1"] if name == "workload" else [])


METHODS = ["black box", "model", "workload"]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(("loss", "truth"), [(0.02, "holds"), (0.3, "fails")])
def test_stopping_and_resuming_anywhere_does_not_matter(assay, name, loss, truth):
    words = ["verify", *method(name, loss), *LOST]
    steps = assay.json(*words)["steps"]
    for seed, share in enumerate([0.02, 0.3, 0.6, 0.9]):
        log = Path(f"{seed}.csv")
        assay.json(*words, "--log", log, "--seed", seed, "--budget", 2 + int(share * steps))
        if seed % 2:  # Killed in the middle of a line.
            os.truncate(log, log.stat().st_size - 3)
        resumed = assay.json(*words, "--log", log, "--seed", seed)
        assert verdict(resumed) == truth
        assert resumed["runs"] == log.read_text().count("\n")


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("before", "after", "truth"), [(0.01, 0.2, "fails"), (0.5, 0.01, "holds"), (0.01, 0.01, "holds")]
)
def test_an_old_log_does_not_speak_for_a_changed_system(assay, name, before, after, truth):
    first = assay.json("verify", *method(name, before), *LOST, "--log", "runs.csv")
    again = ["verify", *method(name, after), *LOST, "--log", "runs.csv"]
    assert verdict(assay.json(*again, "--budget", first["steps"])) == "undecided"
    assert verdict(assay.json(*again)) == truth


def test_a_small_change_is_not_outweighed_by_the_log(assay):
    for seed in range(10):
        words = [*LOST, "--log", f"{seed}.csv", "--seed", seed]
        assert verdict(assay.json("verify", *method("workload", 0), *words)) == "holds"
        assert verdict(assay.json("verify", *method("workload", 0.16), *words)) == "fails"


def test_a_long_log_is_built_on_only_while_new_runs_lean_its_way(assay):
    for loss, truth in [(0.085, "holds"), (0.13, "fails")]:
        words = [*LOST, "--log", f"{loss}.csv"]
        assert (
            verdict(assay.json("verify", *method("workload", 0.085), *words, "--budget", 2000)) == "undecided"
        )
        assert verdict(assay.json("verify", *method("workload", loss), *words)) == truth


def test_a_shared_seed_gives_no_verdict(assay):
    for seed in range(3):
        shared = assay.json("verify", *link(0.2, seed=seed), *LOST, "--jobs", 4)["results"][0]
        assert (shared["verdict"], "share a seed" in shared["reason"]) == ("undecided", True)
    assert verdict(assay.json("verify", *link(0.2), *LOST, "--jobs", 4)) == "fails"


def test_the_interval_of_learn_covers_whatever_deaths_hid(assay):
    words = ["-p", 'Pmax=? [ F<=1 "lost" ]', "--run-length", 1, "--budget", 600, "--retries", 1000]
    findings = assay.json("learn", *link(0.1, death=0.2), *words, "--log", "runs.csv")
    assert findings["died"] == Path("runs.csv").read_text().count("send,!died") > 0
    assert findings["results"][0]["lower"] <= 0.1
    assert findings["results"][0]["upper"] >= 0.3


@pytest.mark.parametrize(("every", "truth"), [(5, "undecided"), (400, "holds")])
def test_deaths_count_against_a_verdict_on_a_model(assay, every, truth):
    runs = ["s=0,send," + ("s=2" if run % every else "!died") for run in range(2000)]
    Path("runs.csv").write_text("\n".join(runs) + "\n")
    assert verdict(assay.json("verify", "--model", "link.prism", "--traces", "runs.csv", *LOST)) == truth


def test_a_log_without_tests_loses_no_line_and_mixes_no_separators(assay):
    words = ["learn", *simulated(0.5), "--log", "runs.csv", "--budget"]
    assay.json(*words, 200)
    log = Path("runs.csv")
    text = log.read_text()
    log.write_text(text.replace(",", ";"))
    assert (assay.run(*words, 400).returncode, log.read_text()) == (2, text.replace(",", ";"))
    log.write_text(text.rstrip())
    assert "runs.csv.cut" in assay.run(*words, 400).stderr
    assert Path("runs.csv.cut").read_text() == text.splitlines()[-1]


def test_an_undecided_campaign_keeps_its_runs(assay):
    done = assay.run("verify", *link(0.1), *LOST, "--budget", 50, "--json")
    assert done.returncode == 3
    kept = Path(re.search(r"--log (\S+)", done.stderr)[1])
    assert kept.read_text().count("\n") == json.loads(done.stdout)["runs"]


@pytest.mark.parametrize("joined", [False, True])
def test_nothing_written_holds_the_command(assay, joined):
    option, command = link(0.5)
    command = f"PASSWORD=hunter2 {command}"
    words = [f"{option}={command}"] if joined else [option, command]
    done = assay.run("verify", *words, *LOST, "--log", "l.csv", "--report", "r.html", "--junit", "j.xml")
    assert done.returncode == 1
    assert not [path for path in Path().iterdir() if re.search("hunter2|link.py", path.read_text())]


def test_a_file_that_cannot_be_written_does_not_hide_the_verdict(assay):
    done = assay.run("verify", *simulated(0.5), *LOST, "--report", "/dev/full", "--junit", "j.xml")
    assert (done.returncode, done.stdout.split()[0], "/dev/full" in done.stderr) == (2, "FAILS", True)
    assert Path("j.xml").exists()


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "all.csv"])
def test_standard_output_is_added_to(assay, name):
    Path("all.csv").write_text("first\n")
    with open("all.csv", "a") as out:
        words = ["simulate", "link.prism", "--const", "loss=0.5", "--runs", "3", "-o", name]
        subprocess.run([assay.path, *words], stdout=out, check=True)
    assert [line[:3] for line in Path("all.csv").read_text().splitlines()] == ["fir", "s=0", "s=0", "s=0"]
    assert not Path("-").exists()


def test_properties_may_come_through_a_pipe(assay):
    words = ["--simulate", "link.prism", "--const", "loss=0.5,T=0.1", "--properties", "/dev/stdin"]
    assert verdict(assay.json("verify", *words, input='const double T; P<=T [ F<=1 "lost" ]')) == "fails"


@pytest.mark.parametrize("reply", ["!ERROR", "! disabled", "!disabled ", "!Disabled", "!disabled: busy"])
def test_a_reply_that_is_nearly_reserved_is_no_output(assay, reply):
    system = f"read -r _; echo idle; while read -r _; do echo '{reply}'; done"
    assert assay.run("learn", "--run", system, "--inputs", "go", "--budget", 50).returncode == 4


@pytest.mark.parametrize("slip", ["wait=9s", "wait=None", "Wait=9", "wait: 9"])
def test_a_number_in_another_spelling_satisfies_no_bound(assay, slip):
    Path("runs.csv").write_text(f"idle,go,wait=1\nidle,go,{slip}\n" * 500)
    done = assay.run("verify", "--traces", "runs.csv", "-p", "P<=0.1 [ F<=1 wait>5 ]")
    assert (done.returncode, slip in done.stderr) == (2, True)


def test_junit_has_a_case_for_each_property_and_text_stays_text(assay):
    odd = "<b>]]>\uffff\x1b[[ATTACHMENT|x]]"
    Path("m.dot").write_text(
        f'digraph {{ __start0 -> a; b [label="{odd}&lost"]; '
        'a -> b [label="go:0.5"]; a -> a [label="go:0.5"]; b -> b [label="go:1"]; }'
    )
    Path("m.props").write_text('"a<b": P<=0.1 [ F<=1 "lost" ];')
    twice = ["-p", 'P<=1 [ F<=1 "lost" ]'] * 2
    words = ["-p", 'P<=0.5 [ F<=1 "lost" ]', "--properties", "m.props", "--budget", 3000, "--junit", "j.xml"]
    assert assay.run("verify", "--simulate", "m.dot", *twice, *words).returncode == 1
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert [[part.tag for part in case] for case in suite] == [[], [], ["error"], ["failure"]]
    assert len({case.get("name") for case in suite}) == 4
    assert (suite[3].get("name"), "<b>]]>" in suite[3][0].text) == ("a<b", True)


def test_a_baseline_names_the_change_and_is_no_evidence(assay):
    assay.json("learn", *simulated(0.01), "--budget", 3000, "--log", "old.csv")
    words = [*LOST, "--baseline", "old.csv", "--seed", 1]
    assert assay.json("verify", *simulated(0.01), *words)["changes"] == []
    assert verdict(assay.json("verify", *simulated(0.01), *words, "--budget", 10)) == "undecided"

    findings = assay.json("verify", *simulated(0.7), *words, "--report", "r.html")
    change = findings["changes"][0]
    assert (verdict(findings), change["inputs"], "lost" in change["output"]) == ("fails", ["send"], True)
    assert change["before"] < 0.05 < 0.3 < change["after"]
    assert re.search(r'class="arrow[^"]* changed', Path("r.html").read_text())


def test_a_baseline_of_another_system_only_costs_steps(assay):
    Path("old.csv").write_text("s=0,send,s=2,wait,odd,reboot,off\n" * 300)
    assert verdict(assay.json("verify", *simulated(0.4), *LOST, "--baseline", "old.csv")) == "fails"


@pytest.mark.parametrize(
    "words",
    [("--time", "10x"), ("--time", "0"), ("--time", "-1s"), ("--cost", "send=2"), ("--cost", "reset=-1")],
)
def test_bad_limits_are_refused(assay, words):
    done = assay.run("learn", *simulated(0.5), "=".join(words))
    assert (done.returncode, words[0] in done.stderr) == (2, True)
