"""What the package raises, and the engine's messages in Python's terms."""

from __future__ import annotations

import re
from typing import Literal


class InputError(ValueError):
    """A bad option, property or file."""


class SystemFailure(RuntimeError):
    """The system under test died, hung or broke the protocol."""


class AssayWarning(UserWarning):
    """Something that may make a result other than you meant it, such as a label that has not shown."""


# Options whose keyword is not simply their name.
_KEYWORDS = {
    "const": "constants=",
    "prior": "priors=",
    "reward": "rewards=",
    "properties": "property_file=",
    "strategy": "save_strategy=",
    "run": "assay.Command",
    "connect": "assay.Address",
    "simulate": "assay.Simulation",
}
# The user's own words stand in quotes or in an example run, and may look like options.
_USERS_TEXT = r"""  "[^"]*" | `[^`]*` | (?<!\w)'[^']*' | Example\ run.*(?:\n\ {4}.*)*  """
_OPTION = re.compile(_USERS_TEXT + r"| (?<!\S)--([a-z]+(?:-[a-z]+)?)(?![\w-])", re.VERBOSE)


def with_keywords(message: str) -> str:
    """The engine names options as the command line spells them."""
    return _OPTION.sub(lambda found: _keyword(found[1]) if found[1] else found[0], message)


def _keyword(option: str) -> str:
    return _KEYWORDS.get(option, option.replace("-", "_") + "=")


def from_engine(kind: Literal["input", "system"], message: str) -> Exception:
    # A system's failure quotes its own words.
    return InputError(with_keywords(message)) if kind == "input" else SystemFailure(message)
