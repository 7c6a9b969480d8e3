import pytest


def test_runs_that_stop_at_a_final_output_give_the_value_of_the_tried_inputs(assay, tmp_path):
    runs = {"a,win": 30, "a,lose": 70, "b,win": 60, "b,lose": 40}
    lines = [f"idle,{step},{leave},end\n" * 3 * count for step, count in runs.items() for leave in "ab"]
    traces = tmp_path / "runs.csv"
    traces.write_text("".join(lines))
    results = assay.json("learn", traces, "-p", 'Pmin=? [ F "win" ]', "-p", 'Pmax=? [ F "win" ]')["results"]
    assert [result["value"] for result in results] == pytest.approx([0.3, 0.6], abs=0.03)
