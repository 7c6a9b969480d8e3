"""A system for the tests: a send is lost, or kills the process, at the rates given."""

import os
import random
import sys

loss, death, seed = float(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
if seed.endswith("+start"):
    # Each start has other luck, and yet a test can be repeated.
    with open("starts", "a") as starts:
        seed += f"{os.environ['ASSAY_INDEX']} {starts.tell()}"
        starts.write(".")
random.seed(seed)

for line in sys.stdin:
    reply = {"inputs": "send,wait", "step send": "sent"}.get(line.strip(), "idle")
    if reply == "sent":
        luck = random.random()
        if luck < death:
            sys.exit(1)
        reply = "lost" if luck < death + loss else "sent"
    print(reply, flush=True)
