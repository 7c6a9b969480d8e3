import shlex
import sys
from pathlib import Path

import pytest

ADAPTER = Path(__file__).parents[2] / "examples" / "nginx" / "adapter.py"
# nginx's luck has no seed, so the confidence is high enough for these never to fail by chance.
SYSTEM = [
    "--run",
    shlex.join([sys.executable, str(ADAPTER)]),
    "--workload",
    "get=4,post=1",
    "--confidence",
    0.9999,
]


@pytest.mark.parametrize(
    ("requirement", "options", "value", "verdict", "side"),
    [
        ('P<=0.1 [ X "error" ]', ["--labels", "error"], 0.019, "holds", (0, 0.1)),
        ("P<=0.01 [ X elapsed>0.05 ]", ["--measure", "elapsed"], 0.052, "fails", (0.01, 1)),
        ('S<=0.02 [ "error" ]', ["--no-reset"], 0.046, "fails", (0.02, 1)),
    ],
)
def test_results_match_the_values_derived_by_hand(assay, requirement, options, value, verdict, side):
    """A campaign stops at its verdict, so only the end that faces the threshold is bound to be near."""
    [result] = assay.json("verify", *SYSTEM, "-p", requirement, *options)["results"]
    assert result["verdict"] == verdict
    assert side[0] <= result["lower"] <= value <= result["upper"] <= side[1]
