"""How Python values become the text of inputs and outputs."""

from collections.abc import Mapping, Set
from enum import Enum
from typing import Final

DISABLED: Final = "!disabled"
"""What `step` returns for an input that is not possible now. The state must stay as it is."""

BLANK: Final = "&"
"""An output with no propositions."""


def symbol(value: object) -> str:
    """`{"queue": 3, "up": True}` is `queue=3&up=true`, and `{"full", "slow"}` is `full&slow`."""
    match value:
        case Enum():
            return symbol(value.value) if isinstance(value, str) else value.name
        case str():
            return str(value).replace("\0", r"\x00")  # A log that held one would not be read as text.
        case bytes():
            return symbol(value.decode(errors="backslashreplace"))
        case Mapping():
            parts = sorted(f"{symbol(name)}={_value_text(part)}" for name, part in value.items())
        case Set():
            parts = sorted(map(symbol, value))
        case tuple() | list():
            parts = list(map(symbol, value))
        case _:
            return symbol(str(value))
    return "&".join(parts) or BLANK


def _value_text(value: object) -> str:
    text = symbol(value)
    return text.lower() if text in ("True", "False") else text
