import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

COMMANDS = ["verify", "learn", "check", "regions", "replay", "simulate", "serve", "convert"]
LINK = """mdp
const double loss;
module link
  s : [0..2];
  [send] s=0 -> loss:(s'=1) + 1-loss:(s'=2);
  [clear] s>0 -> (s'=0);
endmodule
label "lost" = s=1;
"""
SIMULATED = "--simulate link.prism --const loss=0.25"


@pytest.fixture(autouse=True)
def link(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("link.prism").write_text(LINK)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manual_has_its_options(assay, command):
    text = assay.run(command, "--help").stdout
    assert re.search(rf"Example:\n +assay .*{command}", text)
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    assert [name for name in re.findall(r"--[a-z-]+", text) if name not in manual] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name a command"),
        ("verfy", "`verfy` is no command"),
        ("learn --bugdet 5", "no option --bugdet here; the nearest is --budget"),
        ("check link.prism true", "such as -p"),
        ("check link.prism -p 'P<=5% [ X s=1 ]'", "0.05 for 5%"),
        ("check link.prism -p 'P≤0.1 [ X s=1 ]'", "as <="),
        ("check link.prism -p \"P<=0.1 [ X 'lost' ]\"", "double quotes"),
        ("check link.dot --const loss=1", "no constants"),
        ("learn link.prism", "--simulate plays"),
        ("learn LINK.GV", "--simulate plays"),
        (f"verify {SIMULATED} -p 'R<=1 [ C<=5 ]' --reward [sned]=1", "names the input `sned`"),
        (f"learn {SIMULATED} --log runs.csv --report runs.csv.stakes", "named twice"),
        ("replay s.json --run cat --report s.json", "named twice"),
        ("check link.prism --test runs.csv --report runs.csv", "named twice"),
        (f"learn {SIMULATED} --test runs.csv --strategy runs.csv", "named twice"),
        ("learn", "name a system"),
        (f"verify {SIMULATED}", "give a property"),
        (f"verify {SIMULATED} -p 'Pmax=? [ X \"lost\" ]'", "no threshold"),
        (f"learn {SIMULATED} --run cat", "only one of"),
        (f"learn {SIMULATED} --budget 2.5", "--budget: `2.5` is not a whole number"),
        (f"learn {SIMULATED} --confidence 95", "between 0 and 1"),
        (f"learn {SIMULATED} --design clever", "auto, random"),
        (f"learn {SIMULATED} -o link.prism", "named twice"),
        (f"learn {SIMULATED} --budget 99 -p 'Pmax=? [ X \"Lost\" ]'", 'nearest: "lost"'),
        ("convert link.prism ./link.prism", "named twice"),
        ("learn --connect 9000", "HOST:PORT"),
        ("learn --run cat --truth loss=0.1", "goes with --simulate"),
    ],
)
def test_bad_usage_is_explained(assay, words, message):
    done = assay.run(*shlex.split(words))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    "option", ["-o a/m.dot", "--strategy a/s.json", "--report a/r.html", "--log a/l.csv"]
)
def test_an_unwritable_path_is_found_before_the_system_starts(assay, option):
    done = assay.run("learn", "--run", "touch started", *option.split())
    assert done.returncode == 2
    assert option.split()[1] in done.stderr
    assert not Path("started").exists()


@pytest.mark.parametrize("text", ["dear,diary\nunfinished", "one line"])
def test_a_file_that_is_no_log_is_left_as_it_was(assay, text):
    Path("notes.txt").write_text(text)
    assert assay.run("learn", *SIMULATED.split(), "--log", "notes.txt").returncode == 2
    assert Path("notes.txt").read_text() == text
    assert not Path("notes.txt.stakes").exists()


def test_an_input_that_is_never_accepted_draws_a_warning(assay):
    words = ["learn", *SIMULATED.split(), "--budget", 300, "--inputs"]
    assert "refused `claer` every time" in assay.run(*words, "send,claer").stderr
    assert assay.run(*words, "send,clear").stderr == ""


@pytest.mark.parametrize("name", ["link.prism", "link.dot", "link.drn", "link.props", "s.json"])
@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_line_ends_make_no_difference(assay, name, end):
    Path("link.prism").write_text("// A link.\n" + LINK.replace("loss;", "loss = 0.25;"))
    Path("link.props").write_text('// One step.\nPmax=? [ X "lost" ]\nPmin=? [ X s=2 ]\n')
    for export in ("link.dot", "link.drn"):
        assay.json("convert", "link.prism", export)
    model = name if name.endswith(("dot", "drn")) else "link.prism"
    words = ["check", model, "--properties", "link.props", "--strategy", "s.json"]
    if name == "s.json":
        assay.json(*words)
        words = ["replay", name, "--simulate", model]
    clean = assay.json(*words)
    Path(name).write_text(Path(name).read_text(), newline=end)
    assert assay.json(*words) == clean


@pytest.mark.parametrize("command", ["check", "learn --budget 3000 --simulate", "verify --simulate"])
def test_a_strategy_needs_no_property_file(assay, command):
    assay.json("convert", "link.prism", "link.dot", "--const", "loss=0.25")
    Path("link.props").write_text("const int k = 1; formula bad = s=1; P<=0.1 [ F<=k bad ]")
    assay.json(*command.split(), "link.dot", "--properties", "link.props", "--strategy", "s.json")
    replayed = assay.json("replay", "s.json", "--simulate", "link.dot")["results"][0]
    assert replayed["value"] == pytest.approx(0.25, abs=0.05)


def test_the_saved_strategy_is_that_of_the_first_failure(assay):
    properties = ["-p", "P<=0.5 [ X s=1 ]", "-p", "P<=0.5 [ X s=2 ]"]
    assay.json("check", "link.prism", "--const", "loss=0.25", *properties, "--strategy", "s.json")
    assert "X s=2" in Path("s.json").read_text()


def test_serve_plays_the_model(assay):
    script = "inputs\r\n" + "reset\nstep clear\nstep send\n" * 2000
    words = ["serve", "link.prism", "--truth", "loss=0.25", "--seed", 1]
    served = [assay.run(*words, input=script, env={"ASSAY_INDEX": index}).stdout for index in "001"]
    assert served[0] == served[1] != served[2]
    first, *replies = served[0].splitlines()
    assert sorted(first.split(",")) == ["clear", "send"]
    assert set(replies[0::3]) == {"s=0"}
    assert set(replies[1::3]) == {"!disabled"}
    assert Counter(replies[2::3]) == pytest.approx({"s=1": 500, "s=2": 1500}, abs=80)


def test_simulated_runs_give_the_model_back(assay):
    words = ["simulate", "link.prism", "--const", "loss=0.25", "--runs", 500]
    written = assay.json(*words, "-o", "runs.csv")
    assert assay.run(*words).stdout == Path("runs.csv").read_text()
    learned = assay.json("learn", "runs.csv", "-p", 'Pmax=? [ X "lost" ]')
    assert (learned["runs"], learned["steps"]) == (500, written["steps"])
    assert learned["results"][0]["value"] == pytest.approx(0.25, abs=0.03)


def test_convert_keeps_the_value(assay):
    assay.json("convert", "link.prism", "link.drn", "--const", "loss=0.25")
    assay.json("convert", "link.drn", "link.dot")
    assert assay.json("check", "link.dot", "-p", 'Pmax=? [ X "lost" ]')["results"][0][
        "value"
    ] == pytest.approx(0.25)


def test_an_export_keeps_its_untried_inputs_when_it_is_given_a_constant(assay):
    Path("runs.csv").write_text("idle,a,x,a,done\nidle,b,x,a,idle\n")
    assay.json("learn", "runs.csv", "-o", "learned.prism")
    words = ["check", "learned.prism", "-p", 'Pmax=? [ X X "x" ]']
    before = assay.json(*words)
    assert before["results"][0]["upper"] > before["results"][0]["value"] + 0.1
    Path("learned.prism").write_text(Path("learned.prism").read_text() + "const int k;\n")
    assert assay.json(*words, "--const", "k=1") == before


def test_a_seed_gives_one_result(assay):
    words = ["learn", *SIMULATED.split(), "--budget", "2e3", "-p", 'Pmax=? [ X "lost" ]']
    first = assay.json(*words, "--seed", 1, "--threads", 1)
    assert first["steps"] == 2000
    assert first == assay.json(*words, "--seed", 1, "--threads", 2) != assay.json(*words, "--seed", 2)


@pytest.mark.parametrize(
    ("threshold", "budget", "status"), [(0.6, 50_000, 0), (0.1, 50_000, 1), (0.25, 40, 3)]
)
def test_the_verdict_sets_the_exit_status(assay, threshold, budget, status):
    words = ["verify", *SIMULATED.split(), "--labels", "lost", "--budget", budget]
    assert assay.run(*words, "-p", f'P<={threshold} [ X "lost" ]').returncode == status
