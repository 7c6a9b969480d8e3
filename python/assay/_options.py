"""The keywords of the commands. They mean what the command line's options do, and have the same defaults."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

from assay._models import Model, Strategy
from assay._progress import Status
from assay._systems import Values

Path: TypeAlias = str | PathLike[str]
Texts: TypeAlias = str | Iterable[str]
Traces: TypeAlias = Path | Iterable[Any]
"""A file, a list of files, a data frame, or runs as lists."""
Workload: TypeAlias = Path | Mapping[Any, float] | Strategy | Callable[[Any], Any]
"""Weights by input, `"uniform"`, `"recorded"`, a strategy, or a function from the latest output to an input.

On a Gymnasium environment, the function takes the observation.
"""


class CommonOptions(TypedDict, total=False):
    property_file: Path
    rewards: Texts
    constants: Values
    threads: int
    report: Path
    junit: Path


class TraceOptions(TypedDict, total=False):
    columns: str | Mapping[str, object]
    """Such as `{"run": "session", "output": "status", "time": "ts"}`."""
    mealy: bool
    chain: bool
    literal: bool
    disabled_output: str
    separator: str


class ExperimentOptions(CommonOptions, total=False):
    inputs: Iterable[Any]
    labels: Texts
    measures: Texts | Mapping[str, tuple[float, float] | None]
    """Numbers in outputs that are no part of the state, with their ranges: `{"ms": (0, 1000)}`."""
    budget: int
    confidence: float
    run_length: int | None
    timeout: float
    retries: int
    time: str | float | timedelta
    """Seconds, or text such as `10m`."""
    cost: Values
    log: Path | None
    seed: int
    jobs: int
    client: Any
    """A `distributed.Client`, whose workers then hold the systems."""
    progress: bool | Callable[[Status], object]


class CampaignOptions(ExperimentOptions, TraceOptions, total=False):
    traces: Traces
    design: Literal["auto", "random", "tree-gain", "confidence-gain"]
    merge: Literal["evidence", "hoeffding"]
    epsilon: float
    absorbing: Texts
    workload: Workload
    no_reset: bool
    ends: Literal["complete", "cut"]
    baseline: Path
    save_model: Path
    save_strategy: Path


class VerifyOptions(CampaignOptions, total=False):
    model: Path
    priors: Texts
    observe: Texts
    stop: Literal["safe", "posterior"]
    depth: int


class LearnOptions(CampaignOptions, total=False):
    test: Traces


class CheckOptions(CommonOptions, TraceOptions, total=False):
    precision: float
    test: Traces
    workload: Workload
    save_strategy: Path


class RegionsOptions(CommonOptions, total=False):
    precision: float
    priors: Texts
    workload: Workload


class ReplayOptions(ExperimentOptions, total=False):
    runs: int
    model: Path | Model
