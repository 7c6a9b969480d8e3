"""Whether results depend on `--threads`."""

from collections.abc import Callable
from functools import partial

from harness import ROOT, Process, assay, table
from learning_cases import generated_case
from learning_systems import protocol
from speed.bench import MODELS, WORK, Bench, Section, Target
from speed.growth import verify, verify_gateway

THREADS = (1, 2, 8)


def measure(_: Bench) -> Section:
    case = generated_case(protocol(), WORK)
    buffer = ROOT / "benchmarks" / "parametric" / "buffer.prism"
    commands: dict[str, Callable[..., Process]] = {
        "learn": case.learn,
        "verify": partial(verify, case, 0.05, case.budget),
        "verify --model": partial(verify_gateway, 0.57, 20_000),
        "regions": partial(assay, "regions", buffer, "-p", 'P<=0.35 [ F<=12 "overflow" ]'),
        "check": partial(
            assay, "check", MODELS / "dispatch.prism", "--const=N=12", '-pRmin=? [ F "closed" ]'
        ),
    }
    same = {}
    for name, command in commands.items():
        first, *others = (command("--threads", count).answer for count in THREADS)
        same[name] = all(other == first for other in others)
    counts = ", ".join(map(str, THREADS))
    measured = f"in {sum(same.values())} of {len(same)} commands"
    rows = ([f"`{name}`", "yes" if is_same else "no"] for name, is_same in same.items())
    return Section(
        [Target(f"`--threads` {counts}", "the same result", measured, all(same.values()))],
        [f"The JSON is the same on {counts} threads {measured}."],
        details=[table(["command", f"the same JSON on {counts} threads"], rows)],
    )
