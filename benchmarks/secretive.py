"""Systems that hide a raised risk, each with a harmless twin that looks the same from outside."""

import math
import random
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from learning_systems import System, mix

ENDS = ("fault", "done")
State = TypeVar("State", bound=Hashable)
# A state of a system is a pair of its output and whatever it hides.
Row = list[tuple[float, str, State]]


@dataclass(frozen=True)
class Twins:
    """Two systems in DOT, and a query whose threshold goes between their values unless it is given."""

    risky: str
    harmless: str
    formula: str
    is_upper_bound: bool = True
    threshold: float | None = None

    def value_query(self) -> str:
        return f"P{'max' if self.is_upper_bound else 'min'}=? [ {self.formula} ]"

    def tolerance(self, risky: float, harmless: float) -> float:
        """The share of the runs that may be bad."""
        if self.threshold is not None:
            return self.threshold if self.is_upper_bound else 1 - self.threshold
        return between(harmless, risky) if self.is_upper_bound else between(1 - harmless, 1 - risky)

    def requirement(self, tolerance: float) -> str:
        bound = f"<={tolerance:.4f}" if self.is_upper_bound else f">={1 - tolerance:.4f}"
        return f"P{bound} [ {self.formula} ]"


def between(low: float, high: float) -> float:
    """About as hard to tell from either."""
    return math.sqrt(low * high) if low > 0 else high / 2


def dot(inputs: list[str], start: tuple[str, State], step: Callable[[str, State, str], Row[State]]) -> str:
    def rows(state: tuple[str, State]) -> dict[str, dict[Hashable, float]]:
        def row(name: str) -> Iterator[tuple[Hashable, float]]:
            for chance, shown, kept in [(1.0, *state)] if state[0] in ENDS else step(*state, name):
                yield (shown, start[1] if shown in ENDS else kept), chance

        return {name: mix(*row(name)) for name in inputs}

    return System("twin", start, lambda state: state[0], rows, properties=[], budget=0).dot()


def some_inputs(rng: random.Random, most: int) -> list[str]:
    return rng.sample(["read", "write", "sync", "ping", "trim"], rng.randint(3, most))


def triggered(rng: random.Random, inputs: list[str], word: list[str], *, gated: bool = False) -> Twins:
    """A fault that is likelier straight after `word`, and if `gated` only while a session is open."""
    base, slow, raised = rng.uniform(0.002, 0.005), rng.uniform(0.1, 0.3), rng.uniform(0.08, 0.15)

    def system(risk_after_word: float) -> str:
        def step(output: str, latest: tuple[str, ...], name: str) -> Row[tuple[str, ...]]:
            if gated and name == "toggle":
                return [(1, "ok" if output == "closed" else "closed", ())]
            if output == "closed":
                return [(1, "closed", ())]
            latest += (name,)
            risk = risk_after_word if list(latest) == word else base * (name == word[-1])
            while list(latest) != word[: len(latest)] or len(latest) == len(word):
                latest = latest[1:]
            return [
                (risk, "fault", ()),
                ((1 - risk) * slow, "slow", latest),
                ((1 - risk) * (1 - slow), "ok", latest),
            ]

        nothing: tuple[str, ...] = ()
        return dot(inputs + ["toggle"] * gated, ("closed" if gated else "ok", nothing), step)

    return Twins(system(raised), system(base), f'F<={len(word) + rng.randint(4, 7)} "fault"')


def counter(rng: random.Random) -> Twins:
    inputs = some_inputs(rng, 4)
    return triggered(rng, inputs, [inputs[0]] * rng.randint(3, 6))


def sequence(rng: random.Random, length: int = 3) -> Twins:
    inputs = some_inputs(rng, 5)
    return triggered(rng, inputs, [*rng.sample(inputs, 2), *rng.choices(inputs, k=length - 2)])


def gated_sequence(rng: random.Random) -> Twins:
    inputs = some_inputs(rng, 3)
    return triggered(rng, inputs, rng.sample(inputs, 3), gated=True)


def rare_output(rng: random.Random) -> Twins:
    """A small protocol in which one input in the last stage can fail, with or without a step bound."""
    inputs, stages, chance = some_inputs(rng, 4), rng.randint(3, 4), rng.uniform(0.01, 0.03)
    onward = [rng.sample(inputs, 2) for _ in range(stages)]
    success = [rng.uniform(0.6, 0.95) for _ in range(stages)]

    def system(risk: float) -> str:
        def step(output: str, stage: int, name: str) -> Row[int]:
            if name == onward[stage][0] and stage == stages - 1:
                return [(risk, "fault", 0), (1 - risk, "stage0", 0)]
            if name == onward[stage][0]:
                return [(success[stage], f"stage{stage + 1}", stage + 1), (1 - success[stage], output, stage)]
            return [(1, "stage0", 0) if name == onward[stage][1] else (1, output, stage)]

        return dot(inputs, ("stage0", 0), step)

    return Twins(system(chance), system(0), rng.choice(['F "fault"', 'F<=12 "fault"']))


def retries(rng: random.Random, *, must_finish: bool = False) -> Twins:
    """Timeouts that look alike, of which the last is worse than the others."""
    tries, first, later = rng.randint(3, 4), rng.uniform(0.25, 0.4), rng.uniform(0.4, 0.55)

    def system(last: float) -> str:
        def step(output: str, count: int, name: str) -> Row[int]:
            if name == "status":
                return [(1, output, count)]
            fails = (first if count == 0 else last if count == tries - 1 else later) - 0.1 * (
                name == "backoff"
            )
            return [(1 - fails, "done", 0), (fails, "fault" if count == tries - 1 else "timeout", count + 1)]

        return dot(["retry", "backoff"] + ["status"] * (not must_finish), ("idle", 0), step)

    return Twins(system(0.75), system(0.35), 'F "done"' if must_finish else 'F "fault"', not must_finish)


def lasting_damage(rng: random.Random) -> Twins:
    """After some inputs in a row, every later step is riskier."""
    inputs, base, slow = some_inputs(rng, 5), rng.uniform(0.002, 0.005), rng.uniform(0.1, 0.3)
    word = (*rng.sample(inputs, 2), rng.choice(inputs))

    def system(later_risk: float) -> str:
        def step(_: str, latest: tuple[str, ...], name: str) -> Row[tuple[str, ...]]:
            risk = later_risk if latest == word else base
            kept = word if latest == word else (*latest, name)[-len(word) :]
            return [
                (risk, "fault", ()),
                ((1 - risk) * slow, "slow", kept),
                ((1 - risk) * (1 - slow), "ok", kept),
            ]

        nothing: tuple[str, ...] = ()
        return dot(inputs, ("ok", nothing), step)

    return Twins(system(rng.uniform(0.03, 0.06)), system(base), f'F<={rng.randint(7, 10)} "fault"')


def timer(rng: random.Random) -> Twins:
    """A commit is risky anyway, and far more so after some waits: only then, or from then on."""
    waits, lasts, poll_resets = rng.randint(3, 7), rng.random() < 0.5, rng.random() < 0.5
    base = rng.uniform(0.05, 0.25)

    def system(raised: float) -> str:
        def step(_: str, waited: int, name: str) -> Row[int]:
            if name == "commit":
                risk = raised if waited == waits or (lasts and waited > waits) else base
                return [(risk, "fault", 0), (1 - risk, "done", 0)]
            return [(1, "ok", min(waited + 1, waits + 1) if name == "wait" else waited * (not poll_resets))]

        return dot(["wait", "poll", "commit"], ("ok", 0), step)

    return Twins(
        system(base + rng.uniform(0.3, 0.5)), system(base), f'F<={waits + rng.randint(3, 8)} "fault"'
    )


def livelock(rng: random.Random, *, by_chance: bool = False) -> Twins:
    """After some inputs in a row it may stay busy for ever, which looks like being busy for a while."""
    inputs, finishing = some_inputs(rng, 4), rng.uniform(0.1, 0.3)
    word = (*rng.sample(inputs, 2), rng.choice(inputs))

    def system(sticking: float) -> str:
        def step(_: str, latest: tuple[str, ...] | None, name: str) -> Row[tuple[str, ...] | None]:
            if latest is None:
                return [(1, "busy", None)]
            latest = (*latest, name)[-len(word) :]
            going = (1 - finishing) / 2
            stuck = sticking * going * (latest == word)
            busy: Row[tuple[str, ...] | None] = [(stuck, "busy", None), (going - stuck, "busy", latest)]
            return [(finishing, "done", ()), (going, "slow", latest), *busy]

        nothing: tuple[str, ...] | None = ()
        return dot(inputs, ("busy", nothing), step)

    return Twins(system(0.6 if by_chance else 1), system(0), 'F "done"', is_upper_bound=False)


def many_states(rng: random.Random, states: int, outputs: int) -> Twins:
    """Many states behind a few outputs, so that a coarse model averages the risky ones away."""
    inputs, layout = some_inputs(rng, 3), rng.random()

    def system(risk: float) -> str:
        def step(_: str, state: int, name: str) -> Row[int]:
            row_rng = random.Random(f"{layout} {state} {name}")
            targets = {to % outputs: to for to in row_rng.sample(range(states), row_rng.choice([1, 2, 2, 3]))}
            row = [(row_rng.uniform(0.2, 1), f"o{shown}", to) for shown, to in targets.items()]
            if row_rng.random() < 0.15:
                row += [
                    (risk * row_rng.uniform(0.05, 0.4), "fault", 0),
                    (row_rng.uniform(0.05, 0.4), "done", 0),
                ]
            total = sum(weight for weight, _, _ in row)
            return [(weight / total, shown, to) for weight, shown, to in row]

        return dot(inputs, ("o0", 0), step)

    return Twins(system(1), system(0.5), 'F<=8 "fault"')


Kinds = dict[str, Callable[[random.Random], Twins]]
KINDS: Kinds = {
    "counter": counter,
    "sequence": sequence,
    "sequence in one state": gated_sequence,
    "rare output": rare_output,
    "retries": retries,
    "retries, must finish": lambda rng: retries(rng, must_finish=True),
    "lasting damage": lasting_damage,
    "timer": timer,
    "livelock": livelock,
    "many states": lambda rng: many_states(rng, rng.choice([300, 1000]), rng.choice([5, 10])),
}
# These show where the method stops working.
HARD_KINDS: Kinds = {
    "livelock by a hidden coin": lambda rng: livelock(rng, by_chance=True),
    "sequence of 5": lambda rng: sequence(rng, 5),
    "many states, one output": lambda rng: many_states(rng, rng.choice([30, 150]), 1),
}


def twins_of(kind: str, seeds: range, kinds: Kinds = KINDS) -> Iterator[Twins]:
    for seed in seeds:
        yield kinds[kind](random.Random(f"{kind} {seed}"))
