"""Turns a command's arguments into the plain values that the engine reads."""

import difflib
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from assay import _core
from assay._drivers import Supply, driver_at_work, is_factory, listed_inputs
from assay._errors import InputError
from assay._models import Model, Strategy
from assay._progress import Listener
from assay._records import Kind, record_settings, test_settings
from assay._runners import DirectRunner, Runner, ThreadRunner
from assay._symbols import symbol
from assay._systems import Address, Command, Simulation


class Settings(ExitStack):
    """Holds the temporary files and the runner until the command has ended."""

    def __init__(self, options: Mapping[str, object], keywords: frozenset[str]) -> None:
        super().__init__()
        for name in options.keys() - keywords:
            hints = [f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, keywords, 1)]
            raise TypeError(f"unexpected keyword argument {name!r}{''.join(hints)}")
        self._options: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        self.listener = self.enter_context(Listener(self._options.get("progress", "progress" in keywords)))
        self.values: dict[str, Any] = {}

    def add(self, **arguments: object) -> None:
        """Takes in the keywords, and the positional arguments by their names."""
        for name, value in (self._options | arguments).items():
            self.values[name] = self._plain(name, value)

    def add_source(self, source: object) -> None:
        """A system, or else recorded runs."""
        traces = self._options.get("traces")
        if is_system(source):
            self.add_system(source)
        elif isinstance(source, str) and " " in source and not os.path.exists(source):
            raise InputError(f"there is no file of runs {source!r}; to start a program, use assay.Command")
        elif source is not None:
            if traces is not None:
                raise InputError("give recorded runs as the first argument or as traces=, not both")
            traces = source
        if traces is not None:
            self.add_records(traces)

    def add_records(self, traces: object) -> None:
        self.values |= record_settings(traces, self._kind)

    def add_test_file(self, traces: object) -> None:
        self.values |= test_settings(traces, self._kind, self._scratch)

    def add_system(self, system: object) -> None:
        if "client" in self._options and self._options.get("no_reset"):
            raise InputError("no_reset= makes one run on one system, so leave out client=")
        if "client" in self._options and not is_factory(system):
            raise InputError("client= needs a factory, such as a class, so that each worker can make systems")
        match system:
            case Command(line):
                self.values["run"] = line
            case Address(host_and_port):
                self.values["connect"] = host_and_port
            case Simulation(model, truth):
                self.values["simulate"] = self._plain("simulate", model)
                self.values["truth"] = self._plain("truth", truth)
            case _:
                self.values["runner"] = runner = self._runner(system)
                self.callback(runner.close)
                is_implied = self._measures_reward and not self._declares_reward
                if is_implied and isinstance(runner, DirectRunner | ThreadRunner) and runner.is_gymnasium():
                    self.values.setdefault("measures", []).append("reward")

    def _runner(self, source: object) -> Runner:
        if "timeout" in self._options:
            raise InputError("timeout= is for a Command or an Address; a Python call cannot be cut short")
        mealy = self._options.get("mealy", False)
        supply = Supply(source, self._inputs, mealy, self._measures_reward, self._read_properties())
        jobs = self.values.get("jobs")
        if "client" in self._options:
            from assay._cluster.runner import ClusterRunner

            return ClusterRunner(self._options["client"], supply, jobs, self.listener.warn)
        if jobs in (None, 1):
            return DirectRunner(supply)
        if not is_factory(source):
            raise InputError("jobs= needs a factory that makes a system for each job, such as its class")
        return ThreadRunner(supply, self.values["jobs"])

    def _read_properties(self) -> list[str]:
        # The engine refuses values of the wrong type, by name.
        texts = [text for text in self.values.get("properties", ()) if isinstance(text, str)]
        path, constants = self.values.get("property_file"), self.values.get("constants", "")
        if path and isinstance(path, str) and isinstance(constants, str):
            self.values["read_property_file"] = file = _core.PropertyFile(path)
            texts += file.properties(constants)
        return texts

    def _plain(self, name: str, value: Any) -> object:
        match name, value:
            case "inputs", _:
                return list(map(symbol, self._inputs))
            case "labels" | "observe", str():
                return [label.strip() for label in value.split(",")]
            case "workload", Mapping():
                return ",".join(f"{symbol(input)}={float(weight)}" for input, weight in value.items())
            case "workload", Strategy():
                value.save(self._scratch / "strategy.json")
                return str(self._scratch / "strategy.json")
            case "workload", _ if callable(value):
                return self._workload_function(value)
            case "measures", Mapping():
                return [f"{key}={ends[0]}..{ends[1]}" if ends else key for key, ends in value.items()]
            case "properties" | "labels" | "measures" | "rewards" | "priors" | "absorbing" | "observe", _:
                if not isinstance(value, Iterable):
                    raise InputError(f"{name} must be one text or a list of them, not {value!r}")
                return [value] if isinstance(value, str) else list(value)
            case "columns", Mapping():
                return ",".join(f"{part}={column}" for part, column in value.items() if column is not None)
            case "constants" | "truth" | "cost", Mapping():
                return ",".join(symbol({key: _constant(number)}) for key, number in value.items())
            case "budget" | "runs" | "run_length" | "jobs", float() if value.is_integer():
                return int(value)
            case _, Model() | Strategy():
                return value._core
            case "time", timedelta():
                return str(value.total_seconds())
            case "time", int() | float():
                return str(value)
            case _, os.PathLike():
                return os.fspath(value)
        return value

    def _workload_function(self, function: Callable[[Any], Any]) -> str:
        if "client" in self._options:
            raise InputError(
                "a function as the workload runs in this process; with client=, give weights or a strategy"
            )

        def choose(output: bytes) -> str:
            driver = driver_at_work() if "runner" in self.values else None
            text = output.decode(errors="backslashreplace")
            return driver.choose(function, text) if driver else symbol(function(text))

        self.values["choose"] = choose
        return str(getattr(function, "__qualname__", type(function).__qualname__))

    @property
    def _declares_reward(self) -> bool:
        return any(text.partition("=")[0].strip() == "reward" for text in self.values.get("measures", ()))

    @property
    def _measures_reward(self) -> bool:
        """Whether a Gymnasium environment's reward is a measurement."""
        return self._declares_reward or ("workload" in self._options and "client" not in self._options)

    @property
    def _kind(self) -> Kind:
        return "mealy" if self._options.get("mealy") else "chain" if self._options.get("chain") else "mdp"

    @cached_property
    def _inputs(self) -> list[Any]:
        return listed_inputs(self._options.get("inputs", ()))

    @cached_property
    def _scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="assay-")))


def _constant(value: object) -> object:
    if isinstance(value, range):
        return f"{value.start}:{value.step}:{value[-1] if value else value.start - value.step}"
    return value


def is_system(source: object) -> bool:
    # A data frame has an attribute for each column, and may well have a column `step`.
    has_step = callable(getattr(source, "step", None))
    return has_step or is_factory(source) or isinstance(source, Command | Address | Simulation)
