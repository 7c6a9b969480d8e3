"""Ranges of constants, and properties that cannot be answered."""

import pytest

import assay


def test_a_range_gives_an_answer_for_each_value(tmp_path):
    model = tmp_path / "coin.prism"
    model.write_text("dtmc module m won : bool; [] !won -> 0.5:(won'=true) + 0.5:true; endmodule")
    result = assay.check(model, ["P=? [ F<=k won ]", "R=? [ C ]"], constants={"k": range(3, 0, -2)})
    assert [answer.constants for answer in result.answers] == [{"k": 3}, {"k": 3}, {"k": 1}, {"k": 1}]
    assert [answer.value for answer in result.answers] == pytest.approx([0.875, None, 0.5, None])
    assert "rewards=" in result[1].error
    assert not result
