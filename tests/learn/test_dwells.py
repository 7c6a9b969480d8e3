"""`assay learn` on systems in which a step that shows nothing runs down a timer."""

from statistics import mean

import pytest


def timer(path, chances, poll_resets):
    """`chances` are those of a shot after so many waits. The last holds from then on."""
    lines = ["digraph timer {", 'hit [label="hit"];', 'missed [label="missed"];']
    for waits, chance in enumerate(chances):
        lines += [
            f's{waits} [label="quiet"];',
            f's{waits} -> s{min(waits + 1, len(chances) - 1)} [label="wait:1"];',
            f's{waits} -> s{0 if poll_resets else waits} [label="poll:1"];',
            f's{waits} -> hit [label="fire:{chance}"];',
            f's{waits} -> missed [label="fire:{1 - chance:.6g}"];',
        ]
    path.write_text("\n".join([*lines, "__start0 -> s0;", "}"]))
    return path


@pytest.mark.parametrize(
    ("chances", "poll_resets", "text", "truth"),
    [
        pytest.param([0.1] * 3 + [0.6, 0.1], True, 'Pmax=? [ F<=8 "hit" ]', 0.6, id="a window"),
        pytest.param([0.2] * 5 + [0.6], False, 'Pmax=? [ F "hit" ]', 0.6, id="an expiry"),
        pytest.param([0.2] * 5 + [0.6], True, 'Pmax=? [ F<=5 "hit" ]', 0.2, id="an expiry that is too late"),
        pytest.param([0.3], True, 'Pmax=? [ F "hit" ]', 0.3, id="no timer"),
    ],
)
def test_the_value_is_that_of_the_best_wait(assay, tmp_path, chances, poll_resets, text, truth):
    words = ["--simulate", timer(tmp_path / "timer.dot", chances, poll_resets), "--budget", 15000, "-p", text]
    found = [assay.json("learn", *words, "--seed", seed)["results"][0] for seed in range(10)]
    assert sum(result["lower"] <= truth <= result["upper"] for result in found) >= 8
    assert mean(result["value"] for result in found) == pytest.approx(truth, abs=0.04)
