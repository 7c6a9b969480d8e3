"""Verify probabilistic requirements of a black-box system by experiment.

result = assay.verify(MyService(), 'P<=0.05 [ F "lost" ]', budget=50_000)
result.verdict, result.interval, result.strategy, result.model
"""

from assay import _core
from assay._adapters import AalpySystem, GymnasiumSystem
from assay._commands import check, learn, regions, replay, verify
from assay._errors import AssayWarning, InputError, InternalError, SystemFailure
from assay._models import Model, Strategy, Transition
from assay._progress import Status
from assay._results import (
    Answer,
    Box,
    Change,
    Estimate,
    Interrupted,
    Measurement,
    Result,
    RiskSource,
    Verdict,
)
from assay._symbols import DISABLED
from assay._systems import Address, Command, Simulation, System

__version__ = _core.version

__all__ = [
    "DISABLED",
    "AalpySystem",
    "Address",
    "Answer",
    "AssayWarning",
    "Box",
    "Change",
    "Command",
    "Estimate",
    "GymnasiumSystem",
    "InputError",
    "InternalError",
    "Interrupted",
    "Measurement",
    "Model",
    "Result",
    "RiskSource",
    "Simulation",
    "Status",
    "Strategy",
    "System",
    "SystemFailure",
    "Transition",
    "Verdict",
    "check",
    "learn",
    "regions",
    "replay",
    "verify",
]
