"""`verify --model` and `regions`, through the command line."""

import math
import random
import shlex
import statistics
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "uploader"
ABORTS = 'P<=0.1 [ F "aborted" ]'
ARRIVES = "P>=0.5 [ F s=1 ]"


def write_model(folder, commands, parameters="a", name="model.prism"):
    constants = "".join(f"const double {parameter};\n" for parameter in parameters)
    (folder / name).write_text(f"mdp\n{constants}module m\n s : [0..2];\n {commands}\nendmodule\n")
    return folder / name


def coin(action, chance):
    return f"[{action}] s=0 -> {chance} : (s'=1) + 1-({chance}) : (s'=2);"


def write_runs(folder, **counts):
    """Each input's count of arrivals and of losses."""
    lines = [f"s=0,{name},s=1\n" * good + f"s=0,{name},s=2\n" * bad for name, (good, bad) in counts.items()]
    (folder / "runs.csv").write_text("".join(lines))
    return folder / "runs.csv"


def simulate(assay, model, truth, *words, system=None):
    return assay.json("verify", "--model", model, "--simulate", system or model, "--truth", truth, *words)


def uploader(*words):
    return shlex.join([sys.executable, str(EXAMPLE / "uploader.py"), "--seed", "1", *words])


def test_p_holds_is_the_beta_tail(assay, tmp_path):
    model, runs = write_model(tmp_path, coin("send", "a")), write_runs(tmp_path, send=(12, 8))
    found = assay.json("verify", "--model", model, "--traces", runs, "-p", ARRIVES, "--prior", "a=beta(2,3)")
    result = found["results"][0]
    assert result["p_holds"] == pytest.approx(sum(math.comb(24, k) for k in range(14)) / 2**24, abs=0.01)
    assert found["parameters"]["a"]["mean"] == pytest.approx(14 / 25, abs=0.005)
    assert result["verdict"] == "undecided"


def test_p_holds_is_calibrated_when_the_truth_comes_from_the_prior(assay, tmp_path):
    model = write_model(tmp_path, coin("fast", "0.2+0.7*a") + coin("slow", "0.1+0.3*a+0.5*b"), "ab")
    thresholds = [0.3, 0.45, 0.6]
    properties = [word for threshold in thresholds for word in ("-p", f"P>={threshold} [ F s=1 ]")]
    chance, forecasts = random.Random(1), []
    for seed in range(36):
        a, b = chance.random(), chance.random()
        found = simulate(assay, model, f"a={a},b={b}", *properties, "--budget", 30, "--seed", seed)
        value = min(0.2 + 0.7 * a, 0.1 + 0.3 * a + 0.5 * b)
        forecasts += [
            (one["p_holds"], value >= at) for one, at in zip(found["results"], thresholds, strict=True)
        ]
    for low, high in [(0, 0.15), (0.15, 0.5), (0.5, 0.85), (0.85, 1.01)]:
        some = [(p, holds) for p, holds in forecasts if low <= p < high]
        assert len(some) >= 8
        assert abs(sum(holds - p for p, holds in some)) <= 3 * math.sqrt(sum(p * (1 - p) for p, _ in some))


def test_safe_is_rarely_wrong_on_the_threshold_where_the_posterior_rule_often_is(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a"))

    def wrong(rule):
        words = ["-p", ARRIVES, "--budget", 600, "--stop", rule]
        ends = [simulate(assay, model, "a=0.4999", *words, "--seed", seed) for seed in range(20)]
        return sum(found["results"][0]["verdict"] == "holds" for found in ends)

    assert wrong("safe") <= 2 < wrong("posterior")


@pytest.mark.parametrize("design", ["auto", "confidence-gain", "random"])
def test_the_example_is_decided_over_the_line_protocol(assay, design):
    words = ["--run", uploader(), "-p", ABORTS, "-p", 'R{"chunks"}<=2.3 [ F "over" ]', "--design", design]
    found = assay.json("verify", "--model", EXAMPLE / "uploader.prism", *words)
    assert [result["verdict"] for result in found["results"]] == ["holds", "fails"]
    assert found["parameters"]["loss"]["lower"] < 0.2 < found["parameters"]["loss"]["upper"]


def test_a_constant_row_that_is_off_is_found_though_the_design_has_no_use_for_it(assay):
    words = ["--run", uploader("--mobile-loss", "0.5"), "-p", ABORTS]
    result = assay.json("verify", "--model", EXAMPLE / "uploader.prism", *words)["results"][0]
    assert result["verdict"] == "undecided"
    assert "`mobile`" in result["reason"]


def test_one_parameter_with_two_values_names_both_rows(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a") + coin("resend", "a"))
    runs = write_runs(tmp_path, send=(190, 10), resend=(140, 60))
    result = assay.json("verify", "--model", model, "--traces", runs, "-p", ARRIVES)["results"][0]
    assert result["verdict"] == "undecided"
    assert "`send`" in result["reason"] and "`resend`" in result["reason"]


@pytest.mark.parametrize("run", ["s=0,send,s=0", "s=0,send,!disabled", "s=0,jump,s=1", "s=0,send,t=1"])
def test_an_impossible_step_is_named(assay, tmp_path, run):
    (tmp_path / "runs.csv").write_text(f"s=0,send,s=1\n{run}\n")
    model = write_model(tmp_path, coin("send", "a"))
    done = assay.run("verify", "--model", model, "--traces", tmp_path / "runs.csv", "-p", ARRIVES)
    assert done.returncode == 2
    assert "run 2, step 1" in done.stderr and "expects" in done.stderr


def test_parameters_seen_only_as_a_product_are_named(assay, tmp_path):
    model, runs = write_model(tmp_path, coin("send", "a*b"), "ab"), write_runs(tmp_path, send=(250, 750))
    found = assay.json("verify", "--model", model, "--traces", runs, "-p", ARRIVES)
    assert found["results"][0]["verdict"] == "fails"
    assert found["parameters"]["a"]["mean"] == pytest.approx(0.75 / math.log(4), abs=0.01)
    assert any("cannot tell a and b apart" in note for note in found["notes"])


def test_a_verdict_from_the_prior_says_so(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a"))
    result = simulate(assay, model, "a=0.7", "-p", ARRIVES, "--prior", "a=0.6..0.9")["results"][0]
    assert result["verdict"] == "holds"
    assert "prior alone" in result["reason"]


@pytest.mark.parametrize(("truth", "verdict"), [(0, "undecided"), (0.3, "holds")])
def test_a_probability_of_exactly_zero_is_not_ruled_out_by_the_prior(assay, tmp_path, truth, verdict):
    model = write_model(tmp_path, "[send] s=0 -> a : (s'=1) + 1-a : true;")
    assert (
        simulate(assay, model, f"a={truth}", "-p", ARRIVES, "--budget", 300)["results"][0]["verdict"]
        == verdict
    )


def test_a_seed_gives_one_result_whatever_the_threads(assay):
    words = [EXAMPLE / "uploader.prism", "loss=0.2,garble=0.05", "-p", ABORTS, "--seed", 3, "--threads"]
    assert simulate(assay, *words, 1) == simulate(assay, *words, 2)


def test_a_report_changes_no_other_output(assay, tmp_path):
    model = EXAMPLE / "uploader.prism"
    words = ["verify", "--model", model, "--simulate", model, "--truth", "loss=0.2,garble=0.05"]
    words += ["-p", ABORTS, "-p", 'Pmin=? [ F "aborted" ]']
    for form in ([], ["--json"]):
        plain = assay.run(*words, *form).stdout
        assert assay.run(*words, *form, "--report", tmp_path / "report.html").stdout == plain


def test_further_steps_is_about_what_a_verdict_then_takes(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a"))
    ratios = []
    for seed in range(12):
        words = [model, "a=0.55", "-p", ARRIVES, "--seed", seed]
        if further := simulate(assay, *words, "--budget", 600)["results"][0].get("further_steps"):
            ratios.append(further / (simulate(assay, *words)["steps"] - 600))
    assert len(ratios) >= 6
    assert 0.4 < statistics.median(ratios) < 2.5


def test_without_data_nothing_is_said_to_favour_a_side(assay):
    result = simulate(assay, EXAMPLE / "uploader.prism", "loss=0.2,garble=0.05", "-p", ABORTS, "--budget", 1)
    assert result["results"][0]["reason"] == "No run has met a parameter yet."
    assert "further_steps" not in result["results"][0]


@pytest.mark.parametrize(
    ("words", "warning"), [("--inputs wifi,mobil", "leaves out `mobile`"), ("--merge hoeffding", "no effect")]
)
def test_options_that_would_mislead_draw_a_warning(assay, words, warning):
    model = EXAMPLE / "uploader.prism"
    done = assay.run("verify", "--model", model, "--run", uploader(), "-p", ABORTS, *words.split())
    assert warning in done.stderr


def test_regions_are_shares_of_the_valid_space(assay, tmp_path):
    model = write_model(tmp_path, "[send] s=0 -> a : (s'=1) + b : (s'=2) + 1-a-b : true;", "ab")
    volume = assay.json("regions", model, "-p", "P>=0.75 [ F s=1 ]")["volume"]
    assert volume["unknown"] <= 0.01
    assert volume["holds"] - 0.002 <= 0.25 <= 1 - volume["fails"] + 0.002


def island(folder, shortcut):
    """Seven stages beat the shortcut only if nearly all succeed, which no random point shows."""
    names = [f"q{stage}" for stage in range(7)]
    chances = [name if stage < 4 else f"(1-{name})" for stage, name in enumerate(names)]
    stages = "".join(f"[on] s={k} -> {p}:(s'={k + 1}) + 1-{p}:(s'=8);" for k, p in enumerate(chances))
    constants = "".join(f"const double {name};" for name in [*names, "c"])
    cut = f"[cut] s=0 -> {shortcut}:(s'=7) + 1-{shortcut}:(s'=8);"
    (folder / "island.prism").write_text(f"mdp {constants} module m s : [0..8]; {cut} {stages} endmodule")
    return folder / "island.prism"


@pytest.mark.parametrize(
    ("shortcut", "formula"), [("0.55", "F s=7"), ("c", "F s=7"), ("0.55", "F (s=7 & P>0.5 [ X s=7 ])")]
)
@pytest.mark.parametrize(("stage", "verdict"), [(0.97, "fails"), (0.7, "holds")])
def test_a_small_island_of_losing_values_is_not_passed_over(
    assay, tmp_path, shortcut, formula, stage, verdict
):
    truth = ",".join(["c=0.3", *(f"q{k}={stage if k < 4 else 1 - stage}" for k in range(7))])
    for seed in range(1 if "P>" in formula else 2):
        found = simulate(
            assay, island(tmp_path, shortcut), truth, "-p", f"P<=0.65 [ {formula} ]", "--seed", seed
        )
        assert found["results"][0]["verdict"] == verdict


def test_a_log_serves_another_threshold_prior_and_model(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a"))
    other = write_model(tmp_path, coin("send", "1-a*a"), name="other.prism")
    system = tmp_path / "system.prism"
    system.write_text(model.read_text().replace("double a;", "double a = 0.6;"))
    for seed in range(4):
        words = ["--simulate", system, "--log", tmp_path / f"{seed}.csv", "--seed", seed]
        for more, verdict in [
            ([model, "-p", "P>=0.5 [ F s=1 ]"], "holds"),
            ([model, "-p", "P>=0.68 [ F s=1 ]", "--prior", "a=beta(8,1)"], "fails"),
            ([other, "-p", "P>=0.52 [ F s=1 ]"], "holds"),
        ]:
            assert assay.json("verify", *words, "--model", *more)["results"][0]["verdict"] == verdict


def test_a_proof_gives_way_to_later_runs(assay, tmp_path):
    """The system is sound until the first property is decided, and the second keeps the campaign going."""
    (tmp_path / "fading.py").write_text(
        "import random, sys\n"
        "random.seed(1)\n"
        "for count, line in enumerate(sys.stdin):\n"
        "    chance = 0.5 if 'toss' in line else 1 if count < 150 else 0\n"
        "    reply = 's=1' if random.random() < chance else 's=2'\n"
        "    print('s=0' if line == 'reset\\n' else reply, flush=True)\n"
    )
    model = write_model(tmp_path, coin("send", "a") + coin("toss", "b"), "ab")
    words = ["--run", f"{sys.executable} {tmp_path / 'fading.py'}", "--budget", 3000, "--design", "random"]
    words += ["-p", "Pmax>=0.8 [ F s=1 ]", "-p", "P>=0.05 [ F s=1 ]", "-p", "Pmax>=0.5 [ F s=1 ]"]
    assert assay.json("verify", "--model", model, *words)["results"][0]["verdict"] != "holds"


def test_a_workload_mixes_the_rows_and_their_rewards(assay, tmp_path):
    model = write_model(tmp_path, coin("send", "a") + coin("post", "a*a"))
    model.write_text(model.read_text() + 'rewards "fee" [send] true : 1; [post] true : 5*a; endrewards')
    mix = ["--workload", "send=3,post=1"]
    for text, edge in [(ARRIVES, (math.sqrt(17) - 3) / 2), ('R{"fee"}>=1.25 [ C<=1 ]', 0.4)]:
        volume = assay.json("regions", model, "-p", text, *mix, "--precision", 0.001)["volume"]
        assert volume["holds"] == pytest.approx(1 - edge, abs=0.001)
    found = simulate(assay, model, "a=0.65", "-p", ARRIVES, "-p", "P=? [ F s=1 ]", *mix)["results"]
    assert found[0]["verdict"] == "holds"
    assert found[1]["lower"] < 0.75 * 0.65 + 0.25 * 0.65**2 < found[1]["upper"]
    assert simulate(assay, model, "a=0.65", "-p", ARRIVES)["results"][0]["verdict"] == "fails"


def test_the_planner_goes_round_a_costly_reset(assay, tmp_path):
    model = tmp_path / "loop.prism"
    model.write_text(f"""mdp const double a; module m s : [0..5]; {coin("send", "a")}
      [back] s>0 -> (s'=s<3 ? 3 : mod(s+1, 6)); endmodule""")
    words = [model, "a=0.6", "-p", "P>=0.5 [ X s=1 ]"]
    free, costly = simulate(assay, *words), simulate(assay, *words, "--cost", "reset=50")
    assert free["steps"] / free["runs"] < 4 and costly["steps"] / costly["runs"] > 50
    assert costly["results"][0]["verdict"] == "holds"
