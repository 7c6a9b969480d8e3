"""`verify --model` with rates, against Gamma posteriors and closed forms."""

import math
import random
import shlex
import sys
from pathlib import Path

import pytest

UNIT = """ctmc
const double fail;
const double mend;
module unit
  up : bool init true;
  [] up -> fail : (up'=false);
  [] !up -> mend : (up'=true);
endmodule
"""
PRIORS = ["--prior", "fail=0..20", "--prior", "mend=0..50"]
SURVIVES = "P<=0.6 [ F<=0.5 !up ]"


@pytest.fixture
def unit(tmp_path):
    (tmp_path / "unit.prism").write_text(UNIT)
    return ["--model", tmp_path / "unit.prism"]


def record(folder, cycles):
    steps = "".join(f",tick,up=false&time={up},tick,up=true&time={down}" for up, down in cycles)
    (folder / "runs.csv").write_text(f"up=true{steps}\n")
    return ["--traces", folder / "runs.csv"]


def test_a_rate_has_a_gamma_posterior(assay, unit, tmp_path):
    chance = random.Random(1)
    cycles = [(chance.expovariate(2), chance.expovariate(9)) for _ in range(12)]
    priors = ["--prior", "fail=gamma(2,0.5)", "--prior", "mend=0..50"]
    found = assay.json("verify", *unit, *priors, "-p", SURVIVES, *record(tmp_path, cycles))
    shape, rate = 14, 0.5 + sum(up for up, _ in cycles)
    assert found["parameters"]["fail"]["mean"] == pytest.approx(shape / rate, rel=0.01)
    assert found["parameters"]["mend"]["mean"] == pytest.approx(
        13 / sum(down for _, down in cycles), rel=0.01
    )
    edge = -math.log(0.4) / 0.5 * rate
    above = sum(math.exp(-edge) * edge**count / math.factorial(count) for count in range(shape))
    assert found["results"][0]["p_holds"] == pytest.approx(1 - above, abs=0.012)


@pytest.mark.parametrize("design", ["auto", "confidence-gain", "random"])
def test_time_bounds_the_long_run_and_expected_times_are_decided(assay, unit, design):
    truths = {SURVIVES: 1 - math.exp(-1.5), "S>=0.65 [ up ]": 0.75, "T<=0.45 [ F !up ]": 1 / 3}
    words = ["--simulate", unit[1], "--truth", "fail=3,mend=9", "--design", design]
    found = assay.json("verify", *unit, *PRIORS, *words, *(word for text in truths for word in ("-p", text)))
    assert [result["verdict"] for result in found["results"]] == ["fails", "holds", "holds"]
    assert [result["value"] for result in found["results"]] == pytest.approx(list(truths.values()), abs=0.08)
    assert not any("search" in result["reason"] for result in found["results"])


def test_under_a_workload_choices_still_take_no_time(assay, tmp_path):
    model = tmp_path / "repairs.prism"
    model.write_text("""ma const double fail; module machine s : [0..3];
      <> s=0 -> fail : (s'=1); [quick] s=1 -> (s'=2); [slow] s=1 -> (s'=3);
      <> s=2 -> 6 : (s'=0); <> s=3 -> 2 : (s'=0); endmodule""")
    truths = {"S>=0.65 [ s=0 ]": 0.75, "P>=0.5 [ F<=1 s>1 ]": 1 - math.exp(-1), "T<=3 [ F s=3 ]": 13 / 6}
    words = ["--model", model, "--simulate", model, "--truth", "fail=1", "--prior", "fail=0..5"]
    words += [word for text in truths for word in ("-p", text)]
    results = assay.json("verify", *words, "--workload", "uniform")["results"]
    assert [result["verdict"] for result in results] == ["holds"] * 3
    assert [result["value"] for result in results] == pytest.approx(list(truths.values()), rel=0.2)


def test_times_that_are_not_exponential_name_the_state(assay, unit, tmp_path):
    chance = random.Random(1)
    cycles = [(chance.expovariate(2), chance.uniform(0.08, 0.12)) for _ in range(100)]
    result = assay.json("verify", *unit, *PRIORS, "-p", "S>=0.5 [ up ]", *record(tmp_path, cycles))[
        "results"
    ][0]
    assert result["verdict"] == "undecided"
    assert "stays in up=false" in result["reason"]


def test_a_rate_needs_a_range_and_a_step_its_time(assay, unit, tmp_path):
    words = ["verify", *unit, "-p", SURVIVES, *record(tmp_path, [(1, 1)])]
    assert "--prior mend=0..100" in assay.run(*words, *PRIORS[:2]).stderr
    for reply in ["up=false", "up=false&time=-1"]:
        (tmp_path / "runs.csv").write_text(f"up=true,tick,{reply}\n")
        done = assay.run(*words, *PRIORS)
        assert done.returncode == 2 and "run 1, step 1: up=true has rates" in done.stderr


def test_the_pool_example_agrees_with_its_closed_form(assay):
    example = Path(__file__).resolve().parents[2] / "examples" / "pool"
    words = ["--run", shlex.join([sys.executable, str(example / "pool.py"), "--seed", "1"])]
    words += ["--prior", "arrive=0..1000,serve=0..1000", "-p", 'S<=0.1 [ "full" ]']
    result = assay.json("verify", "--model", example / "pool.prism", *words)["results"][0]
    assert result["verdict"] == "holds"
    assert result["lower"] < 0.125 / (1 + 1 + 0.5 + 0.25 + 0.125) < result["upper"]


def race(assay, folder, prior, truth, *words):
    """By time t it is won with the probability (1 - exp(-2at)) / 2, which is always below 0.5."""
    model = folder / "race.prism"
    model.write_text("""ctmc const double a;
        module race s : [0..2]; [] s=0 -> a : (s'=1) + a : (s'=2); endmodule
        label "won" = s=1;""")
    system = ["--simulate", model, "--truth", f"a={truth}", "--budget", 300]
    return assay.run("verify", "--model", model, "--prior", f"a={prior}", *system, *words)


@pytest.mark.parametrize("rule", ["safe", "posterior"])
@pytest.mark.parametrize(
    "requirement", ['P<0.5 [ F<=20 "won" ]', 'P>=0.9 [ F P>=0.5 [ F<=20 "won" ] & s=0 ]']
)
def test_a_value_that_rounds_to_its_threshold_decides_nothing(assay, tmp_path, rule, requirement):
    done = race(assay, tmp_path, "0..3", 2, "-p", requirement, "--stop", rule)
    assert done.returncode == 3
    assert "too close" in " ".join(done.stdout.split())


def test_runs_may_rule_out_the_values_that_round_to_the_threshold(assay, tmp_path):
    assert race(assay, tmp_path, "0..3", 0.05, "-p", 'P<0.5 [ F<=20 "won" ]').returncode == 0


def test_a_prior_with_no_other_values_is_refused_before_any_run(assay, tmp_path):
    done = race(assay, tmp_path, "1..3", 2, "-p", 'P<0.5 [ F<=20 "won" ]')
    assert done.returncode == 2
    assert "every draw from the prior" in done.stderr
