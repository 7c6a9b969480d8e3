"""`assay learn` on event logs in each format, and pm4py's reading of the same XES file."""

import json
import sys
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import chain, product
from pathlib import Path
from random import Random

from harness import ROOT, Process, assay, run, table
from speed.bench import HERE, WORK, Bench, Section, Target, figure, megabytes

ROWS = 10_000_000
FRAME_ROWS = 1_000_000
XES_ROWS = 200_000
COLUMNS = "run=session,input=action,output=status,time=ts"
NAMES = ["ts", "session", "action", "status", "ms", "host", "region", "path"]
# A larger log repeats these rows on other days, with other sessions and outcomes, which is quicker to write.
BLOCK = 100_000
OPEN_SESSIONS = 500
SESSION = [("", "open"), ("%s", "%s"), ("%s", "%s"), ("pay", "paid")]


def events() -> Iterator[list[str]]:
    """Interleaved sessions. `DAY` stands for the date, and `%s` for a random action or status."""
    rng, sessions = Random(1), dict[int, tuple[str, int]]()
    for row in range(BLOCK):
        slot = rng.randrange(OPEN_SESSIONS)
        name, step = sessions.pop(slot, (f"DAY-{rng.getrandbits(100):025x}", 0))
        if step + 1 < len(SESSION):
            sessions[slot] = name, step + 1
        time = f"DAYT{row // 6000:02}:{row // 100 % 60:02}:{row // 2 % 50:02}.{row % 2 * 500:03}Z"
        yield [
            time,
            name,
            *SESSION[step],
            f"{rng.uniform(1, 900):.1f}",
            f"web{slot % 8}",
            "eu",
            f"/item/{row}",
        ]


def as_csv() -> tuple[str, str, str]:
    return ",".join(NAMES) + "\n", "".join(",".join(event) + "\n" for event in events()), ""


def as_json_lines() -> tuple[str, str, str]:
    return "", "".join(json.dumps(dict(zip(NAMES, event, strict=True))) + "\n" for event in events()), ""


def as_xes() -> tuple[str, str, str]:
    traces: dict[str, str] = {}
    for time, session, action, status, ms, host, *_ in events():
        traces[session] = traces.get(session, "") + (
            f'<event>\n<string key="action" value="{action}"/>\n'
            f'<string key="concept:name" value="{status}"/>\n'
            f'<date key="time:timestamp" value="{time}"/>\n'
            f'<string key="org:resource" value="{host}"/>\n'
            f'<float key="ms" value="{ms}"/>\n</event>\n'
        )
    body = (
        f'<trace>\n<string key="concept:name" value="{name}"/>\n{text}</trace>\n'
        for name, text in traces.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1849-2016">\n',
        "".join(body),
        "</log>\n",
    )


def on_log(name: str, parts: tuple[str, str, str], rows: int, use: Callable[[Path], Process]) -> Process:
    path, (head, block, tail) = WORK / name, parts
    with path.open("w") as file:
        file.write(head)
        for day in range(rows // BLOCK):
            drawn = Random(day).choices(
                list(product(["card", "view"], ["ok", "declined"])), k=block.count("%s") // 2
            )
            file.write(block.replace("DAY", str(date(2026, 1, 1) + timedelta(day))) % tuple(chain(*drawn)))
        file.write(tail)
    process = use(path)
    path.unlink()
    if process.answer["steps"] != rows:
        raise SystemExit(f"{name}: {process.answer['steps']} of {rows} rows were read")
    return process


def learn(path: Path) -> Process:
    return assay("learn", path, "--ends", "complete", *["--columns", COLUMNS] * (path.suffix != ".xes"))


def learn_frame(path: Path) -> Process:
    return run("env", f"PYTHONPATH={ROOT / 'python'}", sys.executable, HERE / "learn_frame.py", path, COLUMNS)


def measure(bench: Bench) -> Section:
    csv, xes = as_csv(), as_xes()
    large = {
        "CSV": (on_log("log.csv", csv, ROWS, learn), 5),
        "JSON Lines": (on_log("log.jsonl", as_json_lines(), ROWS, learn), 10),
    }
    frame = on_log("log.csv", csv, FRAME_ROWS, learn_frame).answer["seconds"]
    ours = on_log("log.xes", xes, XES_ROWS, learn)
    theirs = on_log("log.xes", xes, XES_ROWS, lambda path: bench.peer("pm4py_xes.py", path))
    ratio = theirs.answer["seconds"] / ours.seconds
    targets = [
        Target("a data frame", "one second", figure(frame), frame <= 1),
        Target("XES", "10 times pm4py's speed", f"{figure(ratio)} times", ratio >= 10),
    ]
    rows = []
    for name, (process, limit) in large.items():
        size = process.peak_bytes / ROWS
        targets += [
            Target(name, f"{limit} s", figure(process.seconds), process.seconds <= limit),
            Target(name, "60 bytes a row", figure(size), size <= 60),
        ]
        rows.append([name, f"{ROWS:,}", figure(process.seconds), megabytes(process)])
    rows += [
        ["data frame", f"{FRAME_ROWS:,}", figure(frame), ""],
        ["XES", f"{XES_ROWS:,}", figure(ours.seconds), megabytes(ours)],
        ["XES, pm4py", f"{XES_ROWS:,}", figure(theirs.answer["seconds"]), megabytes(theirs)],
    ]
    return Section(targets, [table(["log", "rows", "CPU, s", "peak, MB"], rows)])
