"""Runs assay and its peers on the same inputs, and rewrites the tables and plots of docs/benchmarks.md."""

import argparse
import dataclasses
import json
import os
from collections.abc import Callable
from pathlib import Path

from speed import batches, campaigns, checking, clock, growth, logs, page, recorded, sizes, threads
from speed.bench import WORK, Bench, Race, Section, Target

PARTS: dict[str, Callable[[Bench], Section]] = {
    "recorded": recorded.measure,
    "logs": logs.measure,
    "checking": checking.measure,
    "batches": batches.measure,
    "campaigns": campaigns.measure,
    "growth": growth.measure,
    "sizes": sizes.measure,
    "threads": threads.measure,
    "clock": clock.measure,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, help="a folder of further cases")
    parser.add_argument(
        "--only", type=lambda text: text.split(","), default=list(PARTS), help=f"some of {','.join(PARTS)}"
    )
    parser.add_argument("--cap", type=int, default=40, help="CPU seconds for a run of a peer (default 40)")
    parser.add_argument(
        "--reuse-peers", action="store_true", help="take peers' earlier runs on the same inputs"
    )
    parser.add_argument(
        "--saved", action="store_true", help="measure nothing: write the latest results again"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; there are {', '.join(PARTS)}")
    lists = ("learning.json", "prism/large.jsonl")
    if arguments.cases and not any((arguments.cases / name).exists() for name in lists):
        parser.error(f"{arguments.cases} has neither {' nor '.join(lists)}")
    if arguments.cap < 1:
        parser.error("--cap is at least 1")
    return arguments


def measure(part: str, bench: Bench, path: Path) -> None:
    load = os.getloadavg()[0]
    section = PARTS[part](bench)
    section.stamp = page.stamp(bench, bool(section.peer), load)
    path.write_text(json.dumps(dataclasses.asdict(section), indent=1))


def read_section(path: Path) -> Section:
    fields = json.loads(path.read_text())
    fields["targets"] = [Target(**target) for target in fields["targets"]]
    fields["races"] = [Race(**race) for race in fields["races"]]
    return Section(**fields)


def main() -> None:
    arguments = parse_arguments()
    WORK.mkdir(parents=True, exist_ok=True)
    for part in arguments.only:
        print(f"{part}:", flush=True)
        path = WORK / f"{part}.json"
        if not arguments.saved:
            measure(part, Bench(arguments.cases, arguments.cap, arguments.reuse_peers), path)
        if not path.exists():
            print("  not measured yet")
            continue
        section = read_section(path)
        page.write(part, section)
        for details in section.details:
            print(details, end="\n\n")
        for target in section.targets:
            verdict = "met   " if target.is_met else "MISSED"
            print(f"  {verdict} {target.work}: {target.measured} (wanted: {target.wanted})", flush=True)


if __name__ == "__main__":
    main()
