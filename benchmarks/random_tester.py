"""What anyone would write first: send random inputs, and repeat a bad run to see that it was no accident."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

LONGEST_RUN = 1000
MOST_REPEATS = 20


def steps_to_find(system: str, formula: str, tolerance: float, budget: int, seed: int) -> int | None:
    """Until it has shown, at 95%, that more than `tolerance` of the runs can be bad. `system` is in DOT."""
    shown: dict[str, str] = dict(re.findall(r'^(s\d+) \[label="(.*)"', system, re.MULTILINE))
    rows = defaultdict(list)
    for state, target, name, chance in re.findall(r'(s\d+) -> (s\d+) \[label="(.*):(.*)"', system):
        rows[state, name].append((target, float(chance)))
    inputs, rng, steps = sorted({name for _, name in rows}), random.Random(seed), 0
    length = int(bound[1]) if (bound := re.search(r"<=(\d+)", formula)) else LONGEST_RUN

    def is_bad(script: Iterable[str]) -> bool:
        nonlocal steps
        state, taken, steps = "s0", 0, steps + 1
        for name in script:
            if shown[state] in ("fault", "done") or taken == length:
                break
            draw, steps, taken = rng.random(), steps + 1, taken + ((state, name) in rows)
            state = next(
                (to for to, chance in rows.get((state, name), ()) if (draw := draw - chance) < 0), state
            )
        return shown[state] != "done" if "done" in formula else shown[state] == "fault"

    suspects = 0
    while steps < budget:
        script = rng.choices(inputs, k=min(10 * length, LONGEST_RUN))
        if not is_bad(script):
            continue
        # A likelihood ratio against the tolerance. The suspects share the error rate.
        suspects, ratio, hoped = suspects + 1, 1.0, (1 + tolerance) / 2
        for _ in range(MOST_REPEATS):
            ratio *= hoped / tolerance if is_bad(script) else (1 - hoped) / (1 - tolerance)
            if ratio >= 20 * suspects * (suspects + 1) and steps <= budget:
                return steps
            if ratio < 0.1:
                break
    return None
