"""What runs on a Dask worker."""

import asyncio
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

from distributed import Worker, WorkerPlugin, get_worker
from distributed.core import error_message
from distributed.utils import sync

from assay import _core
from assay._drivers import Driver, Supply

Transcript: TypeAlias = tuple[list[int], list[str], BaseException | None, int | None]
"""Inputs, outputs, what killed the run, and the instance if it has luck of its own."""


class Instance(WorkerPlugin):
    """A system and the one thread that makes, steps and closes it.

    Only its own worker knows of it, and it lasts while the client holds the task `lease`. The scheduler lets
    go of a dead client's tasks, so nothing outlives a campaign.
    """

    def __init__(self, lease: str, supply: Supply, index: int) -> None:
        self.name = lease
        self.thread = ThreadPoolExecutor(1, f"assay-{index}")
        self._driver = self.thread.submit(supply.open, index)
        self._is_ending = False

    @property
    def driver(self) -> Driver:
        return self._driver.result()

    def play(self, batch: str) -> list[Transcript]:
        """It stops after a run that died."""
        transcripts: list[Transcript] = []
        for experiment in _core.unpack_batch(batch):
            inputs, outputs, failure = _core.play(experiment, self.driver)
            transcripts.append((inputs, outputs, failure and _portable(failure), self.driver.instance))
            if failure:
                break
        return transcripts

    def close(self) -> None:
        if self._driver.exception() is None:
            self.driver.close()

    def setup(self, worker: Worker) -> None:
        self._worker = worker

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        if key == self.name and finish in ("released", "forgotten") and not self._is_ending:
            self._is_ending = True
            self._worker.loop.add_callback(self._worker.plugin_remove, self.name)

    async def teardown(self, worker: Worker) -> None:
        self._is_ending = True
        closing = self.thread.submit(self.close)
        self.thread.shutdown(wait=False)
        await asyncio.wrap_future(closing)


def _portable(error: BaseException) -> BaseException:
    """Dask makes its traceback fit to be pickled, and replaces an error that is not."""
    portable: BaseException = pickle.loads(error_message(error)["exception"].data)
    return portable


def _instance(lease: str) -> Instance:
    plugin = get_worker().plugins[lease]
    assert isinstance(plugin, Instance)
    return plugin


def open_instance(lease: str, supply: Supply, index: int) -> None:
    worker = get_worker()
    sync(worker.loop, worker.plugin_add, Instance(lease, supply, index), name=lease)


def close_instance(lease: str) -> None:
    instance = _instance(lease)
    instance.thread.submit(instance.close).result()


def list_inputs(lease: str) -> list[str]:
    return _instance(lease).driver.inputs()


def play_batch(lease: str, batch: str) -> tuple[list[Transcript], float]:
    """The runs, and the seconds that they took."""
    instance = _instance(lease)
    began = time.monotonic()
    return instance.thread.submit(instance.play, batch).result(), time.monotonic() - began
