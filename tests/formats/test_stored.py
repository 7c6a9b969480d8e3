"""What a user stored in each version of the formats still opens. Never write these files again."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored"
# The system that they came from: at worst it loses 0.09.
LINK = STORED / "link.prism"


@pytest.fixture(params=["1"])
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


def test_a_log_is_resumed_with_its_runs_and_stakes(assay, stored):
    log = stored / "runs.csv"
    before = log.read_text()
    done = assay.run("verify", "--simulate", LINK, "-p", 'P<=0.03 [ F "lost" ]', "--log", log, "--json")
    assert (done.returncode, "warning" in done.stderr) == (1, False)
    assert log.read_text().startswith(before)
    found = json.loads(done.stdout)
    assert found["results"][0]["history"][0]["steps"] == 500
    staked = (stored / "runs.csv.stakes").read_text().count(' P<=0.03 [ F "lost" ]')
    # All but the runs that were under way at the verdict count, the 75 stored ones among them.
    assert int(found["results"][0]["reason"].split()[0]) > staked - 75


@pytest.mark.parametrize("name", ["model.prism", "model.dot", "model.drn"])
def test_a_model_keeps_its_frequencies(assay, stored, name):
    found = assay.json("check", stored / name, "-p", 'Pmax=? [ F "lost" ]')
    assert found["results"][0]["value"] == pytest.approx(45 / 139 * 6 / 32, rel=1e-5)


def test_a_strategy_is_replayed(assay, stored):
    found = assay.json("replay", stored / "strategy.json", "--simulate", LINK, "--runs", 5000)
    assert found["results"][0]["value"] == pytest.approx(0.09, abs=0.015)
