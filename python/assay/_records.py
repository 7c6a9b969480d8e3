"""Recorded runs from files, lists and data frames."""

import csv
import itertools
import numbers
import os
import sys
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, Literal, TypeAlias

from assay._errors import InputError
from assay._symbols import symbol

Kind: TypeAlias = Literal["mdp", "mealy", "chain"]


def record_settings(traces: Any, kind: Kind) -> dict[str, Any]:
    """The engine's `files`, its `frame`, or its `next_run`, which takes runs one by one."""
    if isinstance(traces, str | os.PathLike):
        return {"files": [os.fspath(traces)]}
    if hasattr(traces, "columns"):
        return {"frame": FrameSource(traces)}
    if isinstance(traces, Mapping):
        raise InputError("a table of steps must be a data frame: pass pandas.DataFrame(table)")
    if not isinstance(traces, Iterable):
        raise InputError(f"{traces!r} is neither a system, with reset() and step(input), nor recorded runs")
    items = iter(traces)
    first = list(itertools.islice(items, 1))
    if not first:
        raise InputError("the list of recorded runs is empty")
    if isinstance(first[0], str | os.PathLike):
        return {"files": [os.fspath(path) for path in (*first, *items)]}
    runs = (_symbols_of(run, kind) for run in itertools.chain(first, items))
    return {"next_run": lambda: next(runs, None)}


def test_settings(traces: Any, kind: Kind, scratch: Path) -> dict[str, Any]:
    """Held-out runs, as one file or a frame."""
    settings = record_settings(traces, kind)
    if "frame" in settings:
        return {"test": "", "test_frame": settings["frame"]}
    if "files" in settings:
        if len(settings["files"]) > 1:
            raise InputError("test= takes one file")
        return {"test": settings["files"][0]}
    with (scratch / "test.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(iter(settings["next_run"], None))
    return {"test": file.name}


def _symbols_of(run: Any, kind: Kind) -> list[str]:
    """A run is flat, but where an input is due it may have a pair: `["idle", ("send", "lost")]`."""
    if isinstance(run, str | bytes | Mapping | Set) or not isinstance(run, Iterable):
        hint = "; for a table of steps, pass pandas.DataFrame(table)" if isinstance(run, Mapping) else ""
        raise InputError(f'a run is a list such as ["idle", "send", "lost"], not {run!r}{hint}')
    items = list(run)
    if kind == "mdp" and items and all(map(_is_pair, items)):
        raise InputError(
            "a run of pairs alone has no initial output: pass mealy=True, or if the first pair is the "
            f"initial output, write it as {symbol(items[0])!r}"
        )
    symbols: list[str] = []
    for item in items:
        is_input_due = kind != "chain" and len(symbols) % 2 == (kind == "mdp")
        symbols += map(_cell, item if is_input_due and _is_pair(item) else [item])
    while symbols and not symbols[-1]:  # As in a file, a short run may be padded.
        symbols.pop()
    return symbols


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2


def _cell(value: object) -> str:
    pandas = sys.modules.get("pandas")
    is_missing = value is None or (pandas is not None and value is pandas.NA) or value != value
    return "" if is_missing else symbol(value)


class FrameSource:
    """Hands the engine the columns that it asks for, a block of rows at a time."""

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "iloc"):
            raise InputError("a data frame must be one of pandas; most others have `to_pandas()`")
        index = frame.index
        levels = [at for at, name in enumerate(index.names) if name is not None and name not in frame.columns]
        self._columns = [index.get_level_values(at).to_series() for at in levels]
        self._columns += [column for _, column in frame.items()]
        self.names = [str(column.name).strip() for column in self._columns]
        self.has_header = all(isinstance(name, str) for name in frame.columns)
        self.rows = len(frame)

    def block(self, column: int, first: int, last: int) -> tuple[list[Any], str | None]:
        """The values, and for dates their zone. Those are then nanoseconds since 1970."""
        values = self._columns[column].iloc[first:last]
        if values.dtype.kind == "M":
            try:
                dates = values.dt.as_unit("ns")
            except ValueError as error:
                raise InputError(f"the column {self.names[column]!r} has a date out of range") from error
            return dates.to_numpy("datetime64[ns]").view("int64").tolist(), "Z" if dates.dt.tz else ""
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        elif values.dtype == "float32":  # As a double, 0.1 would gain digits.
            values = values.astype(str).astype(float)
        return values.tolist(), None

    @staticmethod
    def cell(value: object) -> str:
        """A gap turns a column of whole numbers into one of floats, so `1.0` is `1`."""
        text = _cell(value)
        return text.removesuffix(".0") if isinstance(value, numbers.Real) else text
