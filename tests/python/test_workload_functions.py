"""Policies as workloads, on Gymnasium's environments and on other systems."""

import random
from functools import cache

import gymnasium
import numpy
import pytest

import assay

RETURN = 'R{"reward"}=? [ F "terminated" ]'


def best_policy(table, sweeps=200):
    """By value iteration on the environment's own table. It gives the action and the return in each state."""
    values = dict.fromkeys(table, 0.0)

    def worth(outcomes):
        return sum(p * (reward + (0 if is_over else values[to])) for p, to, reward, is_over in outcomes)

    for _ in range(sweeps):
        for state, row in table.items():
            values[state] = max(map(worth, row.values()))
    return {state: max(row, key=lambda action: worth(row[action])) for state, row in table.items()}, values


def test_cliff_walking_returns_what_its_table_says():
    cliff = gymnasium.make("CliffWalking-v1")
    policy, values = best_policy(cliff.unwrapped.P, 30)
    assert assay.learn(cliff, RETURN, workload=policy.get, budget=500).value == values[36] == -13
    plain = assay.GymnasiumSystem(
        cliff, actions=["up", "right", "down", "left"], output=lambda observation, reward: "walking"
    )
    assert assay.learn(plain, RETURN, workload=policy.get, budget=500).value == -13
    slippery = gymnasium.make("CliffWalking-v1", is_slippery=True)
    policy, values = best_policy(slippery.unwrapped.P, 600)
    lower, upper = assay.learn(slippery, RETURN, workload=policy.get, budget=30_000, confidence=0.99).interval
    assert lower <= values[36] <= upper < lower + 8


def test_taxi_returns_what_its_table_says():
    taxi = gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi-")))
    policy, values = best_policy(taxi.unwrapped.P, 30)
    exact = numpy.dot(taxi.unwrapped.initial_state_distrib, list(values.values()))
    result = assay.learn(taxi, RETURN, workload=policy.get, budget=15_000, confidence=0.99)
    assert result.interval[0] <= exact <= result.interval[1] < result.interval[0] + 0.5
    assert result.measurements["reward"].quantiles[1.0] == 20


def blackjack_return():
    """Of a player who draws to 17, as the dealer does, but loses if both go bust."""

    @cache
    def ends(total, has_ace):
        best = total + 10 * (has_ace and total <= 11)
        if best >= 17:
            return numpy.eye(23)[min(best, 22)]
        return sum(ends(total + min(card, 10), has_ace or card == 1) for card in range(1, 14)) / 13

    return -(ends(0, False)[22] ** 2)


def test_blackjack_gets_a_verdict_on_its_return():
    game = gymnasium.make("Blackjack-v1", sab=False)
    result = assay.verify(
        game,
        ['R{"reward"}>=0 [ C<=10 ]', 'R{"reward"}>=-0.2 [ F "terminated" ]'],
        workload=lambda hand: hand[0] < 17,
        measures={"reward": (-1, 1)},
    )
    assert [(answer.verdict, answer.basis) for answer in result.answers] == [
        ("fails", "sampled"),
        ("holds", "model"),
    ]
    assert all(answer.interval[0] <= blackjack_return() <= answer.interval[1] for answer in result.answers)
    assert result.steps < 20_000


def test_a_function_sees_the_latest_output(link_model):
    def eager(output):
        return "send" if output.startswith("s=0") else "wait"

    link = assay.Simulation(link_model)
    options = {"constants": {"loss": 0.25}}
    result = assay.verify(link, 'P<=0.1 [ F<=3 "lost" ]', workload=eager, **options)
    assert (result.verdict, result[0].likeliest_runs[0][1]) == ("fails", "send")
    assert assay.check(link_model, 'P=? [ X "lost" ]', workload=eager, **options).value == 0.25
    assert (
        assay.check(link_model, 'P=? [ X "lost" ]', workload={"send": 1, "wait": 4}, **options).value == 0.05
    )
    learned = assay.learn(link, 'P=? [ X "lost" ]', workload={"send": 1, "wait": 4}, budget=100, **options)
    assert '"send" (20%)' in str(learned.strategy)
    assert assay.check(link_model, 'P=? [ X "lost" ]', workload=learned.strategy, **options).value == 0.05
    with pytest.raises(assay.InputError, match="always choose the same"):
        assay.check(
            link_model, 'P=? [ X "lost" ]', workload=lambda _: random.choice(["send", "wait"]), **options
        )
    with pytest.raises(assay.InputError, match="`sned`"):
        assay.learn(link, workload=lambda _: "sned", **options)
    with pytest.raises(ZeroDivisionError):
        assay.learn(link, workload=lambda _: 1 / 0, **options)
