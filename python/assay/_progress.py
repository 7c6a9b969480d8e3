"""What the user hears while a command works."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from assay import _core
from assay._errors import AssayWarning
from assay._results import Estimate, Result


@dataclass(frozen=True)
class Status:
    """How far a campaign has come."""

    steps: int
    runs: int
    steps_at_most: int
    """Once the budget is spent; 0 until experiments begin."""
    states: int
    estimate: Estimate | None
    """Of the first property that is still open."""

    def __str__(self) -> str:
        limit = f" of at most {self.steps_at_most:,}" if self.steps_at_most else ""
        parts = [f"{self.steps:,}{limit} steps"]
        if self.states:
            parts.append(f"{self.states:,} states")
        if self.estimate:
            parts.append("value {:.3g} ({:.3g} to {:.3g})".format(*self.estimate))
        return ", ".join(parts)


class _NotebookBar:
    def __init__(self) -> None:
        self._handle: Any = None

    def __call__(self, status: Status | None) -> None:
        display = sys.modules["IPython.display"].display
        text = html = ""
        if status is not None:
            filled = f' value="{status.steps}" max="{status.steps_at_most}"' if status.steps_at_most else ""
            text, html = str(status), f"<progress{filled}></progress> {status}"
        content = {"text/plain": text, "text/html": html}
        if self._handle is not None:
            self._handle.update(content, raw=True)
        elif status is not None:
            self._handle = display(content, raw=True, display_id=True)


def _terminal_line(status: Status | None) -> None:
    print(f"\r{status or ''}\x1b[K", end="", file=sys.stderr, flush=True)


def _own_display() -> Callable[[Status | None], None] | None:
    """It shows a status, and clears itself when given None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _NotebookBar()
    return _terminal_line if sys.stderr is not None and sys.stderr.isatty() else None


class Listener:
    """The engine's callbacks, for the time of one command."""

    def __init__(self, progress: bool | Callable[[Status], object]) -> None:
        self._display = _own_display() if progress is True else None
        self._show = progress if callable(progress) else self._display
        self._notes: list[str] = []
        self._salvaged: Result | None = None

    def progress(
        self, steps: int, runs: int, at_most: int, states: int, estimate: tuple[float, float, float] | None
    ) -> None:
        if self._show is not None and steps > 0:
            self._show(Status(steps, runs, at_most, states, estimate and Estimate(*estimate)))

    def warn(self, message: str) -> None:
        if self._display is _terminal_line:
            _terminal_line(None)
        warnings.warn(message, AssayWarning, stacklevel=_callers_level())

    def note(self, message: str) -> None:
        """For the exception that is on its way."""
        self._notes.append(f"assay: {message}")

    def salvage(self, findings: _core.Findings) -> None:
        """What was found before the exception that is on its way."""
        self._salvaged = Result(findings)
        self.note("the result so far is this exception's `assay_result`")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._display is not None:
            self._display(None)
        if error is not None:
            if self._salvaged is not None:
                vars(error)["assay_result"] = self._salvaged
            for note in self._notes:
                error.add_note(note)


def _callers_level() -> int:
    """The `stacklevel` of the nearest frame outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("assay."):
        level, frame = level + 1, frame.f_back
    return level
