"""The commands from Python: against closed forms, and against the command line."""

import enum
import math
import sys
from pathlib import Path

import pandas as pd
import pytest
from links import LOST, WORST_LOSS, Link, logged_runs

import assay

SERVICE = Path(__file__).resolve().parents[2] / "examples/retry/service.py"


def test_a_requirement_holds():
    result = assay.verify(Link(), 'P<=0.2 [ F "lost" ]', budget=5e4)
    assert result
    assert result.verdict == "holds"
    assert result.interval[0] <= WORST_LOSS <= result.interval[1]
    assert set(result.model.outputs) >= {"idle", "timeout", "lost", "delivered"}
    assert "holds" in str(result).lower()


def test_a_failing_strategy_replays():
    result = assay.verify(Link(), 'P<=0.03 [ F "lost" ]')
    assert not result
    assert (result.verdict, result.basis) == ("fails", "reproduced")
    assert "retry" in str(result.strategy)
    result.strategy.save("worst.json")
    for strategy in (result.strategy, "worst.json"):
        assert assay.replay(strategy, Link(), runs=2000).value == pytest.approx(WORST_LOSS, abs=0.025)


def test_several_properties():
    result = assay.verify(Link(), ['P<=0.3 [ F "lost" ]', 'P<=0.02 [ F "lost" ]'])
    assert [answer.verdict for answer in result.answers] == ["holds", "fails"]
    assert (result.verdict, bool(result[0]), bool(result)) == ("fails", True, False)
    with pytest.raises(AttributeError, match="2 properties"):
        _ = result.interval


def test_undecided_is_not_true():
    result = assay.verify(Link(), 'P<=0.101 [ F "lost" ]', budget=300, labels="lost")
    assert (result.verdict, bool(result)) == ("undecided", False)


def test_the_command_line_finds_the_same(cli, link_model):
    prop, system = "P<=0.2 [ F s=1 ]", assay.Simulation(link_model, {"loss": 0.3})
    played = ("--simulate", link_model, "--truth", "loss=0.3", "-p", prop, "--seed", 7)
    assert assay.verify(system, prop, seed=7).to_dict() == cli.json("verify", *played)
    assert assay.learn(system, prop, seed=7, budget=900).to_dict() == cli.json(
        "learn", *played, "--budget", 900
    )
    result = assay.verify(system, prop, seed=7, model=link_model, priors="loss=beta(2,2)")
    assert result.to_dict() == cli.json("verify", *played, "--model", link_model, "--prior", "loss=beta(2,2)")
    assert result.parameters["loss"].lower < 0.3 < result.parameters["loss"].upper


def test_the_package_holds_the_command(cli, python, link_model):
    words = ("check", link_model, "--const", "loss=0.3", "-p", LOST)
    assert python("-m", "assay", *words) == cli.run(*words).stdout != ""


def test_check(link_model):
    properties = [LOST, 'P<=0.2 [ F "lost" ]', 'Rmin=? [ F "lost" ]']
    result = assay.check(link_model, properties, constants={"loss": 0.25}, rewards="1")
    assert [answer.value for answer in result.answers] == pytest.approx([0.25, 0.25, math.inf])
    assert [answer.verdict for answer in result.answers] == [None, "fails", None]
    assert assay.check(result.model, "Pmax=? [ F s=2 ]").value == pytest.approx(0.75)
    assert (
        assay.Transition(0, "send", result.model.outputs.index("s=1&lost"), 0.25, None)
        in result.model.transitions
    )


def test_regions(link_model):
    result = assay.regions(link_model, 'P<=0.3 [ F "lost" ]', priors="loss=0..0.5")
    assert result.volume["holds"] == pytest.approx(0.6, abs=0.02)
    assert max(box.ranges["loss"][1] for box in result.boxes if box.verdict == "holds") <= 0.3
    assert "<svg" in result._repr_html_()


def test_a_command_as_the_system():
    result = assay.learn(assay.Command(f"{sys.executable} {SERVICE}"), budget=300, jobs=2)
    assert (result.steps, result.model.inputs) == (300, ["send", "retry", "wait"])
    with pytest.raises(assay.SystemFailure, match="ended without a reply"):
        assay.learn(assay.Command("read request"))


def test_inputs_and_outputs_may_be_any_values():
    Move = enum.Enum("Move", "UP DOWN")

    class Counter:
        inputs = frozenset(Move)

        def reset(self):
            self.count = 0
            return {"count": 0, "full": False}

        def step(self, move):
            self.count = min(self.count + 1, 2) if move is Move.UP else 0
            return {"count": self.count, "full": self.count == 2}

    result = assay.learn(Counter(), "Pmax=? [ F<=2 full & count=2 ]", budget=1500)
    assert result.model.inputs == ["DOWN", "UP"]
    assert "count=2&full=true" in result.model.outputs
    assert result.value == pytest.approx(1, abs=0.02)


def test_runs_read_the_same_from_files_lists_and_frames():
    assay.learn(Link(), budget=1000, log="runs.csv")
    runs = logged_runs("runs.csv")
    paired = [[run[0], *zip(run[1::2], run[2::2], strict=True)] for run in runs]
    steps = [(at, *step) for at, run in enumerate(paired) for step in [(None, run[0]), *run[1:]]]
    frame = pd.DataFrame(steps, columns=["Run", "input", "output"]).assign(step=1)
    expected = assay.learn("runs.csv", LOST).to_dict()
    for traces in ([Path("runs.csv")], runs, iter(paired), frame, frame.set_index("Run"), pd.DataFrame(runs)):
        assert assay.learn(traces, LOST, ends="cut").to_dict() == expected
    assert assay.learn(runs, test=paired).to_dict()["test"] == assay.learn(runs, test=frame).to_dict()["test"]
    assert assay.learn(Link(), traces=frame, budget=100).steps == 1100


def test_numbers_in_a_frame_stay_whole():
    frame = pd.DataFrame({"run": [1, 1, 1], "input": [None, 0, 1], "output": [5, 6, 5]})
    assert assay.learn(frame).model.inputs == ["0", "1"]


def test_a_tuple_in_a_recorded_run_is_one_output_unless_an_input_is_due():
    flat = [("up", "idle"), "send", ("full", "slow"), None]
    assert assay.learn([flat]).model.outputs[:2] == ["up&idle", "full&slow"]
    assert assay.learn([[("send", ("full", "slow"))]], mealy=True).model.outputs[:2] == ["&", "full&slow"]


def test_held_out_runs_keep_their_spaces():
    runs = [["idle", "send", " lost"], ["idle", "send", "ok "]]
    assert assay.learn(runs, test=runs).to_dict()["test"]["ruled_out"] == 0


class Echo:
    def __init__(self, *inputs):
        self.inputs = inputs

    def reset(self):
        return "idle"

    def step(self, input):
        return input


def test_symbols_that_look_like_options_are_printed_as_they_are():
    result = assay.verify(Echo("push --force now", "wait"), 'P<=0.5 [ X "push --force now" ]')
    assert result.verdict == "fails"
    assert str(result).count("push --force now") == 4


def test_binary_symbols_leave_a_log_that_can_be_read():
    learned = assay.learn(Echo(b"\x00\xff", "a\0"), budget=200, log="runs.csv")
    assert (
        assay.learn("runs.csv", literal=True).model.inputs == learned.model.inputs == [r"\x00\xff", r"a\x00"]
    )


class Mute(Link):
    def step(self, input):
        pass


@pytest.mark.parametrize(
    ("system", "options", "error", "message"),
    [
        (Link(), {"budgit": 5}, TypeError, "did you mean 'budget'"),
        (Link(), {"budget": -5}, assay.InputError, "budget cannot be -5"),
        (Link(), {"confidence": 95}, assay.InputError, "confidence= must lie between"),
        (Link(), {"jobs": 2}, assay.InputError, "needs a factory"),
        (Link(), {"timeout": 2}, assay.InputError, "cannot be cut short"),
        (Link(), {"inputs": [1, "1"]}, assay.InputError, "same name"),
        (lambda shared=Link(): shared, {"jobs": 2}, assay.InputError, "one object twice"),  # noqa: B008
        (Mute(), {}, assay.SystemFailure, "returned None"),
        (42, {}, assay.InputError, "neither a system"),
        (object, {}, assay.InputError, "is no system"),
        ([["idle", "send"]], {}, assay.InputError, "run 1: its last input has no output"),
        ([["idle", None, "lost"]], {}, assay.InputError, "run 1: .* has a gap"),
        ([[("send", "lost"), ("send", "ok")]], {}, assay.InputError, "mealy=True"),
        ([{"run": 1, "input": None, "output": "idle"}], {}, assay.InputError, "pandas.DataFrame"),
        ({"input": [None], "output": ["idle"]}, {}, assay.InputError, "pandas.DataFrame"),
        ("python3 adapter.py", {}, assay.InputError, "assay.Command"),
        ("missing.csv", {}, assay.InputError, "missing.csv"),
    ],
)
def test_mistakes_are_named(system, options, error, message):
    with pytest.raises(error, match=message):
        assay.learn(system, **options)


def test_a_typo_is_a_warning_and_then_an_error():
    with (
        pytest.warns(assay.AssayWarning, match="lost") as heard,
        pytest.raises(assay.InputError, match="labels="),
    ):
        assay.learn(Link(), 'Pmax=? [ F "lots" ]', budget=3000)
    assert heard[0].filename == __file__
