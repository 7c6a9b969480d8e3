"""Systems for the tests, in a module that other processes can import."""

import csv
import os
import random
import signal
import threading
import time
from pathlib import Path

import assay

LOST = 'Pmax=? [ F "lost" ]'
WORST_LOSS = 0.1


def logged_runs(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


class Link:
    """A send times out one time in five, and half of all retries fail."""

    inputs = ("send", "retry")

    def __init__(self):
        self.random = random.Random()
        self.resets = 0

    def reseed(self, seed):
        self.random.seed(seed)

    def reset(self):
        self.resets += 1
        self.state = "idle"
        return self.state

    def step(self, input):
        match self.state, input:
            case "idle", "send":
                self.state = "timeout" if self.random.random() < 0.2 else "delivered"
            case "timeout", "retry":
                self.state = "lost" if self.random.random() < 0.5 else "delivered"
            case _:
                return assay.DISABLED
        return self.state


class Breaking(Link):
    """It finishes 20 runs."""

    def step(self, input):
        if self.resets > 20:
            self.go_wrong()
        return super().step(input)

    def go_wrong(self):
        raise KeyError("the cable is out")


class Tracked(Link):
    """It writes down its life in `folder`, and insists on one thread."""

    def __init__(self, index, folder):
        super().__init__()
        self.thread = threading.get_ident()
        self.diary = Path(folder, f"instance-{index}-{os.getpid()}")
        self.diary.touch(exist_ok=False)

    def step(self, input):
        assert threading.get_ident() == self.thread
        time.sleep(0.0001)
        return super().step(input)

    def close(self):
        assert threading.get_ident() == self.thread
        self.diary.write_text(str(self.resets))


class Doomed(Tracked):
    """The first process to hold instance 1 is killed in the middle of a run."""

    def step(self, input):
        mark = self.diary.with_name("killed")
        if self.diary.name.startswith("instance-1-") and self.resets == 30 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().step(input)


class Lethal(Link):
    """It kills its process twice."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def step(self, input):
        if self.resets == 3 and len(list(self.folder.glob("death-*"))) < 2:
            (self.folder / f"death-{os.getpid()}").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().step(input)
