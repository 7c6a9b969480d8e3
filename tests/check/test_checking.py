"""`assay check` against Storm on random models, and `assay replay` against `assay check`."""

import random

import pytest
import stormpy

STATES = 9


def random_model(rng, kind):
    lines = [kind, "module m", f"  s : [0..{STATES - 1}];"]
    for state in range(STATES):
        for action in "abc"[: rng.randint(1, 3) if kind == "mdp" else 1]:
            nearby = range(max(0, state - rng.choice([0, 1, 4])), min(STATES, state + 4))
            targets = rng.sample(nearby, min(len(nearby), rng.randint(1, 3)))
            weights = [rng.randint(1, 5) for _ in targets]
            branches = (f"{w}/{sum(weights)}:(s'={t})" for w, t in zip(weights, targets, strict=True))
            lines.append(f"  [{action}] s={state} -> {' + '.join(branches)};")
    lines.append("endmodule")
    for label in "pqr":
        states = rng.sample(range(STATES), rng.randint(2, 6))
        lines.append(f'label "{label}" = {" | ".join(f"s={state}" for state in states)};')
    earners = (f"s={state} : {rng.randint(1, 4)};" for state in rng.sample(range(STATES), 3))
    lines.append(f"rewards {' '.join(earners)} [a] s<{rng.randrange(STATES)} : 0.5; endrewards")
    return "\n".join(lines)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(['"p"', '"q"', '"r"', '!"p"', '!"q"'])
    shape = rng.choice(["X {}", "F {}", "G {}", "G F {}", "F G {}", "{} U {}", "{} & {}", "{} | {}", "!{}"])
    return shape.format(*(f"({random_formula(rng, rng.randrange(depth))})" for _ in range(2)))


def random_properties(rng, kind):
    steps = rng.randint(1, 6)
    paths = ['F "q"', 'G "p"', '"p" U "q"', f'F<={steps} "r"', f'"p" U<={steps} "q"', 'X "r"']
    paths.append('F P>0.317 [ "p" U "r" ]')
    totals = ['F "q"', 'F "p" & "r"', f"C<={steps}", f"I={steps}"]
    for extreme in ("min", "max") if kind == "mdp" else ("",):
        yield from (f"P{extreme}=? [ {path} ]" for path in paths)
        yield from (f"R{extreme}=? [ {total} ]" for total in totals)


def by_storm(path, properties):
    program = stormpy.parse_prism_program(str(path))
    model = stormpy.build_model(program)
    sound = stormpy.environments.sound()
    for formula in stormpy.parse_properties(";".join(properties), program):
        yield stormpy.model_checking(model, formula, environment=sound).get_value(model.initial_states[0])


def results(assay, path, properties):
    return assay.json("check", path, *(word for text in properties for word in ("-p", text)))["results"]


@pytest.mark.parametrize("seed", range(20))
def test_values_agree_with_storm(assay, tmp_path, seed):
    rng = random.Random(seed)
    kind = "mdp" if seed % 4 else "dtmc"
    path = tmp_path / "random.prism"
    path.write_text(random_model(rng, kind))
    properties = list(random_properties(rng, kind))
    for _ in range(6):
        extreme = rng.choice(["min", "max"]) if kind == "mdp" else ""
        properties.append(f"P{extreme}=? [ X ({random_formula(rng, 3)}) ]")
    for result, expected in zip(results(assay, path, properties), by_storm(path, properties), strict=True):
        assert float(result["value"]) == pytest.approx(expected, rel=1e-5, abs=1e-12), result["property"]


GAME = """
mdp
const int turns = 6;
formula over = x=0 | x=5;
module game
  x : [0..5] init 2;
  [timid] !over -> 0.55:(x'=x+1) + 0.45:(x'=x-1);
  [bold] !over -> 0.4:(x'=min(5, 2*x)) + 0.6:(x'=max(0, 2*x-5));
  [rest] true -> true;
endmodule
label "rich" = x=5;
rewards !over : 1; [bold] true : 2; endrewards
"""


def replay(assay, tmp_path, text, *words):
    model, strategy = tmp_path / "game.prism", tmp_path / "strategy.json"
    model.write_text(GAME)
    checked = assay.json("check", model, "-p", text, "--strategy", strategy)["results"][0]
    system = ("--simulate", model, "--model", model)
    replayed = assay.json("replay", strategy, *system, "--confidence", 0.999, *words)
    return checked["value"], replayed["results"][0]


@pytest.mark.parametrize(
    "text",
    [
        'Pmax=? [ F "rich" ]',
        'Pmax=? [ F<=turns "rich" ]',
        "Pmin=? [ G[2,4] !over ]",
        'Pmax=? [ (F x=1) & (F "rich") ]',
        "Pmax=? [ F P>=0.9 [ G x>0 ] & x>3 ]",
        "Rmin=? [ F over ]",
        "Rmax=? [ C<=turns ]",
    ],
)
def test_a_saved_strategy_attains_the_value(assay, tmp_path, text):
    value, replayed = replay(assay, tmp_path, text, "--runs", 4000)
    assert replayed["lower"] <= value <= replayed["upper"]
    assert replayed["upper"] - replayed["lower"] < 0.1 * max(1, value)


@pytest.mark.parametrize(
    "text", ["Pmax=? [ F P>=0.9 [ G x>0 ] ]", "Rmin=? [ F over ]", 'R{"x"}max=? [ C<=2 ]']
)
def test_replay_never_reads_the_simulated_model(assay, tmp_path, text):
    model, strategy = tmp_path / "game.prism", tmp_path / "strategy.json"
    model.write_text(GAME.replace("rewards !over", 'rewards "x" !over'))
    assay.json("check", model, "-p", text, "--strategy", strategy)
    done = assay.run("replay", strategy, "--simulate", model)
    assert done.returncode == 2
    assert "--model" in done.stderr


def test_a_model_with_parameters_lends_only_what_is_known(assay, tmp_path):
    model, strategy = tmp_path / "game.prism", tmp_path / "strategy.json"
    model.write_text(GAME.replace("0.55", "p").replace("0.45", "1-p") + "const double p;")
    assay.json("check", model, "--const", "p=0.5", "-p", "Rmax=? [ C<=1 ]", "--strategy", strategy)
    words = ("replay", strategy, "--simulate", model, "--truth", "p=0.5", "--model", model)
    assert assay.json(*words)["results"][0]["value"] == 3
    assert "--const" in assay.run(*words, "-p", "P=? [ X P>0.5 [ F over ] ]").stderr


@pytest.mark.parametrize("name", ["game.prism", "game.dot"])
def test_built_in_labels_are_replayed_through_the_model(assay, tmp_path, name):
    (tmp_path / "source.prism").write_text(GAME.replace("[rest] true -> true;", ""))
    model, strategy = tmp_path / name, tmp_path / "strategy.json"
    assay.json("convert", tmp_path / "source.prism", model)
    assay.json("check", model, "-p", 'Pmax=? [ X "deadlock" ]', "--strategy", strategy)
    assert "--model" in assay.run("replay", strategy, "--simulate", model).stderr
    replayed = assay.json("replay", strategy, "--simulate", model, "--model", model)["results"][0]
    assert replayed["value"] == pytest.approx(0.6, abs=0.05)


def test_replay_follows_states_that_show_the_same_output(assay, tmp_path):
    model, strategy = tmp_path / "twins.drn", tmp_path / "strategy.json"
    header = "@type: DTMC\n@parameters\n\n@reward_models\nr\n@nr_states\n3\n@model\n"
    words = ("replay", strategy, "--simulate", model, "--model", model)

    def prepare(first_row):
        states = [
            f"0 [1] init w\naction 0\n{first_row}",
            "1 [2] w\naction 0\n2 : 1",
            "2 [0] end\naction 0\n2 : 1",
        ]
        model.write_text(header + "".join(f"state {state}\n" for state in states))
        assay.json("check", model, "-p", "R=? [ C<=3 ]", "--strategy", strategy)

    prepare("1 : 1")
    assert assay.json(*words)["results"][0]["value"] == 3
    prepare("0 : 0.5\n1 : 0.5")
    assert 'states of the model that all show "w"' in assay.run(*words).stderr


def test_replay_carries_on_from_its_own_log_only(assay, tmp_path):
    log = ("--log", tmp_path / "runs.csv")
    replay(assay, tmp_path, "Pmax=? [ X x=4 ]", *log, "--runs", 10)
    assert "of 20 runs" in replay(assay, tmp_path, "Pmax=? [ X x=4 ]", *log, "--runs", 20)[1]["reason"]
    with pytest.raises(AssertionError, match="its own log"):
        replay(assay, tmp_path, "Pmax=? [ X x=3 ]", *log)


def test_replay_takes_constants_for_its_property_file(assay, tmp_path):
    (tmp_path / "more.props").write_text("const int k; P=? [ X x=k ]")
    more = ("--properties", tmp_path / "more.props", "--const", "k=0")
    assert replay(assay, tmp_path, "Pmax=? [ X x=4 ]", *more)[1]["value"] == pytest.approx(0.6, abs=0.05)


def test_a_strategy_for_a_recurring_goal_keeps_visiting_it(assay, tmp_path):
    again = ("-p", "P=? [ F[100,200] x=4 ]", "--run-length", 200, "--runs", 300)
    value, replayed = replay(assay, tmp_path, "Pmax=? [ G F x=4 ]", *again)
    assert replayed["lower"] <= value <= replayed["upper"]
    assert replayed["lower"] > value - 0.15


def test_runs_that_are_cut_off_widen_the_interval(assay, tmp_path):
    value, replayed = replay(assay, tmp_path, 'Pmax=? [ F "rich" ]', "--run-length", 3)
    assert replayed["lower"] < value - 0.2
    assert replayed["lower"] <= value <= replayed["upper"]
