"""Wrong and undecided black-box verdicts for each kind of property, on small random systems."""

import argparse
import math
import random
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from harness import assay, table, table_row
from learning_systems import Row, System
from verdicts import Outcome, outcome_of

BUDGET = 100_000
# A threshold lies so far from the value: for a reward, this share of it.
PROBABILITY_MARGIN = 0.08
REWARD_MARGIN = 0.2
QUERIES = [
    'P{}[ F<=6 "bad" ]',
    'P{}[ F "bad" ]',
    'P{}[ !"busy" U "good" ]',
    'P{}[ G<=10 !"bad" ]',
    'P{}[ X X "busy" ]',
    'P{}[ G ("busy" => F<=2 "good") ]',
    'P{}[ F G "bad" ]',
    'P{}[ G F "good" ]',
    "R{}[ C<=6 ]",
    'R{}[ F ("good" | "bad") ]',
]
LABELS = ["--labels", "good,bad,busy"]


def small_system(rng: random.Random) -> System:
    """States share outputs and refuse some inputs. The two ends repeat for ever, or refuse every input."""
    inputs = ["get", "put", "wait", "stop"][: rng.randint(1, 4)]
    shown = ["idle", "busy", *rng.choices(["idle", "busy", "slow", "full"], k=rng.randint(0, 8))]
    states = range(len(shown))
    shown += ["good", "bad"]
    ends = (len(shown) - 2, len(shown) - 1)
    refusing, ending = rng.choice([0, 0.3]), rng.choice([0.3, 0.6, 1])

    def row() -> Row:
        targets = {shown[state]: state for state in rng.choices(states, k=rng.randint(1, 3))}.values()
        weights = {target: rng.uniform(0.2, 1) for target in targets}
        if rng.random() < ending:
            weights |= {end: rng.uniform(0.05, 0.5) for end in ends}
        return {target: weight / sum(weights.values()) for target, weight in weights.items()}

    rows = [
        {name: row() for name in [each for each in inputs if rng.random() >= refusing] or inputs[:1]}
        for _ in states
    ]
    rows += [{name: {end: 1.0} for name in rng.choice([inputs, inputs, []])} for end in ends]
    return System("small", 0, shown.__getitem__, rows.__getitem__, properties=[], budget=BUDGET)


def outcomes(query: str, folder: Path, seed: int) -> Iterator[Outcome]:
    """For a threshold on either side of the value, where there is room for one."""
    rng = random.Random(f"{query} {seed}")
    path = folder / f"{QUERIES.index(query)}-{seed}.dot"
    path.write_text(small_system(rng).dot())
    extreme, bound = rng.choice([("max=? ", "<="), ("min=? ", ">=")])
    is_reward = query.startswith("R")
    rewards = ["--reward", "1", "--reward", "busy=2"] * is_reward
    checked = assay("check", path, "-p", query.format(extreme), *rewards)
    if checked.status != 0:  # A label that no state has.
        return
    value = float(checked.answer["results"][0]["value"])
    margin = REWARD_MARGIN * value if is_reward else PROBABILITY_MARGIN
    for threshold in (value - margin, value + margin):
        if not 0 < threshold < (math.inf if is_reward else 1):
            continue
        words = ["-p", query.format(f"{bound}{threshold:.4f} "), *rewards, *LABELS, "--seed", str(seed)]
        found = assay("verify", "--simulate", path, *words, "--budget", BUDGET).answer
        if "lower" in found["results"][0]:  # Not if the threshold alone decides.
            yield outcome_of(found, value, "fails" if (value < threshold) == (bound == "<=") else "holds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=60, help="for each kind of property")
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.systems)
    print(table(["property", "campaigns", "wrong", "undecided", "steps", "intervals cover"]))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        for query in QUERIES:
            by_seed: list[Future[list[Outcome]]] = [
                pool.submit(list, outcomes(query, Path(folder), seed)) for seed in seeds
            ]
            found = [each for some in by_seed for each in some.result()]
            cells = [
                "`" + query.format(" ").replace("|", r"\|") + "`",
                len(found),
                sum(each.is_wrong for each in found),
                sum(each.is_undecided for each in found),
                f"{statistics.median(each.steps for each in found):,.0f}",
                f"{statistics.mean(each.covers_truth for each in found):.0%}",
            ]
            print(table_row(cells), flush=True)


if __name__ == "__main__":
    main()
