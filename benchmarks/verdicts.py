"""How often black-box verdicts are wrong, on systems that hide a fault and on their harmless twins."""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Json, ask
from secretive import DEEPER_KINDS, KINDS, Twins, twins_of

BUDGET = 200_000


@dataclass(frozen=True)
class Outcome:
    is_wrong: bool
    is_undecided: bool
    covers_truth: bool
    steps: int


def outcome_of(found: Json, value: float, wrong_verdict: str) -> Outcome:
    result = found["results"][0]
    covers = float(result["lower"]) - 1e-6 <= value <= float(result["upper"]) + 1e-6
    return Outcome(
        result["verdict"] == wrong_verdict, result["verdict"] == "undecided", covers, found["steps"]
    )


def verify_twins(twins: Twins, seed: int) -> tuple[Outcome, Outcome]:
    """The outcomes on the risky system and on the harmless one."""
    with tempfile.TemporaryDirectory() as folder:
        risky, harmless = Path(folder, "risky.dot"), Path(folder, "harmless.dot")
        risky.write_text(twins.risky)
        harmless.write_text(twins.harmless)

        def value(path: Path) -> float:
            if "fault" in twins.formula and "fault" not in path.read_text():
                return 0
            return float(ask("check", path, "-p", twins.value_query())["results"][0]["value"])

        values = {path: value(path) for path in (risky, harmless)}
        words = ["-p", twins.requirement(*values.values()), "--labels", "fault,done", "--budget", BUDGET]

        def outcome(path: Path, wrong: str) -> Outcome:
            return outcome_of(ask("verify", "--simulate", path, *words, "--seed", seed), values[path], wrong)

        return outcome(risky, "holds"), outcome(harmless, "fails")


def cells(outcomes: tuple[Outcome, ...]) -> str:
    wrong = sum(outcome.is_wrong for outcome in outcomes)
    undecided = sum(outcome.is_undecided for outcome in outcomes)
    return f"{wrong} | {undecided} | {statistics.median(outcome.steps for outcome in outcomes):,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=40, help="pairs of systems of each kind")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--only", default="", help="only the kinds whose name contains this")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.systems)
    print("| kind | faulty: wrong | undecided | steps | twin: wrong | undecided | steps | intervals cover |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for kind in KINDS | DEEPER_KINDS:
        if args.only in kind:
            pairs = [verify_twins(*case) for case in zip(twins_of(kind, seeds), seeds, strict=True)]
            risky, harmless = zip(*pairs, strict=True)
            covered = statistics.mean(outcome.covers_truth for outcome in risky + harmless)
            print(f"| {kind} | {cells(risky)} | {cells(harmless)} | {covered:.0%} |", flush=True)


if __name__ == "__main__":
    main()
