"""Recorded runs from files, lists and data frames."""

import csv
import itertools
import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, Literal, TypeAlias

from assay._errors import InputError
from assay._symbols import symbol

Kind: TypeAlias = Literal["mdp", "mealy", "chain"]


def record_settings(traces: Any, kind: Kind, scratch: Path) -> dict[str, Any]:
    """The engine's `files`, or its `next_run`, which takes runs one by one and keeps none."""
    if isinstance(traces, str | os.PathLike):
        return {"files": [os.fspath(traces)]}
    if hasattr(traces, "columns"):
        return {"files": [_frame_file(traces, scratch / "data-frame.csv")]}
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


def record_file(traces: Any, kind: Kind, scratch: Path) -> str:
    """The same runs as one file."""
    scratch = scratch / "test"
    scratch.mkdir()
    settings = record_settings(traces, kind, scratch)
    if "files" in settings:
        if len(settings["files"]) > 1:
            raise InputError("test= takes one file")
        return str(settings["files"][0])
    with (scratch / "runs.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(iter(settings["next_run"], None))
    return file.name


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
    return "" if value is None or value != value else symbol(value)


def _frame_file(frame: Any, path: Path) -> str:
    """A data frame is read as the file that it would be saved as."""
    if not hasattr(frame, "convert_dtypes"):
        raise InputError("a data frame must be one of pandas; most others have `to_pandas()`")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
    # A gap turns a column of whole numbers into one of floats; `convert_dtypes` turns it back.
    cells = frame.convert_dtypes().astype(object)
    cells = cells.where(cells.notna(), "").map(symbol)
    cells.to_csv(path, index=False, header=all(isinstance(name, str) for name in frame.columns))
    return str(path)
