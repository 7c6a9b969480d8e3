"""The tables and the plot of slot_machine.py."""

import itertools
import math
import re
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, pstdev
from typing import NamedTuple

from harness import table
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator


class Measurement(NamedTuple):
    spins: int
    method: str
    epsilon: float | None
    runs: int
    steps: int
    log_likelihood: float
    true_log_likelihood: float
    error: float
    prize: float
    true_prize: float


class Criterion(NamedTuple):
    name: str
    value: Callable[[Measurement], float]
    truth: Callable[[Measurement], float]
    digits: int


class Point(NamedTuple):
    """The repetitions of one method on one amount of data."""

    runs: int
    steps: float
    epsilon: float | None
    loss: float
    mean: float
    spread: float


LIKELIHOOD = Criterion("Log-likelihood", lambda m: m.log_likelihood, lambda m: m.true_log_likelihood, 0)
ERROR = Criterion("Property error", lambda m: m.error, lambda _: 0, 4)
PRIZE = Criterion("Maximal expected prize", lambda m: m.prize, lambda m: m.true_prize, 2)
CRITERIA = (LIKELIHOOD, ERROR, PRIZE)

NAMES = {"passive": "passive IOAlergia", "tree-gain": "tree-gain IOAlergia", "ours": "assay's defaults"}
COLOURS = {"passive": "#666666", "tree-gain": "#d55e00", "ours": "#0072b2"}
MARKERS = {4: "x", 6: "^", 8: "o"}
# Amounts of passive runs. The first is that of the paper's headline.
TO_MATCH = (6400, 12800)
LEAST_GAIN = 0.05


def points(data: list[Measurement], spins: int, method: str, criterion: Criterion) -> list[Point]:
    groups: dict[tuple[int, float | None], list[Measurement]] = {}
    for row in data:
        if (row.spins, row.method) == (spins, method):
            groups.setdefault((row.runs, row.epsilon), []).append(row)
    found = []
    for (runs, epsilon), rows in groups.items():
        values = [criterion.value(row) for row in rows]
        loss = fmean(abs(criterion.value(row) - criterion.truth(row)) for row in rows)
        found.append(
            Point(runs, fmean(row.steps for row in rows), epsilon, loss, fmean(values), pstdev(values))
        )
    return found


def curve(data: list[Measurement], spins: int, method: str, criterion: Criterion) -> list[Point]:
    """For each amount of data, the epsilon that does best in hindsight."""
    every = sorted(points(data, spins, method, criterion), key=lambda point: (point.runs, point.loss))
    return [next(alike) for _, alike in itertools.groupby(every, lambda point: point.runs)]


def runs_needed(line: list[Point], loss: float) -> float:
    """Interpolates in logarithms. Zero if the first point is good enough, and infinite if none is."""
    if line[0].loss <= loss:
        return 0
    for before, after in itertools.pairwise(line):
        if after.loss <= loss:
            share = math.log(before.loss / loss) / math.log(before.loss / after.loss)
            return before.runs * math.pow(after.runs / before.runs, share)
    return math.inf


def needed_text(line: list[Point], loss: float) -> str:
    runs = runs_needed(line, loss)
    return {0: f"≤ {line[0].runs:,}", math.inf: f"> {line[-1].runs:,}"}.get(runs, f"{round(runs, -1):,.0f}")


def accuracy_table(data: list[Measurement]) -> str:
    def cell(point: Point, digits: int) -> str:
        epsilon = "" if point.epsilon is None else f" (ε {point.epsilon:g})"
        return f"{point.mean:.{digits}f} ± {point.spread:.{digits}f}{epsilon}"

    rows: list[list[object]] = []
    for method, name in NAMES.items():
        for line in zip(*(curve(data, 4, method, criterion) for criterion in CRITERIA), strict=True):
            if line[0].runs != TO_MATCH[0]:
                continue
            cells = [cell(point, criterion.digits) for point, criterion in zip(line, CRITERIA, strict=True)]
            rows.append([name, f"{line[0].runs:,}", f"{line[0].steps:,.0f}", *cells])
    rows.append(
        ["the machine itself", "", "", *(f"{truth(data, 4, each):.{each.digits}f}" for each in CRITERIA)]
    )
    return table(["Method", "Runs", "Steps", *(criterion.name for criterion in CRITERIA)], rows)


def truth(data: list[Measurement], spins: int, criterion: Criterion) -> float:
    return fmean(criterion.truth(row) for row in data if row.spins == spins)


def worth_matching(passive: list[Point]) -> list[Point]:
    """Where passive learning has gained nothing on the runs that all methods share, there is no race."""
    return [point for point in passive if point.loss < (1 - LEAST_GAIN) * passive[0].loss]


def equal_table(data: list[Measurement]) -> str:
    rows: list[list[object]] = []
    for spins, criterion in itertools.product(MARKERS, CRITERIA):
        passive, *others = (curve(data, spins, method, criterion) for method in NAMES)
        losses = {point.runs: point.loss for point in worth_matching(passive)}
        cells = [
            needed_text(line, losses[runs]) if runs in losses else "" for runs in TO_MATCH for line in others
        ]
        rows.append([spins, criterion.name, *cells])
    header = [f"{runs:,} passive: {name}" for runs in TO_MATCH for name in ("tree-gain", "defaults")]
    return table(["Spins", "Criterion", *header], rows)


def alone_table(data: list[Measurement]) -> str:
    ours = curve(data, 4, "ours-alone", ERROR)
    rows: list[list[object]] = [
        [
            f"{passive.runs:,} ({passive.steps:,.0f})",
            f"{passive.loss:.4f}",
            f"{fifth.runs:,} ({fifth.steps:,.0f})",
            f"{fifth.loss:.4f}",
            needed_text(ours, passive.loss),
        ]
        for passive, fifth in zip(curve(data, 4, "passive", ERROR), ours, strict=True)
    ]
    return table(
        ["Passive runs (steps)", "Error", "assay's runs (steps)", "Error", "Runs for equal error"], rows
    )


def epsilon_table(data: list[Measurement]) -> str:
    rows: dict[float | None, list[object]] = {}
    every = points(data, 4, "passive", ERROR)
    for point in every:
        rows.setdefault(point.epsilon, [point.epsilon]).append(f"{point.loss:.4f}")
    return table(
        ["ε", *(f"{runs:,} runs" for runs in sorted({point.runs for point in every}))], rows.values()
    )


def scale_by_runs(axes: Axes, which: str, sizes: list[int]) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_ticks(sizes, [f"{size:,}" for size in sizes])
    axis.set_minor_locator(NullLocator())


def draw_accuracy(axes: Axes, data: list[Measurement], spins: int, criterion: Criterion) -> None:
    for method, colour in COLOURS.items():
        line = curve(data, spins, method, criterion)
        runs, means, spreads = zip(*((point.runs, point.mean, point.spread) for point in line), strict=True)
        axes.errorbar(runs, means, spreads, color=colour, marker=".", capsize=3)
    axes.axhline(truth(data, spins, criterion), color="black", linestyle=":", linewidth=1)
    axes.set(title=f"{criterion.name}, {spins} spins", xlabel="runs")
    scale_by_runs(axes, "x", [point.runs for point in curve(data, spins, "passive", criterion)])


def draw_equal(axes: Axes, data: list[Measurement], criterion: Criterion) -> None:
    sizes = [point.runs for point in curve(data, 4, "passive", criterion)]
    for (spins, marker), method in itertools.product(MARKERS.items(), list(NAMES)[1:]):
        line = curve(data, spins, method, criterion)
        for point in worth_matching(curve(data, spins, "passive", criterion)):
            runs = max(runs_needed(line, point.loss), line[0].runs)
            axes.plot(point.runs, runs, marker, color=COLOURS[method], fillstyle="none", markersize=7)
    axes.plot(sizes, sizes, color=COLOURS["passive"], linewidth=1)
    axes.set(title=f"{criterion.name}: runs to match", xlabel="passive runs", ylabel="runs needed")
    for which in "xy":
        scale_by_runs(axes, which, sizes)


def plot(data: list[Measurement], path: Path) -> None:
    figure = Figure(figsize=(12, 12), layout="constrained")
    columns = figure.subplots(len(MARKERS) + 1, len(CRITERIA), squeeze=False).T
    for criterion, (*by_machine, lowest) in zip(CRITERIA, columns, strict=True):
        for spins, axes in zip(MARKERS, by_machine, strict=True):
            draw_accuracy(axes, data, spins, criterion)
        draw_equal(lowest, data, criterion)
    keys = [Line2D([], [], color=COLOURS[method], label=name) for method, name in NAMES.items()]
    keys.append(Line2D([], [], color="black", linestyle=":", label="the machine itself"))
    for spins, marker in MARKERS.items():
        keys.append(
            Line2D([], [], color="black", marker=marker, fillstyle="none", ls="", label=f"{spins} spins")
        )
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.savefig(path, dpi=90)


def write_report(data: list[Measurement], folder: Path) -> None:
    """Replaces each table of the page, which stands between two comments."""
    page = folder / "chen-nielsen.md"
    text = page.read_text(encoding="utf-8")
    for make in (accuracy_table, equal_table, alone_table, epsilon_table):
        place = rf"(?<=<!-- {make.__name__} -->\n).*?(?=<!-- end -->)"
        text = re.sub(place, f"\n{make(data)}\n\n", text, flags=re.DOTALL)
        print(make(data), end="\n\n")
    page.write_text(text, encoding="utf-8")
    plot(data, folder / "chen-nielsen.png")
