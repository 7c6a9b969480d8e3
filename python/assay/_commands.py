"""One function for each command. They make the same calls to the engine as the command line."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeAlias, Unpack

from assay import _core
from assay._models import Model, Strategy
from assay._options import (
    CheckOptions,
    LearnOptions,
    Path,
    RegionsOptions,
    ReplayOptions,
    Texts,
    Traces,
    VerifyOptions,
)
from assay._progress import Listener
from assay._results import Interrupted, Result
from assay._settings import Settings
from assay._systems import Address, Command, LocalSystem, Simulation

AnySystem: TypeAlias = LocalSystem | Callable[..., LocalSystem] | Command | Address | Simulation
_EngineCommand: TypeAlias = Callable[[dict[str, Any], Listener], tuple[_core.Findings, bool]]

# Inside a library, as while Spot translates a formula, a solver cannot hear that it should stop.
_SECONDS_TO_STOP = 2


def verify(
    system: AnySystem | Traces | None, properties: Texts = (), **options: Unpack[VerifyOptions]
) -> Result:
    """Experiments until each threshold property, such as `P<=0.05 [ F "lost" ]`, is decided.

    `system` is an object with `inputs`, `reset()` and `step(input)`, an AALpy SUL, a Gymnasium environment,
    or a factory of these; a `Command`, `Address` or `Simulation`; or recorded runs, to judge by alone.

    The keywords are the command's options. The usual ones: `budget` (100,000 steps and resets), `confidence`
    (0.95), `labels` that exist though they may never show, a `log` file to keep runs in and to carry on from,
    `seed`, `jobs`, `traces`, and a PRISM `model` of which only the parameters are unknown.
    """
    with Settings(options, VerifyOptions.__optional_keys__) as settings:
        settings.add(properties=properties)
        settings.add_source(system)
        return _run(_core.verify, settings)


def learn(
    source: AnySystem | Traces | None = None, properties: Texts = (), **options: Unpack[LearnOptions]
) -> Result:
    """Learns a model from a system, from recorded runs, or from a system and `traces`.

    Properties steer the experiments and are estimated with intervals. It spends the whole `budget`. The
    keywords are as for `verify`; `test` takes held-out runs, to be scored under the model.
    """
    with Settings(options, LearnOptions.__optional_keys__) as settings:
        settings.add(properties=properties)
        settings.add_source(source)
        if options.get("test") is not None:
            settings.add_test_file(options["test"])
        return _run(_core.learn, settings)


def check(model: Path | Model, properties: Texts = (), **options: Unpack[CheckOptions]) -> Result:
    """Model-checks a fully known model: a `Model`, or a `.prism`, `.dot` or `.drn` file."""
    with Settings(options, CheckOptions.__optional_keys__) as settings:
        settings.add(model=model, properties=properties)
        if options.get("test") is not None:
            settings.add_records(options["test"])
        return _run_aside(_core.check, settings)


def regions(model: Path, property: str | None = None, **options: Unpack[RegionsOptions]) -> Result:
    """Splits a PRISM model's parameter space by whether the property holds: see `volume` and `boxes`."""
    with Settings(options, RegionsOptions.__optional_keys__) as settings:
        settings.add(model=model, properties=property or ())
        return _run_aside(_core.regions, settings)


def replay(
    strategy: Path | Strategy, system: AnySystem, properties: Texts = (), **options: Unpack[ReplayOptions]
) -> Result:
    """Runs a strategy `runs` times and counts the outcomes: of its own property, unless others are given."""
    with Settings(options, ReplayOptions.__optional_keys__) as settings:
        settings.add(strategy=strategy, properties=properties)
        settings.add_system(system)
        return _run(_core.replay, settings)


def _run(command: _EngineCommand, settings: Settings) -> Result:
    findings, was_interrupted = command(settings.values, settings.listener)
    if was_interrupted:
        raise Interrupted(Result(findings))
    return Result(findings)


def _run_aside(command: _EngineCommand, settings: Settings) -> Result:
    """Solves on a thread of its own, so that this one is free to take Ctrl-C and pass it on."""
    result: Future[Result] = Future()
    stop = _core.Stop()

    def work() -> None:
        try:
            stop.run(lambda: result.set_result(_run(command, settings)))
        except BaseException as error:
            if not result.done():
                result.set_exception(error)

    solver = threading.Thread(target=work, daemon=True)
    try:
        solver.start()
        return result.result()
    finally:
        stop.request()
        if solver.is_alive():
            solver.join(_SECONDS_TO_STOP)
