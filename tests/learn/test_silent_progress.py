"""`assay learn` on jobs whose progress is random and hidden, against the best fixed sequence of inputs."""

from itertools import product
from statistics import mean

import pytest


def job(path, rates):
    """By stage and input, `rates` has the chance of going on. Nothing shows until the end."""
    lines = ["digraph job {", f's{len(rates)} [label="done"];']
    for at, by_input in enumerate(rates):
        lines.append(f's{at} [label="busy"];')
        for key, rate in by_input.items():
            lines.append(f's{at} -> s{at + 1} [label="{key}:{rate}"];')
            lines.append(f's{at} -> s{at} [label="{key}:{1 - rate:.6g}"];')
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


def learned(assay, path, text, seeds, *more):
    words = ["--simulate", path, "--budget", 15000, "-p", text, *more]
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
    assert mean(abs(result["value"] - truth) for result in found) < 0.03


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
