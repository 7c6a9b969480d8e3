"""Measures how close `assay learn` gets to the true values, how honest its intervals are, and its CPU time.

Without a file of cases it runs generated systems. A file is a JSON list of cases, each with a `name`, a
`system` (a model file beside it), a `budget`, `properties` (each a `property` and its `value`) and
optionally a `target`.
"""

import argparse
import shlex
import tempfile
from pathlib import Path
from statistics import mean, median

from harness import Json, ask, assay, label_options, property_options, table, table_row
from learning_cases import Case, generated_case, read_cases
from learning_systems import hidden_jobs, large_systems, systems


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cases", nargs="?", type=Path, help="a file of cases, or a folder with a learning.json"
    )
    parser.add_argument("--with", dest="extra", type=shlex.split, default="", help="more arguments for assay")
    parser.add_argument("--only", default="", help="only the cases whose name contains this")
    parser.add_argument(
        "--large", action="store_true", help="generate systems with many inputs, outputs or states"
    )
    parser.add_argument("--hidden", action="store_true", help="generate jobs whose progress is hidden")
    parser.add_argument("--scale", type=float, default=1, help="multiply each budget by this")
    parser.add_argument("--unaimed", action="store_true", help="keep the properties from the experiments")
    parser.add_argument(
        "--plain", action="store_true", help="take the values of the learned model as they are"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    return parser.parse_args()


def load_cases(args: argparse.Namespace, folder: Path) -> list[Case]:
    if args.cases:
        return [case for case in read_cases(args.cases) if args.only in case.name]
    chosen = large_systems() if args.large else hidden_jobs() if args.hidden else systems()
    return [generated_case(system, folder) for system in chosen if args.only in system.name]


def learn(args: argparse.Namespace, case: Case, budget: int, seed: int) -> tuple[Json, float]:
    """Returns assay's findings and the CPU time that they took."""
    questions = property_options(case.truths)
    command = ["learn", "--seed", seed, *label_options(case.truths), *args.extra]
    source = ["--simulate", case.system, "--budget", budget]
    with tempfile.TemporaryDirectory() as folder:
        log, model = f"{folder}/runs.csv", f"{folder}/model.dot"
        seconds = 0.0
        if args.unaimed:
            seconds = assay(*command, *source, "--log", log).seconds
            source = [log]
        learned = assay(*command, *source, *questions, *(["-o", model] if args.plain else []))
        findings = ask("check", model, *questions) if args.plain else learned.answer
    return findings, seconds + learned.seconds


def measure(args: argparse.Namespace, case: Case) -> list[object]:
    """One row of the table: medians over the seeds of means over the properties, but coverage over all."""
    budget = round(case.budget * args.scale)
    errors, widths, states, seconds, covered = [], [], [], [], []
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        findings, cpu = learn(args, case, budget, seed)
        pairs = list(zip(findings["results"], case.truths.values(), strict=True))
        errors.append(case.error(findings))
        widths.append(mean(got["upper"] - got["lower"] for got, _ in pairs))
        covered += [got["lower"] - 1e-6 <= truth <= got["upper"] + 1e-6 for got, truth in pairs]
        states.append(findings["model"]["states"])
        seconds.append(cpu)
    accuracy = [f"{median(errors):.4f}", case.target or "", f"{mean(covered):.0%}", f"{median(widths):.3f}"]
    return [case.name, f"{budget:,}", f"{median(states):.0f}", *accuracy, f"{median(seconds):.1f}"]


def main() -> None:
    args = parse_arguments()
    print(table(["system", "steps", "states", "error", "target", "covered", "width", "CPU s"]))
    with tempfile.TemporaryDirectory() as folder:
        for case in load_cases(args, Path(folder)):
            print(table_row(measure(args, case)), flush=True)


if __name__ == "__main__":
    main()
