"""Varied black boxes for the learning benchmark, generated from fixed seeds."""

import random
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

Row = dict[Any, float]  # successor: probability


@dataclass
class System:
    """An MDP whose best strategies need only the inputs and outputs so far."""

    name: str
    initial: Hashable
    output: Callable[[Any], str]
    rows: Callable[[Any], dict[str, Row]]
    properties: list[str]
    budget: int

    def dot(self) -> str:
        number = {self.initial: 0}
        order = [self.initial]
        lines = ["digraph system {"]
        for state in order:
            lines.append(f's{number[state]} [label="{self.output(state)}"];')
            for name, row in self.rows(state).items():
                for target, chance in row.items():
                    if target not in number:
                        number[target] = len(order)
                        order.append(target)
                    lines.append(f's{number[state]} -> s{number[target]} [label="{name}:{chance:.12g}"];')
        return "\n".join([*lines, '__start0 [label="", shape=none];', '__start0 -> s0 [label=""];', "}", ""])


def mix(*branches: tuple[Hashable, float]) -> Row:
    row: Row = {}
    for target, chance in branches:
        if chance > 0:
            row[target] = row.get(target, 0) + chance
    return row


def random_mdp(name: str, states: int, inputs: int, outputs: int, budget: int, seed: int = 1) -> System:
    """No two rows have the same probabilities, and outputs say little about the state."""
    rng = random.Random(seed)
    shown = {state: f"o{state % outputs}" for state in range(states)} | {-1: "goal", -2: "trap"}
    table: dict[int, dict[str, Row]] = {end: {f"i{i}": {end: 1.0} for i in range(inputs)} for end in (-1, -2)}
    for state in range(states):
        table[state] = {}
        for i in range(inputs):
            picked = rng.sample(range(states), rng.choice([1, 2, 2, 3]))
            weights = {target: rng.uniform(0.2, 1) for target in {shown[s]: s for s in picked}.values()}
            if rng.random() < 0.15:
                weights |= {-1: rng.uniform(0.05, 0.4), -2: rng.uniform(0.05, 0.4)}
            table[state][f"i{i}"] = {target: w / sum(weights.values()) for target, w in weights.items()}
    properties = [
        'Pmax=? [ F "goal" ]',
        'Pmax=? [ F<=8 "goal" ]',
        'Pmax=? [ !"o1" U "trap" ]',
        'Pmin=? [ G<=5 !"trap" ]',
    ]
    return System(name, 0, shown.__getitem__, table.__getitem__, properties, budget)


def lake(size: int = 6) -> System:
    """A grid with holes, where each cell has its own chance to slip."""
    rng = random.Random(8)
    cells = [(x, y) for x in range(size) for y in range(size)]
    ground = {cell: rng.choice(["ice", "snow", "rock"]) for cell in cells}
    ground |= {cell: "hole" for cell in rng.sample(cells[2:-1], size)} | {cells[-1]: "goal"}
    slip = {cell: 0 if ground[cell] == "rock" else rng.uniform(0.05, 0.3) for cell in cells}
    moves = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}

    def rows(cell: tuple[int, int]) -> dict[str, Row]:
        def moved(dx: int, dy: int) -> tuple[int, int]:
            target = (cell[0] + dx, cell[1] + dy)
            return target if target in ground and ground[cell] not in ("hole", "goal") else cell

        def row(dx: int, dy: int) -> Row:
            ahead, aside = moved(dx, dy), moved(-dy, dx)
            return (
                {ahead: 1} if ground[ahead] == ground[aside] else {ahead: 1 - slip[cell], aside: slip[cell]}
            )

        return {name: mix(*row(*move).items()) for name, move in moves.items()}

    properties = ['Pmax=? [ F<=12 "goal" ]', 'Pmax=? [ F<=16 "goal" ]', 'Pmax=? [ !"rock" U<=8 "hole" ]']
    return System("lake", (0, 0), ground.__getitem__, rows, properties, 60_000)


def retries(limit: int = 6) -> System:
    """A sender that counts its failures in secret, and gives up at the limit."""

    def rows(state: tuple[str, int]) -> dict[str, Row]:
        shown, failures = state
        if shown in ("sent", "gave_up"):
            return {name: {state: 1} for name in ("send", "burst", "wait")}

        def attempt(chance: float, cost: int) -> Row:
            failed = ("gave_up", 0) if failures + cost >= limit else ("timeout", failures + cost)
            return {("sent", 0): chance, failed: 1 - chance}

        return {"send": attempt(0.15, 1), "burst": attempt(0.25, 2), "wait": {("idle", failures): 1}}

    properties = ['Pmax=? [ F "sent" ]', 'Pmax=? [ F "gave_up" ]', 'Pmax=? [ F<=4 "sent" ]']
    return System("retries", ("idle", 0), lambda state: state[0], rows, properties, 20_000)


def queue(capacity: int = 8) -> System:
    """A buffer that shows its level only when it is empty or full, and refuses what it cannot do."""

    def rows(state: tuple[str, int]) -> dict[str, Row]:
        level = state[1]
        table: dict[str, Row] = {
            "poll": {("empty" if level == 0 else "full" if level == capacity else "some", level): 1}
        }
        if level < capacity:
            drop = 0.05 + 0.04 * level
            table["put"] = {("stored", level + 1): 1 - drop, ("dropped", level): drop}
        if level > 0:
            table["get"] = {("item", level - 1): 0.93, ("flushed", 0): 0.07}
        return table

    properties = [
        'Pmax=? [ F<=11 "full" ]',
        'Pmax=? [ !"dropped" U "full" ]',
        'Pmax=? [ !"flushed" U<=10 ("dropped" & X "dropped") ]',
    ]
    return System("queue", ("empty", 0), lambda state: state[0], rows, properties, 40_000)


def protocol(states: int = 24, inputs: int = 8) -> System:
    """Most inputs are ignored, and many steps fail at rates that are close but not equal."""
    rng = random.Random(3)
    table: dict[int, dict[str, Row]] = {}
    for state in range(states):
        onward = rng.randrange(inputs)
        table[state] = {}
        for i in range(inputs):
            if i != onward and rng.random() < 0.6:
                table[state][f"m{i}"] = {(rng.choice(["silence", "silence", "reject"]), state): 1}
                continue
            target = (state + 1) % states if i == onward else rng.randrange(states)
            fails = rng.uniform(0.06, 0.14) if state > 0 and rng.random() < 0.5 else 0
            reply = "open" if target == states // 2 else f"ack{rng.randrange(3)}"
            table[state][f"m{i}"] = mix(((reply, target), 1 - fails), (("crash", 0), fails))
    properties = ['Pmax=? [ F<=5 "crash" ]', 'Pmax=? [ F<=15 "crash" ]', 'Pmax=? [ F<=4 "open" ]']
    return System(
        "protocol", ("silence", 0), lambda state: state[0], lambda state: table[state[1]], properties, 60_000
    )


def gambler(goal: int = 9) -> System:
    """A walk between ruin and a prize, of which only the wins and losses show."""

    def rows(state: tuple[str, int]) -> dict[str, Row]:
        shown, wealth = state

        def bet(stake: int, chance: float) -> Row:
            if shown in ("rich", "broke"):
                return {state: 1}
            won = ("rich", goal) if wealth + stake >= goal else ("won", wealth + stake)
            return {won: chance, (("broke", 0) if wealth <= stake else ("lost", wealth - stake)): 1 - chance}

        return {"small": bet(1, 0.48), "large": bet(2, 0.43)}

    properties = ['Pmax=? [ F G "rich" ]', 'Pmin=? [ F "rich" ]', 'Pmax=? [ (F "lost") & (G !"broke") ]']
    return System("gambler", ("start", 4), lambda state: state[0], rows, properties, 60_000)


def hidden_job(seed: int) -> System:
    """Its stages show in no output. One input is the fastest in all, so seeing them would not help."""
    rng = random.Random(seed)
    stages, fastest = rng.choice([3, 4, 5, 6, 8, 12]), rng.uniform(0.3, 0.85)
    rates = [fastest, *(fastest * rng.uniform(0.3, 0.9) for _ in range(rng.randint(1, 3)))]
    rng.shuffle(rates)

    def rows(stage: int) -> dict[str, Row]:
        return {
            f"i{i}": mix((min(stage + 1, stages), rate), (stage, 1 - rate)) for i, rate in enumerate(rates)
        }

    horizon = max(stages + 1, round(stages / fastest * rng.uniform(0.85, 1.35)))
    properties = [f'Pmax=? [ F<={horizon} "done" ]']
    return System(
        f"job{seed}", 0, lambda stage: "done" if stage == stages else "busy", rows, properties, 20_000
    )


def hidden_jobs() -> list[System]:
    return [hidden_job(seed) for seed in range(100, 120)]


def systems() -> list[System]:
    return [
        random_mdp("random12", 12, 3, 4, 30_000),
        random_mdp("random50", 50, 4, 5, 150_000, seed=2),
        lake(),
        retries(),
        queue(),
        protocol(),
        gambler(),
    ]


def large_systems() -> list[System]:
    return [
        random_mdp("inputs100", 20, 100, 5, 500_000),
        random_mdp("outputs1000", 1000, 3, 1000, 500_000),
        random_mdp("states2000", 2000, 3, 20, 1_000_000),
    ]
