"""What a command found."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from assay import _core
from assay._models import Model, Strategy

Verdict: TypeAlias = Literal["holds", "fails", "undecided"]


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


class Box(NamedTuple):
    """A part of the parameter space."""

    verdict: Literal["holds", "fails", "unknown"]
    ranges: dict[str, tuple[float, float]]


class Change(NamedTuple):
    """After `inputs`, the rate of `output` is not what it was in the baseline."""

    inputs: list[str]
    output: str
    before: float
    after: float
    tries_before: int
    tries_after: int
    run: list[str]


class RiskSource(NamedTuple):
    """An input that failures come with: after this output, or after any."""

    input: str
    after: str | None
    share: float


class Measurement(NamedTuple):
    """The numbers that steps reported under one name."""

    steps: int
    mean: float
    quantiles: dict[float, float]


@dataclass(frozen=True)
class Answer:
    """What is known of one property. Fields that do not apply are None."""

    property: str
    name: str | None
    verdict: Verdict | None
    basis: Literal["reproduced", "model", "sampled"] | None
    value: float | None
    """The probability or the reward, also for a property with a threshold."""
    interval: tuple[float, float] | None
    p_holds: float | None
    reason: str | None
    further_steps: int | None
    """If undecided: about how many more steps a verdict would take."""
    tried: dict[str, Any] | None
    """What the search for faults in a black box covered, as in the JSON."""
    strategy: Strategy | None
    likeliest_runs: list[list[str]]
    """Under a workload: runs that broke the requirement, as output, input, output and so on."""
    risk_sources: list[RiskSource]
    constants: dict[str, float] | None = None
    """The values of the constants that `check` was given as ranges."""
    error: str | None = None
    """Why `check` could not answer this property, when it answered others."""

    def __bool__(self) -> bool:
        return self.verdict in ("holds", None) and self.error is None


def _answer(fields: dict[str, Any], strategy: _core.Strategy | None) -> Answer:
    verdict, value = fields.get("verdict"), fields.get("value")
    if isinstance(value, bool):
        verdict, value = "holds" if value else "fails", fields.get("quantity")
    return Answer(
        property=fields["property"],
        name=fields.get("name"),
        verdict=verdict,
        basis=fields.get("basis"),
        value=None if value is None else float(value),
        interval=(float(fields["lower"]), float(fields["upper"])) if "lower" in fields else None,
        p_holds=fields.get("p_holds"),
        reason=fields.get("reason"),
        further_steps=fields.get("further_steps"),
        tried=fields.get("tried"),
        strategy=Strategy(strategy, fields.get("example_run", [])) if strategy else None,
        constants=fields.get("constants"),
        error=fields.get("error"),
        likeliest_runs=fields.get("likeliest_runs", []),
        risk_sources=[
            RiskSource(source["input"], source.get("after"), source["share"])
            for source in fields.get("risk_sources", [])
        ],
    )


class Result:
    """It prints as the command line's text, and draws itself in a notebook.

    It is false if a property fails or is undecided. `result[0]` is the answer for the first property.
    """

    def __init__(self, findings: _core.Findings) -> None:
        self._findings = findings
        fields = self.to_dict()
        model = findings.model()
        self.answers = [_answer(entry, findings.strategy(at)) for at, entry in enumerate(fields["results"])]
        self.model = Model(model) if model else None
        self.steps: int | None = fields.get("steps")
        self.runs: int | None = fields.get("runs")
        self.died: int = fields.get("died", 0)
        self.cost: float | None = fields.get("cost", self.steps)
        self.changes = [Change(**change) for change in fields.get("changes", [])]
        self.notes: list[str] = fields.get("notes", [])
        self.parameters: dict[str, Estimate] = {
            name: Estimate(entry["mean"], entry["lower"], entry["upper"])
            for name, entry in fields.get("parameters", {}).items()
        }
        self.measurements = {
            name: Measurement(
                entry["count"], entry["mean"], {float(at): value for at, value in entry["quantiles"].items()}
            )
            for name, entry in fields.get("measurements", {}).items()
        }
        self.volume: dict[str, float] | None = fields.get("volume")
        """The shares of the parameter space: `holds`, `fails` and `unknown`."""
        self.boxes = _boxes(**fields["regions"]) if "regions" in fields else []

    @property
    def verdict(self) -> Verdict | None:
        """Of all properties together: `fails` if one does, and `holds` only if all do."""
        verdicts = {answer.verdict for answer in self.answers}
        worst_first: tuple[Verdict, ...] = ("fails", "undecided", "holds")
        return next((verdict for verdict in worst_first if verdict in verdicts), None)

    @property
    def value(self) -> float | None:
        return self._only_answer().value

    @property
    def interval(self) -> tuple[float, float] | None:
        return self._only_answer().interval

    @property
    def basis(self) -> Literal["reproduced", "model", "sampled"] | None:
        return self._only_answer().basis

    @property
    def p_holds(self) -> float | None:
        return self._only_answer().p_holds

    @property
    def reason(self) -> str | None:
        return self._only_answer().reason

    @property
    def further_steps(self) -> int | None:
        return self._only_answer().further_steps

    @property
    def strategy(self) -> Strategy | None:
        return self._only_answer().strategy

    def _only_answer(self) -> Answer:
        if len(self.answers) != 1:
            raise AttributeError(
                f"this result has {len(self.answers)} properties: see `answers`, or `result[0]`"
            )
        return self.answers[0]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        fields: dict[str, Any] = json.loads(self._findings.json())
        return fields

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the HTML report."""
        self._findings.save_report(os.fspath(path))

    def __getitem__(self, at: int) -> Answer:
        return self.answers[at]

    def __bool__(self) -> bool:
        return all(self.answers)

    def __repr__(self) -> str:
        return self._findings.text().rstrip()

    def _repr_html_(self) -> str:
        return self._findings.fragment()


def _boxes(parameters: list[str], boxes: list[dict[str, Any]]) -> list[Box]:
    return [
        Box(box["verdict"], dict(zip(parameters, zip(box["lower"], box["upper"], strict=True), strict=True)))
        for box in boxes
    ]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a campaign. `result` holds what it had found."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"after {result.steps or 0:,} steps; the result so far is this exception's `result`")
        self.result = result
