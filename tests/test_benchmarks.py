import sys

from harness import run
from speed import page
from speed.bench import Race, Section, Target


def test_a_program_is_stopped_at_its_cap():
    process = run(sys.executable, "-c", "while True: pass", cap=1)
    assert process.is_capped


def test_a_program_that_fails_does_not_count_as_capped():
    process = run(sys.executable, "-c", "raise SystemExit(5)", cap=1)
    assert (process.status, process.is_capped) == (5, False)


def test_peak_memory_is_the_programs_own():
    assert run("true").peak_bytes < 10e6
    assert 100e6 < run(sys.executable, "-c", "b'x' * 100_000_000").peak_bytes < 150e6


def test_a_part_rewrites_only_its_own_places(tmp_path, monkeypatch):
    def others(text):
        before, rest = text.split("<!-- checking -->")
        return before + rest.split("<!-- /checking -->")[1]

    original = page.PAGE.read_text()
    monkeypatch.setattr(page, "PAGE", tmp_path / "benchmarks.md")
    monkeypatch.setattr(page, "PLOTS", tmp_path / "benchmarks")
    page.PAGE.write_text(original)
    races = [Race("ring", ours=2, theirs=40, is_capped=True)]
    targets = [Target("speed", "2", "1", False), Target("memory", "3", "3", True)]
    page.write("checking", Section(targets, [r"table \1"], "Storm", races))

    written = page.PAGE.read_text()
    assert others(written) == others(original)
    assert "For speed, the target of 2 is missed." in written
    assert "For memory" not in written
    assert r"table \1" in written
    assert "≥ 20 times" in (page.PLOTS / "checking.svg").read_text()
