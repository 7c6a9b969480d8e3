"""Sends a campaign's jobs to the fleet in batches."""

import functools
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

import distributed

from assay import _core
from assay._cluster.fleet import SURVEY_SECONDS, Fleet, WorkerLost
from assay._cluster.worker import Transcript, list_inputs, play_batch
from assay._core import Job, Jobs
from assay._drivers import Supply
from assay._errors import SystemFailure

BATCH_SECONDS = 1.0
"""Long against the milliseconds that a Dask task costs, and short against a person's patience."""

POLL_SECONDS = 0.005
"""How often to look for new jobs while an instance is idle."""

MOST_DEATHS_IN_A_ROW = 5
"""More than one for each instance, with no run finished between them: the system cannot work there."""

_DIED = "!died"


class ClusterRunner:
    """A job is delivered once, from the one answer that arrives.

    One worker's death is put down to the cluster, and its runs are made again. From the second on, the system
    may be the cause, and to leave out the runs that kill it would flatter it: each counts as a run that died.
    """

    def __init__(
        self, client: distributed.Client, supply: Supply, count: int | None, warn: Callable[[str], None]
    ) -> None:
        self._open_fleet = functools.partial(Fleet, client, supply, count)
        self._warn = warn
        self._fleet: Fleet | None = None
        self._dispatcher: threading.Thread | None = None
        self._is_ending = False
        self._waiting: deque[Job] = deque()
        self._under_way: dict[int, tuple[list[Job], str, Future[tuple[list[Transcript], float]]]] = {}
        self._repeated_runs = 0
        self._dead_workers: set[str] = set()
        self._deaths_in_a_row = 0
        self._batch_size = 1
        self._share = 1

    @property
    def fleet(self) -> Fleet:
        self._fleet = self._fleet or self._open_fleet()
        return self._fleet

    def inputs(self) -> list[str]:
        while 0 not in self.fleet.places:
            self.fleet.survey()
            time.sleep(POLL_SECONDS)
        answer = self.fleet.call(0, list_inputs)
        while wait([answer], SURVEY_SECONDS).not_done:
            self.fleet.survey()
        try:
            return answer.result()
        except WorkerLost:
            raise SystemFailure("a worker was lost while it started the first system") from None

    def start(self, jobs: Jobs) -> int:
        count = self.fleet.count
        self._jobs = jobs
        self._dispatcher = threading.Thread(target=self._dispatch, daemon=True)
        self._dispatcher.start()
        return count

    def lend_thread(self) -> bool:
        return False

    def finish(self) -> None:
        self._is_ending = True
        if self._dispatcher is not None:
            self._dispatcher.join()
        self.close()
        if self._repeated_runs:
            self._warn(f"{self._repeated_runs} runs were lost with their workers and run again")

    def close(self) -> None:
        self._is_ending = True
        fleet, self._fleet = self._fleet, None
        if fleet is not None:
            fleet.close()

    def _dispatch(self) -> None:
        fleet = self.fleet
        # After a failure too, so that the other instances' runs reach the log.
        while self._under_way or not self._is_ending:
            try:
                fleet.survey()
            except BaseException as error:
                self._jobs.fail(error)
                return
            try:
                self._send_batches(fleet)
                self._receive(fleet)
            except BaseException as error:
                self._is_ending = True
                self._jobs.fail(error)

    def _send_batches(self, fleet: Fleet) -> None:
        idle = [index for index in fleet.places if index not in self._under_way and not self._is_ending]
        while idle and (self._waiting or self._take_round(len(fleet.places))):
            # A death takes its whole batch with it, so once the system is suspect, a batch is one run.
            share = 1 if len(self._dead_workers) > 1 else min(self._share, len(self._waiting))
            self._send(fleet, idle.pop(), [self._waiting.popleft() for _ in range(share)])

    def _take_round(self, instances: int) -> bool:
        """Takes a batch for every instance, so that the first to be idle does not get all of a few jobs."""
        while len(self._waiting) < instances * self._batch_size and (job := self._jobs.take(wait=False)):
            self._waiting.append(job)
        self._share = max(1, math.ceil(len(self._waiting) / instances))
        return bool(self._waiting)

    def _send(self, fleet: Fleet, index: int, batch: list[Job]) -> None:
        self._under_way[index] = (
            batch,
            fleet.places[index],
            fleet.call(index, play_batch, _core.pack_batch(batch)),
        )

    def _receive(self, fleet: Fleet) -> None:
        if not self._under_way:
            time.sleep(POLL_SECONDS)
            return
        patience = POLL_SECONDS if len(self._under_way) < len(fleet.places) else SURVEY_SECONDS
        wait([answer for *_, answer in self._under_way.values()], patience, FIRST_COMPLETED)
        for index in [index for index, (*_, answer) in self._under_way.items() if answer.done()]:
            batch, worker, answer = self._under_way.pop(index)
            try:
                self._deliver(batch, *answer.result())
            except WorkerLost:
                is_news = worker not in self._dead_workers and fleet.has_died(worker)
                rest = self._after_death(worker, batch) if is_news else batch
                self._repeated_runs += len(rest)
                self._waiting.extendleft(reversed(rest))

    def _deliver(self, batch: list[Job], runs: list[Transcript], seconds: float) -> None:
        self._deaths_in_a_row = 0
        for job, run in zip(batch, runs, strict=False):
            self._jobs.deliver(job, *run)
        self._waiting.extendleft(reversed(batch[len(runs) :]))
        if self._jobs.has_failed():
            self._is_ending = True
        # It at most doubles, since a few short runs say little about the next.
        fitting = int(BATCH_SECONDS * len(runs) / max(seconds, POLL_SECONDS))
        self._batch_size = max(1, min(fitting, 2 * self._batch_size))

    def _after_death(self, worker: str, batch: list[Job]) -> list[Job]:
        """Returns the jobs to run again."""
        self._dead_workers.add(worker)
        self._deaths_in_a_row += 1
        if self._deaths_in_a_row >= MOST_DEATHS_IN_A_ROW + self.fleet.count:
            raise SystemFailure(
                f"{self._deaths_in_a_row} workers in a row died: the system may be killing them"
            )
        if len(self._dead_workers) == 1:
            return batch
        self._jobs.deliver(batch[0], [], [_DIED], None, None)
        return batch[1:]
