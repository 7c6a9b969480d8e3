"""Models and strategies, and the way to other libraries."""

from __future__ import annotations

import os
import tempfile
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from assay import _core
from assay._errors import AssayWarning


class Transition(NamedTuple):
    state: int
    input: str | None
    """None for the loop of a state with no enabled input."""
    target: int
    probability: float
    seen: int | None
    """How often it was observed, in a learned model."""


class Model:
    """A Markov decision process. Its states are numbered from 0."""

    def __init__(self, core: _core.Model) -> None:
        self._core = core

    @property
    def states(self) -> range:
        return range(self._core.state_count())

    @cached_property
    def inputs(self) -> list[str]:
        return self._core.inputs()

    @cached_property
    def outputs(self) -> list[str]:
        """What each state shows."""
        return self._core.outputs()

    @cached_property
    def starts(self) -> dict[int, float]:
        """The chance of each state that a reset can lead to."""
        return self._core.starts()

    @cached_property
    def transitions(self) -> list[Transition]:
        """`pandas.DataFrame(model.transitions)` makes a table of them."""
        return list(map(Transition._make, self._core.transitions()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `.prism`, `.dot`, `.drn` or `.svg`."""
        for message in self._core.save(os.fspath(path)):
            warnings.warn(message, AssayWarning, stacklevel=2)

    def to_aalpy(self) -> Any:
        """An `aalpy.Mdp`, or for a chain an `aalpy.MarkovChain`, with the names of a `.dot` file."""
        from aalpy.utils import load_automaton_from_file

        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model.dot"))
            return load_automaton_from_file(path, "mc" if self._core.is_chain else "mdp")

    def to_stormpy(self) -> Any:
        """A sparse model of Storm's, with the labels of a `.drn` file and inputs as the labels of choices."""
        import stormpy

        options = stormpy.io.DirectEncodingParserOptions()
        options.build_choice_labeling = True
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model.drn"))
            return stormpy.build_model_from_drn(path, options=options)

    def __repr__(self) -> str:
        return f"<assay.Model of {len(self.states):,} states and {len(self.inputs)} inputs>"

    def _repr_html_(self) -> str:
        return self._core.fragment()


class Strategy:
    """A rule for choosing inputs. It prints as instructions, and `assay.replay` runs it."""

    def __init__(self, core: _core.Strategy, example_run: list[str]) -> None:
        self._core = core
        self.example_run = example_run
        """A short run that shows it at work: output, input, output and so on."""

    def save(self, path: str | os.PathLike[str]) -> None:
        self._core.save(os.fspath(path))

    def __repr__(self) -> str:
        return "\n".join(self._core.words(self.example_run))
