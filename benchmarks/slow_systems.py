"""Measures how busy assay keeps a slow system, and what it gains from many instances.

The system plays a model and sleeps before each reply. After `--` come the model and the campaign:
    slow_systems.py --delay 0.002 --jobs 1 16 -- retry.dot verify -p 'P<=0.09 [ F "lost" ]'
"""

import argparse
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

from harness import ASSAY, assay

# Sleeps before it passes a reply on. At the end it notes how long it had requests in hand, and when it began.
SLOW_SYSTEM = """
import os, subprocess, sys, time
delay, notes, *command = sys.argv[1:]
busy, first = 0, None
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as player:
    for line in sys.stdin.buffer:
        start = time.time()
        os.write(player.stdin.fileno(), line)
        reply = player.stdout.readline()
        if line != b"inputs\\n":
            time.sleep(float(delay))
            busy += time.time() - start
            first = first or start
        os.write(1, reply)
if first:
    print(busy, first, file=open(notes, "a"))
"""


@dataclass(frozen=True)
class Pace:
    delay: float
    jobs: int
    steps: int
    seconds: float  # from the first step to the result
    busy: float  # the share of that time in which an instance has a request in hand


def drive(model: Path, campaign: Sequence[object], delay: float, jobs: int = 1, seed: int = 1) -> Pace:
    with tempfile.NamedTemporaryFile("r") as notes:
        words = [sys.executable, "-S", "-c", SLOW_SYSTEM, delay, notes.name, ASSAY, "serve", model]
        system = shlex.join(map(str, words)) + f" --seed=$(({seed * jobs} + ASSAY_INDEX))"
        done = assay(*campaign, "--run", system, "--jobs", jobs, "--seed", seed)
        ended, steps = time.time(), done.answer["steps"]
        busy, first = zip(*(map(float, line.split()) for line in notes), strict=True)
    seconds = ended - min(first)
    return Pace(delay, jobs, steps, seconds, sum(busy) / seconds / jobs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("campaign", nargs="+")
    parser.add_argument("--delay", type=float, default=0.001, help="seconds for each step")
    parser.add_argument("--jobs", type=int, nargs="+", default=[1])
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'jobs':>5}{'steps':>9}{'seconds':>9}{'busy':>6}")
    for jobs in arguments.jobs:
        seeds = range(1, arguments.seeds + 1)
        paces = [drive(arguments.model, arguments.campaign, arguments.delay, jobs, seed) for seed in seeds]
        steps = geometric_mean(pace.steps for pace in paces)
        seconds = geometric_mean(pace.seconds for pace in paces)
        print(f"{jobs:5}{steps:9.0f}{seconds:9.2f}{mean(pace.busy for pace in paces):6.0%}", flush=True)


if __name__ == "__main__":
    main()
