"""`assay learn` on simulated systems whose values are known in closed form."""

from functools import cache
from itertools import product
from math import comb
from statistics import mean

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


def stages(count, chance, *, restarts=False):
    """A job whose progress is random and shows in no output."""
    lines = ["digraph job {", f's{count} [label="done"];', f's{count} -> s{count} [label="work:1"];']
    for at in range(count):
        lines += [f's{at} [label="busy"];', f's{at} -> s{at + 1} [label="work:{chance}"];']
        lines.append(f's{at} -> s{at} [label="work:{1 - chance:.6g}"];')
        lines += [f's{at} -> s0 [label="restart:1"];'] * restarts
    return "\n".join([*lines, "__start0 -> s0;", "}"])


def at_least(successes, trials, chance):
    return sum(
        comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(successes, trials + 1)
    )


def handshake(secret, inputs):
    """Quiet until the secret has been sent, amid any other inputs. Then the first input fails with 0.2."""
    lines = ["digraph handshake {", 'failed [label="failed"];']
    for at in range(len(secret) + 1):
        lines.append(f's{at} [label="quiet"];')
        for key in inputs:
            if at == len(secret) and key == inputs[0]:
                lines += [f's{at} -> failed [label="{key}:0.2"];', f's{at} -> s{at} [label="{key}:0.8"];']
            else:
                to = at + 1 if key == secret[at : at + 1] else 0 if key in inputs[-3:] else at
                lines.append(f's{at} -> s{to} [label="{key}:1"];')
    lines += [f'failed -> s0 [label="{key}:1"];' for key in inputs]
    return "\n".join([*lines, "__start0 -> s0;", "}"])


def results(assay, path, text, budget, seeds):
    words = ["--simulate", path, "--budget", budget, "--labels", text.split('"')[1], "-p", text]
    return [assay.json("learn", *words, "--seed", seed)["results"][0] for seed in range(seeds)]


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


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ('Pmax=? [ F<=14 "done" ]', at_least(7, 14, 0.4)),
        ('Pmin=? [ G<=24 !"done" ]', 1 - at_least(7, 24, 0.4)),
    ],
)
def test_the_strategys_own_runs_correct_for_hidden_progress(assay, tmp_path, text, truth):
    path = tmp_path / "job.dot"
    path.write_text(stages(7, 0.4))
    found = results(assay, path, text, 15_000, 50)
    assert sum(result["lower"] <= truth <= result["upper"] for result in found) >= 43
    assert mean(result["value"] for result in found) == pytest.approx(truth, abs=0.015)


def test_runs_on_few_inputs_find_a_goal_that_another_input_keeps_away(assay, tmp_path):
    path = tmp_path / "job.dot"
    path.write_text(stages(18, 0.9, restarts=True))
    for result in results(assay, path, 'Pmax=? [ F<=20 "done" ]', 15_000, 3):
        assert result["value"] == pytest.approx(at_least(18, 20, 0.9), abs=0.12)


def test_replays_find_the_way_back_to_a_rare_failure(assay, tmp_path):
    path = tmp_path / "handshake.dot"
    path.write_text(handshake("db", "abcdefghij"))
    found = results(assay, path, 'Pmax=? [ F<=8 "failed" ]', 6000, 20)
    # About half the seeds get there in so few steps. Without replays, none of these did.
    assert sum(abs(result["value"] - (1 - 0.8**6)) < 0.15 for result in found) >= 8


def test_a_failure_that_recurs_after_the_same_steps_is_not_put_down_to_luck(assay, tmp_path):
    path = tmp_path / "handshake.dot"
    path.write_text(handshake("db", "abcdefghij"))
    found = results(assay, path, 'Pmax=? [ F<=8 "failed" ]', 3500, 40)
    opened = [result for result in found if "recurs" in result.get("reason", "") and result["value"] < 0.2]
    assert len(opened) >= 2
    assert all(result["upper"] >= 1 - 0.8**6 for result in opened)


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


def test_a_late_failure_is_found_on_a_small_budget(assay, tmp_path):
    lines = ["digraph wear {", 'crash [label="crash"];', 'crash -> crash [label="use:1"];']
    lines += [f's{at} [label="ok"];' for at in range(26)]
    lines += [f's{at} -> s{at + 1} [label="use:1"];' for at in range(25)]
    lines += ['s25 -> crash [label="use:0.3"];', 's25 -> s25 [label="use:0.7"];', "__start0 -> s0;", "}"]
    path = tmp_path / "wear.dot"
    path.write_text("\n".join(lines))
    for result in results(assay, path, 'Pmax=? [ F<=40 "crash" ]', 2000, 5):
        assert result["lower"] <= 1 - 0.7**15 <= result["upper"]


def test_exploring_reaches_the_end_of_a_long_slow_chain(assay, tmp_path):
    lines = ["digraph slow {", 's40 [label="goal"];']
    for at in range(40):
        lines += [f's{at} [label="at{at}"];', f's{at} -> s{at} [label="wait:1"];']
        lines += [f's{at} -> s{to} [label="go:0.5"];' for to in (at, at + 1)]
    path = tmp_path / "slow.dot"
    path.write_text("\n".join([*lines, "__start0 -> s0;", "}"]))
    for result in results(assay, path, 'Pmax=? [ F<=80 "goal" ]', 15_000, 3):
        assert result["value"] == pytest.approx(at_least(40, 80, 0.5), abs=0.15)


def test_a_system_that_is_more_fragile_after_a_crash_is_not_judged_by_that(assay, tmp_path):
    lines = ["digraph fragile {", 'fresh [label="idle"];', 'open [label="open"];', 'crashed [label="crash"];']
    for state, chance in (("fresh", 0.1), ("crashed", 0.2)):
        lines += [f'{state} -> crashed [label="connect:{chance}"];']
        lines += [f'{state} -> open [label="connect:{1 - chance}"];']
        lines += [f'{state} -> fresh [label="other{other}:1"];' for other in range(10)]
    lines += ['open -> open [label="connect:1"];']
    lines += [f'open -> fresh [label="other{other}:1"];' for other in range(10)]
    path = tmp_path / "fragile.dot"
    path.write_text("\n".join([*lines, "__start0 -> fresh;", "}"]))
    found = results(assay, path, 'Pmax=? [ F<=9 "crash" ]', 6000, 12)
    assert mean(result["value"] for result in found) == pytest.approx(1 - 0.9**5, abs=0.015)


def test_a_failure_of_one_row_is_looked_for_in_those_that_answer_alike(assay, tmp_path):
    # `close` can fail once in a run. `write` answers as it does, and can fail at each step.
    lines = ["digraph file {", 'idle [label="idle"];', 'failed [label="failed"];']
    lines += ['open [label="opened"];', 'written [label="ok"];', 'closed [label="ok"];']
    lines += ['idle -> open [label="open:1"];']
    for state in ("open", "written"):
        lines += [f'{state} -> failed [label="close:0.1"];', f'{state} -> closed [label="close:0.9"];']
        lines += [f'{state} -> failed [label="write:0.1"];', f'{state} -> written [label="write:0.9"];']
    lines += ['gone [label="gone"];']
    for other in range(10):
        lines += [f'{state} -> gone [label="x{other}:1"];' for state in ("idle", "open", "written", "closed")]
    path = tmp_path / "file.dot"
    path.write_text("\n".join([*lines, "__start0 -> idle;", "}"]))
    found = results(assay, path, 'Pmax=? [ F<=22 "failed" ]', 1500, 25)
    assert sum(result["value"] == pytest.approx(1 - 0.9**21, abs=0.3) for result in found) >= 24


def test_a_value_of_one_does_not_rest_on_rows_that_were_lucky(assay, tmp_path):
    # Every bet wins four times as often as it loses, but mostly does neither.
    count = 40
    lines = ["digraph bets {", 'won [label="won"];', 'lost [label="lost"];']
    for at in range(count):
        lines += [f's{at} [label="at{at}"];']
        lines += [f's{at} -> s{to % count} [label="walk:0.5"];' for to in (2 * at, 2 * at + 1)]
        lines += [f's{at} -> {to} [label="bet:{chance}"];' for to, chance in (("won", 0.08), ("lost", 0.02))]
        lines += [f's{at} -> s{(at + 7) % count} [label="bet:0.9"];']
    path = tmp_path / "bets.dot"
    path.write_text("\n".join([*lines, "__start0 -> s0;", "}"]))
    found = results(assay, path, 'Pmax=? [ F "won" ]', 3000, 3)
    assert all(result["lower"] <= 0.8 <= result["upper"] for result in found)


def test_a_state_with_one_way_in_is_not_doubted_for_that(assay, tmp_path):
    lines = ["digraph queue {", 's0 [label="empty"];', 's10 [label="full"];']
    for at in range(1, 10):
        lines += [f's{at} [label="q{at}"];', f's{at} -> s{at} [label="peek:1"];']
        lines += [f's{at} -> s{at + 1} [label="tick:0.6"];', f's{at} -> s{at - 1} [label="tick:0.4"];']
    path = tmp_path / "queue.dot"
    path.write_text("\n".join([*lines, "__start0 -> s5;", "}"]))
    for result in results(assay, path, 'Pmax=? [ F "full" ]', 3000, 20):
        assert result["value"] == pytest.approx((1 - (2 / 3) ** 5) / (1 - (2 / 3) ** 10), abs=0.13)


def test_the_input_before_may_change_a_states_probabilities(assay, tmp_path):
    # Two uses in a row are risky, so it is best to rest in between.
    lines = ["digraph motor {", 'cold [label="ok"];', 'hot [label="ok"];', 'broken [label="broken"];']
    for state, key, to, risk in (
        ("cold", "use", "hot", 0.005),
        ("hot", "use", "hot", 0.06),
        ("cold", "rest", "cold", 0.03),
        ("hot", "rest", "cold", 0.03),
    ):
        lines += [
            f'{state} -> {to} [label="{key}:{1 - risk}"];',
            f'{state} -> broken [label="{key}:{risk}"];',
        ]
    path = tmp_path / "motor.dot"
    path.write_text("\n".join([*lines, "__start0 -> cold;", "}"]))
    found = results(assay, path, 'Pmin=? [ F<=12 "broken" ]', 5000, 20)
    assert sum(result["lower"] <= 1 - (0.995 * 0.97) ** 6 <= result["upper"] for result in found) >= 17


def test_a_repair_that_undoes_hidden_wear_is_found_worth_its_risk(assay, tmp_path):
    # A part takes four good cuts. Each try wears the tool unseen; grinding takes three of them back.
    chances, horizon = [0.6, 0.5, 0.4, 0.3, 0.2], 12

    def moves(cuts, wear):
        grind = {(cuts, max(wear - 3, 0)): 0.6, "scrap": 0.4}
        if wear == len(chances):
            return {"cut": {"scrap": 1}, "grind": grind}
        good = "done" if cuts == 3 else (cuts + 1, wear + 1)
        return {"cut": {good: chances[wear], (cuts, wear + 1): 1 - chances[wear]}, "grind": grind}

    @cache
    def best(state, steps):
        if isinstance(state, str) or steps == 0:
            return float(state == "done")
        return max(sum(p * best(to, steps - 1) for to, p in row.items()) for row in moves(*state).values())

    lines = ["digraph tool {", 'done [label="done"];', 'scrap [label="scrap"];']
    for state in product(range(4), range(len(chances) + 1)):
        lines.append(f'"{state}" [label="cut{state[0]}"];')
        for key, row in moves(*state).items():
            lines += [f'"{state}" -> "{to}" [label="{key}:{p:.6g}"];' for to, p in row.items()]
    path = tmp_path / "tool.dot"
    path.write_text("\n".join([*lines, '__start0 -> "(0, 0)";', "}"]))
    found = results(assay, path, f'Pmax=? [ F<={horizon} "done" ]', 15000, 10)
    assert mean(result["value"] for result in found) == pytest.approx(best((0, 0), horizon), abs=0.016)


def test_a_hidden_retry_budget_is_found_or_allowed_for(assay, tmp_path):
    # Four of the sends may fail, and a ping may win one back. So with enough pings, the job is sure to end.
    lines = ["digraph retries {", 'done [label="done"];', 'aborted [label="aborted"];']
    for sent, left, output in product(range(4), range(5), ("ack", "nack", "pong", "drop")):
        state = f"{output}{sent}{left}"
        lines.append(f'{state} [label="{output}"];')
        for to, step in (
            ("done" if sent == 3 else f"ack{sent + 1}{left}", "send:0.55"),
            (f"nack{sent}{left - 1}" if left else "aborted", "send:0.45"),
            (f"pong{sent}{min(left + 1, 4)}", "ping:0.7"),
            (f"drop{max(sent - 1, 0)}{left}", "ping:0.3"),
        ):
            lines.append(f'{state} -> {to} [label="{step}"];')
    path = tmp_path / "retries.dot"
    path.write_text("\n".join([*lines, "__start0 -> ack04;", "}"]))
    found = results(assay, path, 'Pmax=? [ F "done" ]', 6000, 12)
    assert sum(result["upper"] > 0.99 for result in found) >= 10


def test_a_counter_that_the_property_does_not_depend_on_widens_nothing(assay, tmp_path):
    # Browsing warms a cache little by little. Paying works three times in four, whatever came before.
    lines = ["digraph shop {", 'paid [label="paid"];', 'declined [label="declined"];']
    for warmth, output in product(range(8), ("hit", "miss")):
        state, hit = f"{output}{warmth}", 0.15 + 0.1 * warmth
        lines += [f'{state} [label="{output}"];']
        lines += [f'{state} -> paid [label="pay:0.75"];', f'{state} -> declined [label="pay:0.25"];']
        for to, chance in (("hit", hit), ("miss", 1 - hit)):
            lines.append(f'{state} -> {to}{min(warmth + 1, 7)} [label="browse:{chance:.6g}"];')
    path = tmp_path / "shop.dot"
    path.write_text("\n".join([*lines, "__start0 -> miss0;", "}"]))
    assert not any(
        "count" in result.get("reason", "") for result in results(assay, path, 'Pmax=? [ F "paid" ]', 5000, 6)
    )


def test_steps_past_an_absorbing_output_are_left_out(assay, tmp_path):
    path = tmp_path / "job.dot"
    path.write_text(stages(1, 0.1))
    runs = tmp_path / "runs.csv"
    runs.write_text("busy,work,done,work,done,work,done\n")
    words = ["--simulate", path, "--budget", 3000, "--absorbing", "done", "-p", 'Pmax=? [ F<=5 "done" ]']
    assert assay.json("learn", runs, *words)["results"][0]["value"] == pytest.approx(1 - 0.9**5, abs=0.07)
