"""`learn --measure time` saves models in continuous time."""

import random

import pytest

CTMC = "ctmc module m s : [0..2]; [] s=0 -> 2 : (s'=1) + 6 : (s'=2); [] s=1 -> 0.5 : (s'=2); endmodule"
MA = """ma module m s : [0..3]; [slow] s=0 -> (s'=1); [fast] s=0 -> (s'=3);
  <> s=1 -> 0.5 : (s'=2); <> s=3 -> 4 : (s'=2); endmodule"""


@pytest.mark.parametrize("saved", ["learned.prism", "learned.drn"])
@pytest.mark.parametrize(("system", "times"), [(CTMC, {"T": 1 / 8 + 2 / 4}), (MA, {"Tmin": 0.25, "Tmax": 2})])
def test_expected_times_survive_learning(assay, tmp_path, system, times, saved):
    (tmp_path / "system.prism").write_text(system)
    words = ["--measure", "time", "--budget", 30_000, "-o", tmp_path / saved]
    assert not assay.json("learn", "--simulate", tmp_path / "system.prism", *words).get("notes")
    for operator, time in times.items():
        found = assay.json("check", tmp_path / saved, "-p", f"{operator}=? [ F s=2 ]")
        assert found["results"][0]["value"] == pytest.approx(time, rel=0.1)


def test_times_that_fit_no_rate_are_named(assay, tmp_path):
    chance = random.Random(1)
    lines = [f"new,tick,built&time={chance.expovariate(3)},tick,sent&time=2\n" for _ in range(200)]
    (tmp_path / "runs.csv").write_text("".join(lines))
    words = ["learn", tmp_path / "runs.csv", "--measure", "time", "-o", tmp_path / "m.prism"]
    (note,) = assay.json(*words)["notes"]
    assert "200 stays in `built`" in note
    assert note in assay.json(*words, "-p", 'P=? [ F "sent" ]')["notes"]
    (tmp_path / "runs.csv").write_text("new,a,sent&time=1\nnew,b,sent&time=2\n")
    assert "no rates: `new`" in assay.json(*words)["notes"][0]
