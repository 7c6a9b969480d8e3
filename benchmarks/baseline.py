"""What a baseline saves in finding a regression, and how often it names the change."""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import Json, ask, table, table_row
from secretive import KINDS, Twins, twins_of


def campaigns(twins: Twins, seed: int) -> tuple[Json, Json, Json]:
    """The faulty release alone, the same after the sound one, and the sound one after itself."""
    with tempfile.TemporaryDirectory() as folder:
        faulty, sound, log = (Path(folder, name) for name in ("faulty.dot", "sound.dot", "old.csv"))
        faulty.write_text(twins.risky)
        sound.write_text(twins.harmless)

        def value(path: Path) -> float:
            if "fault" in twins.formula and "fault" not in path.read_text():
                return 0
            return float(ask("check", path, "-p", twins.value_query())["results"][0]["value"])

        words = [
            "verify",
            "-p",
            twins.requirement(twins.tolerance(value(faulty), value(sound))),
            "--labels",
            "fault,done",
        ]
        ask(*words, "--simulate", sound, "--log", log, "--seed", 2 * seed)
        words += ["--seed", str(2 * seed + 1), "--simulate"]
        return (
            ask(*words, faulty),
            ask(*words, faulty, "--baseline", log),
            ask(*words, sound, "--baseline", log),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=5, help="pairs of systems of each kind")
    parser.add_argument("--only", default="", help="only the kinds whose name contains this")
    args = parser.parse_args()
    seeds = range(1, 1 + args.systems)
    print(table(["kind", "steps alone", "with a baseline", "changes named", "false alarms"]))
    ratios = []
    for kind in (kind for kind in KINDS if args.only in kind):
        cases = [campaigns(*case) for case in zip(twins_of(kind, seeds), seeds, strict=True)]
        alone, advised, unchanged = zip(*cases, strict=True)
        ratios += [after["steps"] / before["steps"] for before, after, _ in cases]
        steps = [f"{statistics.median(found['steps'] for found in each):,.0f}" for each in (alone, advised)]
        named = [sum(bool(found["changes"]) for found in each) for each in (advised, unchanged)]
        print(table_row([kind, *steps, *named]), flush=True)
    print(f"\nRatio of steps: median {statistics.median(ratios):.2f}, worst {max(ratios):.1f}")


if __name__ == "__main__":
    main()
