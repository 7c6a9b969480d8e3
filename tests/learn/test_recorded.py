import math
import random
import re

import pytest


def test_runs_that_stop_at_a_final_output_give_the_value_of_the_tried_inputs(assay, tmp_path):
    runs = {"a,win": 30, "a,lose": 70, "b,win": 60, "b,lose": 40}
    lines = [f"idle,{step},{leave},end\n" * 3 * count for step, count in runs.items() for leave in "ab"]
    traces = tmp_path / "runs.csv"
    traces.write_text("".join(lines))
    results = assay.json("learn", traces, "-p", 'Pmin=? [ F "win" ]', "-p", 'Pmax=? [ F "win" ]')["results"]
    assert [result["value"] for result in results] == pytest.approx([0.3, 0.6], abs=0.03)


def write(folder, lines, name="runs.csv"):
    (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder / name


def first(assay, *words):
    return assay.json(*words)["results"][0]


def steps_of(path):
    """From a saved model: the output, the input, the next output and the count of each transition."""
    text = path.read_text()
    shows = dict(re.findall(r'^\s*(\w+) \[label="([^"]*)"', text, re.MULTILINE))
    return {(shows[a], key, shows[b]) for a, b, key in re.findall(r'(\w+) -> (\w+) \[label="(\w+):', text)}


def door_runs(tries_when_shut):
    """Only an open door is ever pushed, but for a few tries. Nothing else tells it from a shut one."""
    lines = ["shut,key,open,push,in"] * 900 + ["shut,key,open,push,stuck"] * 100
    return lines + ["shut,push,in"] * tries_when_shut


def test_a_step_that_a_state_never_tried_stays_unknown(assay, tmp_path):
    runs, model = write(tmp_path, door_runs(0)), tmp_path / "door.dot"
    result = first(assay, "learn", runs, "-p", 'Pmax=? [ F<=1 "in" ]', "-o", model)
    assert (result["value"], result["lower"], result["upper"]) == (0, 0, 1)
    known = {step for step in steps_of(model) if step[2] != "unknown"}
    assert known == {("shut", "key", "open"), ("open", "push", "in"), ("open", "push", "stuck")}
    assert first(assay, "verify", "--traces", runs, "-p", 'Pmax>=0.5 [ F<=1 "in" ]')["verdict"] == "undecided"
    assert "about" not in assay.run("learn", runs, "-p", 'Pmax=? [ F<=1 "in" ]').stdout


def test_a_step_tried_twice_borrows_no_certainty_from_another_state(assay, tmp_path):
    result = first(assay, "learn", write(tmp_path, door_runs(2)), "-p", 'Pmax=? [ F<=1 "in" ]')
    assert result["lower"] < 0.5 and result["upper"] == 1


def test_saved_counts_add_up_to_the_steps_taken(assay, tmp_path):
    edges = "".join(f'{a} -> {b} [label="toss:0.5"];' for a in "sht" for b in "ht")
    (tmp_path / "coin.dot").write_text(f"digraph {{ __start0 -> s; {edges} }}")
    found = assay.json(
        "learn", "--simulate", tmp_path / "coin.dot", "--budget", 500, "-o", tmp_path / "m.prism"
    )
    notes = re.findall(r"assay: seen (.*)", (tmp_path / "m.prism").read_text())
    assert sum(int(count) for note in notes for count in note.split()[3::2]) == 500 - found["runs"]


CALLS = ["ring"] * 200 + ["ring,talk"] * 600 + ["ring,talk,sale"] * 1200
SELLS = 'P>=0.8 [ F "sale" ]'


def test_runs_that_end_by_their_state_get_no_verdict_until_the_reading_is_given(assay, tmp_path):
    calls = write(tmp_path, random.Random(1).sample(CALLS, len(CALLS)))
    words = ["verify", "--traces", calls, "--chain", "-p"]
    unsaid = first(assay, *words, SELLS)
    assert unsaid["verdict"] == "undecided" and "--ends complete" in unsaid["reason"]
    assert first(assay, *words, SELLS, "--ends", "complete")["verdict"] == "fails"
    assert first(assay, *words, SELLS, "--ends", "cut")["verdict"] != "fails"
    assert first(assay, *words, 'P>=0.4 [ F<=2 "sale" ]')["verdict"] == "holds"


def test_an_interval_covers_both_readings(assay, tmp_path):
    words = ["learn", write(tmp_path, random.Random(1).sample(CALLS, len(CALLS))), "--chain", "-p"]
    both = first(assay, *words, 'P=? [ F "sale" ]')
    assert both["lower"] < 0.6 and both["upper"] == 1
    for formula, share in [('F "sale"', 0.6), ('F G "talk"', 0.3), ('G "ring"', 0.1)]:
        result = first(assay, *words, f"P=? [ {formula} ]", "--ends", "complete")
        assert share - 0.05 < result["lower"] < share < result["upper"] < share + 0.05


def test_held_out_runs_are_read_like_the_others(assay, tmp_path):
    words = ["--chain", "--ends", "complete", "--test", write(tmp_path, ["ring,talk"], "test.csv")]
    found = assay.json("learn", write(tmp_path, CALLS), *words)
    assert found["test"]["log_likelihood"] == pytest.approx(math.log(0.3))


def link_runs(seed, lengths, names=("get", "put", "idle", "ok", "slow", "lost")):
    """A `put` is lost with 0.1, or with 0.5 after a slow reply."""
    chance = random.Random(seed)
    get, put, idle, ok, slow, lost = names
    for _ in range(1500):
        run = [idle]
        for _ in range(chance.choice(lengths)):
            if chance.random() < 0.5:
                run += [get, slow if chance.random() < 0.4 else ok]
            else:
                run += [put, lost if chance.random() < (0.5 if run[-1] == slow else 0.1) else ok]
        yield ",".join(run)


LOSES = 0.4 * 0.5 + 0.6 * 0.1


@pytest.mark.parametrize("lengths", [[6], range(2, 12), [1] * 8 + [2] * 4 + [3] * 2 + [4, 5]])
def test_runs_that_are_cut_by_their_length_need_no_option(assay, tmp_path, lengths):
    words = ["learn", write(tmp_path, link_runs(1, lengths)), "-p", 'Pmax=? [ F<=8 "lost" ]']
    assert assay.json(*words) == assay.json(*words, "--ends", "cut")


def test_a_log_is_known_to_be_cut(assay, tmp_path):
    model, log, question = tmp_path / "link.dot", tmp_path / "log.csv", ["-p", 'Pmax=? [ F<=4 "lost" ]']
    assay.json("learn", write(tmp_path, link_runs(1, [6])), "-o", model)
    assay.json("learn", "--simulate", model, "--budget", 5000, "--log", log, *question)
    assert assay.json("learn", log, *question) == assay.json("learn", log, *question, "--ends", "cut")
    assert "is a log" in assay.run("learn", log, "--ends", "complete").stderr


def test_absorbing_labels_settle_a_verdict_on_recorded_runs(assay, tmp_path):
    lines = random.Random(1).choices(["new,send,done", "new,send,lost"], [9, 1], k=3000)
    words = [
        "verify",
        "--traces",
        write(tmp_path, lines),
        "-p",
        'P<=0.3 [ F<=3 "lost" ]',
        "--absorbing",
        "lost",
    ]
    assert first(assay, *words)["verdict"] == "undecided"
    assert first(assay, *words, "--absorbing", "done")["verdict"] == "holds"
    assert assay.run(*words, "--absorbing", "dome").returncode == 2


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_runs_and_the_names_of_symbols_do_not_matter(assay, tmp_path, seed):
    def learned(lines, lost="lost"):
        found = assay.json("learn", write(tmp_path, lines), "-p", f'Pmax=? [ F<=2 "{lost}" ]')
        return [found["model"]["states"], *(found["results"][0][key] for key in ("value", "lower", "upper"))]

    lines = list(link_runs(seed, range(2, 12)))
    plain = learned(lines)
    assert plain[0] == 4 and plain[2] < LOSES < plain[3]
    for order in (
        lines[::-1],
        sorted(lines),
        sorted(lines, key=len),
        random.Random(seed).sample(lines, 1500),
    ):
        assert learned(order) == pytest.approx(plain, abs=0.005)
    assert learned(link_runs(seed, range(2, 12), ("z", "a", "9", "é", "X y", "0")), "0") == plain
