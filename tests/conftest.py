import json
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Assay:
    """The release build's command line."""

    path = ROOT / "build" / "release" / "assay"

    def run(self, *words, **options):
        command = [self.path, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)

    def json(self, *words, **options):
        done = self.run(*words, "--json", **options)
        assert done.returncode in (0, 1, 3), done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="session")
def assay():
    return Assay()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    """A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
