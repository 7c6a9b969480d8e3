"""Black-box verdicts, on systems whose values are known in closed form."""

import shlex
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
from secretive import KINDS, twins_of
from verdicts import verify_twins

# Two tries that each fail with 0.3, or with 0.1 if they are careful: at worst 0.09 is lost.
LINK = """mdp
module link
  s : [0..3];
  [send] s<2 -> 0.7 : (s'=3) + 0.3 : (s'=s+1);
  [careful] s<2 -> 0.9 : (s'=3) + 0.1 : (s'=s+1);
  [send] s>=2 -> true;
  [careful] s>=2 -> true;
endmodule
label "lost" = s=2;
label "done" = s=3;
"""
# A coin whose chance of heads is an expression in the number of resets and the last output before this one.
COIN = """
import random, sys
random.seed(1)
resets, shown = 0, "idle"
for line in sys.stdin:
    if line.startswith("reset"):
        resets, last, shown = resets + 1, shown, "idle"
    elif line.startswith("step") and shown == "idle":
        shown = "heads" if random.random() < eval(sys.argv[1]) else "tails"
    print(shown, flush=True)
"""
# After `go` nothing is possible any more.
DEAD_ENDS = """mdp
module ends
  s : [0..2];
  [go] s=0 -> 0.6 : (s'=1) + 0.4 : (s'=2);
  [rush] s=0 -> 0.7 : (s'=1) + 0.3 : (s'=2);
endmodule
label "done" = s=1;
label "lost" = s=2;
"""
# No strategy keeps more than 0.85 of the runs from "done", but a few lucky runs suggest that all are.
LEAKY = """mdp
module leaky
  s : [0..2];
  [go] s=0 -> 0.15 : (s'=1) + 0.85 : (s'=2);
  [go] s>0 -> true;
endmodule
label "done" = s=1;
"""
# It takes two tries on average.
GEOMETRIC = """mdp
module tries
  s : [0..1];
  [go] s=0 -> 0.5 : (s'=1) + 0.5 : true;
  [go] s=1 -> true;
endmodule
label "done" = s=1;
"""
# A fifth of the jobs hang, and no output says which.
HANGING_JOB = """digraph {
  __start0 -> idle; working [label="busy"]; hung [label="busy"];
  idle -> working [label="go:0.8"]; idle -> hung [label="go:0.2"]; hung -> hung [label="go:1"];
  working -> working [label="go:0.7"]; working -> done [label="go:0.3"]; done -> done [label="go:1"];
}"""
# Every request gets its reply, but one in twenty takes fifty steps on average.
SLOW_SERVER = """digraph {
  __start0 -> idle; quick [label="busy"]; slow [label="busy"];
  idle -> req [label="a:1"]; idle -> idle [label="b:1"];
  reply -> idle [label="a:1"]; reply -> idle [label="b:1"];
  req -> quick [label="a:0.45"]; req -> slow [label="a:0.05"]; req -> reply [label="a:0.5"];
  req -> quick [label="b:0.45"]; req -> slow [label="b:0.05"]; req -> reply [label="b:0.5"];
  quick -> quick [label="a:0.5"]; quick -> reply [label="a:0.5"];
  quick -> quick [label="b:0.5"]; quick -> reply [label="b:0.5"];
  slow -> slow [label="a:0.98"]; slow -> reply [label="a:0.02"];
  slow -> slow [label="b:0.98"]; slow -> reply [label="b:0.02"];
}"""
# The reset alone decides, and a fifth of them go wrong.
SHAKY_START = """
import random, sys
random.seed(sys.argv[1])
for line in sys.stdin:
    if line.startswith("reset"):
        shown = "lost" if random.random() < 0.2 else "done"
    print(shown, flush=True)
"""
# All is well for 60 steps, whatever the inputs.
AGEING = """
import sys
for line in sys.stdin:
    age = 0 if line.startswith("reset") else age + 1
    print("lost" if age > 60 else "fine", flush=True)
"""


@pytest.fixture
def link(tmp_path):
    path = tmp_path / "link.prism"
    path.write_text(LINK)
    return path


def verify(assay, link, prop, *words):
    return assay.json("verify", "--simulate", link, "-p", prop, "--labels", "lost,done", *words)["results"][0]


@pytest.mark.parametrize(
    ("prop", "verdict", "basis", "value"),
    [
        ('P<=0.05 [ F "lost" ]', "fails", "reproduced", 0.09),
        ('P<=0.15 [ F "lost" ]', "holds", "model", 0.09),
        ('Pmax>=0.05 [ F<=2 "lost" ]', "holds", "reproduced", 0.09),
        ('Pmin<=0.005 [ F<=1 "done" ]', "fails", "model", 0.7),
        ('P>=0.95 [ G !"lost" ]', "fails", "reproduced", 0.91),
        ('P>=0.95 [ F<=5 "done" ]', "fails", "reproduced", 0.91),
        ('P>=0.95 [ F "done" ]', "fails", "model", 0.91),
        ('P>=0.85 [ F "done" ]', "holds", "model", 0.91),
        ('P<=0.05 [ F G "lost" ]', "fails", "model", 0.09),
        ('P>=0.85 [ G F "done" ]', "holds", "model", 0.91),
        ('P<=0 [ F "lost" ]', "fails", "reproduced", None),
        ('P>=1 [ F ("lost" | "done") ]', "holds", "model", 1),
        ('P<1 [ F ("lost" | "done") ]', "fails", "model", 1),
        ('P>=0 [ F "lost" ]', "holds", "model", None),
        ("R<=0.5 [ C<=4 ]", "fails", "reproduced", 0.9),
        ("R<=1.5 [ C<=4 ]", "holds", "model", 0.9),
        ("R>=0.5 [ C<=4 ]", "fails", "reproduced", 0.1),
    ],
)
def test_only_what_finite_runs_witness_is_reproduced(assay, link, prop, verdict, basis, value):
    result = verify(assay, link, prop, *(["--reward", "lost=5"] if prop.startswith("R") else []))
    assert (result["verdict"], result["basis"]) == (verdict, basis)
    assert value is None or result["lower"] - 1e-6 <= value <= result["upper"] + 1e-6


def test_a_reproduced_verdict_comes_with_a_strategy_that_does_it_again(assay, link, tmp_path):
    result = verify(assay, link, 'P<=0.05 [ F "lost" ]', "--strategy", tmp_path / "worst.json")
    assert result["example_run"][1::2] == ["send", "send"]
    replayed = assay.json("replay", tmp_path / "worst.json", "--simulate", link, "--runs", 5000)
    assert replayed["results"][0]["value"] == pytest.approx(0.09, abs=0.015)


def test_a_value_on_the_threshold_is_rarely_reproduced(assay, link):
    words = ["verify", "--simulate", link, "-p", 'P<=0.09 [ F "lost" ]', "-p", 'P>=0.91 [ G !"lost" ]']
    found = [assay.json(*words, "--labels", "lost", "--budget", 3000, "--seed", seed) for seed in range(30)]
    assert sum(result["verdict"] == "fails" for one in found for result in one["results"]) <= 5


def test_undecided_says_why_and_how_far_it_is(assay, link):
    result = verify(assay, link, 'P<=0.095 [ F "lost" ]', "--budget", 3000)
    assert result["verdict"] == "undecided"
    assert result["lower"] <= 0.095 <= result["upper"]
    assert "too close" in result["reason"]
    assert result["further_steps"] > 0


def test_a_campaign_in_instalments_keeps_its_winnings_but_a_bare_log_only_trains(assay, link, tmp_path):
    log, prop = tmp_path / "log.csv", 'P<=0.06 [ F "lost" ]'
    for budget in (400 * 2**doublings for doublings in range(8)):
        result = verify(assay, link, prop, "--log", log, "--budget", budget)
        if result["verdict"] != "undecided":
            break
    assert (result["verdict"], result["basis"]) == ("fails", "reproduced")
    bare = assay.json("verify", "--traces", log, "-p", prop)["results"][0]
    assert bare.get("basis") != "reproduced"


@pytest.mark.parametrize(("threshold", "verdict"), [(0.05, "fails"), (0.15, "holds")])
def test_recorded_runs_decide_only_what_they_cover(assay, link, tmp_path, threshold, verdict):
    runs = assay.run("simulate", link, "--runs", 15_000, "--run-length", 9, "--seed", 1).stdout.splitlines()
    traces, prop = tmp_path / "runs.csv", f'P<={threshold} [ F "lost" ]'
    traces.write_text("\n".join(runs) + "\n")
    assert assay.json("verify", "--traces", traces, "-p", prop)["results"][0]["verdict"] == verdict

    traces.write_text("\n".join(run for run in runs if run.split(",")[1] == "careful") + "\n")
    result = assay.json("verify", "--traces", traces, "-p", prop)["results"][0]
    assert result["verdict"] == "undecided"
    assert "send in the initial state (0 tries)" in result["reason"]


@pytest.mark.parametrize(
    ("chance", "reason"),
    [("0.3 if resets < 400 else 0.9", "drifts"), ("0.8 if last == 'heads' else 0.2", "reset does not reset")],
)
def test_a_broken_premise_is_no_verdict(assay, chance, reason):
    system = shlex.join([sys.executable, "-c", COIN, chance])
    words = ["--run", system, "--inputs", "toss,flip", "--labels", "heads", "-p", 'P<=0.4 [ F "heads" ]']
    result = assay.json("verify", *words)["results"][0]
    assert result["verdict"] == "undecided"
    assert reason in result["reason"]


def verify_script(assay, script, prop, *words, seed=0):
    system = ["--run", shlex.join([sys.executable, "-c", script, str(seed)]), "--inputs", "a,b"]
    return assay.json("verify", *system, "--labels", "lost,done", "-p", prop, *words)["results"][0]


@pytest.mark.parametrize("formula", ['F<=10 "done"', 'F "done"'])
def test_lucky_first_resets_are_no_verdict(assay, formula):
    for threshold, verdict in [(0.95, "fails"), (0.6, "holds")]:
        results = [
            verify_script(assay, SHAKY_START, f"P>={threshold} [ {formula} ]", seed=n) for n in range(8)
        ]
        assert [result["verdict"] for result in results] == [verdict] * 8


@pytest.mark.parametrize(("runs", "verdict"), [(58, "undecided"), (59, "holds")])
def test_recorded_resets_must_rule_out_another_start(assay, tmp_path, runs, verdict):
    """0.95^59 is the first power below 0.05."""
    traces = tmp_path / "runs.csv"
    traces.write_text("done,go,done\n" * (runs - 1) + "done,wait,done\n")
    found = assay.json("verify", "--traces", traces, "-p", 'P>=0.95 [ F<=3 "done" ]')
    assert found["results"][0]["verdict"] == verdict


@pytest.mark.parametrize("jobs", [1, 16])
@pytest.mark.parametrize("formula", ['F<=70 "lost"', 'F "lost"'])
def test_a_fault_that_comes_with_age_is_found_by_any_number_of_instances(assay, formula, jobs):
    assert verify_script(assay, AGEING, f"P<=0.1 [ {formula} ]", "--jobs", jobs)["verdict"] == "fails"


@pytest.mark.parametrize(
    ("prop", "verdict", "basis"),
    [
        ('P>=0.9 [ F "done" ]', "fails", "reproduced"),
        ('P>=0.9 [ F<=30 "done" ]', "fails", "reproduced"),
        ('P<=0.2 [ F G "lost" ]', "fails", "reproduced"),
        ('P<=0.5 [ G<=9 !"lost" ]', "fails", "reproduced"),
        ('P>=0.5 [ F "done" ]', "holds", "model"),
    ],
)
def test_a_run_that_refuses_every_input_has_ended(assay, tmp_path, prop, verdict, basis):
    (tmp_path / "ends.prism").write_text(DEAD_ENDS)
    result = verify(assay, tmp_path / "ends.prism", prop, "--budget", 5000, "--depth", 2)
    assert (result["verdict"], result["basis"]) == (verdict, basis)


def test_never_is_not_concluded_from_a_few_long_runs(assay, tmp_path):
    (tmp_path / "leaky.prism").write_text(LEAKY)
    results = [
        verify(assay, tmp_path / "leaky.prism", 'P>=0.05 [ F "done" ]', "--seed", n) for n in range(60)
    ]
    assert sum(result["verdict"] != "holds" for result in results) <= 1


def test_a_lower_bound_on_an_unbounded_reward_is_decided_both_ways(assay, tmp_path):
    (tmp_path / "tries.prism").write_text(GEOMETRIC)
    for threshold, verdict in [(3, "fails"), (1.6, "holds")]:
        for seed in range(4):
            words = ["--reward", 1, "--budget", 40_000, "--seed", seed]
            result = verify(assay, tmp_path / "tries.prism", f'R>={threshold} [ F "done" ]', *words)
            assert result["verdict"] == verdict


@pytest.mark.parametrize("formula", ['F "done"', 'F<=30 "done"', 'G ("slow" => F "done")'])
def test_a_stall_that_looks_like_work_is_found(formula):
    pairs = [verify_twins(replace(twins, formula=formula), 2) for twins in twins_of("livelock", range(5))]
    assert sum(outcome.is_wrong or outcome.is_undecided for pair in pairs for outcome in pair) <= 1


@pytest.mark.parametrize("words", [[], ["--run-length", 30]])
def test_runs_that_hang_by_chance_count_as_lost(assay, tmp_path, words):
    (tmp_path / "job.dot").write_text(HANGING_JOB)
    for seed in range(6):
        question = ['P>=0.9 [ F "done" ]', "--seed", seed, "--budget", 60_000, *words]
        assert verify(assay, tmp_path / "job.dot", *question)["verdict"] != "holds"


def test_a_job_that_hangs_seldom_enough_passes_with_its_true_value(assay, tmp_path):
    (tmp_path / "job.dot").write_text(HANGING_JOB)
    results = [
        verify(assay, tmp_path / "job.dot", 'P>=0.6 [ F "done" ]', "--seed", seed) for seed in range(8)
    ]
    verdicts = [result["verdict"] for result in results]
    # One campaign in six takes more than the default budget.
    assert "fails" not in verdicts and verdicts.count("holds") >= 4
    assert statistics.median(result["value"] for result in results) == pytest.approx(0.8, abs=0.1)


def test_a_slow_reply_is_not_taken_for_none(assay, tmp_path):
    (tmp_path / "server.dot").write_text(SLOW_SERVER)
    for seed in range(1, 11):
        question = ['P>=0.9 [ G ("req" => (F "reply")) ]', "--budget", 10_000, "--seed", seed]
        assert verify(assay, tmp_path / "server.dot", *question)["verdict"] != "fails"


def test_long_runs_keep_clear_of_dead_ends_and_refusals(assay, tmp_path):
    lines = [
        f's{age} [label="open"]; s{age} -> s{age + 1} [label="use:1"]; s{age} -> end [label="close:1"];'
        for age in range(60)
    ]
    ends = 's60 [label="lost"]; end [label="done"]; end -> end [label="poll:1"]; __start0 -> s0;'
    (tmp_path / "session.dot").write_text("\n".join(["digraph {", *lines, ends, "}"]))
    assert verify(assay, tmp_path / "session.dot", 'P<=0.1 [ F "lost" ]')["verdict"] == "fails"


def test_the_interval_of_a_reproduced_fault_allows_for_worse_strategies():
    seeds = range(1, 31)
    cases = zip(twins_of("lasting damage", seeds), seeds, strict=True)
    assert sum(verify_twins(*case)[0].covers_truth for case in cases) >= 25


def test_hidden_faults_are_found_and_their_twins_cleared():
    seeds = dict.fromkeys(KINDS, range(3)) | {"many states": range(1)}  # Those take long.
    pairs = [verify_twins(twins, 1) for kind in KINDS for twins in twins_of(kind, seeds[kind])]
    outcomes = [outcome for pair in pairs for outcome in pair]
    assert sum(outcome.is_wrong for outcome in outcomes) <= 2
    assert sum(outcome.is_undecided for outcome in outcomes) <= 1


def test_a_dead_end_before_the_target_is_an_infinite_reward(assay, tmp_path):
    (tmp_path / "ends.prism").write_text(DEAD_ENDS)
    for seed in range(4):
        question = ['R<=5 [ F "done" ]', "--reward", 1, "--seed", seed]
        assert verify(assay, tmp_path / "ends.prism", *question)["verdict"] == "fails"
