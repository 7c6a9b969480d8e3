"""The batch solver against stormpy's loop, and against itself without vector lanes."""

import json
from dataclasses import dataclass

from harness import ASSAY, Json, run, table
from speed.bench import MODELS, WORK, Bench, Race, Section, Target, figure

POINTS = 4096
LOOP_SECONDS = 4
# Storm's default solver has no guarantee, and is often this far off. More would be another problem.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Family:
    model: str
    query: str
    constants: str
    ranges: str
    is_large: bool

    def solve(self, mode: str, points: int) -> Json:
        words = [
            mode,
            MODELS / f"{self.model}.prism",
            self.query,
            points,
            self.constants,
            self.ranges,
        ]
        return run(ASSAY.with_name("bench_batch"), *words).answer


def relay(frames: int, *, is_large: bool) -> Family:
    ranges = "send=0.7..0.99,ack=0.7..0.99"
    return Family("relay", 'P=? [ F "aborted" ]', f"N={frames},RETRIES=3", ranges, is_large)


def rover(length: int, *, is_large: bool) -> Family:
    return Family("rover", 'Pmax=? [ F "across" ]', f"N={length}", "grip=0.6..0.95,steer=0.6..0.95", is_large)


def tandem(query: str) -> Family:
    return Family("tandem", query, "N=10", "arrive=1..4,serve=3..8", is_large=False)


FAMILIES = [
    relay(25, is_large=False),
    rover(40, is_large=False),
    tandem('S=? [ "full" ]'),
    tandem('P=? [ F<=10 "full" ]'),
    relay(2000, is_large=True),
    rover(2500, is_large=True),
]


@dataclass
class Solved:
    family: Family
    vector: Json
    avx2: Json
    scalar: Json
    loop: Json

    @staticmethod
    def whole(part: Json) -> float:
        """The seconds for all points. Each point takes the same work, so some of them tell the whole."""
        return float(part["seconds"] * POINTS / len(part["values"]))

    @property
    def race(self) -> Race:
        kind = " in the long run" * self.family.query.startswith("S") + " in time" * (
            "<=" in self.family.query
        )
        name = f"{self.family.model}{kind}, {self.vector['states']:,} states"
        return Race(name, self.vector["preparing"] + self.whole(self.vector), self.whole(self.loop))

    @property
    def difference(self) -> float:
        pairs = zip(self.vector["values"], self.loop["values"], strict=False)
        return float(max(abs(ours - theirs) for ours, theirs in pairs))

    @property
    def lanes(self) -> float:
        return float(self.scalar["seconds"] / self.avx2["seconds"])

    def peer_cells(self) -> list[str]:
        race = self.race
        times = [figure(race.ours), figure(race.theirs), f"{len(self.loop['values']):,}"]
        return [race.case, *times, race.ratio_text, f"{self.difference:.0e}"]

    def own_cells(self) -> list[str]:
        rate = self.avx2["operations"] / self.avx2["seconds"]
        times = [figure(self.whole(self.scalar)), figure(self.whole(self.avx2)), figure(self.lanes)]
        return [self.race.case, *times, figure(rate / 1e9), f"{rate / self.avx2['peak_rate']:.0%}"]


def solve(bench: Bench, family: Family) -> Solved:
    count = POINTS // 32 if family.is_large else POINTS
    vector, avx2, scalar = (family.solve(mode, count) for mode in ("vector", "avx2", "scalar"))
    names, flat = vector["parameters"], vector["points"]
    valuations = [dict(zip(names, flat[at:], strict=False)) for at in range(0, len(flat), len(names))]
    points = WORK / "points.json"
    points.write_text(json.dumps(valuations))
    words = [MODELS / f"{family.model}.prism", family.constants, family.query, points, LOOP_SECONDS]
    return Solved(family, vector, avx2, scalar, bench.peer("storm_points.py", *words).answer)


def measure(bench: Bench) -> Section:
    solved = [solve(bench, family) for family in FAMILIES]
    if astray := [one.race.case for one in solved if one.difference > TOLERANCE]:
        raise SystemExit(f"assay and Storm disagree on {'; '.join(astray)}")

    def at_least(work: str, wanted: float, of_what: str, ratios: list[float]) -> Target:
        measured = f"{figure(min(ratios))} to {figure(max(ratios))} times"
        return Target(work, f"{wanted} times {of_what}", measured, min(ratios) >= wanted)

    small, large = ([one.race.ratio for one in solved if one.family.is_large == it] for it in (False, True))
    targets = [
        at_least(f"{POINTS:,} points on hundreds of states", 20, "stormpy's speed", small),
        at_least(f"{POINTS:,} points on tens of thousands of states", 5, "stormpy's speed", large),
        at_least("vector lanes of AVX2", 2.5, "scalar speed", [one.lanes for one in solved]),
    ]
    peer_header = ["model", "assay, s", "stormpy, s", "points it did", "ratio", "greatest difference"]
    own_header = ["model", "scalar, s", "AVX2, s", "ratio", "GFLOP/s", "share of peak"]
    tables = [
        table(peer_header, (one.peer_cells() for one in solved)),
        table(own_header, (one.own_cells() for one in solved)),
    ]
    summary = f"AVX2 alone gives {targets[-1].measured} the speed of scalar code."
    return Section(targets, [summary], "stormpy's loop", [one.race for one in solved], details=tables)
