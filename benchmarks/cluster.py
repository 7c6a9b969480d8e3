"""The wall clock of a campaign on one slow system, on threads and on Dask, and what the planner spends.

./dev build assay_python
./dev run env PYTHONPATH=python python benchmarks/cluster.py
"""

import argparse
import functools
import time
from collections.abc import Callable

import distributed
import gymnasium

import assay

GOAL = "Pmax=? [ F<=30 obs=15 ]"


class SlowLake(assay.GymnasiumSystem):
    def __init__(self, seconds: float) -> None:
        super().__init__(gymnasium.make("FrozenLake-v1"))
        self.seconds = seconds

    def step(self, input: str, /) -> str:
        time.sleep(self.seconds)
        return super().step(input)


def measure(name: str, campaign: Callable[[], assay.Result]) -> float:
    """Prints a line, and returns the steps a second."""
    wall, processor, planner = time.monotonic(), time.process_time(), time.thread_time()
    steps = campaign().steps or 1
    planner, processor = time.thread_time() - planner, time.process_time() - processor
    wall = time.monotonic() - wall
    print(
        f"{name}: {steps:,} steps in {wall:.1f} s, {steps / wall:,.0f} a second; processor time a step: "
        f"planner {planner / steps * 1e6:.1f} µs, other threads {(processor - planner) / steps * 1e6:.1f} µs"
    )
    return steps / wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=50_000)
    parser.add_argument("--step-seconds", type=float, default=0.002)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=8, help="instances on each worker")
    options = parser.parse_args()

    factory = functools.partial(SlowLake, options.step_seconds)
    learn = functools.partial(assay.learn, factory, GOAL, budget=options.budget, threads=1, progress=False)
    instances = options.workers * options.threads
    alone = measure("one instance", lambda: learn(budget=options.budget // instances))
    threads = measure("threads", lambda: learn(jobs=instances))
    # The scheduler of a local cluster is in this process, so its work counts among the other threads'.
    with distributed.Client(
        n_workers=options.workers,
        threads_per_worker=options.threads,
        host="127.0.0.1",
        dashboard_address=None,
    ) as client:
        client.run(lambda: factory().close())  # Imports are no part of a step.
        cluster = measure("cluster", lambda: learn(client=client))
        print(client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks), "tasks")
    print(f"times as fast as one instance: threads {threads / alone:.1f}, cluster {cluster / alone:.1f}")


if __name__ == "__main__":
    main()
