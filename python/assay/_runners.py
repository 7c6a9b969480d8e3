"""Carry out a campaign's jobs in this process. The methods are those of the engine's `Runner`."""

import threading
from concurrent.futures import Future
from functools import cached_property
from typing import Protocol

from assay._core import Jobs
from assay._drivers import Driver, Supply


class Runner(Protocol):
    def inputs(self) -> list[str]: ...

    def start(self, jobs: Jobs) -> int:
        """Begins to take jobs, and returns the number of instances."""

    def lend_thread(self) -> bool:
        """The campaign is waiting. Returns whether a job was done on its thread."""

    def finish(self) -> None:
        """No more jobs will come. Waits for those under way, and closes the instances."""

    def close(self) -> None:
        """Lets go of what `finish` has not: the campaign may have ended before its start."""


class DirectRunner:
    """One instance on the caller's thread, where a debugger and Ctrl-C reach it."""

    def __init__(self, supply: Supply) -> None:
        self._supply = supply
        self._driver: Driver | None = None

    def _opened(self) -> Driver:
        self._driver = self._driver or self._supply.open(0)
        return self._driver

    def inputs(self) -> list[str]:
        return self._opened().inputs()

    def is_gymnasium(self) -> bool:
        return self._opened().is_gymnasium

    def start(self, jobs: Jobs) -> int:
        self._jobs = jobs
        return 1

    def lend_thread(self) -> bool:
        driver = self._opened()
        if job := self._jobs.take(wait=False):
            self._jobs.carry_out(job, driver)
        return job is not None

    def finish(self) -> None:
        self.close()

    def close(self) -> None:
        if self._driver is not None:
            self._driver.close()


class ThreadRunner:
    """A thread for each instance, which makes it, steps it and closes it."""

    def __init__(self, supply: Supply, count: int) -> None:
        self._supply = supply
        self._count = count
        self._threads: list[threading.Thread] = []
        self._jobs: Future[Jobs | None] = Future()

    @cached_property
    def _drivers(self) -> list[Driver]:
        opened: list[Future[Driver]] = [Future() for _ in range(self._count)]
        for index, promise in enumerate(opened):
            # A daemon, so that a system that hangs cannot keep Python from exiting.
            thread = threading.Thread(target=self._serve, args=(index, promise), daemon=True)
            thread.start()
            self._threads.append(thread)
        return [promise.result() for promise in opened]

    def _serve(self, index: int, opened: Future[Driver]) -> None:
        try:
            driver = self._supply.open(index)
        except BaseException as error:
            opened.set_exception(error)
            return
        opened.set_result(driver)
        jobs = self._jobs.result()
        try:
            while jobs and (job := jobs.take(wait=True)):
                jobs.carry_out(job, driver)
        except BaseException as error:
            assert jobs is not None
            jobs.fail(error)
        finally:
            driver.close()

    def inputs(self) -> list[str]:
        return self._drivers[0].inputs()

    def is_gymnasium(self) -> bool:
        return self._drivers[0].is_gymnasium

    def start(self, jobs: Jobs) -> int:
        count = len(self._drivers)
        self._jobs.set_result(jobs)
        return count

    def lend_thread(self) -> bool:
        return False

    def finish(self) -> None:
        self.close()

    def close(self) -> None:
        if not self._jobs.done():
            self._jobs.set_result(None)
        # A second Ctrl-C gives up on the threads for good.
        threads, self._threads = self._threads, []
        for thread in threads:
            thread.join()
