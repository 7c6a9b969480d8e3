"""`verify --model --observe`, against sums over the hidden paths."""

import itertools
import random

import pytest

import assay as engine

# A seal wears unseen, and a worn one drips when it is pressed.
SEAL = """mdp
const double wear;
const double leak;
module seal
  drip : bool;
  worn : bool;
  [turn] !worn -> wear : (worn'=true) & (drip'=false) + 1-wear : (drip'=false);
  [turn] worn -> (drip'=false);
  [press] !worn -> 0.1 : (drip'=true) + 0.9 : (drip'=false);
  [press] worn -> leak : (drip'=true) + 1-leak : (drip'=false);
endmodule
"""
WEARS = "P<=0.51 [ F<=2 worn ]"  # Just if wear <= 0.3.
PRIOR = ["--prior", "leak=0.3..1"]


@pytest.fixture
def seal(tmp_path):
    (tmp_path / "seal.prism").write_text(SEAL)
    return tmp_path / "seal.prism"


def record(folder, runs):
    lines = ["drip=false" + "".join(f",{key},drip={str(drip).lower()}" for key, drip in run) for run in runs]
    (folder / "runs.csv").write_text("\n".join(lines) + "\n")
    return ["--traces", folder / "runs.csv"]


def seal_runs(count, wear, leak, inputs, chance):
    for _ in range(count):
        worn, run = False, []
        for key in inputs():
            worn = worn or (key == "turn" and chance.random() < wear)
            run.append((key, key == "press" and chance.random() < (leak if worn else 0.1)))
        yield run


def likelihood(run, wear, leak):
    sound, worn = 1, 0
    for key, drip in run:
        if key == "turn":
            sound, worn = sound * (1 - wear), worn + sound * wear
        else:
            sound, worn = sound * (0.1 if drip else 0.9), worn * (leak if drip else 1 - leak)
    return sound + worn


def test_the_posterior_agrees_with_quadrature(assay, seal, tmp_path):
    chance = random.Random(1)
    runs = list(seal_runs(25, 0.25, 0.7, lambda: chance.choices(["turn", "press"], k=8), chance))
    mass = holds = mean_leak = 0
    for row, column in itertools.product(range(60), range(30)):
        wear, leak, weight = (row + 0.5) / 60, 0.3 + 0.7 * (column + 0.5) / 30, 1
        for run in runs:
            weight *= likelihood(run, wear, leak)
        mass, holds, mean_leak = mass + weight, holds + weight * (wear < 0.3), mean_leak + weight * leak
    words = ["--model", seal, "--observe", "drip", *PRIOR, "-p", WEARS, *record(tmp_path, runs)]
    found = assay.json("verify", *words)
    assert found["results"][0]["p_holds"] == pytest.approx(holds / mass, abs=0.012)
    assert found["parameters"]["leak"]["mean"] == pytest.approx(mean_leak / mass, abs=0.01)


@pytest.mark.parametrize(("wear", "verdict"), [(0.15, "holds"), (0.5, "fails")])
def test_a_campaign_mixes_the_inputs_that_teach_nothing_alone(assay, seal, wear, verdict):
    words = ["--model", seal, "--simulate", seal, "--truth", f"wear={wear},leak=0.7", *PRIOR, "-p", WEARS]
    hidden = assay.json("verify", *words, "--observe", "drip")
    assert hidden["results"][0]["verdict"] == verdict
    assert hidden["steps"] < 2500


def test_a_system_that_leaves_a_variable_out_is_told_of_the_option(assay, seal, tmp_path):
    words = ["verify", "--model", seal, "-p", WEARS, *record(tmp_path, [[("turn", False)]])]
    assert "--observe drip" in assay.run(*words).stderr
    assert "`drop` is not a variable" in assay.run(*words, "--observe", "drop").stderr


def test_parameters_that_the_outputs_cannot_separate_are_named(assay, seal, tmp_path):
    runs = seal_runs(400, 0.4, 0.7, lambda: ["turn", "press"], random.Random(1))
    found = assay.json("verify", "--model", seal, "--observe", "drip", "-p", WEARS, *record(tmp_path, runs))
    assert any("cannot tell wear and leak apart" in note for note in found["notes"])


def test_outputs_that_no_hidden_state_explains_give_no_verdict(assay, seal, tmp_path):
    runs = [[("turn", False), *[("press", step % 2 == 0) for step in range(20)]]] * 30
    found = assay.json("verify", "--model", seal, "--observe", "drip", "-p", WEARS, *record(tmp_path, runs))
    assert found["results"][0]["verdict"] == "undecided"
    assert "`press` gave drip=" in found["results"][0]["reason"]


def test_a_counter_that_follows_from_the_outputs_costs_no_steps(assay, tmp_path):
    model = tmp_path / "lock.prism"
    model.write_text("""dtmc const double miss; module lock hit : bool; misses : [0..2];
      [] misses<2 -> miss : (hit'=false) & (misses'=misses+1) + 1-miss : (hit'=true) & (misses'=0);
      [] misses=2 -> (hit'=false) & (misses'=0); endmodule""")
    words = ["verify", "--model", model, "--simulate", model, "--truth", "miss=0.4"]
    words += ["-p", "P<=0.25 [ F<=2 misses=2 ]"]
    hidden, shown = assay.json(*words, "--observe", "hit"), assay.json(*words)
    assert hidden["results"][0]["verdict"] == "holds"
    assert hidden["steps"] == pytest.approx(shown["steps"], rel=0.5)


def test_python_takes_the_observed_variables_and_a_workload(seal):
    system = engine.Simulation(seal, truth={"wear": 0.1, "leak": 0.7})
    options = {"priors": "leak=0.3..1", "workload": {"turn": 1, "press": 1}}
    found = engine.verify(system, "P<=0.3 [ F<=1 worn ]", model=seal, observe="drip", **options)
    assert found.to_dict()["results"][0]["verdict"] == "holds"
    volume = engine.regions(seal, "P<=0.3 [ F<=1 worn ]", **options).to_dict()["volume"]
    assert volume["holds"] == pytest.approx(0.6, abs=0.011)
