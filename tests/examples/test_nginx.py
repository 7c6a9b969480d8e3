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
    ("requirement", "options", "value", "verdict"),
    [
        ('P<=0.1 [ X "error" ]', ["--labels", "error"], 0.019, "holds"),
        ("P<=0.01 [ X elapsed>0.05 ]", ["--measure", "elapsed"], 0.052, "fails"),
        ('S<=0.02 [ "error" ]', ["--no-reset"], 0.046, "fails"),
    ],
)
def test_results_match_the_values_derived_by_hand(assay, requirement, options, value, verdict):
    [result] = assay.json("verify", *SYSTEM, "-p", requirement, *options)["results"]
    assert result["verdict"] == verdict
    assert result["lower"] <= value <= result["upper"] < 0.3
