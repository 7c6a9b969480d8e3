"""`assay learn` on simulated systems whose values are known in closed form."""

import pytest

# Each try is lost with 0.3, and the sender gives up after three losses. A pause may make it forget them.
SENDER = """mdp
module sender
  losses : [0..3];
  done : bool;
  [send] !done & losses<3 -> 0.7 : (done'=true) & (losses'=0) + 0.3 : (losses'=losses+1);
  [pause] !done & losses<3 -> 0.5 : (losses'=0) + 0.5 : (losses'=3);
endmodule
label "sent" = done;
label "gave_up" = losses=3;
"""


def lock(digits):
    """Opens with 0.6 after the right inputs in a row. A wrong one sends it back."""
    lines = ["digraph lock {", 'open [label="open"];']
    for at, digit in enumerate(digits):
        lines.append(f's{at} [label="click{at}"];')
        lines += [f's{at} -> s0 [label="{key}:1"];' for key in "abcd" if key != digit]
        if at + 1 < len(digits):
            lines.append(f's{at} -> s{at + 1} [label="{digit}:1"];')
        else:
            lines += [f's{at} -> open [label="{digit}:0.6"];', f's{at} -> s0 [label="{digit}:0.4"];']
    return "\n".join([*lines, '__start0 [label=""];', "__start0 -> s0;", "}"])


@pytest.fixture
def sender(tmp_path):
    path = tmp_path / "sender.prism"
    path.write_text(SENDER)
    return path


def test_intervals_cover_closed_forms_and_are_narrow(assay, sender):
    # Two tries, then a pause or a last try: v = 0.91 + 0.09 * max(0.5 v, 0.7).
    truths = {
        'Pmax=? [ F "sent" ]': 0.973,
        'Pmax=? [ F<=2 "gave_up" ]': 0.75,
        'Pmax=? [ (X losses=1) & (F G "sent") ]': 0.3 * 0.91,
        'Rmin=? [ F "sent" | "gave_up" ]': 1 + 0.3 * (1 + 0.3),
    }
    words = [word for text in truths for word in ("-p", text)]
    covered = []
    for seed in range(10):
        found = assay.json(
            "learn", "--simulate", sender, "--budget", 8000, "--seed", seed, "--reward", 1, *words
        )
        assert found["steps"] == 8000
        for result, truth in zip(found["results"], truths.values(), strict=True):
            covered.append(result["lower"] <= truth <= result["upper"])
            assert result["upper"] - result["lower"] < 0.2
    assert sum(covered) >= 37


def test_planning_opens_a_lock_that_random_inputs_do_not(assay, tmp_path):
    path = tmp_path / "lock.dot"
    path.write_text(lock("cabdbcadca"))
    words = [
        "learn",
        "--simulate",
        path,
        "--budget",
        10_000,
        "--labels",
        "open",
        "-p",
        'Pmax=? [ F<=10 "open" ]',
    ]
    assert assay.json(*words)["results"][0]["value"] == pytest.approx(0.6, abs=0.07)
    blind = assay.json(*words, "--design", "random")["results"][0]
    assert blind["value"] == 0
    assert blind["upper"] > 0


def test_a_seed_gives_one_result(assay, sender):
    words = ["learn", "--simulate", sender, "--budget", 3000, "--seed", 4, "-p", 'Pmax=? [ F "sent" ]']
    assert assay.json(*words) == assay.json(*words)


@pytest.mark.parametrize("budget", [1, 2, 5, 40])
def test_a_tiny_budget_claims_little(assay, sender, budget):
    words = ["--budget", budget, "--labels", "sent", "-p", 'Pmax=? [ F<=1 "sent" ]']
    result = assay.json("learn", "--simulate", sender, *words)["results"][0]
    assert result["lower"] <= 0.7 <= result["upper"]


def test_a_random_reset_is_averaged(assay, tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("good,go,up,go,up\n" * 300 + "bad,go,down,go,down\n" * 100)
    result = assay.json("learn", path, "-p", 'Pmax=? [ F "up" ]')["results"][0]
    assert result["value"] == pytest.approx(0.75, abs=0.01)
    assert 0.08 < result["upper"] - result["lower"] < 0.12  # A binomial interval is 0.085 wide.


def test_a_value_that_depends_on_the_inputs_needs_a_direction(assay, sender):
    done = assay.run("learn", "--simulate", sender, "-p", 'P=? [ F "sent" ]')
    assert done.returncode == 2
    assert "Pmax=?" in done.stderr
