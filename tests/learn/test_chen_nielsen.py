"""IOAlergia, the tree-gain design, held-out likelihood and the slot machine, from the command line."""

import math
import random
from collections import Counter

import pytest
from aalpy.learning_algs import run_Alergia
from aalpy.utils import load_automaton_from_file
from conftest import ROOT

SLOT_MACHINE = ROOT / "examples" / "slot_machine" / "slot_machine.prism"

# Two states show `x`, so a run's probability is a sum over paths.
HIDDEN = """digraph hidden {
s0 [label="s"]; s1 [label="x"]; s2 [label="x"]; s3 [label="end"];
s0 -> s1 [label="a:0.25"]; s0 -> s2 [label="a:0.75"];
s1 -> s3 [label="a:1"]; s1 -> s1 [label="b:1"];
s2 -> s3 [label="a:0.2"]; s2 -> s0 [label="a:0.8"];
s3 -> s3 [label="a:1"];
__start0 [label="", shape=none]; __start0 -> s0;
}
"""


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("spins", "states", "prize"), [(4, 255, 2.43825), (6, 503, 4.621416), (8, 751, 6.362976)]
)
def test_the_slot_machine_pays_what_it_should(assay, spins, states, prize):
    found = assay.json("check", SLOT_MACHINE, "--const", f"spins={spins}", "-p", 'Rmax=? [ F "end" ]')
    assert found["model"]["states"] == states
    assert found["results"][0]["value"] == pytest.approx(prize, abs=1e-6)


def random_runs(seed):
    """Runs of a random system whose six states share three outputs."""
    dice = random.Random(seed)
    rows = {
        (state, action): ([output + 3 * dice.randrange(2) for output in range(3)], dice.sample([1, 3, 9], 3))
        for state in range(6)
        for action in "ab"
    }
    for _ in range(1500):
        state, run = 0, ["o0"]
        while len(run) == 1 or dice.random() < 0.8:
            action = dice.choice("ab")
            [state] = dice.choices(*rows[state, action])
            run.append((action, f"o{state % 3}"))
        yield run


def rows_in_order(mdp):
    """The same for any two models that differ only in their states' names."""
    order, rows = [mdp.initial_state], {}
    for number, state in enumerate(order):
        for action, row in sorted(state.transitions.items()):
            for target, chance in sorted(row, key=lambda entry: entry[0].output):
                if target.output == "unknown":
                    continue
                if target not in order:
                    order.append(target)
                rows[number, action, target.output, order.index(target)] = chance
    return rows


@pytest.mark.parametrize(("seed", "epsilon"), [(1, 0.005), (2, 0.05), (3, 0.05), (4, 0.5)])
def test_ioalergia_learns_the_model_that_aalpy_does(assay, write, tmp_path, seed, epsilon):
    runs = list(random_runs(seed))
    traces = write("runs.csv", "".join(",".join([run[0], *map(",".join, run[1:])]) + "\n" for run in runs))
    assay.json("learn", traces, "--merge", "hoeffding", "--epsilon", epsilon, "-o", tmp_path / "ours.dot")
    ours = load_automaton_from_file(tmp_path / "ours.dot", "mdp")
    theirs = run_Alergia(runs, "mdp", eps=epsilon)
    assert len(theirs.states) > 3
    assert rows_in_order(ours) == pytest.approx(rows_in_order(theirs))


def test_likelihood_sums_over_hidden_paths_and_refusals(assay, write):
    runs = write("runs.csv", "s,a,x,a,end\ns,a,x,b,!disabled,a,s\ns,b,!disabled,a,x,b,x,a,end\n")
    fit = assay.json("check", write("hidden.dot", HIDDEN), "--test", runs)["test"]
    assert (fit["runs"], fit["ruled_out"]) == (3, 0)
    assert fit["log_likelihood"] == pytest.approx(math.log((0.25 + 0.75 * 0.2) * (0.75 * 0.8) * 0.25))
    assert fit["smoothed_log_likelihood"] == pytest.approx(fit["log_likelihood"], abs=0.02)


def test_a_run_that_is_ruled_out_is_named_and_smoothed(assay, write):
    words = "check", write("hidden.dot", HIDDEN), "--test", write("runs.csv", "s,a,x,a,end\ns,a,end\n")
    fit = assay.json(*words)["test"]
    assert (fit["ruled_out"], fit["untried"], fit["log_likelihood"]) == (1, 0, "-Infinity")
    assert fit["log_likelihood_of_rest"] == pytest.approx(math.log(0.4))
    guess, lapse, keep = 1 / 4, 0.001, 0.999
    first = lapse * (guess**3 + keep * guess**2 + keep**2 * guess) + keep**3 * 0.4
    second = lapse * (guess**2 + keep * guess)
    assert fit["smoothed_log_likelihood"] == pytest.approx(math.log(first * second))
    assert "run 2, where step 1, `a`, gives `end`" in " ".join(assay.run(*words).stdout.split())


def test_likelihood_of_a_long_run_under_a_prism_model(assay, write):
    coin = write(
        "coin.prism", "dtmc module coin up : bool; [] true -> 0.3 : (up'=true) + 0.7 : (up'=false); endmodule"
    )
    runs = write("runs.csv", "up=false" + ",up=true,up=false" * 5000 + "\n")
    fit = assay.json("check", coin, "--test", runs, "--chain")["test"]
    assert fit["log_likelihood"] == pytest.approx(5000 * math.log(0.21))


def test_learn_scores_test_runs_without_learning_from_them(assay, write, tmp_path):
    runs = write("runs.csv", "s,a,x,b,s\n" * 3 + "s,a,y,b,s\n")
    test = write("test.csv", "s,a,y,b,s,a,x\ns,b,x\ns,a,z\n")
    found = assay.json("learn", runs, "--merge", "hoeffding", "--test", test, "-o", tmp_path / "model.dot")
    assert found["runs"] == 4
    assert (found["test"]["ruled_out"], found["test"]["untried"]) == (2, 1)
    assert found["test"]["log_likelihood_of_rest"] == pytest.approx(math.log(1 / 4 * 3 / 4))
    assert assay.json("check", tmp_path / "model.dot", "--test", test)["test"] == found["test"]


def test_tree_gain_makes_up_for_lopsided_runs_and_stops_when_absorbed(assay, write, tmp_path):
    system = write("system.dot", HIDDEN.replace("s3 -> s3", 's0 -> s1 [label="b:1"]; s3 -> s3'))
    prior = write("prior.csv", "s,a,x,b,!disabled,a,end\n" * 100)
    log = tmp_path / "log.csv"
    found = assay.json(
        *("learn", prior, "--simulate", system, "--design", "tree-gain", "--merge", "hoeffding"),
        *("--absorbing", "end", "--budget", 3000, "--log", log, "-p", 'Pmax=? [ F "end" ]'),
    )
    runs = [line.split(",") for line in log.read_text().splitlines()]
    assert found["steps"] == 400 + 3000
    assert Counter(run[1] for run in runs[:20]) == {"b": 20}
    assert not any("end" in run[:-1] for run in runs)
    assert found["results"][0]["value"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("design", ["auto", "random"])
def test_other_designs_stop_when_absorbed_too(assay, write, tmp_path, design):
    log = tmp_path / "log.csv"
    assay.json(
        *("learn", write("prior.csv", "s,a,x,a,end\n"), "--simulate", write("system.dot", HIDDEN)),
        *("--design", design, "--absorbing", "end", "--budget", 1000, "--log", log),
    )
    assert ",end\n" in log.read_text()
    assert ",end," not in log.read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--merge", "hoeffding", "--epsilon", "0"], "--epsilon must be above 0"),
        (["--merge", "hoeffding", "--epsilon", "2.5"], "at most 2"),
        (["--absorbing", "x"], "does leave `x`"),
        (["--absorbing", "emd"], "emd"),
        (["--test", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_options_are_refused(assay, write, words, message):
    done = assay.run("learn", write("runs.csv", "s,a,x,a,end\n"), *words)
    assert done.returncode == 2
    assert message in done.stderr
