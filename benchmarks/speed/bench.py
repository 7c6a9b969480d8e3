"""What every part is given, and what it hands back."""

import dataclasses
import hashlib
import json
import subprocess
import sys
import venv
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT, Process, run
from learning_cases import Case, read_cases

HERE = Path(__file__).resolve().parent
MODELS = HERE / "models"
PEERS = HERE / "peers"
WORK = ROOT / "build" / "bench"


@dataclass
class Target:
    work: str
    wanted: str
    measured: str
    is_met: bool


@dataclass
class Race:
    """The processor time of assay and of a peer on one case."""

    case: str
    ours: float
    theirs: float
    is_capped: bool = False

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def ratio_text(self) -> str:
        return f"{'≥ ' * self.is_capped}{figure(self.ratio)}"


@dataclass
class Section:
    targets: list[Target]
    # The paragraphs and tables of the page.
    blocks: list[str]
    peer: str = ""
    races: list[Race] = field(default_factory=list)
    stamp: str = ""
    # Tables for tuning, which are only printed.
    details: list[str] = field(default_factory=list)


@dataclass
class Bench:
    cases: Path | None  # a folder of further cases
    cap: int  # seconds of the processor for one run of a peer
    reuses_peers: bool
    has_reused: bool = False

    def further_systems(self) -> list[Case]:
        lists = self.cases.glob("learning.json") if self.cases else []
        return [case for path in lists for case in read_cases(path)]

    def peer(self, script: str, *arguments: object, cap: int | None = None) -> Process:
        """Runs a script of peers/, unless it may reuse an earlier run on the very same input."""
        key = hashlib.sha256()
        for part in (PEERS / "requirements.txt", PEERS / script, cap, *arguments):
            key.update(part.read_bytes() if isinstance(part, Path) else repr(part).encode())
        saved = WORK / "peer_runs" / f"{key.hexdigest()}.json"
        if self.reuses_peers and saved.exists():
            self.has_reused = True
            return Process(**json.loads(saved.read_text()))
        process = run(peers_python(), PEERS / script, *arguments, cap=cap)
        if process.status == 0 or process.is_capped:
            saved.parent.mkdir(exist_ok=True)
            saved.write_text(json.dumps(dataclasses.asdict(process)))
        return process


def peers_python() -> Path:
    """The interpreter of the peers' own environment, which is made when first needed."""
    folder, wanted = WORK / "peers", PEERS / "requirements.txt"
    python, installed = folder / "bin" / "python", folder / wanted.name
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"installing the peers in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python


def figure(number: float) -> str:
    """Two significant digits, or all those before the point."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def megabytes(process: Process) -> str:
    return f"{process.peak_bytes / 1e6:,.0f}"
