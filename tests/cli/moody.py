"""A system for the tests: it replies `a` or `b` at random, and runs `--fault` at one request."""

import argparse
import os
import random
import subprocess  # noqa: F401 (for faults)
import sys
import time

parser = argparse.ArgumentParser()
parser.add_argument("--fault", default="")
parser.add_argument("--at", type=int, default=200)
parser.add_argument("--delay", type=float, default=0)
parser.add_argument("--diary", default=os.devnull, help="gets a line for each request, with the process id")
arguments = parser.parse_args()

random.seed(os.environ["ASSAY_INDEX"] + arguments.diary)
with open(arguments.diary, "a", buffering=1) as diary:
    for count, line in enumerate(sys.stdin):
        print(os.getpid(), os.environ["ASSAY_INDEX"], line.strip(), file=diary)
        if count == arguments.at:
            exec(arguments.fault)
        time.sleep(arguments.delay)
        print({"inputs": "x,y", "reset": "a"}.get(line.strip()) or random.choice("ab"), flush=True)
