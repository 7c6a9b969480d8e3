"""Data frames are read from their arrays, and mean what their files would."""

import numpy as np
import pandas as pd
import pytest

import assay

COLUMNS = {"run": "Case ID", "output": "stage", "time": "at"}


def tickets():
    """Every fourth ticket is solved in 90.5 seconds, the others in 200."""
    start = pd.Timestamp("2026-03-29 00:59", tz="UTC")
    rows = [
        (f"t{ticket}", stage, start + pd.Timedelta(seconds=ticket + wait), object())
        for ticket in range(200)
        for stage, wait in (("solved", 200 if ticket % 4 else 90.5), ("open", 0))
    ]
    return pd.DataFrame(rows, columns=["Case ID", "stage", "at", "unused"])


def learned(traces, **options):
    return assay.learn(traces, 'P=? [ F{"time"}<=90.5 "solved" ]', ends="complete", **options).to_dict()


def test_a_frame_with_any_columns_reads_as_its_file_does(tmp_path):
    frame = tickets()
    frame.to_csv(tmp_path / "log.csv")
    expected = learned(tmp_path / "log.csv", columns=COLUMNS)
    assert (expected["runs"], expected["steps"]) == (200, 400)
    assert expected["results"][0]["value"] == pytest.approx(0.25)
    for same in (
        frame,
        frame.set_index("Case ID").astype({"stage": "category"}),
        frame.assign(at=frame["at"].dt.tz_convert("Europe/Oslo").dt.as_unit("ms")),
        frame.assign(at=frame["at"].astype(object)),
        frame.assign(at=frame["at"].map(pd.Timestamp.timestamp)),
    ):
        assert learned(same, columns=COLUMNS) == expected


def test_a_frame_is_refused_with_its_row_or_a_mapping():
    frame = tickets()
    with pytest.raises(assay.InputError, match='columns="run=Case ID,output=stage,time=at"'):
        assay.learn(frame.rename(columns={"unused": "x"})[["Case ID", "at", "x", "stage"]].assign(x=0))
    frame.loc[7, "at"] = pd.NaT
    with pytest.raises(assay.InputError, match="row 7: this event has no 'at'"):
        assay.learn(frame, columns=COLUMNS)
    with pytest.raises(assay.InputError, match="row 1: this event has no 'state'"):
        assay.learn(pd.DataFrame({"host": "a", "state": ["up", None, "up"]}), columns="output=state")


def test_cells_are_values_and_no_lines_of_text():
    table = pd.DataFrame({"output": ["# 1", "ok"], "input": [pd.NA, "go"], "run": 1})
    assert assay.learn(table).model.outputs[:2] == ["# 1", "ok"]
    runs = pd.DataFrame(
        [["# 1", "go", 1, "go", 1.0], ["# 1", "go", np.float32(1), pd.NA, np.nan]], dtype=object
    )
    found = assay.learn(runs)
    assert (found.runs, found.steps, set(found.model.outputs)) == (2, 5, {"# 1", "1"})
    assert assay.learn([["a", "go", "b", pd.NA, pd.NA]]).steps == 2


def test_an_input_that_comes_late_in_an_iterator_makes_no_refusal_a_dead_end():
    runs = [["asleep", "wake", assay.DISABLED]] + [["asleep", "kick", "up", "wake", "up", "kick", "up"]] * 500
    early, late = (assay.verify(iter(order), 'P>=1 [ F "up" ]').verdict for order in (runs, runs[::-1]))
    assert early == late != "fails"
