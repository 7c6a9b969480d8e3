"""What assay exports means the same to Storm and AALpy, and what they write means the same to assay."""

import csv
import random
import xml.etree.ElementTree as ET

import pytest
import stormpy
from aalpy.utils import load_automaton_from_file, save_automaton_to_file

INPUTS = ["GET /a", "GET_/a", "module", 'a:"b"->c', "日本語"]
OUTPUTS = ["init", "<script>x</script>", 'é, "not__lost"', "label\\", "minmax", "__start0", "lost"]
LOST = 'Pmax=? [ F<=3 "lost" ]'

QUEUE = """mdp
module queue
  n : [0..3]; up : bool init true;
  [put] n<3 & up -> 0.7:(n'=n+1) + 0.3:(up'=false);
  [put] n<2 & up -> 0.5:(n'=n+2) + 0.5:(n'=0);
  [] !up -> (up'=true);
endmodule
label "full" = n=3;
rewards "cost" [put] true : 2; !up : 0.5; endrewards
"""


def value(assay, model, text):
    return assay.json("check", model, "-p", text)["results"][0]["value"]


def storm_value(path, text):
    if path.suffix == ".drn":
        formula = stormpy.parse_properties(text)[0]
        model = stormpy.build_model_from_drn(str(path))
    else:
        program = stormpy.parse_prism_program(str(path))
        formula = stormpy.parse_properties(text, program)[0]
        model = stormpy.build_model(program, [formula])
    return stormpy.model_checking(model, formula).get_value(model.initial_states[0])


def reach(state, steps):
    """The highest chance that a state of AALpy's shows "lost" within so many steps."""
    if state.output == "lost" or steps == 0:
        return float(state.output == "lost")
    return max(
        (sum(p * reach(to, steps - 1) for to, p in row) for row in state.transitions.values()), default=0
    )


def learned(assay, folder, starts):
    rng = random.Random(1)
    with (folder / "runs.csv").open("w", newline="", encoding="utf-8") as file:
        for _ in range(600):
            run = [OUTPUTS[state := rng.randrange(starts)]]
            for action in rng.choices(range(len(INPUTS)), k=10):
                state = (state + (action if rng.random() < 0.3 else 1)) % len(OUTPUTS)
                run += [INPUTS[action], OUTPUTS[state]]
            csv.writer(file).writerow(run)
    assay.json("learn", folder / "runs.csv", "-o", folder / "learned.dot")
    return folder / "learned.dot"


@pytest.mark.parametrize("starts", [1, 2])
def test_awkward_symbols_load_everywhere(assay, tmp_path, starts):
    model = learned(assay, tmp_path, starts)
    expected = pytest.approx(value(assay, model, LOST))
    steps = 3 if starts == 1 else 4  # A random start needs a dummy state.
    for export in (tmp_path / "model.prism", tmp_path / "model.drn"):
        assay.json("convert", model, export)
        assert value(assay, export, LOST) == expected
        assert storm_value(export, LOST.replace("<=3", f"[{steps - 3},{steps}]")) == expected
    automaton = load_automaton_from_file(model, "mdp")
    assert reach(automaton.initial_state, steps) == expected
    assert len({name for state in automaton.states for name in state.transitions}) == len(INPUTS)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("F n=0", 0.25), ("F n<1", 0.25), ("F !up", 0.25), ("F n>=4", 0.5), ('F "deadlock"', 0)],
)
def test_what_was_never_tried_raises_no_maximum(assay, tmp_path, formula, expected):
    ends = ["n=0&up=false", "n=3&up=true", "n=4&up=true", "n=4&up=true"]
    (tmp_path / "runs.csv").write_text("".join(f"n=2&up=true,go,{end}\n" for end in ends * 25))
    export, text = tmp_path / "model.prism", f"Pmax=? [ {formula} ]"
    assay.json("learn", tmp_path / "runs.csv", "-o", export)
    assert value(assay, export, text) == pytest.approx(expected)
    assert storm_value(export, text) == pytest.approx(expected)


def test_a_random_start_shows_no_value_and_is_skipped_as_the_manual_says(assay, tmp_path):
    (tmp_path / "runs.csv").write_text("n=0,go,n=0\nn=1,go,n=2,go,n=2\nn=2,go,n=2\nn=2,go,n=2\n" * 25)
    export = tmp_path / "model.prism"
    assay.json("learn", tmp_path / "runs.csv", "-o", export)
    assert storm_value(export, "Pmax=? [ F n=0 ]") == pytest.approx(0.25)
    assert value(assay, export, "Pmax=? [ F<=1 n<2 ]") == pytest.approx(0.5)
    assert storm_value(export, "Pmax=? [ F[1,2] n<2 ]") == pytest.approx(0.5)


@pytest.mark.parametrize(("loop", "stuck"), [("", 0.25), ("[] x=2 -> true;", 0)])
def test_drn_keeps_deadlocks_and_what_never_holds_or_is_never_earned(assay, tmp_path, loop, stuck):
    source, export = tmp_path / "model.prism", tmp_path / "model.drn"
    source.write_text(
        f"mdp module m x : [0..2]; [] x=0 -> 0.75:(x'=1) + 0.25:(x'=2); [] x=1 -> true; {loop} endmodule\n"
        'label "never" = false; label "over" = x>0; rewards "free" x=0 : 0; endrewards'
    )
    assert assay.json("convert", source, export)["model"] == assay.json("check", export)["model"]
    questions = {
        'Pmax=? [ F "deadlock" ]': stuck,
        'Pmax=? [ F "never" ]': 0,
        'R{"free"}max=? [ F "over" ]': 0,
    }
    for text, expected in questions.items():
        assert (value(assay, export, text), storm_value(export, text)) == (expected, expected)


def test_an_output_named_init_keeps_its_meaning_under_the_name_that_is_given(assay, tmp_path):
    source = tmp_path / "model.dot"
    source.write_text("digraph { __start0 -> off; off -> init [label=0.25]; off -> dead [label=0.75] }")
    for export in (tmp_path / "model.prism", tmp_path / "model.drn"):
        assert 'ask them for "init_"' in assay.run("convert", source, export).stderr
        assert value(assay, export, 'P=? [ F "init" ]') == storm_value(export, 'P=? [ F "init_" ]') == 0.25


def test_variables_and_rewards_go_to_storm_and_come_back(assay, tmp_path):
    source, cost = tmp_path / "queue.prism", 'R{"cost"}max=? [ F "full" ]'
    source.write_text(QUEUE)
    expected = pytest.approx(storm_value(source, cost), rel=1e-4)
    for export in (tmp_path / "flat.prism", tmp_path / "flat.drn"):
        assay.json("convert", source, export)
        assert storm_value(export, cost) == expected
    down = "Pmax=? [ F<=3 n=2 & !up ]"
    assert storm_value(tmp_path / "flat.prism", down) == pytest.approx(storm_value(source, down))

    stormpy.io.export_to_drn(
        stormpy.build_model(stormpy.parse_prism_program(str(source))), str(tmp_path / "storm.drn")
    )
    assert value(assay, tmp_path / "storm.drn", cost) == expected


@pytest.mark.parametrize(
    ("kind", "node", "heads", "tails"),
    [
        ("mdp", "heads", "toss:", "toss:"),
        ("mc", "heads", "", ""),
        ("smm", "s1", "toss/heads:", "toss/tails:"),
    ],
)
def test_models_that_aalpy_saved(assay, tmp_path, kind, node, heads, tails):
    path = tmp_path / "coin.dot"
    path.write_text(
        f'digraph {{\ns0 [label="s0"];\ns1 [label="{node}"];\ns0 -> s1 [label="{heads}0.00001"];\n'
        f's0 -> s0 [label="{tails}0.99999"];\ns1 -> s1 [label="{heads}1"];\n__start0 -> s0;\n}}\n'
    )
    save_automaton_to_file(load_automaton_from_file(path, kind), path)
    assert value(assay, path, 'Pmax=? [ X "heads" ]') == pytest.approx(1e-5)


def test_a_drawing_shows_symbols_as_they_are(assay, tmp_path):
    assay.json("convert", learned(assay, tmp_path, 1), tmp_path / "model.svg")
    texts = {element.text for element in ET.parse(tmp_path / "model.svg").iterfind(".//{*}text")}
    assert set(OUTPUTS) <= texts
