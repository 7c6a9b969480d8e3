"""Which worker holds which instance."""

import functools
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import distributed
from distributed.protocol.pickle import dumps

from assay._cluster.worker import close_instance, open_instance
from assay._drivers import Supply
from assay._errors import SystemFailure

T = TypeVar("T")

SURVEY_SECONDS = 0.25
"""How often the scheduler is asked which workers there are."""

VACANCY_SECONDS = 120
"""How long a cluster may be without workers: time enough to restart one."""


class WorkerLost(Exception):
    """The worker went before its answer came."""


class Fleet:
    """Each instance takes one thread of one worker, and moves only if that worker goes.

    So no two live instances share an index, and none is started twice on a whim of the scheduler.
    """

    def __init__(self, client: distributed.Client, supply: Supply, count: int | None) -> None:
        self._client = client
        self._supply = supply
        self._demand: Any = None
        self._staffed = time.monotonic()
        while not (threads := self._threads()):
            time.sleep(SURVEY_SECONDS)
        self.count: int = count or threads.total()
        self.places: dict[int, str] = {}
        self._leases: dict[int, Any] = {}
        self._tasks: dict[int, Any] = {}
        self._waiters = ThreadPoolExecutor(self.count, "assay-waiter")
        self._surveyed = 0.0

    def _threads(self) -> Counter[str]:
        """By worker. An adaptive cluster starts a first worker only for a task that waits for any."""
        threads = Counter[str](self._client.nthreads())
        if threads:
            self._staffed, self._demand = time.monotonic(), None
        elif time.monotonic() > self._staffed + VACANCY_SECONDS:
            raise SystemFailure(f"the cluster has had no worker for {VACANCY_SECONDS} s")
        elif self._demand is None:
            self._demand = self._client.submit(int, pure=False)
        return threads

    def survey(self) -> None:
        """Gives up on workers that have gone, and places instances where a thread is free."""
        now = time.monotonic()
        if now < self._surveyed + SURVEY_SECONDS:
            return
        self._surveyed = now
        free = self._threads()
        for index in [index for index, worker in self.places.items() if worker not in free]:
            del self.places[index]
            # Dask would keep the task until a worker of that address came back.
            for tasks in (self._tasks, self._leases):
                if task := tasks.pop(index, None):
                    task.cancel()
        free.subtract(self.places.values())
        for index in range(self.count):
            if index not in self.places and free.total() > 0:
                self.places[index] = max(free, key=free.__getitem__)
                free[self.places[index]] -= 1

    def call(self, index: int, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Runs `function` beside a placed instance. While `survey` is called, the future is sure to end."""
        submit = functools.partial(self._client.submit, _unpacker(), workers=[self.places[index]], pure=False)
        if index not in self._leases:
            key = f"assay-{uuid.uuid4().hex}"
            self._leases[index] = submit(dumps((open_instance, key, self._supply, index)), key=key)
        lease = self._leases[index]
        self._tasks[index] = submit(dumps((function, lease.key, *arguments)), lease)
        return self._waiters.submit(_answer_of, self._tasks[index])

    def has_died(self, worker: str) -> bool:
        """As against being retired, as when a cluster shrinks."""
        events = self._client.get_events(worker)
        return not any(isinstance(event, dict) and event.get("expected") for _, event in events)

    def close(self) -> None:
        try:
            self._client.cancel(list(self._tasks.values()))
            closing = [self.call(index, close_instance) for index in list(self._leases)]
            while wait(closing, SURVEY_SECONDS).not_done:
                self.survey()
        finally:
            self._client.cancel(list(self._leases.values()))
            self._waiters.shutdown(wait=False)


def _unpacker() -> Callable[..., Any]:
    """A local function is pickled whole, so the scheduler, which unpickles tasks, has nothing to import."""

    def assay(packed, *_):  # type: ignore[no-untyped-def]
        import pickle

        function, *arguments = pickle.loads(packed)
        return function(*arguments)

    return assay


def _answer_of(task: Any) -> Any:
    try:
        return task.result()
    except (CancelledError, distributed.KilledWorker) as error:
        raise WorkerLost from error
