"""How often black-box verdicts are wrong, on systems that hide a fault and on their harmless twins."""

import argparse
import math
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bugs import BUGS
from harness import Json, ask, table, table_row
from random_tester import steps_to_find
from secretive import HARD_KINDS, KINDS, Twins, twins_of

BUDGET = 200_000
ALL_KINDS = BUGS | KINDS | HARD_KINDS


@dataclass(frozen=True)
class Outcome:
    is_wrong: bool
    is_undecided: bool
    covers_truth: bool
    steps: int
    tolerance: float = 0
    options: Sequence[object] = ()

    @property
    def is_right(self) -> bool:
        return not self.is_wrong and not self.is_undecided


def outcome_of(found: Json, value: float, wrong_verdict: str) -> Outcome:
    result = found["results"][0]
    covers = float(result["lower"]) - 1e-6 <= value <= float(result["upper"]) + 1e-6
    return Outcome(
        result["verdict"] == wrong_verdict, result["verdict"] == "undecided", covers, found["steps"]
    )


def verify_twins(twins: Twins, seed: int, depth: int | None = None) -> tuple[Outcome, Outcome]:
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
        tolerance = twins.tolerance(*values.values())
        worst, best = (value if twins.is_upper_bound else 1 - value for value in values.values())
        assert best <= tolerance <= worst, f"the twins' risks, {best} and {worst}, are on the same side"
        options = ["-p", twins.requirement(tolerance), "--labels", "fault,done", "--budget", BUDGET]
        options += ["--seed", seed] + ([] if depth is None else ["--depth", depth])

        def outcome(path: Path, wrong: str) -> Outcome:
            found = outcome_of(ask("verify", "--simulate", path, *options), values[path], wrong)
            return replace(found, tolerance=tolerance, options=options)

        return outcome(risky, "holds"), outcome(harmless, "fails")


def median_steps(steps: Iterable[float]) -> str:
    middle = statistics.median(steps)
    return f"{middle:,.0f}" if math.isfinite(middle) else "-"


def cells(outcomes: Sequence[Outcome]) -> list[object]:
    wrong = sum(outcome.is_wrong for outcome in outcomes)
    undecided = sum(outcome.is_undecided for outcome in outcomes)
    return [wrong, undecided, median_steps(outcome.steps for outcome in outcomes)]


def keep(path: Path, system: str, outcome: Outcome, why: str) -> None:
    path.write_text(system)
    command = shlex.join(map(str, ["assay", "verify", "--simulate", path, *outcome.options]))
    print(f"{why}: {command}", file=sys.stderr, flush=True)


def print_kinds(kinds: list[str], seeds: range, depth: int | None, kept: Path | None) -> None:
    verdicts = ["wrong", "undecided", "steps"]
    header = ["faulty: wrong", *verdicts[1:], "random tester: missed", "steps", "twin: wrong", *verdicts[1:]]
    print(table(["kind", *header, "intervals cover"]))
    for kind in kinds:
        rows = []
        for twins, seed in zip(twins_of(kind, seeds, ALL_KINDS), seeds, strict=True):
            risky, harmless = verify_twins(twins, seed, depth)
            by_chance = steps_to_find(twins.risky, twins.formula, risky.tolerance, BUDGET, seed) or math.inf
            rows.append((risky, harmless, by_chance))
            if kept is None:
                continue
            stem = "_".join([*kind.replace(",", "").split(), str(seed)])
            for side, system, outcome in (
                ("risky", twins.risky, risky),
                ("harmless", twins.harmless, harmless),
            ):
                if not outcome.is_right:
                    why = "wrong" if outcome.is_wrong else "undecided"
                    keep(kept / f"{stem}_{side}.dot", system, outcome, why)
            if risky.is_right and 2 * by_chance < risky.steps:
                why = f"{risky.steps} steps against the random tester's {by_chance}"
                keep(kept / f"{stem}_risky.dot", twins.risky, risky, why)
        faulty, mended, steps = zip(*rows, strict=True)
        covered = statistics.mean(outcome.covers_truth for outcome in faulty + mended)
        tester = [steps.count(math.inf), median_steps(steps)]
        print(table_row([kind, *cells(faulty), *tester, *cells(mended), f"{covered:.0%}"]), flush=True)


def print_depths(kinds: list[str], seeds: range) -> None:
    print(table(["depth", "faults found", "twins cleared", "their steps: median", "most"]))
    cases = [case for kind in kinds for case in zip(twins_of(kind, seeds, ALL_KINDS), seeds, strict=True)]
    for depth in range(6):
        faulty, mended = zip(*(verify_twins(*case, depth) for case in cases), strict=True)
        right = [f"{sum(outcome.is_right for outcome in side)} of {len(side)}" for side in (faulty, mended)]
        steps = [outcome.steps for outcome in mended]
        print(table_row([depth, *right, median_steps(steps), f"{max(steps):,}"]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=5, help="pairs of systems of each kind")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--only", default="", help="only the kinds whose name contains this")
    parser.add_argument("--bugs", action="store_true", help="only the everyday bugs")
    parser.add_argument("--keep", type=Path, help="a folder for the systems on which assay does badly")
    depths = parser.add_mutually_exclusive_group()
    depths.add_argument("--depth", type=int, help="passed on to assay")
    depths.add_argument("--depths", action="store_true", help="print what depths 0 to 5 cost and find")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.systems)
    kinds = [kind for kind in (BUGS if args.bugs else ALL_KINDS) if args.only in kind]
    if args.depths:
        print_depths(kinds, seeds)
    else:
        print_kinds(kinds, seeds, args.depth, args.keep)


if __name__ == "__main__":
    main()
