"""The user's systems as the engine calls them: by the names of inputs, for outputs as text."""

import inspect
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from assay._adapters import AalpySystem, GymnasiumSystem
from assay._errors import InputError, SystemFailure
from assay._symbols import symbol

_at_work = threading.local()


def driver_at_work() -> "Driver | None":
    """The one whose run this thread is carrying out."""
    return getattr(_at_work, "driver", lambda: None)()


def is_factory(source: object) -> bool:
    return isinstance(source, type) or (callable(source) and not hasattr(source, "step"))


def listed_inputs(inputs: Any) -> list[Any]:
    if callable(inputs):
        inputs = inputs()
    if isinstance(inputs, str):
        return [name.strip() for name in inputs.split(",")]
    # A set's order changes between processes, and a seed would not repeat.
    return sorted(inputs, key=symbol) if isinstance(inputs, set | frozenset) else list(inputs)


def _by_name(inputs: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for input in inputs:
        if (other := named.setdefault(symbol(input), input)) is not input and other != input:
            raise InputError(f"the inputs {other!r} and {input!r} have the same name")
    return named


class Driver:
    """One instance. Only the thread that made it uses it."""

    def __init__(self, supply: "Supply", index: int) -> None:
        self._supply = supply
        self._index = index
        self._has_died = False
        self._open()

    def _open(self) -> None:
        self._system = system = self._supply.make(self._index)
        is_ours = is_factory(self._supply.source) or isinstance(system, AalpySystem)
        self._closes = is_ours and hasattr(system, "close")
        self._own_inputs = _by_name(listed_inputs(getattr(system, "inputs", ())))
        self._inputs = _by_name(self._supply.given_inputs) | self._own_inputs
        self._reseed = getattr(system, "reseed", None)

    @property
    def instance(self) -> int | None:
        """Its index, unless the engine seeds each run: only then is its luck sure to be its own."""
        return self._index if self._reseed is None else None

    def note_death(self) -> None:
        """A factory will make another system for the next run. The user's own object is only reset."""
        self._has_died = is_factory(self._supply.source)

    def inputs(self) -> list[str]:
        if not self._own_inputs:
            raise InputError("the system has no `inputs`: give it that attribute, or pass inputs=[...]")
        return list(self._own_inputs)

    @property
    def is_gymnasium(self) -> bool:
        return isinstance(self._system, GymnasiumSystem)

    def choose(self, workload: Callable[[Any], Any], output: str) -> str:
        """The name of the input that `workload` picks."""
        if isinstance(self._system, GymnasiumSystem):
            return self._system.input_for(workload(self._system.observation))
        return symbol(workload(output))

    def reset(self, seed: int) -> str:
        if self._has_died:
            self.close()
            self._open()
            self._has_died = False
        _at_work.driver = weakref.ref(self)
        if self._reseed is not None:
            self._reseed(seed % 2**32)  # NumPy takes no more.
        output = self._system.reset()
        if output is None:
            raise SystemFailure("reset() returned None; it must return the output of the initial state")
        return symbol(output)

    def step(self, name: str) -> str:
        output = self._system.step(self._inputs.get(name, name))
        if type(output) is str and "\0" not in output:
            return output
        if output is None:
            raise SystemFailure(f"step({name!r}) returned None; it must return an output or assay.DISABLED")
        return symbol(output)

    def close(self) -> None:
        if self._closes:
            self._closes = False
            self._system.close()


@dataclass
class Supply:
    """Where instances come from: a factory, or one system that the user keeps. It can go to a Dask worker."""

    source: Any
    given_inputs: list[Any]
    mealy: bool
    measures_reward: bool
    properties: list[str]
    _made: dict[int, tuple[int, object]] = field(default_factory=dict)

    def open(self, index: int) -> Driver:
        return Driver(self, index)

    def make(self, index: int) -> Any:
        system = self._adapt(_call_factory(self.source, index) if is_factory(self.source) else self.source)
        inner = system.wrapped if isinstance(system, AalpySystem | GymnasiumSystem) else system
        if self._made.setdefault(id(inner), (index, inner))[0] != index:
            raise InputError("the factory returned one object twice; each job needs a system of its own")
        if isinstance(system, GymnasiumSystem):
            system.measures_reward = self.measures_reward
            system.prepare_for(self.properties)
        return system

    def _adapt(self, system: Any) -> Any:
        if hasattr(system, "action_space") and not hasattr(system, "inputs"):
            return GymnasiumSystem(system)
        if hasattr(system, "pre") and hasattr(system, "post"):
            return AalpySystem(system, mealy=self.mealy)
        if not hasattr(system, "reset") or not hasattr(system, "step"):
            raise InputError(f"{system!r} is no system: it needs `inputs`, reset() and step(input)")
        return system


def _call_factory(factory: Callable[..., object], index: int) -> object:
    parameters = inspect.signature(factory).parameters
    if "index" in parameters:
        return factory(index=index)
    # A class's first parameter could be anything, such as a rate of loss.
    first = next(iter(parameters.values()), None)
    is_required = first and first.default is first.empty and first.kind <= first.POSITIONAL_OR_KEYWORD
    return factory(index) if is_required and inspect.isroutine(factory) else factory()
