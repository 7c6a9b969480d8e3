"""Writes results into docs/benchmarks.md, between a part's two marks."""

import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path

from harness import ROOT
from matplotlib import rc_context
from matplotlib.figure import Figure
from speed.bench import PEERS, Bench, Race, Section

PAGE = ROOT / "docs" / "benchmarks.md"
PLOTS = PAGE.with_suffix("")
OURS, THEIRS = "#1b6ca8", "#d1701c"
VECTOR_FLAGS = {"avx2": "AVX2", "avx512f": "AVX-512"}


def stamp(bench: Bench, has_peer: bool, load: float) -> str:
    """When, on what and how a part was measured."""
    processor = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    hardware = [
        processor.get("model name", platform.machine()),
        f"{os.cpu_count()} cores",
        *(name for flag, name in VECTOR_FLAGS.items() if flag in processor.get("flags", "").split()),
        f"{memory:.0f} GiB",
    ]
    text = f"Measured on {datetime.now(UTC):%Y-%m-%d}: {', '.join(hardware)}; load average {load:.1f}."
    if has_peer:
        versions = ", ".join((PEERS / "requirements.txt").read_text().split()).replace("==", " ")
        when = ", from an earlier run on the same machine and inputs" if bench.has_reused else ""
        text += f" Peers: {versions}{when}, capped at {bench.cap} s."
    return text


def plot(races: list[Race], peer: str, path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.2 + 0.3 * len(races)), layout="constrained")
    axes = figure.subplots()
    rows = range(len(races))
    ours, theirs = [race.ours for race in races], [race.theirs for race in races]
    axes.hlines(rows, ours, theirs, color="0.75", zorder=1)
    axes.plot(ours, rows, "o", color=OURS, label="assay")
    for is_capped, marker, label in ((False, "s", peer), (True, ">", f"{peer}, stopped at its cap")):
        if chosen := [row for row in rows if races[row].is_capped == is_capped]:
            axes.plot([theirs[row] for row in chosen], chosen, marker, color=THEIRS, label=label)
    axes.set(xscale="log", xlabel="CPU seconds", ylim=(len(races) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set_yticks(rows, [race.case for race in races])
    ratios = axes.secondary_yaxis("right")
    ratios.set_yticks(rows, [f"{race.ratio_text} times" for race in races])
    ratios.tick_params(length=0)
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    # With these, the same figures give the same small file.
    with rc_context({"svg.hashsalt": "assay", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def replaced(page: str, pattern: str, text: str) -> str:
    page, count = re.subn(pattern, lambda _: text, page)
    if count != 1:
        raise SystemExit(f"{PAGE} should match {pattern} once")
    return page


def write(part: str, section: Section) -> None:
    misses = [
        f"For {each.work}, the target of {each.wanted} is missed."
        for each in section.targets
        if not each.is_met
    ]
    blocks = [*section.blocks, " ".join([*misses, section.stamp])]
    if section.races:
        PLOTS.mkdir(exist_ok=True)
        plot(section.races, section.peer, PLOTS / f"{part}.svg")
        blocks.insert(0, f"![CPU time of assay and {section.peer}]({PLOTS.name}/{part}.svg)")
    begin, end = f"<!-- {part} -->", f"<!-- /{part} -->"
    page = replaced(PAGE.read_text(), f"(?s){begin}.*{end}", "\n\n".join([begin, *blocks, end]))
    PAGE.write_text(page)
