"""How time and memory grow with the length of a campaign."""

from collections.abc import Callable, Iterator
from functools import partial

from harness import ROOT, Process, assay, label_options, table
from learning_cases import Case, generated_case
from learning_systems import lake, protocol, random_mdp
from speed.bench import WORK, Bench, Section, Target, figure, megabytes

# From the factor on its budget.
Campaign = Callable[[int], Process]


def verify(case: Case, margin: float, budget: int, *words: object, cap: int | None = None) -> Process:
    """Puts a threshold `margin` above the true value of the case's first step-bounded maximum."""
    query, truth = next(pair for pair in case.truths.items() if "Pmax" in pair[0] and "<=" in pair[0])
    requirement = query.replace("Pmax=?", f"P<={min(max(truth + margin, 0.001), 0.999):.6f}")
    questions = ["-p", requirement, *label_options([query])]
    return assay("verify", "--simulate", case.system, *questions, "--budget", budget, *words, cap=cap)


def verify_gateway(up: float, budget: int, *words: object) -> Process:
    model = ROOT / "benchmarks" / "parametric" / "gateway.prism"
    system = ["--simulate", model, "--truth", f"up={up}", "--run-length", 8]
    value = assay("check", model, "--const", "up=0.54", "-p", 'Pmin=? [ F "served" ]').answer["results"][0]
    requirement = f'P>={value["value"]:.6f} [ F "served" ]'
    return assay("verify", "--model", model, *system, "-p", requirement, "--budget", budget, *words)


def learn(case: Case, factor: int) -> Process:
    return case.learn(scale=factor)


def campaigns(bench: Bench) -> Iterator[tuple[str, Campaign]]:
    own = [
        generated_case(each, WORK) for each in (random_mdp("random12", 12, 3, 4, 30_000), lake(), protocol())
    ]
    for case in own + sorted(bench.further_systems(), key=lambda case: case.budget)[:3]:
        yield f"`learn`, {case.name}", partial(learn, case)
    # A threshold at the true value is not decided, so the whole budget is spent.
    yield "`verify`, protocol", lambda factor: verify(own[-1], 0, 50_000 * factor)
    yield "`verify --model`, gateway", lambda factor: verify_gateway(0.54, 50_000 * factor)


def measure(bench: Bench) -> Section:
    rows, times, memories = [], {}, {}
    for name, campaign in campaigns(bench):
        short, long = campaign(1), campaign(10)
        times[name], memories[name] = long.seconds / short.seconds, long.peak_bytes / short.peak_bytes
        rows.append(
            [
                name,
                f"{short.answer['steps']:,} → {long.answer['steps']:,}",
                f"{figure(short.seconds)} → {figure(long.seconds)}",
                figure(times[name]),
                f"{megabytes(short)} → {megabytes(long)}",
                figure(memories[name]),
            ]
        )

    def at_most(limit: int, what: str, ratios: dict[str, float]) -> Target:
        worst = max(ratios, key=ratios.__getitem__)
        measured = f"{figure(ratios[worst])} at worst ({worst})"
        return Target(
            "ten times the steps", f"at most {limit} times the {what}", measured, ratios[worst] <= limit
        )

    header = ["campaign", "steps", "CPU, s", "ratio", "peak, MB", "ratio"]
    time, memory = at_most(15, "time", times), at_most(10, "memory", memories)
    summary = (
        f"In {len(rows)} campaigns, ten times the steps multiply the time by {time.measured}, "
        f"and the memory by {memory.measured}."
    )
    return Section([time, memory], [summary], details=[table(header, rows)])
