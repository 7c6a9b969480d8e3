"""`assay learn` on jobs whose progress is random and hidden, against the best fixed sequence of inputs."""

import shlex
import sys
from itertools import pairwise, product
from statistics import mean

import pytest

# Four stages, which `a` passes with 0.6 and `b` with 0.4. Half the resets fail.
OFTEN_BROKEN = """
import random, sys
random.seed(sys.argv[1])
for line in sys.stdin:
    if line.startswith("reset"):
        stage, broken = 0, random.random() < 0.5
    else:
        stage += random.random() < (0.6 if line.split()[-1] == "a" else 0.4)
    print("broken" if broken else "done" if stage >= 4 else "busy", flush=True)
"""


def job(path, rates, crash=0):
    """By stage and input, `rates` has the chance of going on. Nothing shows until the end or a crash."""
    lines = ["digraph job {", f's{len(rates)} [label="done"];', 'crashed [label="crashed"];']
    for at, by_input in enumerate(rates):
        lines.append(f's{at} [label="busy"];')
        for key, rate in by_input.items():
            lines.append(f's{at} -> s{at + 1} [label="{key}:{rate}"];')
            lines.append(f's{at} -> s{at} [label="{key}:{1 - rate - crash:.6g}"];')
            if crash:
                lines.append(f's{at} -> crashed [label="{key}:{crash}"];')
    path.write_text("\n".join([*lines, "__start0 -> s0;", "}"]))
    return path


def chance_of_ending(rates, inputs):
    chances = [1.0] + [0.0] * len(rates)
    for key in inputs:
        for at in reversed(range(len(rates))):
            moved = chances[at] * rates[at][key]
            chances[at] -= moved
            chances[at + 1] += moved
    return chances[-1]


def learned(assay, path, text, seeds, *more, budget=15000):
    words = ["--simulate", path, "--budget", budget, "-p", text, *more]
    return [assay.json("learn", *words, "--seed", seed)["results"][0] for seed in range(seeds)]


def covering(found, truth):
    return sum(result["lower"] <= truth <= result["upper"] for result in found)


@pytest.mark.parametrize(
    ("rates", "horizon", "best"),
    [
        pytest.param([{"a": 0.35, "b": 0.65, "c": 0.3}] * 5, 7, max, id="one input is the fastest"),
        pytest.param(
            [{"a": 0.7, "b": 0.3}] * 2 + [{"a": 0.3, "b": 0.7}] * 2, 7, max, id="each has its stages"
        ),
        pytest.param([{"a": 0.6, "b": 0.35}] * 4, 9, min, id="the slowest is sought"),
    ],
)
def test_inputs_that_make_hidden_progress_at_different_rates_are_told_apart(
    assay, tmp_path, rates, horizon, best
):
    truth = best(chance_of_ending(rates, inputs) for inputs in product(rates[0], repeat=horizon))
    found = learned(
        assay, job(tmp_path / "job.dot", rates), f'P{best.__name__}=? [ F<={horizon} "done" ]', 12
    )
    assert covering(found, truth) >= 10
    assert mean(abs(result["value"] - truth) for result in found) < 0.045


def test_shortcuts_that_are_only_noise_do_not_lift_the_value(assay, tmp_path):
    rates = [{"a": 0.45, "b": 0.38, "c": 0.22}] * 6
    truth = chance_of_ending(rates, "a" * 14)
    found = learned(assay, job(tmp_path / "job.dot", rates), 'Pmax=? [ F<=14 "done" ]', 10)
    assert covering(found, truth) >= 8
    assert mean(result["value"] for result in found) == pytest.approx(truth, abs=0.03)


def test_the_strategy_is_worth_the_value(assay, tmp_path):
    rates = [{"a": 0.3, "b": 0.6}] * 5
    path, strategy, text = job(tmp_path / "job.dot", rates), tmp_path / "best.json", 'Pmax=? [ F<=9 "done" ]'
    earned = []
    for seed in range(5):
        assay.json(
            "learn", "--simulate", path, "--budget", 20000, "-p", text, "--seed", seed, "--strategy", strategy
        )
        replayed = assay.json("replay", strategy, "--simulate", path, "-p", text, "--seed", seed)
        earned.append(replayed["results"][0]["value"])
    assert mean(earned) == pytest.approx(chance_of_ending(rates, "b" * 9), abs=0.025)


def test_the_least_expected_steps_are_those_of_the_fastest_input(assay, tmp_path):
    path = job(tmp_path / "job.dot", [{"a": 0.3, "b": 0.5}] * 4)
    assert covering(learned(assay, path, 'Rmin=? [ F "done" ]', 10, "--reward", 1), 4 / 0.5) >= 8


@pytest.mark.parametrize("bound", ["<=30", ""])
def test_a_crash_that_the_runs_seldom_show_is_allowed_for(assay, tmp_path, bound):
    rate, crash = 0.5, 0.0003
    path = job(tmp_path / "job.dot", [{"a": rate, "b": 0.3}] * 4, crash)
    truth = (rate / (rate + crash)) ** 4  # The bound takes off less than 1e-5.
    assert covering(learned(assay, path, f'Pmax=? [ F{bound} "done" ]', 10, budget=5000), truth) >= 9


def test_the_luck_of_the_resets_is_in_the_interval(assay):
    words = ["--inputs", "a,b", "--budget", 5000, "-p", 'Pmax=? [ F<=14 "done" ]']
    found = []
    for seed in range(20):
        system = shlex.join([sys.executable, "-c", OFTEN_BROKEN, str(seed)])
        found += assay.json("learn", "--run", system, *words, "--seed", seed)["results"]
    assert covering(found, chance_of_ending([{"a": 0.6}] * 4, "a" * 14) / 2) >= 17


def test_a_few_slow_runs_do_not_show_that_the_job_can_be_held_up(assay, tmp_path):
    rates = [{"a": 0.5, "b": 0.25, "c": 0.35}] * 8
    found = learned(assay, job(tmp_path / "job.dot", rates), 'Pmin=? [ F<=40 "done" ]', 12, budget=20000)
    assert covering(found, chance_of_ending(rates, "b" * 40)) >= 8


def test_runs_that_end_before_the_bound_cast_no_doubt_on_a_strategy_that_heeds_a_cue(assay, tmp_path):
    """A round takes six steps if the input that the cue names is held through three silent ones."""
    lines = ["digraph rounds {", "__start0 -> ask;"]
    for key in "ab":
        lines += [f'done -> ask [label="{key}:1"];']
        for cue in "ab":
            lines += [f'ask -> cue_{cue} [label="{key}:0.5"];', f'cue_{cue} -> {cue}0 [label="{key}:1"];']
            stages = [f"{cue}0", f"{cue}1", f"{cue}2", "done"]
            for at, after in pairwise(stages):
                lines += [
                    f'{at} [label="busy"];',
                    f'{at} -> {after if key == cue else at} [label="{key}:1"];',
                ]
    path = tmp_path / "rounds.dot"
    path.write_text("\n".join([*lines, "}"]))
    found = learned(assay, path, "Rmax=? [ C<=120 ]", 3, "--reward", "done=1", "--run-length", 50)
    assert mean(result["value"] for result in found) == pytest.approx(120 / 6, abs=0.5)
