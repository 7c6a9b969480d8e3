"""A worker pool on a real clock. `tick` waits for a job to arrive or finish, and says how long that took."""

import argparse
import heapq
import random
import sys
import time

WORKERS, ROOM = 2, 4


class Pool:
    def __init__(self, arrive: float, serve: float, chance: random.Random) -> None:
        self.arrive, self.serve, self.chance = arrive, serve, chance
        self.reset()

    def reset(self) -> str:
        self.jobs, self.last = 0, time.monotonic()
        self.events: list[tuple[float, int]] = []
        self.schedule(self.arrive, +1)
        return "jobs=0"

    def schedule(self, rate: float, change: int) -> None:
        heapq.heappush(self.events, (self.last + self.chance.expovariate(rate), change))

    def tick(self) -> str:
        """Events carry their own times, so a slow caller does not lengthen the stays."""
        before, jobs = self.last, self.jobs
        while self.jobs == jobs:
            self.last, change = heapq.heappop(self.events)
            time.sleep(max(self.last - time.monotonic(), 0))
            self.jobs = min(self.jobs + change, ROOM)
            if change > 0:
                self.schedule(self.arrive, +1)
        if jobs < WORKERS if change > 0 else self.jobs >= WORKERS:
            self.schedule(self.serve, -1)
        return f"jobs={self.jobs}&time={self.last - before:.9f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arrive", type=float, default=200)
    parser.add_argument("--serve", type=float, default=200)
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    pool = Pool(options.arrive, options.serve, random.Random(options.seed))
    for line in sys.stdin:
        requests = {"inputs": lambda: "tick", "reset": pool.reset, "step tick": pool.tick}
        print(requests.get(line.strip(), lambda: "!error unknown request")(), flush=True)


if __name__ == "__main__":
    main()
