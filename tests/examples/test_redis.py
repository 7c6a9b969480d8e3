import shlex
import sys
from pathlib import Path

ADAPTER = Path(__file__).parents[2] / "examples" / "redis" / "adapter.py"
QUESTION = ["-p", 'P<=0.05 [ F<=100 "lost" ]', "--labels", "lost"]


def system(*options):
    return ["--run", shlex.join([sys.executable, str(ADAPTER), *options])]


def test_eviction_is_found_and_replayed(assay, tmp_path):
    saved = tmp_path / "evict.json"
    [result] = assay.json("verify", *system(), *QUESTION, "--strategy", saved)["results"]
    assert (result["verdict"], result["basis"]) == ("fails", "reproduced")
    inputs = result["example_run"][1::2]
    assert "store_session" in inputs
    assert inputs.count("cache_page") > 10
    assert inputs[-1] == "read_session"
    assert assay.run("replay", saved, *system(), *QUESTION, "--runs", 100).returncode == 1


def test_sessions_are_safe_if_only_keys_that_expire_are_evicted(assay):
    [result] = assay.json("verify", *system("--policy", "volatile-lru"), *QUESTION)["results"]
    assert result["verdict"] == "holds"
    assert result["tried"]["unseen_labels"] == ["lost"]
